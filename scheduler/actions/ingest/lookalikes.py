"""Adds the warnings about renames that lack `previous_ids` to what an ingest would change."""

from collections.abc import Mapping

from sqlalchemy import Connection

from dag_parser.parsing.records import ParsedDag, Problem
from scheduler.rules.ingest import lookalikes
from scheduler.rules.ingest.lookalikes import Outline, task_ids
from scheduler.rules.ingest.reconcile import CatalogChanges
from scheduler.store.ingest import renaming


def warn_of_lookalikes(
    conn: Connection,
    source: str,
    defined: Mapping[str, tuple[str, ParsedDag]],
    changes: CatalogChanges,
) -> None:
    """Warn of each new DAG that looks like a retired one."""
    gone = renaming.gone_with_runs(conn, source, changes.retired) if changes.added else []
    staying = {*changes.renamed, *defined}
    if not (gone := [old for old in gone if old.head.dag_id not in staying]):
        return
    added = {
        new.head.dag_id: Outline(new.head, new.file, task_ids(defined[new.head.dag_id][1].tasks))
        for new in changes.added
    }

    def of_others() -> set[frozenset[str]]:
        return {task_ids(dag.tasks) for id_, (_, dag) in defined.items() if id_ not in added}

    for found in lookalikes.find(list(added.values()), gone, of_others):
        file, dag = defined[found.new.head.dag_id]
        changes.warnings.append(Problem(file, dag.line, found.message))
