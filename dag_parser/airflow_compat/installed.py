"""What this environment has of Airflow on disk, found without importing any of it."""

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
# Their plugins serve Airflow's own pages, or report usage. Loading them would slow every file.
_NOT_FOR_TASKS = ("apache_airflow_providers_", "astronomer_cosmos-", "dag_factory-")


def _exists(path: str) -> bool:
    """Unlike `os.path.exists`, it does not make the file that is loading depend on the path."""
    return os.access(path, os.F_OK)


def folders(below: str = "") -> list[str]:
    """The folders of this path in the `airflow` package, one for each place that has it."""
    paths = (os.path.join(entry, "airflow", below).rstrip("/") for entry in sys.path if entry)
    return [path for path in dict.fromkeys(paths) if _exists(path)]


@cache
def airflow_version() -> str:
    """That of the installed Airflow, which is what pip chose the providers for."""
    from importlib import metadata

    try:
        return metadata.version("apache-airflow")
    except metadata.PackageNotFoundError:
        return NEWEST


@cache
def is_airflow_2() -> bool:
    return bool(folders("models/dag.py")) and not folders("sdk")


@cache
def is_users_airflow_3() -> bool:
    """Whether this is an environment made for Airflow 3, which `--python` has named.

    In dagbeat's own, or as a provider's dependency, Airflow 3 says nothing about the user's files.
    """
    sites = [Path(folder).parents[1] for folder in folders("sdk")]
    return any(
        any(site.glob("apache_airflow-3*.dist-info/REQUESTED"))
        and not any(site.glob("dagbeat-*.dist-info"))
        for site in sites
    )


def provider_of(name: str) -> str | None:
    """The provider that a dotted name lies in, such as `cncf.kubernetes`."""
    if not name.startswith(_PROVIDERS):
        return None
    parts = name.removeprefix(_PROVIDERS).split(".")
    return next((each for each in (".".join(parts[:2]), parts[0]) if each in _KNOWN), None)


def distribution_of(provider: str) -> str:
    return f"apache-airflow-providers-{provider.replace('.', '-')}"


def has_provider(provider: str) -> bool:
    return bool(folders(f"providers/{provider.replace('.', '/')}/__init__.py"))


def missing_provider(name: str) -> str | None:
    """The distribution to install for a dotted name, if it is a provider's and that is absent."""
    provider = provider_of(name)
    return distribution_of(provider) if provider and not has_provider(provider) else None


def is_providers_name(name: str) -> bool:
    """Whether an installed provider may hold it. The standard provider is always dagbeat's own."""
    return name.startswith(_PROVIDERS) and not f"{name}.".startswith(f"{_PROVIDERS}standard.")


@cache
def entry_points(group: str) -> list[Any]:
    """The plugins or policies that installed packages declare, but for `_NOT_FOR_TASKS`."""
    # Reading these files takes a small part of the time that importing `metadata` does.
    header = f"[{group}]".encode()
    declaring = [
        path.parent
        for folder in folders()
        for path in Path(folder).parent.glob("*.dist-info/entry_points.txt")
        if not path.parent.name.startswith(_NOT_FOR_TASKS) and header in path.read_bytes()
    ]
    if not declaring:
        return []
    from importlib.metadata import Distribution

    return [p for path in declaring for p in Distribution.at(path).entry_points.select(group=group)]
