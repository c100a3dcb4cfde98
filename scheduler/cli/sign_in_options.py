"""The settings of single sign-on, which `serve` and `web` share."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING

import click

from scheduler.cli import options
from scheduler.cli.options import F, setting
from scheduler.errors import UserError

if TYPE_CHECKING:
    from scheduler.rules.access.single_sign_on import SingleSignOn

_OPTIONS = {
    "oidc_issuer": ("URL", "Offer single sign-on by this OpenID Connect provider."),
    "oidc_client_id": ("ID", "What that provider knows dagbeat as."),
    "oidc_groups": ("GROUP=LEVEL,...", "The groups that may sign in. Nobody else may."),
    "oidc_acts_as": ("GROUP=PRINCIPAL,...", "The principals that a group's operators may run as."),
    "oidc_scopes": ("SCOPE,...", "To ask for besides openid. Default: email,profile"),
    "oidc_groups_claim": ("CLAIM", "That lists a person's groups. Default: groups"),
    "oidc_name_claim": ("CLAIM", "That names a person. Default: email"),
}
NAMES = tuple(_OPTIONS)


def declare(command: F) -> F:
    """Add the options to a command, which gets their values from `single_sign_on`."""
    for name, (metavar, text) in reversed(_OPTIONS.items()):
        kept = {"expose_value": False, "callback": options.keep_in_meta}
        flag = "--" + name.replace("_", "-")
        option: Callable[[F], F] = setting(flag, name, None, metavar=metavar, help=text, **kept)
        command = option(command)
    return command


def single_sign_on() -> "SingleSignOn | None":
    """Return the settings of single sign-on, or None if it is off. Refuse incomplete ones."""
    meta = click.get_current_context().meta
    given = {name: value for name in NAMES if (value := meta.get(name, "").strip())}
    secret = options.value_of("oidc_client_secret")  # which has no flag, since `ps` would show it
    os.environ.pop("DAGBEAT_OIDC_CLIENT_SECRET", None)  # or tasks would inherit it
    if not given:
        return None
    from dag_parser.spec.access import principal_name
    from scheduler.rules.access import single_sign_on as rules

    if missing := [name for name in NAMES[:3] if name not in given]:
        raise UserError(f"Single sign-on needs {' and '.join(missing)} as well.")
    if not find_spec("authlib"):
        raise UserError("Single sign-on needs Authlib: `pip install 'dagbeat[oidc]'`.")
    scopes = given.get("oidc_scopes", "email profile").replace(",", " ").split()
    principals = rules.by_group(given.get("oidc_acts_as", ""), "oidc_acts_as")
    return rules.SingleSignOn(
        rules.issuer_url(given["oidc_issuer"]),
        given["oidc_client_id"],
        secret,
        rules.levels_by_group(given["oidc_groups"]),
        {g: [principal_name("oidc_acts_as", n) for n in names] for g, names in principals.items()},
        " ".join(dict.fromkeys(["openid", *scopes])),
        given.get("oidc_groups_claim", "groups"),
        given.get("oidc_name_claim", "email"),
    )
