"""DAGs that would start each other for ever through `OnDag`."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from msgspec.structs import replace

from dag_parser.loading.records import Problem, Record
from dag_parser.spec.triggers import AnyTrigger, OnDagSpec

Upstreams = Mapping[str, Iterable[str]]


def upstreams_of(triggers: Iterable[AnyTrigger]) -> list[str]:
    return [spec.upstream for spec in triggers if isinstance(spec, OnDagSpec)]


def cycle_in(upstreams: Upstreams) -> list[str] | None:
    try:
        TopologicalSorter(upstreams).prepare()
    except CycleError as error:
        return list(error.args[1])
    return None


def in_words(cycle: list[str]) -> str:
    return f"OnDag triggers form a cycle, {' -> '.join(cycle)}, which would never stop. Remove one."


def without_cycles(
    records: Mapping[str, Record], added: Upstreams, declared: Upstreams
) -> dict[str, Record]:
    """Fail the files that would close a cycle. The stored triggers, by DAG, have none."""
    checked = dict(records)
    while True:
        defined = {dag.head.dag_id: (f, dag) for f in sorted(checked) for dag in checked[f].dags}
        edges = {id_: upstreams_of(dag.head.triggers) for id_, (_, dag) in defined.items()}
        merged = {**declared, **edges}
        names = sorted(merged.keys() | added.keys())
        cycle = cycle_in({n: [*merged.get(n, ()), *added.get(n, ())] for n in names})
        edited = [n for n in cycle or () if n in edges and {*edges[n]} - {*declared.get(n, ())}]
        if not (cycle and edited):
            return checked
        for file, dag in map(defined.__getitem__, edited):
            error = Problem(file, dag.line, in_words(cycle))
            checked[file] = replace(checked[file], dags=(), error=error)
