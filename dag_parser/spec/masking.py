"""Recognises secrets, and keeps those that this process has read out of logs and errors."""

import json
import os
import re
from _thread import RLock  # `threading` would slow the SDK's import
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

MASK = "***"

# Found anywhere in a name, whatever its case and punctuation.
_WORDS = (
    *("password", "passwd", "passphrase", "pwd", "secret", "token", "credential", "bearer"),
    *("apikey", "accesskey", "privatekey", "servicekey", "accountkey", "encryptionkey", "sshkey"),
    *("authorization", "authheader", "connectionstring", "keyfile", "serviceaccount", "webhook"),
    *("routingkey", "cookie"),
)
_WHOLE_WORDS = {"pass", "dsn", "auth"}
_URL_PASSWORD = r"(://[^\s:/@]*:)([^\s/]+)(?=@)"
_ASSIGNED_NAME = r"(?<![\w-])(?:([\w-]+)=|--([\w-]+) )(?!\*\*\*)\S"
# A name with what joins it to its value: `a=`, `--a `, `"a": ` or, before a quote, `a = `.
_LABEL = (
    r"(?<![\w-])(?:(--[\w-]++) +(?!-)|([\w-]++)"
    r"""(?:=(?!=)| += +(?=['"])|\\?['"]?(: +|:(?=['"]))))"""
)
_QUOTED = r"""\\?"(?:[^"\\]|\\.)*+"?|'[^']*+'?"""

Hide = Callable[[str], str]

SHORTEST_SECRET = 4  # masking less would shred the log, and so give the secret away
_SHORTEST_LINE = 16  # of a secret of several lines, such as a key, which may be printed apart
_SWITCHES = ("true", "false", "none")  # as the value of `AUTH_ENABLED` is

secrets: set[bytes] = set()
_too_short: set[str] = set()  # secrets that are not masked, and yet are not stored either
# Told of new secrets before their reader has them. An attempt's process sets it, to guard its log.
on_new: Callable[[Collection[bytes]], None] | None = None
# Threads that read the same secret must all wait until the log is guarded.
_adding = RLock()


@lru_cache(1_024)
def is_sensitive(name: str) -> bool:
    """Return whether a name suggests that its value is secret."""
    words = re.findall("[a-z0-9]+", name.lower())
    joined = "".join(words)
    return any(word in joined for word in _WORDS) or not _WHOLE_WORDS.isdisjoint(words)


def assigns_secret(text: str) -> bool:
    """Return whether the text sets a sensitive name, as `password=x` and `--token x` do."""
    if "=" not in text and "--" not in text:
        return False
    return any(is_sensitive(name or flag) for name, flag in re.findall(_ASSIGNED_NAME, text))


def name_of_entry(pairs: Mapping[Any, Any], key: object) -> str:
    """Return a dict entry's key. In `{"name": "DB_PASSWORD", "value": ...}` it adds that name."""
    if not isinstance(key, str):
        return ""
    if not key.lower().endswith("value") or len(pairs) > 8:
        return key
    labels = (k for k in pairs if isinstance(k, str) and k.lower().endswith(("name", "key")))
    return "_".join([key, *(pairs[label] for label in labels if isinstance(pairs[label], str))])


def name_of_item(items: Sequence[Any], position: int) -> str:
    """Return the option before an item of a command line, such as `--password`."""
    before = items[position - 1] if position else None
    return before if isinstance(before, str) and before.startswith("-") else ""


def redacted(value: Any, name: str = "", hide: Hide = lambda secret: MASK) -> Any:
    """Return the value with each secret passed through `hide`, looking into JSON text too.

    Everything under a sensitive name is secret, and so is the password of any URL.
    """
    return _redacted(value, is_sensitive(name), hide)


