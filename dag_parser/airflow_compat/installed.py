"""Finds which parts of Airflow are installed in this environment, without importing any."""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

NEWEST = "3.3.2"  # the release that the table of names follows

_PROVIDERS = "airflow.providers."
# The providers of the Airflow project, as they are named after `airflow.providers.`.
_KNOWN = frozenset(
    """
    airbyte alibaba amazon apache.beam apache.cassandra apache.drill apache.druid apache.flink
    apache.hdfs apache.hive apache.iceberg apache.impala apache.kafka apache.kylin apache.livy
    apache.pig apache.pinot apache.spark apache.sqoop apache.tinkerpop apprise arangodb asana
    atlassian.jira celery cloudant cncf.kubernetes cohere common.ai common.compat common.io
    common.messaging common.sql databricks datadog dbt.cloud dingding discord docker elasticsearch
    exasol fab facebook ftp git github google grpc hashicorp http imap influxdb informatica jdbc
    jenkins jira keycloak microsoft.azure microsoft.mssql microsoft.psrp microsoft.winrm mongo mysql
    neo4j odbc openai openfaas openlineage opensearch opsgenie oracle pagerduty papermill pgvector
    pinecone postgres presto qdrant qubole redis salesforce samba segment sendgrid sftp singularity
    slack smtp snowflake sqlite ssh tableau tabular telegram teradata trino vertica weaviate yandex
    ydb zendesk
    """.split()  # noqa: SIM905
)

NAMESPACES = frozenset(_PROVIDERS + name.partition(".")[0] for name in _KNOWN if "." in name)
# These packages' plugins only add pages to Airflow or report usage, and are slow to load.
_NOT_FOR_TASKS = ("apache_airflow_providers_", "astronomer_cosmos-", "dag_factory-")


def _exists(path: str) -> bool:
    """Test for a path. Unlike with `os.path.exists`, ingest does not record it as a dependency."""
    return os.access(path, os.F_OK)


def folders(below: str = "") -> list[str]:
    """Return each folder on `sys.path` that has this path inside an `airflow` package."""
    paths = (os.path.join(entry, "airflow", below).rstrip("/") for entry in sys.path if entry)
    return [path for path in dict.fromkeys(paths) if _exists(path)]


@cache
def airflow_version() -> str:
    """Return the version of the installed Airflow, for which pip chose the providers."""
    from importlib import metadata

    try:
        return metadata.version("apache-airflow")
    except metadata.PackageNotFoundError:
        return NEWEST


@cache
def has_airflow_2() -> bool:
    """Return whether Airflow 2 is installed."""
    return bool(folders("models/dag.py")) and not folders("sdk")


@cache
def user_installed_airflow_3() -> bool:
    """Return whether this is the user's own Airflow 3 environment, as named by `--python`.

    An Airflow 3 that lies beside dagbeat, or came with a provider, says nothing about DAG files.
    """
    sites = [Path(folder).parents[1] for folder in folders("sdk")]
    return any(
        any(site.glob("apache_airflow-3*.dist-info/REQUESTED"))
        and not any(site.glob("dagbeat-*.dist-info"))
        for site in sites
    )


def provider_of(name: str) -> str | None:
    """Return the provider that a dotted name belongs to, such as `cncf.kubernetes`."""
    if not name.startswith(_PROVIDERS):
        return None
    parts = name.removeprefix(_PROVIDERS).split(".")
    return next((each for each in (".".join(parts[:2]), parts[0]) if each in _KNOWN), None)


def distribution_of(provider: str) -> str:
    """Return the name that pip knows a provider by."""
    return f"apache-airflow-providers-{provider.replace('.', '-')}"


def has_provider(provider: str) -> bool:
    """Return whether the provider is installed."""
    return bool(folders(f"providers/{provider.replace('.', '/')}/__init__.py"))


def missing_provider(name: str) -> str | None:
    """Return the distribution to install, if the dotted name belongs to an absent provider."""
    provider = provider_of(name)
    return distribution_of(provider) if provider and not has_provider(provider) else None


def is_provider_path(name: str) -> bool:
    """Return whether an installed provider may supply the name. The standard one never does."""
    return name.startswith(_PROVIDERS) and not f"{name}.".startswith(f"{_PROVIDERS}standard.")


@cache
def declarations(folder: str) -> list[tuple[Path, bytes]]:
    """Return the distributions beside an `airflow` folder whose entry points mention Airflow."""
    # Reading these files is much quicker than importing `importlib.metadata`.
    return [
        (path.parent, text)
        for path in Path(folder).parent.glob("*.dist-info/entry_points.txt")
        if not path.parent.name.startswith(_NOT_FOR_TASKS)
        and b"[airflow." in (text := path.read_bytes())
    ]


@cache
def entry_points(group: str) -> list[Any]:
    """Return the plugins or policies that installed packages declare, except `_NOT_FOR_TASKS`."""
    header = f"[{group}]".encode()
    declaring = [
        path for folder in folders() for path, text in declarations(folder) if header in text
    ]
    if not declaring:
        return []
    from importlib.metadata import Distribution

    return [p for path in declaring for p in Distribution.at(path).entry_points.select(group=group)]
