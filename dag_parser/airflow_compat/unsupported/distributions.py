"""Finds which distribution to install for a missing module."""

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from dag_parser.airflow_compat import search_path

# Well-known libraries whose distribution has the module's name.
_SAME_NAME = frozenset(
    """
    aiohttp arrow backoff boto3 botocore chardet click confluent_kafka cryptography dask deltalake
    dlt docker duckdb elasticsearch fastparquet feedparser fsspec gcsfs geopandas great_expectations
    gspread gusty httpx hvac jinja2 jsonlines jsonschema kubernetes lxml matplotlib minio mlflow
    numpy openai openpyxl oracledb pandas paramiko pendulum polars psycopg pyarrow pydantic
    pygsheets pymongo pymssql pymysql pyodbc pyproj pysftp pyspark pytz redis requests
    requests_oauthlib retry s3fs scipy selenium sentry_sdk shapely simplejson slack_sdk smart_open
    sqlalchemy sqlparse sshtunnel structlog tabulate tenacity tqdm trino tweepy unidecode xlrd
    xlsxwriter xmltodict
    """.split()  # noqa: SIM905
)
_OTHER_NAME = {
    "MySQLdb": "mysqlclient",
    "PIL": "pillow",
    "attr": "attrs",
    "azure.identity": "azure-identity",
    "azure.storage.blob": "azure-storage-blob",
    "bs4": "beautifulsoup4",
    "cosmos": "astronomer-cosmos",
    "dagfactory": "dag-factory",
    "dateutil": "python-dateutil",
    "dbt": "dbt-core",
    "dotenv": "python-dotenv",
    "google.api_core": "google-api-core",
    "google.auth": "google-auth",
    "google.cloud.bigquery": "google-cloud-bigquery",
    "google.cloud.secretmanager": "google-cloud-secret-manager",
    "google.cloud.storage": "google-cloud-storage",
    "google.oauth2": "google-auth",
    "googleapiclient": "google-api-python-client",
    "jwt": "pyjwt",
    "psycopg2": "psycopg2-binary",
    "sklearn": "scikit-learn",
    "snowflake.connector": "snowflake-connector-python",
    "yaml": "pyyaml",
}
_REQUIREMENT = re.compile(r"""^[\s"']*([A-Za-z][\w.-]*)""", re.MULTILINE)
_LEVELS = 2  # how far above the DAG folder a project's requirements are looked for


def distribution_for(name: str) -> str | None:
    """Return the distribution of a dotted name, if it is well known or the project requires it.

    A guess could make users install a stranger's package in place of a module of their own.
    """
    for module, distribution in _OTHER_NAME.items():
        if f"{name}.".startswith(f"{module}."):
            return distribution
    top = name.partition(".")[0]
    if top in _SAME_NAME:
        return top.replace("_", "-")
    required = _project_requirements(search_path.dag_folder) if search_path.dag_folder else {}
    return required.get(_normalized(top))


def _normalized(name: str) -> str:
    return re.sub(r"[-_.]", "", name).lower()


@cache
def _project_requirements(dag_folder: str) -> dict[str, str]:
    """Return the distributions in the project's requirements files, by their normalized names."""
    found: dict[str, str] = {}
    for folder in (Path(dag_folder), *Path(dag_folder).parents[:_LEVELS]):
        if os.access(path := folder / "requirements.txt", os.R_OK):
            with suppress(OSError):
                text = path.read_text("utf-8-sig", errors="replace")
                found |= {_normalized(name): name for name in _REQUIREMENT.findall(text)}
    return found
