"""Conditions on which datasets have events, and expressions over one event's contents."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Literal, get_args

from msgspec import Struct

# An alias is routed like a dataset, whose URI is this and its name.
ALIAS_PREFIX = "alias:"

Period = Literal["hour", "day", "week", "month"]
PERIODS: tuple[Period, ...] = get_args(Period)

Comparison = Literal["=", "!=", "<", "<=", ">", ">="]
Operator = Literal["value", "name", "and", "or", "not", "+", "-", "*", "/", "text"] | Comparison
EVENT_FIELDS = ("uri", "id", "at", "dag_id", "run_id", "task_id", "logical_date")


class DatasetConditionSpec(Struct, frozen=True):
    """A condition that needs all, or any, of some datasets and nested conditions."""

    needs: Literal["all", "any"]
    of: tuple[str | DatasetConditionSpec, ...]

    def uris(self) -> Iterator[str]:
        """Yield the URI of each dataset that it names, at any depth and perhaps repeatedly."""
        for term in self.of:
            if isinstance(term, str):
                yield term
            else:
                yield from term.uris()

    def met_by(self, updated: Container[str]) -> bool:
        """Return whether it holds when just the datasets with these URIs have events."""
        terms = (t in updated if isinstance(t, str) else t.met_by(updated) for t in self.of)
        return all(terms) if self.needs == "all" else any(terms)

    def missing(self, updated: Container[str]) -> tuple[str, ...]:
        """Return the datasets whose events would bring it nearer to being met."""
        if self.met_by(updated):
            return ()
        uris = (u for t in self.of for u in ((t,) if isinstance(t, str) else t.missing(updated)))
        return tuple(uri for uri in dict.fromkeys(uris) if uri not in updated)

    def __str__(self) -> str:
        joint = " & " if self.needs == "all" else " | "
        return joint.join(t if isinstance(t, str) else f"({t})" for t in self.of)


class DatasetScheduleSpec(Struct, frozen=True, omit_defaults=True):
    """A DAG's schedule on dataset events."""

    condition: DatasetConditionSpec
    group_by: Literal["event", "interval", Period] | None = None


class Term(Struct, frozen=True, omit_defaults=True):
    """A node of an expression's tree, which has only operators that are safe to evaluate."""

    op: Operator
    of: tuple[Term, ...] = ()
    value: str | int | float | bool | None = None  # a constant, or a name such as "event.uri"


class Expression(Struct, frozen=True):
    """A trigger's predicate or input mapping."""

    text: str  # as it was written
    term: Term
