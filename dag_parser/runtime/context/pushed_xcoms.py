"""Holds the XComs that one attempt has pushed, which reach the scheduler together when it ends."""

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_XCOM_BYTES_PER_ATTEMPT, MAX_XCOMS_PER_ATTEMPT
from dag_parser.spec.sizes import format_size

_SMALL_BYTES = 2**16


class TooManyXComs(DefinitionError):
    """A push would pass one of the limits for an attempt."""


class PushedXComs(dict[str, str]):
    """The JSON of each XCom by key. Setting a key raises `TooManyXComs` if it passes a limit."""

    _size = 0

    def __setitem__(self, key: str, text: str) -> None:
        size = self._size - len(self.get(key, "")) + len(text)
        if size > MAX_XCOM_BYTES_PER_ATTEMPT:
            raise TooManyXComs(
                f"With XCom {key!r}, this attempt's XComs would take {format_size(size)}, and the "
                f"limit for one attempt is {format_size(MAX_XCOM_BYTES_PER_ATTEMPT)}. "
                "Put the data in a file or table, and push its location."
            )
        if len(self) >= MAX_XCOMS_PER_ATTEMPT and key not in self:
            raise TooManyXComs(
                f"XCom {key!r} is past the limit of {MAX_XCOMS_PER_ATTEMPT:,} XComs for one "
                "attempt. Push one dict, with multiple_outputs=False."
            )
        super().__setitem__(key, text)
        self._size = size

    def small(self) -> dict[str, str]:
        """Return the small XComs, such as a job's id, to keep when a limit fails the task."""
        kept, room = {}, _SMALL_BYTES
        for key, text in self.items():
            if (size := len(key) + len(text)) <= room:
                kept[key] = text
                room -= size
        return kept
