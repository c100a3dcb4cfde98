"""Errors whose message is meant for a person, and is shown without a traceback."""

from collections.abc import Iterable
from typing import NamedTuple


class Argument(NamedTuple):
    """An argument that an error names: a flag on the command line, and a field in the API."""

    flag: str
    field: str | None = None  # only if it is not the flag's name with underscores

    def as_field(self) -> str:
        """Return its name in the API, in backticks, such as `run_id` for `--run-id`."""
        return f"`{self.field or self.flag.removeprefix('--').replace('-', '_')}`"


class ErrorWithArguments(Exception):
    """An error whose message is made of text and of the arguments that are at fault.

    `str` spells the arguments as flags, and `with_fields` as the API's fields. `in_form` is other
    wording for a page's form, if that would mislead there. It has fields in backticks.
    """

    def __init__(self, *parts: str | Argument, in_form: str | None = None) -> None:
        super().__init__(*parts)
        self.in_form = in_form

    def __str__(self) -> str:
        return "".join(p.flag if isinstance(p, Argument) else p for p in self.args)

    def with_fields(self) -> str:
        """Return the message for a caller of the API, with fields' names in place of flags."""
        return "".join(p.as_field() if isinstance(p, Argument) else p for p in self.args)


class DefinitionError(ValueError):
    """Something that a person wrote cannot be used. The message names the remedy."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence, with a leading space, that offers the nearest known name, if any."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.strip().casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
