"""What to do about each part of Airflow that dagbeat lacks."""

import re
from collections.abc import Mapping

from dag_parser.airflow_names.inference import is_of_airflow_3
from dag_parser.spec.errors import did_you_mean

DATABASE = (
    "That reaches into Airflow's metadata database, which dagbeat does not have. Use the task's "
    "context (ti, dag_run), Variable and Connection, or the `dagbeat` command with --json."
)
_VENDOR = (
    "Vendor operators and hooks are out of scope. Call the vendor's own client in a function, "
    "and run that with PythonOperator(task_id=..., python_callable=function)."
)
_OURS = "standard|common|postgres|sqlite|mysql|http|smtp"
_OLD_VENDORS = (
    "s3|S3|aws|redshift|gcs|gcp|google|bigquery|docker|hive|hdfs|presto|pig|druid|slack|samba"
    "|papermill|zendesk|metastore"
)

# The first pattern found in the full name gives the remedy.
_REMEDIES = {
    r"(?i)subdag": "Put the tasks in a TaskGroup instead.",
    r"\.hitl\b": "No task can wait for a person. Use a sensor on a Variable that they set.",
    r"(?i)\.(mssql|oracle|jdbc|odbc|microsoft\.mssql)": (
        "Use SQLExecuteQueryOperator with a connection of that type, and install its driver."
    ),
    r"\.task\.(docker|kubernetes\w*|pyspark|sftp_sensor|snowpark)$": _VENDOR,
    rf"^airflow\.providers\.(?!({_OURS})\b)|\.(contrib|kubernetes)\b": _VENDOR,
    rf"^airflow\.(operators|hooks|sensors)\.\w*({_OLD_VENDORS})": _VENDOR,
    r"(?i)dag_?bag": "To check that files load, run `dagbeat ingest --dry-run FOLDER`.",
    r"(?i)trigger_dag$": "Use TriggerDagRunOperator, or `dagbeat dags trigger`.",
    r"Partition|Mapper$|Window$|\.(MinimumCount|WaitForAll)$|partition_mappers": (
        "Assets have no partitions. To pair events by interval, schedule with "
        '{"datasets": [...], "group_by": "interval"}.'
    ),
    r"Deadline|deadline|\.(Sync|Async)Callback$": (
        "Use the DAG's expected_duration_seconds with on_sla_miss_callback."
    ),
    r"Retry(Policy|Rule|Action|Decision)$": (
        "Set retries, and raise AirflowFailException for an error that must not be retried."
    ),
    r"AssetWatcher|BaseEventTrigger|FileDeleteTrigger": (
        "Wait with a sensor that has the asset among its outlets, or run `dagbeat datasets emit`."
    ),
    r"AssetEventSensor|sensors\.asset": "Schedule the DAG on the asset instead.",
    r"AccessControl|\.(security|auth|www|api_fastapi|api_connexion)\b": (
        "It belongs to Airflow's web server and its permissions. Remove it."
    ),
    r"NEVER_EXPIRE|ResumableJob|state_store": "Keep state between tries in a Variable.",
    r"priority_strategy": "Use weight_rule: absolute, downstream or upstream.",
    r"\.timetables\b|Timetable$": (
        "Use a list of crons or EventsTimetable, or subclass airflow.timetables.base.Timetable."
    ),
    r"listener|hookimpl": "Use on_success_callback and on_failure_callback.",
    r"\.example_dags\b": "It is part of Airflow's examples. Put that module in the DAG folder.",
    r"\.secrets\b": "Give secrets as AIRFLOW_VAR_* and AIRFLOW_CONN_*, or store them in dagbeat.",
    r"BaseXCom|\.xcom\.backend": "XComs are JSON. Store a large value yourself, and pass its path.",
    r"\.models\.|\.(jobs|api|serialization)\b|(?i:session)|\.utils\.(db|sqlalchemy)|\.engine$": (
        DATABASE
    ),
}


def is_a_vendors(name: str) -> bool:
    return any(re.search(p, name) for p, remedy in _REMEDIES.items() if remedy is _VENDOR)


def remedy_for(name: str, homes: Mapping[str, Mapping[str, str]]) -> str:
    module, _, last = name.rpartition(".")
    places = [
        path for path, names in homes.items() if last in names and path != "airflow.operators"
    ]
    if places and module in homes and last[0].isupper():
        # Following the advice must not change the file's dialect.
        alike = [path for path in places if is_of_airflow_3(path) == is_of_airflow_3(module)]
        return f"Import {last} from {min(alike or places, key=len)}."
    for pattern, remedy in _REMEDIES.items():
        if re.search(pattern, name):
            return remedy
    siblings = [path.rpartition(".")[2] for path in homes if path.rpartition(".")[0] == module]
    nearest = did_you_mean(last, [*homes.get(module, ()), *siblings])
    return f"Remove it, or do its work in a PythonOperator.{nearest}"
