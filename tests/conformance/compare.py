"""Runs Airflow's bundled example DAGs on Airflow and on dagbeat, and compares how tasks end.

    python -m tests.conformance.compare AIRFLOW_ENVIRONMENT SCRATCH_FOLDER

Airflow's results stay in the scratch folder, so a second comparison runs only dagbeat.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from tests.conformance import examples
from tests.support.commands import Dagbeat


def on_dagbeat(dagbeat, dag_ids):
    """One manual run of each DAG, all under one `serve`. None for a run that does not end."""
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
            if (run := dagbeat.json("runs", "show", dag_id, runs[dag_id]))["ended_at"]:
                ended[dag_id] = {_name(task): task["state"] for task in run["tasks"]}
    return {dag_id: ended.get(dag_id) for dag_id in runs}


def _name(task):
    return f"{task['task_id']}[{task['map_index']}]".removesuffix("[-1]")


def difference(theirs, ours):
    if ours is None:
        return "it did not end on dagbeat"
    return "; ".join(
        f"{task} is {theirs.get(task)} on Airflow and {ours.get(task)} on dagbeat"
        for task in sorted(theirs | ours)
        if theirs.get(task) != ours.get(task)
    )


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
    same = differing = 0
    for dag_id, result in theirs.items():
        if result["states"] is None:
            why = examples.NO_REFERENCE.get(dag_id, "see airflow.log")
            print(f"unjudged   {dag_id}: no dag.test() result: {why}. Here: {ours.get(dag_id)}")
        elif found := difference(result["states"], ours.get(dag_id)):
            differing += 1
            print(f"different  {result['file']} ({dag_id}): {found}")
        else:
            same += 1
    print(
        f"{len(files)} files: {len(refused)} refused, {len(not_run)} ingested but not run, "
        f"{len(run)} run. Of their {len(theirs)} DAGs, {same} ended the same and {differing} "
        f"did not. dagbeat's state and logs are in {folder}."
    )
    return differing > 0


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    environment, scratch = (Path(path).absolute() for path in sys.argv[1:])
    scratch.mkdir(parents=True, exist_ok=True)
    sys.exit(main(environment, scratch))
