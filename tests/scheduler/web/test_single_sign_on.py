"""What goes wrong in single sign-on, against a provider on loopback."""

import os
import re
from datetime import timedelta
from html import unescape
from urllib.parse import parse_qsl, urlencode

import pytest
from fastapi.testclient import TestClient
from msgspec.structs import replace

from scheduler.actions.access import sessions
from scheduler.cli import sign_in_options
from scheduler.rules.access.single_sign_on import SignInSettings, SingleSignOn
from scheduler.web.app import application
from tests.support.commands import Dagbeat
from tests.support.single_sign_on import CLIENT, SECRET, authorize, provider

BASE = "http://127.0.0.1:8787"

pytestmark = pytest.mark.parametrize("engine_name", ["sqlite"])


def test_a_sign_in_needs_the_right_settings_state_nonce_and_verifier(rig, tmp_path):
    client = TestClient(application(rig.installation), BASE, follow_redirects=False)

    def sign_on(settings, then="/datasets", **other_cookie):
        """Where the browser ends up, or the problem that it is shown."""
        client.cookies.clear()
        client.app.state.sign_in = SignInSettings(None, settings)
        answer = client.get("/sign-in/sso", params={"next": then})
        if answer.is_redirect:
            back = authorize(answer.headers["location"], "ann")
            [(name, value)] = client.cookies.items()
            kept = urlencode(dict(parse_qsl(value.strip('"'))) | other_cookie)
            answer = client.get(back, headers={"cookie": f"{name}={kept}"})
        return answer.headers.get("location") or re.sub("<.*?>", "", unescape(answer.text))

    with provider(tmp_path, BASE) as issuer:
        good = SingleSignOn(issuer, CLIENT, SECRET, {"everyone": "read"})
        assert "Single sign-on is not set up" in sign_on(None)
        assert "did not begin in this browser" in sign_on(good, state="other")
        assert re.search("failed.*nonce", sign_on(good, nonce="other"))
        assert "failed (invalid_code)" in sign_on(good, code_verifier="v" * 48)
        assert "Check oidc_client_id and" in sign_on(replace(good, client_secret="wrong"))
        assert "answered 404. Check oidc_issuer" in sign_on(
            replace(good, issuer=f"{good.issuer}/a")
        )
        assert "does not speak OpenID" in sign_on(
            replace(good, issuer=issuer.replace("api/oidc", "login.html?"))
        )
        assert "sent no roles claim" in sign_on(replace(good, groups_claim="roles"))
        assert sessions.listing(rig.installation) == []
        assert sign_on(good, then="//other.example") == "/"
        assert sign_on(good) == "/datasets"
    assert client.get("/api/v1/me").json()["name"] == "ann@example.com"
    rig.jump(timedelta(hours=12))
    assert client.get("/api/v1/me").status_code == 401


def test_settings_are_checked_at_the_start(tmp_path, database_url, monkeypatch):
    issuer = "--oidc-issuer", "https://id.example"
    whole = *issuer, "--oidc-client-id", "c", "--oidc-groups", "data=operate"
    with Dagbeat(tmp_path, database_url) as dagbeat:
        monkeypatch.setattr(os, "environ", os.environ.copy())  # which the commands write to

        def refusal(*flags):
            return dagbeat.call("web", *flags, status=1).err

        assert "needs oidc_client_id and oidc_groups as well" in refusal(*issuer)
        assert "the level owner" in refusal(*whole, "--oidc-groups", "data=owner")
        assert "a principal's name" in refusal(*whole, "--oidc-acts-as", "data=a b")
        monkeypatch.setattr(sign_in_options, "find_spec", lambda name: None)
        assert "pip install 'dagbeat[oidc]'" in refusal(*whole)
