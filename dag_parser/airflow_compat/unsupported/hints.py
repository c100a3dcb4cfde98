"""Suggests what to use in place of each part of Airflow that dagbeat lacks."""

import re

from dag_parser.airflow_compat.dialect_inference import is_airflow_3_path
from dag_parser.airflow_compat.name_lookup import name_locations
from dag_parser.sdk.orm_columns import NO_DATABASE
from dag_parser.spec.errors import did_you_mean

# The first pattern found in the full name gives the hint.
_HINTS = {
    r"(?i)subdag": "Put the tasks in a TaskGroup instead.",
    r"(Quarter|Year)(Mapper|Window)$": (
        "The longest period is a month. Use a cron, with the asset's lookback() as an inlet."
    ),
    r"\.(MinimumCount|WaitPolicy)$": "A period runs once all of it is there. Use WaitForAll().",
    r"Partition|Mapper$|Window$|partition_mappers": (
        "Assets are partitioned only by time: use CronPartitionTimetable, and the mappers for "
        "hours, days, weeks and months. For keys such as regions, use an asset for each."
    ),
    r"Deadline|deadline|\.(Sync|Async)Callback$": (
        "Use the DAG's expected_duration_seconds with on_sla_miss_callback, or its deadlines."
    ),
    r"Retry(Policy|Rule|Action|Decision)$": (
        "Set retries, and raise AirflowFailException for an error that must not be retried."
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
    r"\.example_dags\b": "It is part of Airflow's examples. Put that module in the DAG folder.",
    r"\.models\.|\.(jobs|api|serialization)\b|(?i:session)|\.utils\.(db|sqlalchemy)|\.engine$": (
        NO_DATABASE
    ),
}


def hint_for(name: str) -> str:
    """Return advice for an unsupported name."""
    locations = name_locations()
    module, _, last = name.rpartition(".")
    homes = [
        path for path, names in locations.items() if last in names and path != "airflow.operators"
    ]
    if homes and module in locations and last[0].isupper():
        # Following the advice must not change the file's dialect.
        alike = [path for path in homes if is_airflow_3_path(path) == is_airflow_3_path(module)]
        return f"Import {last} from {min(alike or homes, key=len)}."
    for pattern, hint in _HINTS.items():
        if re.search(pattern, name):
            return hint
    siblings = [path.rpartition(".")[2] for path in locations if path.rpartition(".")[0] == module]
    nearest = did_you_mean(last, [*locations.get(module, ()), *siblings])
    return f"Remove it, or do its work in a PythonOperator.{nearest}"
