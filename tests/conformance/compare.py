"""Runs Airflow's bundled example DAGs on both, and compares states, XComs and rendered fields.

    python -m tests.conformance.compare AIRFLOW_ENVIRONMENT SCRATCH_FOLDER

Airflow's results stay in the scratch folder, so a second comparison runs only dagbeat.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from dag_parser.dynamic.flow import xcom_values
from tests.conformance import examples
from tests.conformance.causes import print_causes
from tests.conformance.inside.rendering.values import plain, recorded_fields, task_name
from tests.conformance.isolation import INSIDE, offline, settings_for
from tests.support.commands import Dagbeat

PARTS = {"states": "state", "xcoms": "XCom", "fields": "field"}
ABSENT = "(absent)"


def on_dagbeat(dagbeat, dag_ids):
    """One manual run of each DAG, all under one `serve`. None for a run that does not end."""
    fields = dagbeat.folder / "fields.jsonl"
    dagbeat.environment["CONFORMANCE_FIELDS"] = str(fields)
    dagbeat.environment["PYTHONPATH"] = str(INSIDE / "rendering")
    dagbeat.serve(str(dagbeat.folder / "dags"), "--no-watch")
    for dag_id in examples.TRIGGERED.values():
        dagbeat.call("dags", "unpause", dag_id)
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
            xcoms.setdefault(task_name(task_id, index), {})[key] = plain(xcom_values.decode(text))
    return xcoms


def _without_class(found):
    """The examples' own classes are not loaded here, so their instances give just their data."""
    own = found.get("__type__") in ("dataclass", "enum", "model", "namedtuple")
    return found["value"][-1] if own else found


def values_of(run):
    """{(part, task, key): its value as JSON}, without what differs from run to run."""
    values = {("states", task, ""): state for task, state in run["states"].items()}
    for part in ("xcoms", "fields"):
        values |= {(part, task, k): v for task, own in run[part].items() for k, v in own.items()}
    return {
        place: json.dumps(value, sort_keys=True).replace(run["run_id"], "RUN_ID")
        for place, value in values.items()
    }


def differences(dag_id, theirs, ours):
    """{place: (cause, detail)}"""
    if ours is None:
        return {dag_id: ("The run did not end on dagbeat", "")}
    theirs, ours = values_of(theirs), values_of(ours)
    found = {}
    for part, task, key in theirs | ours:
        their, our = (side.get((part, task, key), ABSENT) for side in (theirs, ours))
        if their != our:
            how = {their: "is only on dagbeat", our: "is only on Airflow"}.get(ABSENT, "differs")
            what = f"{PARTS[part]} {key}".strip()
            detail = f"{their:.200} on Airflow, {our:.200} on dagbeat"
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
    found, places = {}, []
    for dag_id, result in theirs.items():
        if result["run"] is None:
            why = examples.NO_REFERENCE.get(dag_id, "see airflow.log")
            here = ours.get(dag_id) and ours[dag_id]["states"]
            print(f"unjudged   {dag_id}: no dag.test() result: {why}. Here: {here}")
        else:
            found[dag_id] = differences(dag_id, result["run"], ours.get(dag_id))
            places += values_of(result["run"])
    every = {place: failure for own in found.values() for place, failure in own.items()}
    print_causes("Differences", every, everything=True)
    differing = sum(map(bool, found.values()))
    counts = [f"{sum(p[0] == part for p in places)} {word}s" for part, word in PARTS.items()]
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
    settings = settings_for(Path(sys.prefix), scratch) | {"CONFORMANCE_OFFLINE": "1"}
    sys.exit(subprocess.call(again, env=settings))
