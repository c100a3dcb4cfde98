"""An in-memory search index of DAG ids, descriptions and tags, whose JSON SQL cannot index."""

from collections import Counter

import msgspec
from sqlalchemy import Connection, select

from scheduler.store.db import tolerant_reads
from scheduler.store.db.schema import dags


class _Entry(msgspec.Struct, gc=False):
    """The part of a DAG's settings that is searched."""

    dag_id: str
    description: str | None = None
    tags: tuple[str, ...] = ()


_entries = msgspec.json.Decoder(_Entry)


def matches(words: str, text: str) -> bool:
    """Return whether the text holds each of the words, in any case."""
    folded = text.casefold()
    return all(word in folded for word in words.casefold().split())


class SearchIndex:
    """Every DAG in order of id, and how many live DAGs have each tag."""

    def __init__(self, conn: Connection) -> None:
        rows = conn.execute(select(dags.c.dag_id, dags.c.head, dags.c.retired_at.is_(None))).all()
        read = [
            (tolerant_reads.decoded(_entries, row[1]) or _Entry(row[0]), row[2]) for row in rows
        ]
        self.entries = sorted((entry for entry, _ in read), key=lambda e: e.dag_id.casefold())
        self.tags = Counter(tag for entry, is_live in read if is_live for tag in entry.tags)

    def search(self, words: str, tag: str) -> list[str]:
        """Return the ids of the DAGs that have the tag and all the words. Either may be empty."""
        return [
            e.dag_id
            for e in self.entries
            if not tag or tag in e.tags
            if not words or matches(words, f"{e.dag_id} {e.description or ''} {' '.join(e.tags)}")
        ]
