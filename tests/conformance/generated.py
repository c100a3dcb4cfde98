"""Runs generated DAGs on Airflow and on dagbeat, and compares edges, states and XComs.

Airflow's results stay in the scratch folder, so a second comparison runs only dagbeat. The exit
status is 1 if there is a difference that no rule in `known_differences.py` recognises.
"""

import argparse
import hashlib
import shutil
import sys
from collections import Counter

from tests.conformance.compare import stored_xcoms
from tests.conformance.inside.rendering.values import task_name
from tests.conformance.isolation import INSIDE, Sandbox, absolute
from tests.conformance.known_differences import CONSEQUENCE, HARMLESS, UNEXPLAINED, Run, differences
from tests.support.commands import Dagbeat
from tests.support.generated_dags import generate, source

SCRIPT = "run_generated.py"


def on_airflow(sandbox, files):
    """{DAG id: its `Run`}"""
    script = (INSIDE / SCRIPT).read_bytes()
    names = {file: hashlib.sha256(script + file.read_bytes()).hexdigest() for file in files}
    results = sandbox.results("airflow")
    if new := {name: str(file) for file, name in names.items() if name not in results}:
        print(f"Running {len(new)} DAGs on Airflow.", flush=True)
        results = sandbox.run("airflow", SCRIPT, {"files": new})
    runs = {}
    for file, name in names.items():
        result = results[name]
        runs[file.stem] = run = Run(result["state"], result["parents"])
        for task_id, index, state in result["states"]:
            run.add(task_id, index, state or "pending")
        for task_id, index, key, value in result["xcoms"]:
            if key != "skipmixin_key":  # Airflow's own record of what a branch skipped
                run.xcoms[task_id][index][key] = value
    return runs


def on_dagbeat(folder, files):
    """{DAG id: its `Run`}, from one `serve` with a single slot."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "dags").mkdir(parents=True)
    print(f"Running {len(files)} DAGs on dagbeat.", flush=True)
    with Dagbeat(folder) as dagbeat:
        dagbeat.write({file.name: file.read_text() for file in files})
        dagbeat.call("ingest", "dags")
        run_ids = {f.stem: dagbeat.json("dags", "trigger", f.stem)["run_id"] for f in files}
        server = dagbeat.start("serve", "dags", "--no-watch", "--until-idle", "--slots", "1")
        server.popen.wait(60 + 10 * len(files))
        server.wait()
        return {dag_id: stored_run(dagbeat, dag_id, run_id) for dag_id, run_id in run_ids.items()}


def stored_run(dagbeat, dag_id, run_id):
    shown = dagbeat.json("runs", "show", dag_id, run_id)
    tasks = dagbeat.json("dags", "show", dag_id)["tasks"]
    run = Run(shown["state"], {task["task_id"]: sorted(task["upstream"]) for task in tasks})
    xcoms = stored_xcoms(dagbeat, dag_id, run_id)
    for task in shown["tasks"]:
        task_id, index = task["task_id"], task["map_index"]
        run.add(task_id, index, task["state"])
        run.xcoms[task_id][index] = xcoms.get(task_name(task_id, index), {})
    return run


def report(dags, theirs, ours):
    """Prints each unexplained difference, and the counts. Returns how many DAGs have one."""
    by_rule, totals, consequences = Counter(), Counter(), 0
    for dag_id, dag in dags.items():
        found = differences(dag, theirs[dag_id], ours[dag_id])
        for difference in found:
            if difference.rule == UNEXPLAINED:
                print(f"{dag_id}: {difference.detail}")
        consequences += sum(difference.rule == CONSEQUENCE for difference in found)
        rules = {difference.rule for difference in found} - {CONSEQUENCE}
        by_rule.update(rules - {UNEXPLAINED})
        if UNEXPLAINED in rules:
            totals[UNEXPLAINED] += 1
        else:
            totals["listed" if rules - HARMLESS else "harmless" if rules else "same"] += 1
    print("\n DAGs  Listed difference")
    for rule, count in by_rule.most_common():
        print(f"{count:5}  {rule}")
    instances = sum(len(own) for run in theirs.values() for own in run.states.values())
    print(
        f"\n{len(dags)} DAGs, with {instances} task instances on Airflow:\n"
        f"{totals['same']:5}  ended the same\n"
        f"{totals['harmless']:5}  differ only in a mapped task's rows or a branch's result\n"
        f"{totals['listed']:5}  differ in other listed ways, with {consequences} consequences\n"
        f"{totals[UNEXPLAINED]:5}  differ in a way that is not listed"
    )
    return totals[UNEXPLAINED]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=absolute, help="one that has Airflow 3.3")
    parser.add_argument("scratch", type=absolute)
    parser.add_argument("--seed", type=int, default=1, help="that of the first DAG")
    parser.add_argument("--count", type=int, default=500)
    options = parser.parse_args()
    if options.count < 1:
        parser.error("--count must be at least 1.")
    if not (options.environment / "bin/airflow").exists():
        parser.error(f"Airflow is not installed in {options.environment}.")
    dags = {d.dag_id: d for d in map(generate, range(options.seed, options.seed + options.count))}
    (options.scratch / "dags").mkdir(parents=True, exist_ok=True)
    files = [options.scratch / f"dags/{dag_id}.py" for dag_id in dags]
    for file in files:
        file.write_text(source(dags[file.stem]))
    quiet = {"AIRFLOW__LOGGING__LOGGING_LEVEL": "CRITICAL"}
    theirs = on_airflow(Sandbox(options.environment, options.scratch, quiet), files)
    unexplained = report(dags, theirs, on_dagbeat(options.scratch / "dagbeat", files))
    print(f"The DAG files, and dagbeat's state and logs, are in {options.scratch}.")
    return unexplained > 0


if __name__ == "__main__":
    sys.exit(main())
