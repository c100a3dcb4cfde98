"""The `import` command."""

import click

COMMANDS: list[click.Command] = []
