"""Reads rows of which some may be damaged, so that one DAG's rows break no other's listing."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Connection
from sqlalchemy.exc import DBAPIError

from scheduler.store.db.batches import AnyRow, AnySelect, among
from scheduler.store.db.outages import Cause, cause_of

T = TypeVar("T")


def rows(
    conn: Connection,
    query: AnySelect,
    key: ColumnElement[Any],
    decode: Callable[[AnyRow], T],
    *,
    strict: bool = False,
    instead: Callable[[Sequence[Any]], list[T]] = lambda keys: [],
    parameters: Mapping[str, Any] | None = None,
) -> list[T]:
    """Return the query's rows, decoded.

    Unless `strict`, damaged rows are left out, or replaced by what `instead` makes of their keys.
    A bad date fails the whole fetch, so such rows are found by halving the values of `key`.
    """

    def read(part: AnySelect) -> list[T] | None:
        with conn.execute(part, parameters) as result:
            try:
                return [decode(row) for row in result.all()]
            except Exception as error:
                is_outage = isinstance(error, DBAPIError) and cause_of(error) != Cause.STATEMENT
                if strict or is_outage:
                    raise
                return None

    def halves(keys: Sequence[Any]) -> list[T]:
        if len(keys) < 2:
            return instead(keys)
        found: list[T] = []
        for half in keys[: len(keys) // 2], keys[len(keys) // 2 :]:
            own = read(query.limit(None).offset(None).where(among(conn, key, half)))
            found += halves(half) if own is None else own
        return found

    if (found := read(query)) is not None:
        return found
    keys = conn.scalars(query.with_only_columns(key, maintain_column_froms=True), parameters)
    return halves(list(dict.fromkeys(keys)))


def decoded(decoder: msgspec.json.Decoder[T], text: str) -> T | None:
    """Decode stored JSON, or return None if it is damaged."""
    try:
        return decoder.decode(text)
    except (ValueError, RecursionError):
        return None


def each(decoder: msgspec.json.Decoder[T], texts: Iterable[str]) -> Iterator[T]:
    """Decode the texts, leaving out those that are damaged."""
    return (value for text in texts if (value := decoded(decoder, text)) is not None)
