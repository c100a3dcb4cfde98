"""What a finished DAG may do unattended. Whatever is unsafe is rejected while it is written."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dag_parser.dynamic import checks
from dag_parser.dynamic.triggers import trigger_list
from dag_parser.spec.access import AccessSpec, lack_of_consent
from dag_parser.spec.dag import DagHead
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.params import check_conf
from dag_parser.spec.triggers import AnyTrigger, WatchSpec, fired_dag, mapped_inputs

if TYPE_CHECKING:
    from dag_parser.dynamic.dag import DAG


def access_of(dag: DAG) -> AccessSpec | None:
    targets = tuple(
        filter(None, (dag.task_dict[name]._writeback_target() for name in sorted(dag.task_dict)))
    )
    if not dag.writeback and (targets or dag.requires_grant):
        cause = (
            f"Task {targets[0].task_id!r} delivers"
            if targets
            else "requires_grant is for what delivers"
        )
        raise DefinitionError(f"{cause} to an outside system. Mark the DAG with writeback=True.")
    secrets = tuple(sorted(name.strip() for name in checks.names("secrets", dag.secrets)))
    access = AccessSpec(dag.runs_as, secrets, dag.writeback, targets, dag.requires_grant)
    return None if access == AccessSpec() else access


def triggers_of(
    dag: DAG, outlets: tuple[str, ...], inlets: tuple[str, ...]
) -> tuple[AnyTrigger, ...]:
    specs = []
    for spec in (trigger.spec for trigger in trigger_list("triggers", dag.triggers)):
        if isinstance(spec, WatchSpec):
            is_own = fired_dag(spec, dag.dag_id) == dag.dag_id
            if not (watched := spec.datasets or (inlets if is_own else outlets)):
                side = "inlets" if is_own else "outlets"
                raise DefinitionError(
                    f"A trigger has nothing to watch. Give it datasets, or a task {side}."
                )
            if is_own and not spec.predicate and (loop := {*watched} & {*outlets}):
                raise DefinitionError(
                    f"It both emits and watches {min(loop)}, so it would never stop."
                )
            spec = spec if is_own else replace(spec, datasets=watched)
        specs.append(spec)
    return tuple(specs)


def check_unattended(head: DagHead, params: str | None, acknowledged: bool) -> None:
    """`acknowledged` is the DAG's own, which speaks for its schedule and its demand."""
    access = head.access or AccessSpec()
    is_scheduled = head.clock or head.datasets or (head.demand and head.demand.standing)
    if is_scheduled and (problem := lack_of_consent(access, None, acknowledged)):
        raise DefinitionError(f"Its schedule is rejected: {problem}")
    for spec in head.triggers:
        if fired_dag(spec, head.dag_id) != head.dag_id:
            continue  # ingest checks it against the DAG that it fires
        if problem := lack_of_consent(access, spec.runs_as, spec.acknowledged):
            raise DefinitionError(f"Its trigger on {spec.subject} is rejected: {problem}")
        try:
            check_conf(params, json.loads(spec.inputs), mapped_inputs(spec))
        except DefinitionError as error:
            raise DefinitionError(
                f"Its trigger on {spec.subject} could not start it. {error} "
                "A trigger's conf is its inputs={...}."
            ) from None
