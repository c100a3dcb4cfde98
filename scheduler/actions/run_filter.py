"""Checks the filters by which commands, the API and the pages choose runs across DAGs."""

from collections.abc import Callable, Collection
from datetime import UTC
from typing import NamedTuple

from sqlalchemy import Connection

from dag_parser.spec.errors import did_you_mean
from scheduler.actions import dags as dag_actions
from scheduler.actions import user_input
from scheduler.actions.installation import Installation
from scheduler.errors import UserError
from scheduler.store.ingest.tags import dags_by_tag
from scheduler.store.runs.dag_runs import RunFilter

_ReadTags = Callable[[Connection], dict[str, list[str]]]  # the pages keep a cached one


class TypedFilter(NamedTuple):
    """Which runs a person means. A run must pass every field, by any one of its values."""

    dag_id: str | None = None
    states: Collection[str] = ()
    since: str | None = None
    tags: Collection[str] = ()
    types: Collection[str] = ()

    def parse(self, installation: Installation, read_tags: _ReadTags = dags_by_tag) -> RunFilter:
        """Return the filter for the store, or refuse an unknown DAG or tag, or a bad time."""
        dag = None if self.dag_id is None else dag_actions.require(installation, self.dag_id)
        dag_ids = {dag.head.dag_id} if dag else None
        if self.tags:
            with installation.database.read() as conn:
                tagged = _tagged(read_tags(conn), self.tags)
            dag_ids = tagged if dag_ids is None else dag_ids & tagged
        zone, now = dag_actions.zone_of(dag) if dag else UTC, installation.clock.now()
        since = None if self.since is None else user_input.since(self.since, zone, now)
        return RunFilter(dag_ids, self.states, self.types, since)


def _tagged(by_tag: dict[str, list[str]], tags: Collection[str]) -> set[str]:
    found: set[str] = set()
    for tag in tags:
        alike = (name for name in by_tag if name.casefold() == tag.strip().casefold())
        if not (names := [tag] if tag in by_tag else list(alike)):
            raise UserError(f"No DAG has the tag {tag!r}.{did_you_mean(tag, by_tag)}")
        found.update(*(by_tag[name] for name in names))
    return found
