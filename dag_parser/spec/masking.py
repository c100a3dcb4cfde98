"""The secrets that this process has read, which must reach no log and no stored error."""

import json
import os
from _thread import RLock  # `threading` would slow the SDK's import
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import Any

from dag_parser.spec.sensitive import MASK, assigns_secret, is_sensitive, redacted

SHORTEST_SECRET = 4  # masking less would shred the log, and so give the secret away
_SHORTEST_LINE = 16  # of a secret of several lines, such as a key, which may be printed apart
_SWITCHES = ("true", "false", "none")  # as the value of `AUTH_ENABLED` is

secrets: set[bytes] = set()
_too_short: set[str] = set()  # secrets that are not masked, and yet are not stored either
# Told of new secrets before their reader has them. An attempt's process sets it, to guard its log.
on_new: Callable[[Collection[bytes]], None] | None = None
# Threads that read the same secret must all wait until the log is guarded.
_adding = RLock()


def mask_secret(secret: Any, name: str | None = None) -> None:
    """Hide text, or a list of texts, from now on. Of a dict, those under sensitive names.

    With `name`, text is hidden only if that name is a sensitive one.
    """
    if isinstance(secret, bytes):
        secret = secret.decode(errors="replace")
    found: set[bytes] = set()

    def note(text: str) -> str:
        if 0 < len(text.strip()) < SHORTEST_SECRET:
            _too_short.add(text)
        found.update(form.encode(errors="backslashreplace") for form in _forms(text))
        return text

    redacted(secret, name or ("" if isinstance(secret, dict) else "secret"), note)
    add(found)


def reset_after_fork() -> None:
    """The thread that held the lock does not exist in a fork."""
    global _adding
    _adding = RLock()


def add(forms: Iterable[bytes]) -> None:
    """Hide exactly these spellings."""
    with _adding:
        if new := set(forms) - secrets:
            secrets.update(new)
            if on_new:
                on_new(new)


def _forms(text: str) -> set[str]:
    """As it is printed alone, and inside a URL, JSON, a `repr` or a shell's quotes."""
    from urllib.parse import quote, quote_plus, unquote

    text = text.strip()
    if len(text) < SHORTEST_SECRET:
        return set()
    raw = text.encode(errors="backslashreplace")
    forms = {text, quote(raw), quote(raw, safe=""), quote_plus(raw), unquote(text)}
    forms |= {json.dumps(text, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)}
    forms |= {repr(text)[1:-1], repr(f'"{text}')[2:-1], repr(raw)[2:-1]}
    forms |= {text.replace("'", "'\\''"), text.replace("'", "'\"'\"'")}
    lines = (line.strip() for line in text.splitlines())
    forms |= {line for line in lines if len(line) >= _SHORTEST_LINE}
    return {form for form in forms if len(form) >= SHORTEST_SECRET}


def masked(text: str) -> str:
    if not secrets:
        return text
    hidden = tuple(secrets)  # another thread may add one
    return split_masked(text.encode(errors="backslashreplace"), hidden, more=False)[0].decode()


def detector() -> Callable[[str], bool]:
    """A test of whether a text holds a secret, and so must not be stored.

    Besides those that were read so far, it knows the environment's variables with sensitive names,
    a URL's password, `password=...`, and JSON with a sensitive key.
    """
    return _detector(len(secrets), len(_too_short), len(os.environ))


def never_stored() -> frozenset[bytes]:
    """The secrets read so far, and the values of the environment's sensitive variables."""
    return _never_stored(len(secrets), len(os.environ))


@lru_cache(1)
def _never_stored(*counts: int) -> frozenset[bytes]:
    """`counts` only tell the cache that there are new secrets."""
    hidden = set(secrets)
    for name, value in os.environ.items():
        if is_sensitive(name) and name not in ("PWD", "OLDPWD") and value.lower() not in _SWITCHES:
            hidden.update(form.encode(errors="backslashreplace") for form in _forms(value))
    return frozenset(hidden)


@lru_cache(1)
def _detector(*counts: int) -> Callable[[str], bool]:
    hidden, whole = never_stored(), set(_too_short)
    lengths = {len(secret) for secret in hidden}

    def holds_secret(text: str) -> bool:
        data = text.encode(errors="backslashreplace")
        if text in whole or assigns_secret(text):
            return True
        if ("://" in text or '"' in text) and redacted(text) != text:
            return True
        if len(hidden) <= len(data) * len(lengths):
            return any(secret in data for secret in hidden)
        # A list of many secrets must not take quadratic time.
        return any(data[at : at + n] in hidden for n in lengths for at in range(len(data) - n + 1))

    return holds_secret


def split_masked(data: bytes, hidden: Collection[bytes], *, more: bool) -> tuple[bytes, bytes]:
    """What can be shown; and if `more` may follow, the end that could be a secret's start."""
    cut = min((_start_of_unfinished(data, s) for s in hidden if more), default=len(data))
    parts, done = [], 0
    for start, end in _spans(data, hidden):
        if end > cut:
            cut = min(cut, start)
            break
        parts += [data[done:start], MASK.encode()]
        done = end
    return b"".join([*parts, data[done:cut]]), data[cut:]


def _spans(data: bytes, hidden: Iterable[bytes]) -> list[tuple[int, int]]:
    """Secrets that overlap make one span, or a part of each would show."""
    found = []
    for secret in hidden:
        end = 0
        while (start := data.find(secret, end)) >= 0:
            found.append((start, end := start + len(secret)))
    spans: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _start_of_unfinished(data: bytes, secret: bytes) -> int:
    view, start = memoryview(data), max(0, len(data) - len(secret) + 1)
    while (start := data.find(secret[0], start)) >= 0:
        if secret.startswith(view[start:]):
            return start
        start += 1
    return len(data)
