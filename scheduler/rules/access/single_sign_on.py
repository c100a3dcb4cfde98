"""The settings of single sign-on, and who a provider's claims make a person."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from scheduler.errors import UserError
from scheduler.rules.access.callers import LEVELS, Caller, Level
from scheduler.rules.access.sign_in import MAX_NAME, person_name

DISCOVERY_PATH = "/.well-known/openid-configuration"


class SingleSignOn(Struct, frozen=True):
    """An OpenID Connect provider, and the rights that its groups have."""

    issuer: str
    client_id: str
    client_secret: str | None  # None: a public client, which PKCE alone protects
    levels: dict[str, Level]  # by group
    principals: dict[str, list[str]] = {}  # by group, those that its operators may act as
    scopes: str = "openid email profile"
    groups_claim: str = "groups"
    name_claim: str = "email"


class SignInSettings(Struct, frozen=True):
    """Where people reach the pages, if that is set, and the provider that signs them in, if any."""

    base_url: str | None = None
    provider: SingleSignOn | None = None


def issuer_url(typed: str) -> str:
    """Return the provider's URL, which must be HTTPS unless the provider is on this machine."""
    url = typed.strip().removesuffix(DISCOVERY_PATH).rstrip("/")
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    schemes = (
        ("https", "http") if parts.hostname in ("localhost", "127.0.0.1", "::1") else ("https",)
    )
    if parts.scheme not in schemes or not parts.hostname or parts.query or "@" in parts.netloc:
        raise UserError("oidc_issuer takes the provider's https:// URL, with no login or query.")
    return url


def by_group(typed: str, setting: str) -> dict[str, list[str]]:
    """Read `GROUP=VALUE,...`, or a JSON object, whose groups may have `=` and `,` in them."""
    wrong = UserError(f"{setting} takes GROUP=VALUE pairs between commas, or a table of them.")
    if typed.lstrip().startswith("{"):
        try:
            table = json.loads(typed).items()
        except ValueError:
            raise wrong from None
        pairs = [[group, one] for group, v in table for one in (v if isinstance(v, list) else [v])]
    else:
        pairs = [pair.split("=") for pair in typed.split(",") if pair.strip()]
    values: dict[str, list[str]] = {}
    for pair in pairs:
        if len(pair) != 2 or not all(isinstance(part, str) and part.strip() for part in pair):
            raise wrong
        values.setdefault(pair[0].strip(), []).append(pair[1].strip().lower())
    return values


def levels_by_group(typed: str) -> dict[str, Level]:
    """Read the setting `oidc_groups`."""
    levels: dict[str, Level] = {}
    for group, given in by_group(typed, "oidc_groups").items():
        if len(set(given)) > 1 or given[0] not in LEVELS:
            raise UserError(
                f"oidc_groups gives {group!r} the level {' and '.join(given)}. "
                f"Give it one of {', '.join(LEVELS)}."
            )
        levels[group] = given[0]
    return levels


def groups_of(claims: Mapping[str, Any], claim: str) -> list[str] | None:
    """Return the groups under a claim, or a path such as `realm_access.roles`. None if absent."""
    value: Any = claims
    for step in [claim] if claim in claims else claim.split("."):
        value = value.get(step) if isinstance(value, Mapping) else None
    if value is None:
        return None
    return [str(group) for group in (value if isinstance(value, list) else [value])]


def name_of(claims: Mapping[str, Any], claim: str) -> str:
    """Return a person's name, or their subject if they have none or an unverified address."""
    unverified = claim == "email" and str(claims.get("email_verified")).lower() == "false"
    name = str((not unverified and claims.get(claim)) or claims["sub"])
    return person_name(name.replace(":", "_")[:MAX_NAME])


def caller_for(claims: Mapping[str, Any], settings: SingleSignOn) -> Caller:
    """Return the person at the highest level of their groups. Refuse one whose groups have none."""
    name, groups = name_of(claims, settings.name_claim), groups_of(claims, settings.groups_claim)
    if groups is None:
        raise UserError(
            f"The provider knows you as {name}, but sent no `{settings.groups_claim}` claim, so "
            "you have no access. An administrator can check `oidc_groups_claim` and `oidc_scopes`."
        )
    levels = [settings.levels[group] for group in groups if group in settings.levels]
    if not levels:
        raise UserError(
            f"The provider knows you as {name}, but none of your groups has access. "
            "An administrator can give one a level in `oidc_groups`."
        )
    level = max(levels, key=LEVELS.index)
    principals = {each for group in groups for each in settings.principals.get(group, ())}
    return Caller(name, level, tuple(sorted(principals)) if level == "operate" else ())
