"""Which parts of a named value are secret."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

MASK = "***"

# Found anywhere in a name, whatever its case and punctuation.
_WORDS = (
    *("password", "passwd", "passphrase", "pwd", "secret", "token", "credential", "bearer"),
    *("apikey", "accesskey", "privatekey", "servicekey", "accountkey", "encryptionkey", "sshkey"),
    *("authorization", "authheader", "connectionstring", "keyfile", "serviceaccount", "webhook"),
    "routingkey",
)
_WHOLE_WORDS = {"pass", "dsn", "auth"}
_URL_PASSWORD = r"(://[^\s:/@]*:)([^\s/]+)(?=@)"
_ASSIGNED_NAME = r"(?<![\w-])(?:([\w-]+)=|--([\w-]+) )(?!\*\*\*)\S"

Hide = Callable[[str], str]


@lru_cache(1_024)
def is_sensitive(name: str) -> bool:
    words = re.findall("[a-z0-9]+", name.lower())
    joined = "".join(words)
    return any(word in joined for word in _WORDS) or not _WHOLE_WORDS.isdisjoint(words)


def assigns_secret(text: str) -> bool:
    """As `host=db password=x` and `--token x` do."""
    if "=" not in text and "--" not in text:
        return False
    return any(is_sensitive(name or flag) for name, flag in re.findall(_ASSIGNED_NAME, text))


def name_of_entry(pairs: Mapping[Any, Any], key: object) -> str:
    """Its key, except that the value in `{"name": "DB_PASSWORD", "value": ...}` has that name."""
    if not isinstance(key, str):
        return ""
    if not key.lower().endswith("value") or len(pairs) > 8:
        return key
    labels = (k for k in pairs if isinstance(k, str) and k.lower().endswith(("name", "key")))
    return "_".join([key, *(pairs[label] for label in labels if isinstance(pairs[label], str))])


def name_of_item(items: Sequence[Any], position: int) -> str:
    """The option before it in a command line, such as `--password`."""
    before = items[position - 1] if position else None
    return before if isinstance(before, str) and before.startswith("-") else ""


def redacted(value: Any, name: str = "", hide: Hide = lambda secret: MASK) -> Any:
    """The value with each secret passed through `hide`. Text that holds JSON is looked into.

    Secret is all that lies under a sensitive name, and the password of any URL.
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
