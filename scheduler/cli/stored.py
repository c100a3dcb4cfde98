"""The commands for variables, connections and pools."""

import click

COMMANDS: list[click.Command] = []
