"""Real providers under a real scheduler. `make test-providers` runs this, in its own environment.

A test marked `dag("name")` is given the run of dags/name.py as `run`. Those runs start together.
"""

import json
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.providers import containers, servers, stand_ins
from tests.providers.serving import Run, Site
from tests.support.postgres import Cluster, find_binaries
from tests.support.servers import LOOPBACK, HttpServer, SmtpServer

HERE = Path(__file__).parent
OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_DEFAULT_REGION": "us-east-1",
    "NO_GCE_CHECK": "true",
    "DO_NOT_TRACK": "1",
    "SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true",
    "no_proxy": "*",
}


def pytest_configure(config):
    config.addinivalue_line("markers", "dag(name): the DAG in tests/providers/dags that it runs")


def pytest_ignore_collect(collection_path, config):
    """The suite runs only when it is asked for by its path."""
    folder = config.invocation_params.dir
    asked = any((folder / path).resolve().is_relative_to(HERE) for path in config.args)
    return True if not asked or collection_path == HERE / "dags" else None


@pytest.fixture(scope="session")
def cluster():
    assert find_binaries(), "Postgres was not found. Install postgresql."
    with Cluster() as started:
        yield started


@pytest.fixture(scope="session")
def moto(tmp_path_factory):
    with servers.moto(tmp_path_factory.mktemp("moto")) as url:
        yield url


@pytest.fixture(scope="session")
def aws(moto):
    """Makes a client of a service."""
    import boto3

    session = boto3.Session("dummy", "dummy", region_name="us-east-1")
    return lambda service: session.client(service, endpoint_url=moto)


@pytest.fixture(scope="session")
def warehouse(cluster):
    """A connection to an empty database."""
    place = {"host": LOOPBACK, "port": cluster.port, "schema": cluster.create_database()}
    return place | {"conn_type": "postgres", "login": "dagbeat", "password": "pg-sesame"}


@pytest.fixture(scope="session")
def services(tmp_path_factory, cluster):
    folder = tmp_path_factory.mktemp("services")
    managers = {
        "bigquery": stand_ins.BigQuery(),
        "databricks": stand_ins.Databricks(),
        "docker": containers.Docker(folder),
        "gcs": servers.gcs(),
        "kubernetes": containers.Kubernetes(folder),
        "redshift": stand_ins.Redshift(cluster.port),
        "smtp": SmtpServer(),
        "snowflake": stand_ins.Snowflake(folder / "snowflake.pem"),
        "ssh": servers.sshd(folder),
        "web": HttpServer(),
    }
    with ExitStack() as stack:
        started = SimpleNamespace(**{name: stack.enter_context(m) for name, m in managers.items()})
        started.web.replies["/api/chat.postMessage"] = (200, '{"ok": true, "ts": "1.5"}')
        yield started


@pytest.fixture(scope="session")
def connections(services, moto, warehouse):
    keys = {"conn_type": "aws", "login": "dummy", "password": "aws-sesame"}
    snowflake = {"account": "a", "host": LOOPBACK, "port": services.snowflake.port}
    mail = {"disable_ssl": True, "disable_tls": True, "from_email": "me@example.com"}
    return {
        "aws_default": keys | {"extra": {"endpoint_url": moto, "region_name": "us-east-1"}},
        "databricks": {"conn_type": "databricks", "host": LOOPBACK, "schema": "http"}
        | {"port": services.databricks.port, "password": "databricks-sesame"},
        "google_cloud_default": {
            "conn_type": "google_cloud_platform",
            "extra": {"project": "shop", "is_anonymous": True},
        },
        "kubernetes_default": {
            "conn_type": "kubernetes",
            "extra": {"kube_config": json.dumps(services.kubernetes.config), "namespace": "jobs"},
        },
        "lite": {"conn_type": "sqlite", "host": ":memory:"},
        "redshift": warehouse
        | {"conn_type": "redshift", "port": services.redshift.port, "extra": {"ssl": False}},
        "sftp_default": services.ssh | {"conn_type": "sftp"},
        "slack_api": {"conn_type": "slack", "password": "xoxb-sesame"}
        | {"extra": {"base_url": f"{services.web.url}/api/"}},
        "slack_webhook": {"conn_type": "slackwebhook", "password": f"{services.web.url}/webhook"},
        "smtp_default": json.loads(services.smtp.connection(extra=mail)),
        "snowflake": {"conn_type": "snowflake", "login": "ann", "password": "snow-sesame"}
        | {"extra": snowflake | {"insecure_mode": True}},
        "ssh_default": services.ssh | {"conn_type": "ssh"},
        "warehouse": warehouse,
        "warehouse_iam": warehouse | {"password": None, "extra": {"iam": True}},
        "web": {"conn_type": "http", "host": services.web.url},
    }


@pytest.fixture(scope="session")
def runs(request, tmp_path_factory, services, connections, cluster):
    """The site and the run of each DAG. Every other one is on SQLite, and the rest on Postgres."""
    marks = (item.get_closest_marker("dag") for item in request.session.items)
    names = sorted({mark.args[0] for mark in marks if mark})
    environment = OFFLINE | {
        "BIGQUERY_EMULATOR_HOST": services.bigquery.url,
        "STORAGE_EMULATOR_HOST": services.gcs,
        "DOCKER_HOST": services.docker.url,
        "REQUESTS_CA_BUNDLE": str(services.snowflake.ca_file),
    }
    shares = {None: names[::2], cluster.url(cluster.create_database()): names[1::2]}
    with ExitStack() as stack:
        sites = {}
        for url, share in shares.items():
            if share:
                site = stack.enter_context(Site(tmp_path_factory.mktemp("site"), url, environment))
                sites |= dict.fromkeys(share, site.open(share, connections))
        yield {name: (site, site.has(name) and site.trigger(name)) for name, site in sites.items()}


@pytest.fixture
def run(request, runs) -> Run:
    site, started = runs[request.node.get_closest_marker("dag").args[0]]
    assert started, "".join(site.scheduler.output)
    return started
