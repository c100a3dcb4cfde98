"""Puts the secrets back into a value that was shown with masks, and has been edited."""

import json
from contextlib import suppress
from typing import Any

from dag_parser.spec.masking import MASK, is_sensitive, redacted


def with_secrets(edited: Any, stored: Any, name: str = "") -> Any:
    """Return the edited value, with the stored secret wherever its mask has been left in place.

    A mask that cannot be traced to one secret stays: see `has_stray_mask`.
    """
    if _same(edited, redacted(stored, name)):
        return stored
    if isinstance(edited, dict) and isinstance(stored, dict):
        return {
            key: with_secrets(item, stored[key], name if is_sensitive(name) else key)
            if key in stored
            else item
            for key, item in edited.items()
        }
    if isinstance(edited, list) and isinstance(stored, list):
        return _in_list(edited, stored, name)
    if isinstance(edited, str) and isinstance(stored, str) and MASK in edited:
        return _in_text(edited, stored, name)
    return edited


def has_stray_mask(restored: Any, stored: Any) -> bool:
    """Return whether `with_secrets` has left a mask that was not part of the stored value."""
    return json.dumps(restored).count(MASK) > json.dumps(stored).count(MASK)


def _same(edited: Any, shown: Any) -> bool:
    """Compare as JSON, where 1 is not true. A form changes the ends of a text's lines."""
    if isinstance(edited, str) and isinstance(shown, str):
        return edited in (shown, shown.replace("\r\n", "\n").replace("\r", "\n"))
    return json.dumps(edited) == json.dumps(shown)


def _in_list(edited: list[Any], stored: list[Any], name: str) -> list[Any]:
    """Follow an item that has moved. One that was edited is known by its place, if none moved."""
    places: dict[str, list[int]] = {}
    for place, item in enumerate(stored):
        places.setdefault(json.dumps(redacted(item, name)), []).append(place)
    alike = [places.get(json.dumps(item), []) for item in edited]
    has_order = len(edited) == len(stored) and all(n in own for n, own in enumerate(alike) if own)
    if has_order:
        return [with_secrets(*pair, name) for pair in zip(edited, stored, strict=True)]
    pairs = zip(edited, alike, strict=True)
    return [stored[own[0]] if len(own) == 1 else item for item, own in pairs]


def _in_text(edited: str, stored: str, name: str) -> str:
    with suppress(ValueError, RecursionError):
        inner = json.loads(edited)
        restored = with_secrets(inner, json.loads(stored), name)
        return edited if restored == inner else json.dumps(restored, ensure_ascii=False)
    hidden: list[str] = []

    def collect(secret: str) -> str:
        hidden.append(secret)
        return MASK

    redacted(stored, name, collect)
    is_traceable = len(hidden) == edited.count(MASK) == edited.count(f":{MASK}@") == 1
    if is_traceable and f":{hidden[0]}@" in stored:  # the password of the only URL
        return edited.replace(MASK, hidden[0])
    return edited
