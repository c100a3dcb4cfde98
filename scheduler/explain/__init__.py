"""Explains why a DAG, a run or a task does or does not run, for `dagbeat why` and the pages.

Nothing here writes or decides. It gives the stored state to the rules that the leader uses, and
puts their answers into words. Start with `dag_now`, `dag_on_date` or `runs_and_tasks`.
"""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from scheduler.explain.dag_now import of_dag
from scheduler.explain.stored_state import StoredState
from scheduler.rules.reasons import Code, Reason

__all__ = ["Code", "Reason", "StoredState", "explainer", "of_dag"]


def explainer(
    conn: Connection, now: datetime, served: bool = True
) -> Callable[[str], list[Reason]]:
    """Return a function that says what a DAG waits for. Its calls share what they have read."""
    return partial(of_dag, StoredState(conn, now, served=served))