def _redacted(value: Any, secret: bool, hide: Hide) -> Any:
    if isinstance(value, Mapping):
        return {k: _redacted(v, secret or is_sensitive(str(k)), hide) for k, v in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_redacted(item, secret, hide) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if not isinstance(value, str):
        return hide(str(value)) if secret else value
    shown = re.sub(_URL_PASSWORD, lambda found: found[1] + hide(found[2]), value)
    if value.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            inner = json.loads(value)
            if (changed := _redacted(inner, secret, hide)) != inner:
                shown = json.dumps(changed, ensure_ascii=False)
    return hide(value) if secret else shown


def mask_secret(secret: Any, name: str | None = None) -> None:
    """Hide a text, a list of texts, or a dict's values under sensitive names, from now on.

    With `name`, a text is hidden only if that name is a sensitive one.
    """
    if isinstance(secret, bytes):
        secret = secret.decode(errors="replace")
    found: set[bytes] = set()

    def collect(text: str) -> str:
        if 0 < len(text.strip()) < SHORTEST_SECRET:
            _too_short.add(text)
        found.update(form.encode(errors="backslashreplace") for form in _forms(text))
        return text

    redacted(secret, name or ("" if isinstance(secret, dict) else "secret"), collect)
    add(found)


def reset_after_fork() -> None:
    """Make a new lock, since the thread that held the old one does not exist in a fork."""
    global _adding
    _adding = RLock()


def add(forms: Iterable[bytes]) -> None:
    """Mask exactly these bytes from now on, without adding their quoted or escaped forms."""
    with _adding:
        if new := set(forms) - secrets:
            secrets.update(new)
            if on_new:
                on_new(new)


def _forms(text: str) -> set[str]:
    """Return a text as it is printed alone, and inside a URL, JSON, a `repr` or shell quotes."""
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
    """Return the text with every secret that this process has read replaced by `MASK`."""
    if not secrets:
        return text
    hidden = tuple(secrets)  # another thread may add one
    return split_masked(text.encode(errors="backslashreplace"), hidden, more=False)[0].decode()


def detector() -> Callable[[str], bool]:
    """Return a test of whether a text holds a secret, and so must not be stored.

    Besides the secrets read so far, it knows environment variables with sensitive names, a URL's
    password, `password=...`, and JSON with a sensitive key.
    """
    return _detector(len(secrets), len(_too_short), len(os.environ))


def never_stored() -> frozenset[bytes]:
    """Return the secrets read so far, and the values of sensitive environment variables."""
    return _never_stored(len(secrets), len(os.environ))


@lru_cache(1)
def _never_stored(*counts: int) -> frozenset[bytes]:
    """`counts` only tell the cache that there are new secrets."""
    return frozenset(all_forms())


def all_forms(more: Iterable[str] = ()) -> set[bytes]:
    """Return what `never_stored` does, worked out afresh, and each form of these texts too."""
    names = (name for name in os.environ if is_sensitive(name) and name not in ("PWD", "OLDPWD"))
    texts = [*(os.environ[name] for name in names), *more]
    forms = (form for text in texts if text.lower() not in _SWITCHES for form in _forms(text))
    return secrets | {form.encode(errors="backslashreplace") for form in forms}


def for_display(
    text: str, hidden: Collection[bytes], *, is_cut: bool = False, is_prose: bool = False
) -> str:
    """Return the text without the `hidden` secrets, a URL's password or a sensitive name's value.

    If the text `is_cut` from a longer one, an end that could be the start of a secret is dropped.
    If it `is_prose`, a name before a colon counts only after a quote: `TokenError: expired` stays.
    """
    if text in _too_short:
        return MASK
    text = split_masked(text.encode(errors="backslashreplace"), hidden, more=is_cut)[0].decode(
        errors="ignore"
    )
    if "://" in text:
        text = re.sub(_URL_PASSWORD, rf"\1{MASK}", text)
        text = re.sub(r"(://[^\s:/@]*:)[^\s/@]*\Z", r"\1", text) if is_cut else text
    if not ("=" in text or ":" in text or "--" in text):
        return text
    parts, done = [], 0
    for label in re.finditer(_LABEL, text):
        if is_prose and label[3] and not text.endswith(("'", '"'), 0, label.start()):
            continue
        if label.start() >= done and is_sensitive(label[1] or label[2]):
            unquoted = r"""[^\n'",}]+""" if label[3] else r"""[^\s'"]+"""
            if value := re.compile(f"{_QUOTED}|{unquoted}").match(text, label.end()):
                quote = value[0][0] if value[0][0] in "'\"" else ""
                parts += [text[done : value.start()], quote, MASK, quote]
                done = value.end()
    return "".join([*parts, text[done:]])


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
    """Return the masked data, and, if `more` may follow, the end that could begin a secret."""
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
    """Return where secrets lie. Those that overlap make one span, or a part of each would show."""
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
