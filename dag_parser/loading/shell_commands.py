"""Guessing from the text of a shell command which files it uses."""

import re

# As text, since most processes never need them compiled.
_WORD = r"""[^\s;|&()<>"'`=,]+"""
_OUTPUT = r"""(?x)
    (?: > | \btee(?:[ ]+-a)?[ ] | [ ](?:-[oO][ ]|--output[ =]) ) [ ]* ([^\s;|&)>]+)
    | \b(?:cp|mv|sed[ ]+-i)[ ][^\n;|&>]*?[ ]([^\s;|&)>]+) [ ]* (?:$|[\n;|&)])
"""
_CHANGED = r"\b(?:rm|mv|touch|truncate)[ ]([^\n;|&)>]+)"


def words(command: str) -> list[str]:
    return re.findall(_WORD, command)


def outputs(command: str) -> list[str]:
    """The targets of `>`, `>>`, `tee`, `cp`, `mv`, `sed -i` and `-o`."""
    return [re.sub("[\"']", "", "".join(found)) for found in re.findall(_OUTPUT, command)]


def changed(command: str) -> list[str]:
    """Its outputs, and the arguments of `rm`, `mv`, `touch` and `truncate`."""
    return [*outputs(command), *words(" ".join(re.findall(_CHANGED, command)))]
