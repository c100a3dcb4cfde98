"""Finds where a template puts text that a run supplies into a shell command, unquoted."""

from typing import TYPE_CHECKING

from jinja2 import nodes

from dag_parser.sdk.params import Param

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG

_SUPPLIED = {
    "conf": "the run's conf",
    "params": "params, which a run's conf can replace,",
    "xcom_pull": "an XCom",
    "inlet_events": "an event",
    "triggering_asset_events": "an event",
    "triggering_dataset_events": "an event",
}
_HARMLESS_FILTERS = ("quote", "int", "float", "length", "count", "urlencode", "ds", "ds_nodash")
_HARMLESS_TYPES = ("integer", "number", "boolean")


def unquoted_source(tree: nodes.Template, dag: "DAG") -> str | None:
    """Describe where the first unquoted text comes from, or return None if there is none."""
    variables: dict[str, str] = {}
    for node in tree.find_all((nodes.Assign, nodes.For, nodes.Output)):
        if isinstance(node, nodes.Assign | nodes.For):
            value = node.node if isinstance(node, nodes.Assign) else node.iter
            if source := _source(value, variables, dag):
                targets = node.target, *node.target.find_all(nodes.Name)
                variables |= {t.name: source for t in targets if isinstance(t, nodes.Name)}
        elif source := _source(node, variables, dag):
            return source
    return None


def _source(node: nodes.Node, variables: dict[str, str], dag: "DAG") -> str | None:
    children = list(node.iter_child_nodes())
    match node:
        case nodes.Name(name=name):
            return variables.get(name) or _SUPPLIED.get(name)
        case nodes.Filter(name=name) if name in _HARMLESS_FILTERS:
            return None
        case nodes.Filter(name="map", args=[nodes.Const(value=name)]) if name in _HARMLESS_FILTERS:
            return None
        case nodes.Compare() | nodes.Test() | nodes.Not():
            return None
        case nodes.CondExpr():
            children = list(node.iter_child_nodes(exclude=("test",)))
        case (
            nodes.Getattr(node=owner, attr=key)
            | nodes.Getitem(node=owner, arg=nodes.Const(value=key))
        ):
            if isinstance(owner, nodes.Name) and owner.name == "params":
                return None if _is_constrained(dag, key) else _SUPPLIED["params"]
            if key in ("conf", "xcom_pull"):
                return _SUPPLIED[key]
    return next(filter(None, (_source(child, variables, dag) for child in children)), None)


def _is_constrained(dag: "DAG", name: str) -> bool:
    entry = dict(dag.params.items()).get(name)
    rules = entry.schema if isinstance(entry, Param) else {}
    return rules.get("type") in _HARMLESS_TYPES or "enum" in rules or rules.get("format") == "date"
