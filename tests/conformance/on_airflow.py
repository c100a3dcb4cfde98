"""Runs DAG files with Airflow's `dag.test()`. Airflow's own interpreter runs this script.

Its arguments are the results file and the DAG files.
Each result is a line of JSON, and a DAG that has one is not run again.
"""

import json
import os
import sqlite3
import sys
import traceback
from contextlib import closing
from datetime import datetime
from pathlib import Path
from threading import Timer

from airflow import settings
from airflow.dag_processing.dagbag import DagBag
from airflow.models.xcom import XComModel
from airflow.sdk import serde
from airflow.sdk.execution_time import task_runner
from examples import NO_REFERENCE, SECONDS_FOR_A_DAG, TIMED_OUT, TRIGGERED, conf_for, date_for
from inside.rendering.values import plain, record_fields, recorded_fields, task_name

FIELDS = Path(settings.AIRFLOW_HOME, "fields.jsonl")
execute_task = task_runner._execute_task


def record_and_execute(context, ti, log):
    """Airflow's own record of rendered fields is shortened and masked, so this takes them whole."""
    record_fields(FIELDS, ti.task, ti.task.template_fields, ti)
    return execute_task(context=context, ti=ti, log=log)


def run(dag):
    date = datetime.fromisoformat(date_for(dag.dag_id))
    run = dag.test(logical_date=date, run_conf=conf_for(dag.dag_id))
    states = {task_name(ti.task_id, ti.map_index): ti.state for ti in run.get_task_instances()}
    xcoms = {}
    for row in settings.Session().query(XComModel).filter_by(dag_id=dag.dag_id, run_id=run.run_id):
        value = plain(serde.deserialize(row.value))
        xcoms.setdefault(task_name(row.task_id, row.map_index), {})[row.key] = value
    fields = recorded_fields(FIELDS, dag.dag_id, run.run_id)
    return {"run_id": run.run_id, "states": states, "xcoms": xcoms, "fields": fields}


def record(results, file, dag, ended):
    with open(results, "a") as stream:
        print(json.dumps({"file": file.name, "dag_id": dag.dag_id, "run": ended}), file=stream)


def give_up(results, file, dag):
    """`dag.test()` cannot be interrupted, so this ends the process. The caller starts another."""
    record(results, file, dag, None)
    os._exit(TIMED_OUT)


def copy_database(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def main(results, *files):
    done = {json.loads(line)["dag_id"] for line in Path(results).read_text().splitlines()}
    folder = Path(settings.DAGS_FOLDER)
    folder.mkdir(exist_ok=True)
    if not (folder / "sql").exists():
        (folder / "sql").symlink_to(Path(files[0]).with_name("sql"))
    database, empty = folder.with_name("airflow.db"), folder.with_name("empty.db")
    if not empty.exists():
        copy_database(database, empty)
    for file in map(Path, files):
        # Two examples give one asset different names, for which Airflow fails the second.
        settings.Session.remove()
        copy_database(empty, database)
        # Each `dag.test()` parses the whole folder again, so it holds as little as it can.
        for link in folder.glob("*.py"):
            link.unlink()
        for name in {file.name, *TRIGGERED}:
            (folder / name).symlink_to(file.with_name(name))
        dags = DagBag(folder / file.name).dags.values()
        # A child waits for its parent, and the DagBag's order varies.
        for dag in sorted(dags, key=lambda dag: dag.dag_id.endswith("_child")):
            if dag.dag_id not in done:
                timer = Timer(SECONDS_FOR_A_DAG, give_up, (results, file, dag))
                timer.start()
                try:
                    ended = None if dag.dag_id in NO_REFERENCE else run(dag)
                except Exception:
                    traceback.print_exc()
                    ended = None
                timer.cancel()
                record(results, file, dag, ended)


if __name__ == "__main__":
    task_runner._execute_task = record_and_execute
    main(*sys.argv[1:])
