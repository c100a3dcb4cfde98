"""Checks at ingest that each `Threshold` can fire its DAG, which may be in another file."""

import json
from collections.abc import Mapping

from msgspec.structs import replace

from dag_parser.parsing.records import ParseRecord, Problem
from dag_parser.spec.dag import DagSettings
from dag_parser.spec.errors import did_you_mean
from scheduler.rules.triggers.admission import incompatibility


def fired_by(records: Mapping[str, ParseRecord]) -> set[str]:
    """Return the ids of the DAGs that these files' triggers fire."""
    heads = (dag.head for record in records.values() for dag in record.dags)
    return {spec.fired_dag(head.dag_id) for head in heads for spec in head.triggers}


def reject_invalid(
    records: Mapping[str, ParseRecord], stored: Mapping[str, DagSettings]
) -> dict[str, ParseRecord]:
    """Fail the files whose thresholds could not fire. `stored` has the live DAGs that they name."""
    checked = dict(records)
    # A file that fails takes its writebacks with it, which other files may fire.
    while failed := _failed_files(checked, stored):
        checked |= failed
    return checked


def _failed_files(
    records: Mapping[str, ParseRecord], stored: Mapping[str, DagSettings]
) -> dict[str, ParseRecord]:
    parsed = {dag.head.dag_id: dag for file in sorted(records) for dag in records[file].dags}
    heads = {**stored, **{dag_id: dag.head for dag_id, dag in parsed.items()}}
    failed = {}
    for file, record in records.items():
        for dag, spec in ((d, s) for d in record.dags for s in d.head.triggers):
            if not spec.needs_writeback:
                continue
            name = spec.fired_dag(dag.head.dag_id)
            params = parsed[name].params if name in parsed else None
            if name in heads:
                problem = incompatibility(spec, heads[name], params, json.loads(spec.inputs))
            else:
                problem = f"there is no DAG {name!r} to fire.{did_you_mean(name, heads)}"
            if problem:
                message = f"The Threshold on {spec.subject} is rejected: {problem}"
                failed[file] = replace(record, dags=(), error=Problem(file, dag.line, message))
    return failed
