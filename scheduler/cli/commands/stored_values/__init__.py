"""The commands for variables, connections and pools."""

from copy import copy

import click

from scheduler.cli.commands.stored_values import connections, pools, variables


def _with_synonyms(group: click.Group) -> click.Group:
    """Each verb has a second spelling, as Airflow's own commands differ among themselves."""
    for pair in (("set", "add"), ("get", "show"), ("remove", "delete")):
        listed, other = pair if pair[0] in group.commands else reversed(pair)
        synonym = copy(group.commands[listed])
        synonym.hidden = True
        group.add_command(synonym, other)
    return group


COMMANDS = [
    _with_synonyms(group) for group in (variables.variables, connections.connections, pools.pools)
]
