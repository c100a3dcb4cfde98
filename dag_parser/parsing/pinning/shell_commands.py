"""Guesses from the text of a shell command which files it uses."""

import re

# As text, since most processes never need them compiled.
_WORD = r"""[^\s;|&()<>"'`=,]+"""
_OUTPUT = r"(?:>|\btee(?: +-a)? | -[oO] | --output[ =]) *([^\s;|&)>]+)"
_OUTPUT_LAST = r"\b(?:cp|mv|sed +-i) +([^\s;|&)>][^\n;|&)>]*)"
_CHANGED = r"\b(?:rm|mv|touch|truncate)[ ]([^\n;|&)>]+)"


def words(command: str) -> list[str]:
    """Split a command at spaces, quotes and operators."""
    return re.findall(_WORD, command)


def outputs(command: str) -> list[str]:
    """Return the targets of `>`, `>>`, `tee`, `cp`, `mv`, `sed -i` and `-o`."""
    last = (arguments.split()[-1] for arguments in re.findall(_OUTPUT_LAST, command))
    return [re.sub("[\"']", "", target) for target in (*re.findall(_OUTPUT, command), *last)]


def changed(command: str) -> list[str]:
    """Return the command's outputs, and the arguments of `rm`, `mv`, `touch` and `truncate`."""
    return [*outputs(command), *words(" ".join(re.findall(_CHANGED, command)))]
