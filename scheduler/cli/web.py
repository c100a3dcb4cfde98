"""The `keys` and `web` commands."""

import click

COMMANDS: list[click.Command] = []
