"""The `mcp` command."""

import os
from importlib.util import find_spec
from pathlib import Path

import click

from scheduler.cli import options
from scheduler.cli.options import Command
from scheduler.errors import UserError

_VARIABLE = "DAGBEAT_MCP_KEY"
_KEY_BYTES = 1_000


def _token(key_file: Path | None) -> str | None:
    """Return the key that was given, if one was."""
    if key_file is None:
        place, text = _VARIABLE, os.environ.get(_VARIABLE) or None
    elif key_file.name.startswith("dbk_"):
        raise UserError("--key-file takes the path of a file that holds the key, not the key.")
    else:
        with key_file.open("rb") as file:
            place, text = str(key_file), file.read(_KEY_BYTES).decode("utf-8-sig", "replace")
    if text is not None and not (len(text.split()) == 1 and text.isascii()):
        raise UserError(f"{place} must hold a key from `dagbeat keys add`, and nothing else.")
    return text and text.strip()


@click.command(cls=Command)
@click.option(
    "--key-file",
    type=options.Folder(),
    metavar="FILE",
    help=f"Holds an API key. Default: the key in {_VARIABLE}, or none.",
)
def mcp(key_file: Path | None) -> None:
    """Serve an AI agent over standard input and output, by the Model Context Protocol.

    With no key the agent can only read. With one, it can do what that key may, except arm a
    writeback or see a secret.
    """
    if not find_spec("mcp"):
        raise UserError("`dagbeat mcp` needs the extra of that name: pip install 'dagbeat[mcp]'.")
    token = _token(key_file)
    with options.open_installation() as installation:
        from scheduler.mcp.server import serve

        serve(installation, token)
