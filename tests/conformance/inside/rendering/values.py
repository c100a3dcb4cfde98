"""XComs and rendered fields as plain JSON, in the same form for Airflow and for dagbeat."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from enum import Enum


def task_name(task_id, map_index):
    return task_id if map_index in (None, -1) else f"{task_id}[{map_index}]"


def plain(value):
    if isinstance(value, Enum):
        return plain(value.value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{value.total_seconds():g} s"
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=repr)
    if hasattr(value, "model_dump"):
        return plain(value.model_dump())
    if dataclasses.is_dataclass(value):
        return plain(vars(value))
    if isinstance(value, Iterable):  # such as the lazy list of a mapped task's results
        return [plain(item) for item in value]
    return value.__name__ if callable(value) else str(value)


def record_fields(file, task, names, ti):
    """Appends a line of JSON with the task's templated fields, as they are now."""
    fields = {name: plain(getattr(task, name)) for name in names}
    line = [ti.dag_id, ti.run_id, task_name(ti.task_id, ti.map_index), fields]
    with open(file, "a") as stream:
        stream.write(json.dumps(line) + "\n")


def recorded_fields(file, dag_id, run_id):
    """{task: {field: value}}, from each task's last attempt."""
    lines = map(json.loads, file.read_text().splitlines() if file.exists() else ())
    return {task: fields for *run, task, fields in lines if run == [dag_id, run_id]}
