"""Runs Airflow's bundled example DAGs on both, and compares states, XComs and rendered fields.

    python -m tests.conformance.compare AIRFLOW_ENVIRONMENT SCRATCH_FOLDER

Airflow's results stay in the scratch folder, so a second comparison runs only dagbeat.
"""

import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from dag_parser.sdk.xcom import serialization
from tests.conformance import examples
from tests.conformance.causes import print_causes
from tests.conformance.inside.rendering.values import plain, recorded_fields, task_name
from tests.conformance.isolation import INSIDE, offline, settings_for
from tests.support.commands import Dagbeat

ABSENT = "(absent)"


def on_dagbeat(dagbeat, dag_ids):
    """One manual run of each DAG, all under one `serve`. None for a run that does not end."""
    fields = dagbeat.folder / "fields.jsonl"
    dagbeat.environment["CONFORMANCE_FIELDS"] = str(fields)
    dagbeat.environment["PYTHONPATH"] = str(INSIDE / "rendering")
    dagbeat.serve(str(dagbeat.folder / "dags"), "--no-watch")
    for dag_id in examples.TRIGGERED.values():
        dagbeat.call("dags", "unpause", dag_id)
    first = examples.FIRST.intersection(dag_ids)
    rest = [dag_id for dag_id in dag_ids if dag_id not in first]
    return run_together(dagbeat, first, fields) | run_together(dagbeat, rest, fields)


def run_together(dagbeat, dag_ids, fields):
    runs = {}
    for dag_id in dag_ids:
        date, conf = examples.date_for(dag_id), json.dumps(examples.conf_for(dag_id))
        run = dagbeat.json("dags", "trigger", dag_id, "--logical-date", date, "--conf", conf)
        runs[dag_id] = run["run_id"]
    ended = {}
    deadline = time.monotonic() + examples.SECONDS_FOR_A_DAG
    while len(ended) < len(runs) and time.monotonic() < deadline:
        time.sleep(5)
        for dag_id in runs.keys() - ended.keys():
            run_id = runs[dag_id]
            if (run := dagbeat.json("runs", "show", dag_id, run_id))["ended_at"]:
                tasks = {task_name(t["task_id"], t["map_index"]): t for t in run["tasks"]}
                ended[dag_id] = {
                    "run_id": run_id,
                    "states": {name: task["state"] for name, task in tasks.items()},
                    "xcoms": stored_xcoms(dagbeat, dag_id, run_id),
                    "fields": recorded_fields(fields, dag_id, run_id),
                }
    return {dag_id: ended.get(dag_id) for dag_id in runs}


def stored_xcoms(dagbeat, dag_id, run_id):
    query = (
        "SELECT task_id, map_index, key, value FROM xcoms JOIN runs ON runs.id = run "
        "WHERE dag_id = ? AND run_id = ?"
    )
    xcoms = {}
    with closing(sqlite3.connect(dagbeat.folder / ".dagbeat/dagbeat.db")) as database:
        for task_id, index, key, text in database.execute(query, (dag_id, run_id)):
            text = json.dumps(json.loads(text, object_hook=_without_class))
            xcoms.setdefault(task_name(task_id, index), {})[key] = plain(serialization.decode(text))
    return xcoms


def _without_class(found):
    """The examples' own classes are not loaded here, so their instances give just their data."""
    own = ("dataclass", "enum", "scalar_enum", "model", "namedtuple", "object")
    return found["value"][-1] if found.get("__type__") in own else found


def values_of(dag_id, run):
    """{(task, what): its value as JSON}. A field that is None counts as absent."""
    values = {(task, "state"): state for task, state in run["states"].items()}
    for task, xcoms in run["xcoms"].items():
        values |= {(task, f"XCom {key}"): value for key, value in xcoms.items()}
    for task, fields in run["fields"].items():
        values |= {(task, f"field {name}"): v for name, v in fields.items() if v is not None}
    return {
        (task, what): json.dumps(value, sort_keys=True).replace(run["run_id"], "RUN_ID")
        for (task, what), value in values.items()
        if not re.search("|".join(examples.NOT_COMPARED), f"{dag_id}.{task} ({what})")
    }


def differences(dag_id, theirs, ours):
    """{place: (cause, detail)}"""
    if ours is None:
        return {dag_id: ("The run did not end on dagbeat", "")}
    theirs, ours = values_of(dag_id, theirs), values_of(dag_id, ours)
    found = {}
    for task, what in theirs | ours:
        their, our = (side.get((task, what), ABSENT) for side in (theirs, ours))
        if their != our:
            how = {their: "is only on dagbeat", our: "is only on Airflow"}.get(ABSENT, "differs")
            if (alike := len(os.path.commonprefix([their, our]))) > 50:  # noqa: RUF071
                their, our = (f"...{text[alike - 30 :]}" for text in (their, our))
            detail = f"{their:.150} on Airflow, {our:.150} on dagbeat"
            found[f"{dag_id}.{task} ({what})"] = (f"The {what} {how}", detail)
    return found


def main(environment, scratch):
    folder = Path(tempfile.mkdtemp(prefix="dagbeat-", dir=scratch))
    files = examples.link_examples(environment, folder / "dags")
    with Dagbeat(folder) as dagbeat:
        report = dagbeat.json("ingest", "dags", status=1)
        refused = {error["file"]: error["message"] for error in report["errors"]}
        run = [file for file in files if file.name not in refused | examples.NOT_RUN]
        theirs = examples.on_airflow(environment, scratch, run)
        ours = on_dagbeat(dagbeat, [dag_id for dag_id in theirs if dag_id in report["dags"]])
    for file, message in refused.items():
        print(f"refused    {file}: {message}")
    for file in sorted(not_run := examples.NOT_RUN.keys() - refused.keys()):
        print(f"not run    {file}: it {examples.NOT_RUN[file]}")
    found, compared = {}, Counter()
    for dag_id, result in theirs.items():
        if result["run"] is None:
            why = examples.NO_REFERENCE.get(dag_id, "see airflow.log")
            here = ours.get(dag_id) and ours[dag_id]["states"]
            print(f"unjudged   {dag_id}: no dag.test() result: {why}. Here: {here}")
        else:
            found[dag_id] = differences(dag_id, result["run"], ours.get(dag_id))
            compared.update(what.split()[0] for _, what in values_of(dag_id, result["run"]))
    every = {place: failure for own in found.values() for place, failure in own.items()}
    print_causes("Differences", every, everything=True)
    differing = sum(map(bool, found.values()))
    counts = [f"{count} {kind}s" for kind, count in compared.items()]
    print(
        f"\n{len(files)} files: {len(refused)} refused, {len(not_run)} ingested but not run, "
        f"{len(run)} run. Of their {len(theirs)} DAGs, {len(found) - differing} ended the same and "
        f"{differing} did not. Airflow gave {', '.join(counts)}. "
        f"dagbeat's state and logs are in {folder}."
    )
    return differing > 0


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    environment, scratch = (Path(path).absolute() for path in sys.argv[1:])
    if os.environ.get("CONFORMANCE_OFFLINE"):
        sys.exit(main(environment, scratch))
    again = offline(sys.executable, "-m", __spec__.name, environment, scratch)
    settings = settings_for(Path(sys.prefix), scratch) | {
        "CONFORMANCE_OFFLINE": "1",
        "AIRFLOW_HOME": str(scratch / "airflow"),
    }
    sys.exit(subprocess.call(again, env=settings))
