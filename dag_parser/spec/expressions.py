"""Expressions over a dataset event, as they are stored: a small tree that is safe to evaluate."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

Comparison = Literal["=", "!=", "<", "<=", ">", ">="]
Operator = Literal["value", "name", "and", "or", "not", "+", "-", "*", "/", "text"] | Comparison
EVENT_FIELDS = ("uri", "id", "at", "dag_id", "run_id", "task_id", "logical_date")


class Term(Struct, frozen=True, omit_defaults=True):
    op: Operator
    of: tuple[Term, ...] = ()
    value: str | int | float | bool | None = None  # a constant, or a name such as "event.uri"


class Expression(Struct, frozen=True):
    text: str  # as it was written
    term: Term
