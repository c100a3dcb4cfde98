"""Records each ingest that changed a source, so that it can be found by its label and undone."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete, exists, func, insert, select

from scheduler.rules.ingest.undo import Replaced
from scheduler.store.db.batches import AnyRow, among
from scheduler.store.db.schema import dags, deploys, runs, versions
from scheduler.store.ingest.versions import Entry


class Deploy(NamedTuple):
    """One ingest that changed a source, or the undoing of one."""

    id: int
    source: str
    at: datetime
    snapshot: str
    label: str | None
    atomic: bool
    last_version: int  # the highest version id then: each DAG was at its newest up to this one
    undoes: int | None

    @property
    def is_managed(self) -> bool:
        """Whether it was made on purpose, with --atomic or --label."""
        return self.atomic or self.label is not None


def add(
    conn: Connection,
    source: str,
    at: datetime,
    snapshot: str,
    label: str | None,
    replaced: Replaced,
    *,
    atomic: bool,
    undoes: int | None = None,
) -> int:
    """Record a deploy, and return its id.

    Call it after its versions are stored, while no other ingest can write.
    """
    last_version = conn.scalar(select(func.max(versions.c.id))) or 0
    row = Deploy(0, source, at, snapshot, label, atomic, last_version, undoes)._asdict()
    del row["id"]
    row["replaced"] = msgspec.json.encode(replaced).decode()
    own: int = conn.execute(insert(deploys).returning(deploys.c.id), row).scalar_one()
    return own


def of(conn: Connection, source: str | None) -> list[Deploy]:
    """Return a source's deploys, or with None those of all, oldest first."""
    query = select(*deploys.c[*Deploy._fields]).order_by(deploys.c.id)
    query = query if source is None else query.filter_by(source=source)
    return [Deploy(*row) for row in conn.execute(query)]


def replaced_by(conn: Connection, ids: Collection[int]) -> dict[int, Replaced]:
    """Return what these deploys replaced, except for those from before that was recorded."""
    query = select(*deploys.c["id", "replaced"]).where(among(conn, deploys.c.id, ids))
    rows = conn.execute(query.where(deploys.c.replaced.is_not(None)))
    return {own: msgspec.json.decode(text, type=Replaced) for own, text in rows}


def live_versions(conn: Connection, dag_ids: Collection[str]) -> dict[str, int | None]:
    """Return the id of each DAG's current version, or None if the DAG is retired or unknown."""
    query = select(*dags.c["dag_id", "version_id"]).where(dags.c.retired_at.is_(None))
    found: dict[str, int] = dict(
        conn.execute(query.where(among(conn, dags.c.dag_id, dag_ids))).all()
    )
    return {dag_id: found.get(dag_id) for dag_id in dag_ids}


def versions_by_id(conn: Connection, ids: Collection[int]) -> dict[int, Entry]:
    """Return these versions, without their definitions."""
    query = select(*versions.c[*Entry._fields]).where(among(conn, versions.c.id, ids))
    return {row.id: Entry(*row) for row in conn.execute(query)}


def runs_since(
    conn: Connection, deploy: Deploy, restored: Mapping[str, int], limit: int, *, of_others: bool
) -> tuple[Sequence[AnyRow], int]:
    """Return the newest runs that started since a deploy on its code, and the number of all.

    Those are the runs on versions after the `restored` ones, and with `of_others` the source's
    other runs too. A row's last column says whether it is of the first kind.
    """
    own = select(*versions.c["id", "dag_id"]).where(among(conn, versions.c.dag_id, restored))
    later = [version for version, dag_id in conn.execute(own) if version > restored[dag_id]]
    is_undone = among(conn, runs.c.version_id, later)
    where = [func.coalesce(runs.c.timed_from, runs.c.started_at) >= deploy.at]
    if of_others:
        where.append(runs.c.dag_id.in_(select(dags.c.dag_id).filter_by(source=deploy.source)))
    else:
        where += among(conn, runs.c.dag_id, restored), is_undone
    certain = is_undone.label("certain")
    query = select(*runs.c["dag_id", "run_id", "state", "logical_date"], certain).where(*where)
    rows = conn.execute(query.order_by(certain.desc(), runs.c.id.desc()).limit(limit)).all()
    if len(rows) < limit:
        return rows, len(rows)
    return rows, conn.execute(select(func.count()).select_from(runs).where(*where)).scalar_one()


def delete_replaced(conn: Connection, before: datetime) -> None:
    """Delete the deploys that a later one replaced before this time."""
    later = deploys.alias()
    replaced = exists().where(
        later.c.source == deploys.c.source, later.c.id > deploys.c.id, later.c.at < before
    )
    conn.execute(delete(deploys).where(replaced))
