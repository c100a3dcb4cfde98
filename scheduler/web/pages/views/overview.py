"""The list of DAGs."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from msgspec import structs
from sqlalchemy import Connection

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.triggers import (
    AnyTrigger,
)
from scheduler.actions import dags as dag_actions
from scheduler.actions.installation import Installation
from scheduler.actions.set_aside import summary
from scheduler.rules.schedules.descriptions import schedule_in_words
from scheduler.store import demand, rewind, triggers
from scheduler.store.containment import set_aside
from scheduler.store.ingest import dags
from scheduler.web.pages.views import queries
from scheduler.web.pages.views.cache import Kept
from scheduler.web.pages.views.queries import Standing

View = dict[str, Any]

DAGS, RECENT_RUNS, LOAD_ERRORS, TAGS = 50, 12, 3, 200


def overview(
    installation: Installation,
    kept: Kept,
    words: str,
    tag: str,
    standing: Standing,
    pages: tuple[int, int],
) -> View:
    """`pages` are those of the DAGs and of the load errors."""
    with installation.database.read() as conn:
        directory, standings = kept.directory(conn), queries.standings(conn)
        matching = directory.search(words, tag)
        standings["all"] = (among := set(matching)) - standings["retired"]
        chosen = standings[standing]
        page = queries.page_of([id_ for id_ in matching if id_ in chosen], pages[0], DAGS)
        recent = queries.recent_runs(conn, page.rows, RECENT_RUNS)
        rows = summaries(conn, page.rows, installation.clock.now())
        return {
            "dags": page._replace(rows=[rows[id_] | {"runs": recent[id_]} for id_ in page.rows]),
            "counts": {name: len(ids & among) for name, ids in standings.items()},
            "tags": sorted({tag, *dict(directory.tags.most_common(TAGS))} - {""}),
            "rarer_tags": max(0, len(directory.tags) - TAGS),
            "ahead": rewind.future_times(conn, installation.clock.now()),
            "is_new": not directory.cards,
            "errors": queries.page_of(kept.load_errors(conn), pages[1], LOAD_ERRORS),
        }


def _in_words(head: DagSettings, spec: AnyTrigger) -> str:
    if (own := spec.clock_in("")) is None:
        return spec.occasion
    clock, zone = own
    return f"{schedule_in_words(structs.replace(head, clock=clock, datasets=None))} {zone}".strip()


def summaries(conn: Connection, dag_ids: Collection[str], now: datetime) -> dict[str, View]:
    rows, states = (
        dag_actions.triggers_by_dag(triggers.load(conn, dag_ids)),
        demand.load(conn, dag_ids),
    )
    found, stored = {}, dags.load(conn, dag_ids)
    entries = set_aside.by_dag(conn, stored.values())
    for dag_id, dag in stored.items():
        aside = entries.get(dag_id, [])
        own, state = rows.get(dag_id, []), states.get(dag_id)
        idle = dag.retired_at or dag.paused_at
        coming = [] if idle else dag_actions.upcoming(dag, own, now, 1, aside)
        standing = dag_actions.standing_trigger(dag.head, state)
        found[dag_id] = {
            "dag_id": dag_id,
            "head": dag.head,
            "zone": dag_actions.zone_of(dag),
            "paused": dag.paused_at is not None,
            "retired": dag.retired_at is not None,
            "load_error": dag.load_error,
            "set_aside": [summary(entry) for entry in aside],
            "schedule": schedule_in_words(dag.head),
            "triggers": [_in_words(dag.head, row.spec) for row in own if not row.off_reason],
            "standing": standing and dag_actions.describe_standing_trigger(standing),
            "wanted": bool(state and (state.pull or state.targets)),
            "next_at": coming[0].at if coming else None,
            "fresh_at": state.succeeded.at if state and state.succeeded else None,
        }
    return found
