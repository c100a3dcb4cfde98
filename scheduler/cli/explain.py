"""The `why` command."""

import click

COMMANDS: list[click.Command] = []
