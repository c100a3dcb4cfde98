"""Reads what people give at sign-in: a name, a pasted link or key, and the page to go on to."""

import re
from urllib.parse import quote

from scheduler.errors import UserError

MAX_NAME = 100
_MAX_PAGE = 2_000  # it travels in a cookie


def person_name(typed: str) -> str:
    """Return a person's name without stray spaces, or refuse it.

    It has no colon, so that nobody can pass for a key, whose name begins with `key:`.
    """
    name = " ".join(typed.split())
    if not 0 < len(name) <= MAX_NAME or ":" in name or not name.isprintable():
        raise UserError(
            f"A person's name is 1 to {MAX_NAME} printable characters with no colon, "
            "such as ann or ann@example.com."
        )
    return name


def token_in(pasted: str) -> str:
    """Return the token in a sign-in link, in a line that holds a link or a key, or on its own."""
    found = re.search(r"[?&]token=([\w-]+)", pasted) or re.search(r"\b(dbk_[\w-]+)", pasted)
    return found[1] if found else pasted.strip().strip("\"'`<>")


def own_page(asked: str) -> str:
    """Return the page to open after sign-in: the one asked for if it is ours, or else the first."""
    page = quote(asked, safe="/?&=%+,:@", errors="replace")  # to a browser, `\` is a `/`
    is_ours = re.match(r"/[a-z]|/\?", page) and not page.startswith("/sign-in")
    return page if is_ours and len(page) <= _MAX_PAGE else "/"
