"""The ways to say that one task comes after another."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.source_locations import user_location
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from dag_parser.sdk.tasks.base_operator import BaseOperator

_Side = Literal["before", "after"]
Other = TypeVar("Other", bound="Linkable | Iterable[Linkable]")

# For each open `with setup:` block, the tasks that were made or linked inside it.
open_scopes: list[dict[BaseOperator, None]] = []


class Linkable:
    """Anything that `>>` can join: a task, a group, an `XComArg` or a `Label`."""

    def _entries_(self) -> Sequence[BaseOperator]:
        """Return the tasks that an incoming edge reaches."""
        raise NotImplementedError

    def _exits_(self) -> Sequence[BaseOperator]:
        """Return the tasks that an outgoing edge leaves."""
        return self._entries_()

    def _follow_(self, items: Sequence[Linkable], parents: Sequence[BaseOperator]) -> None:
        """Record that this was put after `items`, whose edges leave from `parents`."""

    def _precede_(self, items: Sequence[Linkable], children: Sequence[BaseOperator]) -> None:
        """Record that this was put before `items`, whose edges reach `children`."""

    def set_downstream(
        self, other: Linkables, edge_modifier: _Labelling = None, *, label: _Labelling = None
    ) -> None:
        """Do the same as `self >> other`, with an optional label."""
        link(self, other, _one_label(edge_modifier, label))

    def set_upstream(
        self, other: Linkables, edge_modifier: _Labelling = None, *, label: _Labelling = None
    ) -> None:
        """Do the same as `other >> self`, with an optional label."""
        link(other, self, _one_label(edge_modifier, label))

    def __rshift__(self, other: Other) -> Other:
        link(self, other)
        return other

    def __lshift__(self, other: Other) -> Other:
        link(other, self)
        return other

    def __rrshift__(self, other: Iterable[Linkable]) -> Self:
        link(other, self)
        return self

    def __rlshift__(self, other: Iterable[Linkable]) -> Self:
        link(self, other)
        return self


Linkables = Linkable | Iterable[Linkable]


class Label(Linkable):
    """A note on the edges that pass through it: `check >> Label("valid") >> load`."""

    def __init__(self, label: str) -> None:
        self.label = checks.text("A label", label)
        self._held: list[Linkable] = []
        self._held_side: _Side | None = None
        self._joined = False

    def _attach(self, side: _Side, items: list[Linkable]) -> None:
        """Hold the side that is written first, and make the edges when the other side comes."""
        if self._held_side in (None, side):
            # A label that is used again must not join the tasks of one use to those of the next.
            self._held = items if self._joined else self._held + items
            self._held_side, self._joined = side, False
            return
        self._joined = True
        if side == "after":
            link(self._held, items, self)
        else:
            link(items, self._held, self)


_Labelling = Label | str | None


def _one_label(edge_modifier: _Labelling, label: _Labelling) -> Label | None:
    if edge_modifier and label:
        raise DefinitionError("edge_modifier and label are one argument. Keep one.")
    given = edge_modifier or label or None
    return Label(given) if isinstance(given, str) else given


def link(first: Linkables, then: Linkables, label: Label | None = None) -> None:
    """Add an edge from each of `first` to each of `then`."""
    firsts, thens = linkable_list(first), linkable_list(then)
    before = [item for item in firsts if not isinstance(item, Label)]
    after = [item for item in thens if not isinstance(item, Label)]
    for item in firsts:
        if isinstance(item, Label):
            item._attach("after", thens)
    for item in thens:
        if isinstance(item, Label):
            item._attach("before", before)
    location = user_location()
    children = [task for item in after for task in item._entries_()]
    parents = [task for item in before for task in item._exits_()]
    for item in after:
        item._follow_(before, parents)
    for item in before:
        item._precede_(after, children)
    for members in open_scopes:
        members.update(dict.fromkeys(parents + children))
    for parent in parents:
        for child in children:
            dag = parent.dag or child.dag
            if dag is None:
                raise DefinitionError(
                    f"Tasks {parent.task_id!r} and {child.task_id!r} belong to no DAG. "
                    "Make them inside `with DAG(...):`, or pass dag=."
                )
            dag.add_task(parent)
            dag.add_task(child)
            dag.graph.add_edge(
                parent.task_id, child.task_id, location, label.label if label else None
            )


def linkable_list(value: Linkables) -> list[Linkable]:
    """Return one `Linkable` or several as a list, or raise `DefinitionError`."""
    single = isinstance(value, Linkable | str) or not isinstance(value, Iterable)
    items: list[Any] = [value] if single else list(value)  # type: ignore[arg-type]
    for item in items:
        if not isinstance(item, Linkable):
            raise checks.wrong("Each end of an edge", item, "a task or a flat list of tasks")
    return items


def chain(*steps: Linkables) -> None:
    """Run the steps in order. Two lists in a row are joined item by item.

    `chain(a, [b, c], [d, e])` makes `a >> b >> d` and `a >> c >> e`.
    """
    ends = [step if isinstance(step, Linkable) else linkable_list(step) for step in steps]
    for first, then in pairwise(ends):
        if not (isinstance(first, list) and isinstance(then, list)):
            link(first, then)
        elif len(first) == len(then):
            for pair in zip(first, then, strict=True):
                link(*pair)
        else:
            raise DefinitionError(
                f"chain() joins two lists item by item, but these have {len(first)} and "
                f"{len(then)} items. Use cross_downstream() to join each to all."
            )


def chain_linear(*steps: Linkables) -> None:
    """Run the steps in order, with an edge from each task of a step to each task of the next."""
    for first, then in pairwise(filter(None, map(linkable_list, steps))):
        link(first, then)


def cross_downstream(from_tasks: Linkables, to_tasks: Linkables) -> None:
    """Add an edge from each of `from_tasks` to each of `to_tasks`."""
    link(from_tasks, to_tasks)
