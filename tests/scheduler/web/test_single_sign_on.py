"""What goes wrong in single sign-on, against a provider on loopback."""

import os
import re
from datetime import timedelta
from html import unescape
from textwrap import dedent
from urllib.parse import parse_qsl, urlencode

import httpx
import pytest
from fastapi.testclient import TestClient
from msgspec.structs import replace

from scheduler.actions.access import sessions
from scheduler.cli import sign_in_options
from scheduler.rules.access.single_sign_on import SignInSettings, SingleSignOn
from scheduler.web.app import application
from tests.support.commands import Dagbeat
from tests.support.single_sign_on import CLIENT, SECRET, authorize, free_port, provider, tls_proxy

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
        alias = issuer.replace("localhost", "127.0.0.1")
        assert "calls itself by another URL" in sign_on(replace(good, issuer=alias))
        with tls_proxy(tmp_path, port := free_port(), alias):
            untrusted = replace(good, issuer=f"https://127.0.0.1:{port}")
            assert "no certificate that is trusted" in sign_on(untrusted)
        client.app.state.sign_in = SignInSettings(None, good)
        state = dict(parse_qsl(client.get("/sign-in/sso").headers["location"]))["state"]
        denied = client.get("/sign-in/callback", params={"state": state, "error": "access_denied"})
        assert "Single sign-on failed (access_denied)" in denied.text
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


def test_serve_offers_the_provider_and_keeps_its_secret_from_tasks(tmp_path, database_url):
    source = """
        from dag_parser.dynamic import DAG, BashOperator
        with DAG("d"):
            BashOperator(task_id="t", bash_command='test -z "$DAGBEAT_OIDC_CLIENT_SECRET"')
    """
    flags = "--oidc-issuer=http://localhost", "--oidc-client-id=c", "--oidc-groups=data=read"
    with Dagbeat(tmp_path, database_url) as dagbeat:
        dagbeat.write({"d.py": dedent(source)})
        dagbeat.environment["DAGBEAT_OIDC_CLIENT_SECRET"] = SECRET
        serve = dagbeat.serve("--web", "--port=0", "--no-watch", *flags).says("Sign in at")
        url = re.search(r"Sign in at (http://[\d.:]+)", serve.output.err)[1]
        assert "/sign-in/sso" in httpx.get(url, trust_env=False, timeout=60).text
        dagbeat.call("dags", "trigger", "d", "--wait")
        assert dagbeat.states("d") == ["success"]
