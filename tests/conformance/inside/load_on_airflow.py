"""Loads a folder's DAG files with Airflow's DagBag, each in a fork of its own."""

import gc
import inspect
import subprocess
import sys
from datetime import timedelta
from functools import partial
from pathlib import Path

from airflow import settings
from forks import in_a_fork, libraries_among, preload, read_orders, record
from schedules import condition, cron

try:
    from airflow.dag_processing.dagbag import DagBag
except ImportError:
    from airflow.models.dagbag import DagBag


def condition_of(term):
    if hasattr(term, "objects"):
        needs = "any" if type(term).__name__.endswith("Any") else "all"
        return condition(needs, map(condition_of, term.objects))
    if type(term).__name__.endswith(("Alias", "AliasCondition")):
        return f"alias:{term.name}"
    return getattr(term, "uri", None) or term.name


def assets_of(dag):
    for name in ("asset_condition", "dataset_condition"):
        if (term := getattr(dag.timetable, name, None)) is not None and (
            type(term).__name__ not in ("_NullDataset", "_NullAsset", "NullAsset")
        ):
            return condition_of(term)
    if terms := getattr(dag, "dataset_triggers", None):
        return (
            condition("all", map(condition_of, terms))
            if type(terms) is list
            else condition_of(terms)
        )
    return None


def schedule_of(dag):
    timetable = getattr(dag.timetable, "timetable", dag.timetable)  # inside "assets or time"
    kind = type(timetable).__name__

    def field(name):
        return getattr(timetable, name, None) or getattr(timetable, f"_{name}")

    schedule = {"assets": assets_of(dag)}
    if kind in ("NullTimetable", "DatasetTriggeredTimetable", "AssetTriggeredTimetable"):
        return schedule
    if kind in ("OnceTimetable", "ContinuousTimetable"):
        return schedule | {"clock": "@" + kind.removesuffix("Timetable").lower()}
    schedule["catchup"] = bool(dag.catchup)
    if kind in ("CronDataIntervalTimetable", "CronTriggerTimetable"):
        zone = field("timezone")
        schedule |= {"clock": cron(field("expression")), "zone": getattr(zone, "name", str(zone))}
    elif kind.startswith("Delta") and isinstance(field("delta"), timedelta):
        schedule["clock"] = f"every {field('delta').total_seconds():g} s"
    else:
        return schedule | {"clock": "a timetable"}
    return schedule | {"dated by": "interval_start" if "Interval" in kind else "tick"}


def load(file):
    before = set(sys.modules)
    unwanted = {"include_examples": False} if "include_examples" in PARAMETERS else {}
    bag = DagBag(str(file), safe_mode=False, **unwanted)
    dags = {
        dag.dag_id: {
            "tasks": {task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks},
            "schedule": schedule_of(dag),
        }
        for dag in bag.dags.values()
    }
    error = "\n".join(map(str, bag.import_errors.values())).strip()
    print(file, error, flush=True)
    imported = [name for name in list(sys.modules) if name not in before]
    return {"dags": dags, "error": error.rpartition("\n")[2] or None, "imported": imported}


def main(orders):
    folder = Path(orders["folder"])
    if not (migrated := Path(settings.AIRFLOW_HOME, "migrated")).exists():
        known = subprocess.run(["airflow", "db", "migrate"]).returncode == 0
        known or subprocess.run(["airflow", "db", "upgrade"], check=True)  # before Airflow 2.7
        migrated.touch()
    if str(folder) not in sys.path:  # Airflow 3 leaves this to its DAG processor
        sys.path.append(str(folder))
    files = orders["files"]
    if files is None:
        from airflow.utils.file import list_py_file_paths

        files = [str(Path(path).relative_to(folder)) for path in list_py_file_paths(folder)]
    for file in sorted(set(files) - set(orders["done"])):
        gc.freeze()
        lost = {"dags": {}, "error": "The process crashed or hung", "imported": []}
        result = in_a_fork(partial(load, folder / file), orders["timeout"]) or lost
        imported = result.pop("imported")
        record(orders, file, libraries=libraries_among(imported), **result)
        preload(libraries_among(imported))
        preload(name for name in imported if name.startswith("airflow."))


PARAMETERS = inspect.signature(DagBag).parameters
main(read_orders())
