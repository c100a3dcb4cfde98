"""The `simulate` command."""

import click

COMMANDS: list[click.Command] = []
