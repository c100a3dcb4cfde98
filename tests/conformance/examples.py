"""Airflow's bundled example DAGs, and how they end on Airflow."""

import json
import os
import subprocess
from pathlib import Path

SECONDS_FOR_A_DAG = 100
TIMED_OUT = 75  # the exit status of on_airflow.py
# {file: DAG} for those that other examples start.
TRIGGERED = {
    "example_trigger_target_dag.py": "example_trigger_target_dag",
    "example_external_task_child_deferrable.py": "child_dag",
}
# These never end under `dag.test()`, so only dagbeat runs them.
NO_REFERENCE = {
    "example_sensors": "it ignores a deferred sensor's timeout",
    "example_external_task": "it does not run the child DAG",
}

# These read asset events. Airflow runs each file on an empty database, so here they run first.
FIRST = {"read_asset_event", "read_asset_event_from_classic"}
# Patterns for `DAG.task (XCom key)` and `DAG.task (field name)`, with why each is not compared.
NOT_COMPARED = {
    r"\(XCom (skipmixin_key|_link_\w+)\)": "Airflow's own records of skips and of links",
    r"^example_bash_decorator\..*\(field bash_command\)": "it is not known before the task runs",
    r"\.(print_date|get_file_stats) \(XCom": "it holds the present time",
    r"\(XCom trigger_(run_id|logical_date_iso)\)": "it holds the present time",
    r"^example_(\w*branch|short_circuit)\w*\.\w+ \(XCom return_value": (
        "a task that skips others keeps its result here, and Airflow drops it"
    ),
    r"^asset2_producer\..*\(field op_kwargs": "Airflow adds the assets only as it calls the task",
    r"\(XCom external_run_ids\)": "Airflow's run ids hold the present time",
    r"\.test_trigger_dagrun \(field logical_date": "Airflow shows its own mark for 'not given'",
    r"^example_external_task_marker_parent\.parent_task \(field": "a marker is never executed",
    r"^example_time_delta_sensor_async\.wait \(XCom return_value": (
        "Airflow returns True only if the time has passed before the task starts, else nothing"
    ),
}

_INSTALLS = "installs packages from an index"
# These are ingested, but run on neither side.
NOT_RUN = {
    "example_dag_decorator.py": "calls a public web service",
    "example_retry_policy.py": "calls a public web service",
    "tutorial_objectstorage.py": "calls a public web service, and S3",
    "example_branch_operator.py": _INSTALLS,
    "example_branch_operator_decorator.py": _INSTALLS,
    "example_python_decorator.py": _INSTALLS,
    "example_python_operator.py": _INSTALLS,
    "tutorial_taskflow_api_virtualenv.py": _INSTALLS,
    "example_kubernetes_executor.py": "needs a Kubernetes cluster",
    "example_local_kubernetes_executor.py": "needs a Kubernetes cluster",
    "example_hitl_operator.py": "waits for a person",
    "example_hitl_request_input.py": "waits for a person",
}


def date_for(dag_id):
    """Weekdays, as one example sleeps an hour at weekends. `child_dag` leaves its parent's free."""
    return f"2026-01-0{6 if dag_id == 'child_dag' else 7}T00:00:00+00:00"


def conf_for(dag_id):
    return {"required_field": "long enough"} if dag_id == "example_params_ui_tutorial" else {}


def link_examples(environment, folder):
    """Fills the folder with links, so that examples are read in place. Returns the DAG files."""
    [package] = environment.glob("lib/python*/site-packages/airflow")
    for examples in (package / "example_dags", package / "providers/standard/example_dags"):
        for file in [*examples.glob("[!_]*.py"), *examples.glob("sql/*.sql")]:
            link = folder / file.relative_to(examples)
            link.parent.mkdir(parents=True, exist_ok=True)
            if not link.is_symlink():
                link.symlink_to(file)
    return sorted(folder.glob("*.py"))


def on_airflow(environment, scratch, files):
    """{DAG id: its result}. Results are kept in the scratch folder, and used again."""
    results = scratch / "airflow-runs.jsonl"
    settings = os.environ | {
        "PATH": f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }

    def call(*command):
        with (scratch / "airflow.log").open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            status = subprocess.call(command, env=settings, cwd=scratch, **streams)
        if status not in (0, TIMED_OUT):
            raise SystemExit(f"Airflow ended with status {status}. See {log.name}.")
        return status

    if not results.exists():
        call("airflow", "db", "migrate")
        results.touch()
    script = Path(__file__).with_name("on_airflow.py")
    while call("python", script, results, *files):
        pass
    names = {file.name for file in files}
    known = map(json.loads, results.read_text().splitlines())
    return {result["dag_id"]: result for result in known if result["file"] in names}
