"""An OpenID Connect provider, Glewlwyd, and a TLS proxy, nginx, both from Debian, on loopback."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from joserfc.jwk import ECKey

from tests.support.commands import until
from tests.support.servers import self_signed

GROUPS = {"ann": ["everyone", "data"], "eve": ["everyone"]}  # each has the password PASSWORD
CLIENT, SECRET, PASSWORD = "dagbeat", "the-clients-secret", "the-password"
SCOPES = ["openid", "email", "profile"]

_SHARED = Path("/usr/share/glewlwyd")
_SCHEMA = Path("/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3")
_CONFIG = """
port={port}; bind_address="127.0.0.1"; external_url="{url}"; login_url="login.html"
static_files_path="{folder}/webapp/"; log_mode="console"; log_level="WARNING"; cookie_secure=0
session_key="glewlwyd"; admin_scope="g_admin"; profile_scope="g_profile"; hash_algorithm="SHA512"
user_module_path="{lib}/user"; client_module_path="{lib}/client"; plugin_module_path="{lib}/plugin"
api_prefix="api"
user_auth_scheme_module_path="{lib}/scheme"; database={{type="sqlite3"; path="{folder}/db"}}
static_files_mime_types=(
  {{extension=".html"; mime_type="text/html"}}, {{extension=".css"; mime_type="text/css"}},
  {{extension=".js"; mime_type="text/javascript"}},
  {{extension=".json"; mime_type="application/json"}}
)
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def _program(name):
    if not (found := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")):
        assert not os.environ.get("REQUIRE_BROWSER"), f"There is no `{name}`."
        pytest.skip(f"SINGLE SIGN-ON WAS NOT TESTED: there is no `{name}`")
    return found


@contextmanager
def _listening(command, port):
    def is_listening():
        assert process.poll() is None, f"{command[0]} has ended"
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    process = subprocess.Popen(command)
    try:
        until(is_listening)
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def provider(folder, base_url):
    """Yield the issuer of a provider that demands PKCE, and whose one client is at `base_url`."""
    glewlwyd, port, folder = _program("glewlwyd"), free_port(), folder / "provider"
    url = f"http://localhost:{port}"  # to a browser, another site than 127.0.0.1
    shutil.copytree(_SHARED / "webapp", folder / "webapp", ignore=lambda *_: ["config.json"])
    shutil.copy(_SHARED / "templates/config.json", folder / "webapp")
    config = _CONFIG.format(port=port, url=url, folder=folder, lib="/usr/lib/glewlwyd")
    (folder / "conf").write_text(config)
    with closing(sqlite3.connect(folder / "db", isolation_level=None)) as db:
        db.executescript("PRAGMA synchronous = OFF;" + _SCHEMA.read_text())
        groups = {"groups": {"multiple": True, "read": True, "write": True}}
        users = {"use-glewlwyd-connection": True, "pbkdf2-iterations": 1, "data-format": groups}
        db.execute("UPDATE g_user_module_instance SET gumi_parameters = ?", [json.dumps(users)])
    with _listening([glewlwyd, "-c", folder / "conf"], port):
        with httpx.Client(base_url=f"{url}/api", trust_env=False, timeout=60) as admin:
            for path, body in _set_up(f"{url}/api/oidc", base_url):
                admin.post(path, json=body).raise_for_status()
        yield f"{url}/api/oidc"


def _set_up(issuer, base_url):
    yield "/auth/", {"username": "admin", "password": "password"}  # as a new database has them
    for scope in SCOPES[1:]:
        yield "/scope/", {"name": scope, "password_required": True, "scheme": {}}
    for name, groups in GROUPS.items():
        user = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
        yield "/user/", user | {"scope": [*SCOPES, "g_profile"], "groups": groups}
    client = {"client_id": CLIENT, "name": CLIENT, "confidential": True, "client_secret": SECRET}
    client |= {"redirect_uri": [f"{base_url}/sign-in/callback"], "authorization_type": ["code"]}
    yield "/client/", client | {"token_endpoint_auth_method": ["client_secret_basic"], "scope": []}
    key = ECKey.generate_key("P-256", {"alg": "ES256", "kid": "1"}).as_dict(private=True)
    oidc = {
        "iss": issuer,
        "jwks-private": json.dumps({"keys": [key]}),
        "access-token-duration": 3600,
        "jwks-show": True,
        "auth-type-code-enabled": True,
        "pkce-allowed": True,
        "pkce-required": True,
        "allowed-scope": SCOPES,
        "email-claim": "mandatory",
        "claims": [{"name": "groups", "user-property": "groups", "mandatory": True}],
    }
    yield "/mod/plugin/", {"module": "oidc", "name": "oidc", "parameters": oidc}


def authorize(url, name):
    """Do as a person would at the provider's pages, and return where it sends them back to."""
    with httpx.Client(base_url=url.partition("/oidc")[0], trust_env=False, timeout=60) as person:
        person.post("/auth/", json={"username": name, "password": PASSWORD}).raise_for_status()
        person.put(f"/auth/grant/{CLIENT}", json={"scope": " ".join(SCOPES)}).raise_for_status()
        return person.get(f"{url}&g_continue").headers["location"]


@contextmanager
def tls_proxy(folder, port, upstream):
    """Run nginx at https://127.0.0.1:PORT, in front of the URL `upstream`."""
    nginx = _program("nginx")
    self_signed(pem := folder / "proxy.pem")
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
          access_log access.log; {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
          server {{
            listen 127.0.0.1:{port} ssl; ssl_certificate {pem}; ssl_certificate_key {pem};
            location / {{
              proxy_pass {upstream};
              proxy_set_header Host $http_host;
              proxy_set_header X-Forwarded-Proto $scheme;
            }}
          }}
        }}""")
    with _listening([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port):
        yield
