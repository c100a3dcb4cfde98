"""The list of DAGs."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from msgspec import structs
from sqlalchemy import Connection

from dag_parser.spec.dag import DagHead
from dag_parser.spec.triggers import AnyTrigger, CronSpec, OnDagSpec, WatchSpec, WebhookSpec
from scheduler.actions import dags as dag_actions
from scheduler.actions.installation import Installation
from scheduler.actions.set_aside import summary
from scheduler.actions.views.kept import Kept
from scheduler.rules.wording import schedule_in_words
from scheduler.store import browsing, dags, demand, future_times, set_aside, triggers
from scheduler.store.browsing import Standing

View = dict[str, Any]

DAGS, RECENT_RUNS, LOAD_ERRORS, TAGS = 50, 12, 3, 200


def overview(
    found: Installation,
    kept: Kept,
    words: str,
    tag: str,
    standing: Standing,
    pages: tuple[int, int],
) -> View:
    """`pages` are those of the DAGs and of the load errors."""
    with found.database.read() as conn:
        directory, standings = kept.directory(conn), browsing.standings(conn)
        matching = directory.search(words, tag)
        standings["all"] = (among := set(matching)) - standings["retired"]
        chosen = standings[standing]
        page = browsing.page_of([id_ for id_ in matching if id_ in chosen], pages[0], DAGS)
        recent = browsing.recent_runs(conn, page.rows, RECENT_RUNS)
        rows = summaries(conn, page.rows, found.clock.now())
        return {
            "dags": page._replace(rows=[rows[id_] | {"runs": recent[id_]} for id_ in page.rows]),
            "counts": {name: len(ids & among) for name, ids in standings.items()},
            "tags": sorted({tag, *dict(directory.tags.most_common(TAGS))} - {""}),
            "rarer_tags": max(0, len(directory.tags) - TAGS),
            "ahead": future_times.latest(conn, found.clock.now()),
            "is_new": not directory.cards,
            "errors": browsing.page_of(kept.load_errors(conn), pages[1], LOAD_ERRORS),
        }


def _in_words(head: DagHead, spec: AnyTrigger) -> str:
    match spec:
        case CronSpec():
            words = schedule_in_words(structs.replace(head, clock=spec.clock, datasets=None))
            return " ".join(filter(None, (words, spec.timezone)))
        case OnDagSpec():
            ending = {"completed": "succeeds", "failed": "fails", "any": "ends"}[spec.status]
            return f"when {spec.upstream} {ending}"
        case WatchSpec() | WebhookSpec():
            return f"on {spec.subject}"
        case _:
            return f"{spec.kind}: {spec.subject}"


def summaries(conn: Connection, dag_ids: Collection[str], now: datetime) -> dict[str, View]:
    rows, states = dag_actions.by_dag(triggers.load(conn, dag_ids)), demand.load(conn, dag_ids)
    found, stored = {}, dags.load(conn, dag_ids)
    entries = set_aside.by_dag(conn, stored.values())
    for dag_id, dag in stored.items():
        aside = entries.get(dag_id, [])
        own, state = rows.get(dag_id, []), states.get(dag_id)
        idle = dag.retired_at or dag.paused_at
        coming = [] if idle else dag_actions.upcoming(dag, own, now, 1, aside)
        standing = dag_actions.standing_of(dag.head, state)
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
            "standing": standing and dag_actions.standing_in_words(standing),
            "wanted": bool(state and (state.pull or state.targets)),
            "next_at": coming[0].at if coming else None,
            "fresh_at": state.succeeded.at if state and state.succeeded else None,
        }
    return found
