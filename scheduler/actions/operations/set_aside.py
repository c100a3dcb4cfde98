"""Retrying what is set aside, and deleting DAGs, runs and events even if they cannot be read."""

import shutil

from scheduler.actions import leader
from scheduler.actions.access import rights
from scheduler.actions.access.caller import whoami
from scheduler.actions.dags import SetAside, set_aside_entries, set_aside_summary
from scheduler.actions.installation import Installation
from scheduler.actions.results import Result
from scheduler.errors import UserError
from scheduler.executors.log_paths import run_folder
from scheduler.rules import requests
from scheduler.rules.reasons import command
from scheduler.store import backfills, triggers
from scheduler.store.containment import cleanup, owners, set_aside
from scheduler.store.ingest import former_ids, versions
from scheduler.store.ingest.dags import StoredDag

_DELETES = "This deletes stored data"


class Retried(Result):
    """What was retried. `set_aside` lists whatever failed again at once."""

    dag_id: str
    retried: list[str]
    set_aside: list[SetAside]


def retry(installation: Installation, dag: StoredDag, *, reset: bool = False) -> Retried:
    """Retry what is set aside of a DAG. `reset` first drops its positions and waiting events."""
    dag_id = dag.head.dag_id
    if reset:
        rights.check_admin(_DELETES)
    if not (before := set_aside_entries(installation, dag)):
        raise UserError(f"Nothing of DAG {dag_id!r} is set aside.")
    leader.ask(installation, requests.RetrySetAside(dag_id, reset))
    with installation.database.read() as conn:
        again = set_aside.load(conn, dag_id)
    retried = [entry.owner.in_words for entry in before]
    return {"dag_id": dag_id, "retried": retried, "set_aside": list(map(set_aside_summary, again))}


def delete_dag(installation: Installation, dag: StoredDag) -> None:
    """Delete a DAG that is retired or set aside, with its runs and logs."""
    dag_id = dag.head.dag_id
    rights.check_admin(_DELETES)
    if not (dag.retired_at or set_aside_entries(installation, dag)):
        raise UserError(
            f"DAG {dag_id!r} is in use, and nothing of it is set aside. "
            f"Remove it from {dag.file} and ingest first."
        )
    with installation.database.read() as conn:
        if versions.is_kept_retired(conn, dag_id):
            raise UserError(
                f"The deploy that added DAG {dag_id!r} is undone, but once the DAG is deleted the "
                f"next ingest would add it again. Remove it from {dag.file} and ingest first."
            )
        ids = [dag_id, *former_ids.of(conn, dag_id)]
    leader.ask(installation, requests.DeleteDag(dag_id))
    for id_ in ids:
        shutil.rmtree(run_folder(installation.log_folder(), id_, "any").parent, ignore_errors=True)


def require_run(installation: Installation, dag: StoredDag, run_id: str) -> str:
    """Return the id of a stored run. A date will not do, since it may be what cannot be read."""
    dag_id, name = dag.head.dag_id, run_id.strip()
    with installation.database.read() as conn:
        if name.isprintable() and cleanup.find_run(conn, dag_id, name):
            return name
    raise UserError(
        f"DAG {dag_id!r} has no run with the id {name!r}. "
        f"`{command('history', dag_id)}` shows the ids."
    )


def delete_run(
    installation: Installation, dag: StoredDag, run_id: str, *, unless_running: bool = False
) -> None:
    """Delete a run in any state, with its logs. `unless_running` makes that state a `Conflict`."""
    rights.check_admin(_DELETES)
    dag_id = dag.head.dag_id
    with installation.database.read() as conn:
        run = cleanup.find_run(conn, dag_id, run_id)
    leader.ask(installation, requests.DeleteRun(dag_id, run_id, unless_running))
    logs = run_folder(installation.log_folder(), (run and run.first_dag_id) or dag_id, run_id)
    shutil.rmtree(logs, ignore_errors=True)


def require_event(installation: Installation, event_id: int) -> None:
    """Refuse the id of an event that is not stored."""
    with installation.database.read() as conn:
        if cleanup.event_exists(conn, event_id):
            return
    raise UserError(f"There is no event {event_id}. `dagbeat datasets events` shows the ids.")


def delete_event(installation: Installation, event_id: int) -> None:
    """Delete a dataset's event, also where it waits for a consumer."""
    rights.check_admin(_DELETES)
    leader.ask(installation, requests.DeleteEvent(event_id))


def remove_unreadable_trigger(installation: Installation, trigger_id: str) -> dict[str, str] | None:
    """Remove a trigger if it is stored but cannot be read. Otherwise return None."""
    name = trigger_id.strip().lower()
    with installation.database.read() as conn:
        owner = owners.stored_triggers(conn, None).get(name)
        if owner is None or triggers.load(conn, id_=name):
            return None
    rights.check_admin("This trigger cannot be read")
    leader.ask(installation, requests.RemoveTrigger(owner.dag_id, name, whoami()))
    return {"id": name, "dag_id": owner.dag_id}


def cancel_unreadable_backfill(
    installation: Installation, backfill_id: int, *, teardown: bool
) -> bool:
    """Cancel and delete a backfill if it is stored but cannot be read. Return whether it was."""
    with installation.database.read() as conn:
        if backfills.load(conn, id_=backfill_id) or not cleanup.backfill_exists(conn, backfill_id):
            return False
    leader.ask(installation, requests.CancelBackfill(backfill_id, whoami(), teardown))
    return True
