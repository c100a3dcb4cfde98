"""Cuts an answer to a bounded size, and finds the parts that were cut off.

A part is named by a JSON Pointer, then `#` and the item or character to start from: `/tasks#40`.
"""

import json
import re
from typing import Any, NamedTuple
from zlib import crc32

from scheduler.errors import UserError

MAX_KEY = 200
_SHARE_OF_ITEM = 4  # one of several items may take a quarter of its list's room
_LEAST_OF_VALUE = 80  # an object too wide to give each value this much loses its last entries


class Cut(NamedTuple):
    """A list, object or text of which only the items or characters before `end` are shown."""

    pointer: str
    end: int
    length: int

    @property
    def part(self) -> str:
        """The name of the rest."""
        return f"{self.pointer}#{self.end}"


def as_text(value: Any) -> str:
    """Return compact JSON that UTF-8 can hold, even if users stored half a surrogate pair."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()


def fitted(value: Any, room: int, pointer: str = "", start: int = 0) -> tuple[Any, list[Cut]]:
    """Return what fits of a value, from `start` on, in about `room` characters, and the cuts."""
    if not isinstance(value, str | list | dict):
        return value, []
    rest = dict(list(value.items())[start:]) if isinstance(value, dict) else value[start:]
    if len(as_text(rest)) <= room:
        return rest, []
    shown: Any
    cuts: list[Cut]
    if isinstance(rest, str):
        shown, cuts = _of_text(rest, room), []
    elif isinstance(rest, list):
        shown, cuts = _of_list(rest, room, pointer, start)
    else:
        shown, cuts = _of_object(rest, room, pointer)
    own = [Cut(pointer, start + len(shown), len(value))] if len(shown) < len(rest) else []
    return shown, own + cuts


def _of_text(text: str, room: int) -> str:
    text = text[: max(room, 0)]
    while text and (size := len(as_text(text))) > room:  # escapes take room too
        text = text[: len(text) * max(room, 0) // size]
    return text


def _of_list(items: list[Any], room: int, pointer: str, start: int) -> tuple[list[Any], list[Cut]]:
    each = (room - 2) // min(len(items), _SHARE_OF_ITEM) - 1
    shown: list[Any] = []
    cuts: list[Cut] = []
    for number, whole in enumerate(items if each > _LEAST_OF_VALUE // 4 else (), start):
        item, inner = fitted(whole, each, f"{pointer}/{number}")
        if (room := room - len(as_text(item)) - 1) < 1:
            break
        shown.append(item)
        cuts += inner
    return shown, cuts


def _of_object(
    entries: dict[str, Any], room: int, pointer: str
) -> tuple[dict[str, Any], list[Cut]]:
    """Keep small values whole, such as ids and fingerprints, and let large ones share the rest."""
    sizes: dict[str, int] = {}
    spare = room = room - 1
    for key, value in entries.items():
        label, size = len(as_text(_short(key))) + 2, len(as_text(value))
        if (spare := spare - label - min(size, _LEAST_OF_VALUE)) < 0:
            break
        sizes[key], room = size, room - label
    done: dict[str, tuple[Any, list[Cut]]] = {}
    for key in sorted(sizes, key=sizes.__getitem__):
        step = _short(key).replace("~", "~0").replace("/", "~1")
        done[key] = fitted(entries[key], room // (len(sizes) - len(done)), f"{pointer}/{step}")
        room -= len(as_text(done[key][0]))
    return {_short(k): done[k][0] for k in sizes}, [cut for k in sizes for cut in done[k][1]]


def _short(key: str) -> str:
    """Shorten a very long key, with a digest that keeps it apart from others."""
    if len(key) <= MAX_KEY:
        return key
    return f"{key[:MAX_KEY]}...{crc32(as_text(key).encode()):08x}"


def find(answer: Any, part: str) -> tuple[Any, str, int]:
    """Return the value that a part is in, its pointer, and where in it the part starts."""
    named = re.fullmatch(r"(/.*?)(?:#([0-9]{1,9}))?", part.strip(), re.DOTALL)
    missing = UserError(
        f"The answer has no part {part[:MAX_KEY]!r}. Give one that its `cut` names, such as "
        "/tasks#40, with the same other arguments."
    )
    if not named:
        raise missing
    for step in named[1].split("/")[1:]:
        if isinstance(answer, list):
            answer = {str(number): item for number, item in enumerate(answer)}
        by_key = {_short(k): v for k, v in answer.items()} if isinstance(answer, dict) else {}
        if (key := step.replace("~1", "/").replace("~0", "~")) not in by_key:
            raise missing
        answer = by_key[key]
    return answer, named[1], int(named[2] or 0)
