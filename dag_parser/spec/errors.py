"""Errors whose message is meant for a person, and is shown without a traceback."""

from collections.abc import Iterable


class DefinitionError(ValueError):
    """Something that a person wrote cannot be used. The message names the remedy."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known name; or nothing."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.strip().casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
