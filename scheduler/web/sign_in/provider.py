"""Talks to an OpenID Connect provider, through Authlib. Only single sign-on imports this."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations import base_client
from authlib.integrations.requests_client import OAuth2Session
from fastapi import HTTPException
from joserfc.errors import JoseError

from scheduler.rules.access.single_sign_on import DISCOVERY_PATH, SingleSignOn, groups_of

TIMEOUT_SECONDS = 10
_ENDPOINTS = ("issuer", "authorization_endpoint", "token_endpoint", "jwks_uri")
_REMEDIES = {
    "invalid_client": "Check `oidc_client_id` and `oidc_client_secret`.",
    "unauthorized_client": (
        "Check `oidc_client_id` and `oidc_client_secret`, and that the provider allows this client "
        "the authorization code flow."
    ),
    "invalid_scope": "Check `oidc_scopes`.",
    "invalid_grant": "Try again.",
}


class _Client(
    base_client.OAuth2Mixin[requests.Response],
    base_client.OpenIDMixin,
    base_client.BaseApp[requests.Response],
):
    client_cls = OAuth2Session


def refusal(code: str, description: str | None) -> str:
    """Word an OAuth error, with what to do about it where that is known."""
    said = f"{code}: {description}" if description else code
    return f"Single sign-on failed ({said[:300].rstrip('.')}). {_REMEDIES.get(code, '')}".strip()


def begin(settings: SingleSignOn, redirect_uri: str) -> dict[str, str]:
    """Return the provider's `url` for a new sign-in, and its `state`, `nonce`, `code_verifier`."""
    with _connected(settings) as client:
        return client.create_authorization_url(redirect_uri)


def claims(
    settings: SingleSignOn, redirect_uri: str, code: str, *, nonce: str, code_verifier: str
) -> Mapping[str, Any]:
    """Exchange a code for an ID token, check that, and return what is known of the person."""
    with _connected(settings) as client:
        token = client.fetch_access_token(redirect_uri, code=code, code_verifier=code_verifier)
        if (signed := client.parse_id_token(token, nonce)) is None:
            raise HTTPException(502, "The provider sent no ID token, as OpenID Connect requires.")
        lacking = settings.name_claim not in signed or not groups_of(signed, settings.groups_claim)
        if lacking and "userinfo_endpoint" in client.server_metadata:
            return {**signed, **client.userinfo(token={**token, "userinfo": signed})}
        return signed


@contextmanager
def _connected(settings: SingleSignOn) -> Iterator[_Client]:
    """Discover the provider anew, since sign-ins are rare, and turn its failures into messages."""
    where, check = f"The provider at {settings.issuer}", "Check `oidc_issuer`."
    client = _Client(
        base_client.FrameworkIntegration("dagbeat"),
        client_id=settings.client_id,
        client_secret=settings.client_secret,
        server_metadata_url=settings.issuer + DISCOVERY_PATH,
        client_kwargs={
            "scope": settings.scopes,
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )
    try:
        metadata = client.load_server_metadata()
        if missing := [name for name in _ENDPOINTS if not metadata.get(name)]:
            raise HTTPException(502, f"{where} names no {missing[0]}. {check}")
        methods = metadata.get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
        if settings.client_secret and "client_secret_basic" not in methods:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        yield client
    except base_client.MismatchingIssuerError:
        raise HTTPException(502, f"{where} calls itself by another URL. {check}") from None
    except (AuthlibBaseError, JoseError) as error:
        raise HTTPException(502, refusal(error.error or "error", error.description)) from None
    except requests.exceptions.SSLError:
        trust = "For a private authority, set `REQUESTS_CA_BUNDLE`."
        raise HTTPException(502, f"{where} has no certificate that is trusted. {trust}") from None
    except (requests.ConnectionError, requests.Timeout):
        raise HTTPException(502, f"{where} cannot be reached. Try again later.") from None
    except requests.HTTPError as error:
        assert error.response is not None
        status, url = error.response.status_code, error.response.url
        remedy = check if url.endswith(DISCOVERY_PATH) else f"That was at {url}."
        remedy = "Try again later." if status >= 500 else remedy
        raise HTTPException(502, f"{where} answered {status}. {remedy}") from None
    except (requests.RequestException, ValueError, AttributeError):  # not a JSON object
        raise HTTPException(502, f"{where} does not speak OpenID Connect. {check}") from None
