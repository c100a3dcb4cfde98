"""The `worker` command."""

import click

COMMANDS: list[click.Command] = []
