"""Connections and variables that a secrets back end keeps."""

import json
from contextlib import ExitStack

import requests

from tests.providers import servers
from tests.providers.conftest import OFFLINE
from tests.providers.serving import Site
from tests.support.commands import until

URI = "postgres://ann:kept-sesame@db.example.com/shop"


def _site(folder, database_url, backend, **arguments):
    settings = {
        "AIRFLOW__SECRETS__BACKEND": f"airflow.providers.{backend}",
        "AIRFLOW__SECRETS__BACKEND_KWARGS": json.dumps(arguments),
    }
    return Site(folder, database_url, OFFLINE | settings)


def _check_that_it_comes_first(site):
    site.open(["stored_elsewhere"], {"shop": {"conn_type": "postgres", "host": "stale"}})
    site.call("variables", "set", "local", "here")
    run = site.trigger("stored_elsewhere").ended()
    assert run.xcoms() == {"read": ["db.example.com", "teal", "here", "default"]}
    assert "The password is ***" in run.log("read")


def test_secrets_manager(tmp_path, aws, moto):
    for name, value in {"connections/shop": URI, "variables/colour": "teal"}.items():
        aws("secretsmanager").create_secret(Name=f"airflow/{name}", SecretString=value)
    backend = "amazon.aws.secrets.secrets_manager.SecretsManagerBackend"
    keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
    with _site(tmp_path, None, backend, endpoint_url=moto, **keys) as site:
        _check_that_it_comes_first(site)


def test_vault_and_its_absence(tmp_path, cluster):
    backend, database = "hashicorp.secrets.vault.VaultBackend", cluster.create_database()
    with ExitStack() as stack, ExitStack() as vault:
        url, token = vault.enter_context(servers.vault(tmp_path)), servers.VAULT_TOKEN
        session = requests.Session()
        session.trust_env, session.headers["X-Vault-Token"] = False, token

        def store(path, **data):
            until(lambda: session.post(f"{url}/v1/secret/data/{path}", json={"data": data}).ok)

        store("connections/shop", conn_uri=URI)
        store("variables/colour", value="teal")
        site = _site(
            tmp_path, cluster.url(database), backend, url=url, token=token, mount_point="secret"
        )
        _check_that_it_comes_first(stack.enter_context(site))
        vault.close()
        log = site.trigger("stored_elsewhere").ended(read="failed").log("read")
        assert "VaultBackend" in log and token not in log
