"""`DAG.test()` and `dags test`: one run in the caller's own process, touching no stored state.

Start with `runner`, which both use. `from_file` loads a file for the command.
"""

import json
import os
import re
from collections.abc import Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any

from dag_parser.parsing.parser.value_requests import ValueSource
from dag_parser.runtime.foreground import restoring
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.schedules.timing import read_instant
from dag_parser.sdk.templates.fields import source_folder
from dag_parser.spec.json_values import to_json
from dag_parser.spec.limits import MAX_CONF_BYTES, MAX_EXPORT_BYTES
from scheduler.actions import user_input
from scheduler.actions.dag_test.outcome import RunOutcome
from scheduler.actions.dag_test.runner import in_this_process, open_runner
from scheduler.clock import Clock
from scheduler.errors import UserError

When = datetime | date | str | None
File = str | os.PathLike[str] | None


def test_dag(
    dag: DAG,
    logical_date: When = None,
    run_conf: Mapping[str, Any] | None = None,
    *,
    execution_date: When = None,
    run_after: When = None,
    conn_file_path: File = None,
    variable_file_path: File = None,
    mark_success_pattern: str | re.Pattern[str] | None = None,
    use_executor: bool = False,
) -> RunOutcome:
    """Run a DAG for `DAG.test`. The three dates are Airflow's names for one; the first counts."""
    if use_executor:
        raise UserError(
            "dag.test() runs tasks in this process. Drop use_executor, or for real task "
            "processes use `dagbeat dags trigger DAG --wait`."
        )
    if not isinstance(run_conf, Mapping | None):
        raise UserError(f"run_conf must be a dict, not {type(run_conf).__name__}.")
    at = read_instant("logical_date", logical_date or execution_date or run_after, dag.timezone)
    conf = to_json(dict(run_conf or {}), "run_conf", MAX_CONF_BYTES)
    marked = read_pattern(mark_success_pattern)
    with (
        restoring(os.environ),
        open_runner(Path(source_folder(dag)), Clock(), ValueSource()) as runner,
    ):
        _export("AIRFLOW_VAR_", variable_file_path)
        _export("AIRFLOW_CONN_", conn_file_path)
        return runner.run(in_this_process({dag.dag_id: dag}), dag.dag_id, at, conf, marked)


def read_pattern(pattern: str | re.Pattern[str] | None) -> re.Pattern[str] | None:
    """Compile the pattern of the task ids that are to succeed without running."""
    try:
        return re.compile(pattern) if pattern else None
    except re.error as error:
        raise UserError(f"The mark-success pattern is no regular expression: {error}.") from None


def _export(prefix: str, file: File) -> None:
    """Put a file of variables or connections into the environment, under Airflow's names."""
    if file is None:
        return
    if Path(file).suffix.lower() != ".json":
        raise UserError(f"{file}: only .json files are read. Convert it, or set {prefix}<NAME>.")
    text = user_input.json_object(Path(file).read_bytes(), str(file), MAX_EXPORT_BYTES)
    for name, value in json.loads(text).items():
        os.environ[prefix + name.upper()] = value if isinstance(value, str) else json.dumps(value)
