"""Freezes the start and end dates that a DAG file computes from the present time."""

from msgspec.structs import replace

from dag_parser.parsing.records import ParseRecord, Problem
from dag_parser.spec.dag import DagSettings


def keep_first_start(head: DagSettings, stored: DagSettings | None) -> DagSettings:
    """Keep the stored start date, even through edits, if the SDK saw that the date moves."""
    if head.start_moves and stored and stored.start_moves:
        return replace(head, start_date=stored.start_date)
    return head


def keep_first_dates(file: str, record: ParseRecord, before: ParseRecord | None) -> ParseRecord:
    """Keep, with a warning, each date that has advanced although the file's inputs have not."""
    if before is None or not record.same_inputs(before):
        return record
    earlier = {dag.head.dag_id: dag.head for dag in before.dags}
    dags, warnings = [], []
    for dag in record.dags:
        for name in ("start_date", "end_date"):
            first, now = getattr(earlier.get(dag.head.dag_id), name, None), getattr(dag.head, name)
            if first is None or now is None or now <= first:
                continue
            dag = replace(dag, head=replace(dag.head, **{name: first}))
            if name == "end_date" or not dag.head.start_moves:
                message = (
                    f"The {name} of {dag.head.dag_id!r} moves each time the file is loaded, so "
                    f"it stays at {first.isoformat(timespec='seconds')} until the file changes. "
                    "Write a fixed date."
                )
                warnings.append(Problem(file, dag.line, message))
        dags.append(dag)
    return replace(record, dags=tuple(dags), warnings=(*record.warnings, *warnings))
