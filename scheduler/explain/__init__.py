"""Why a DAG, a run or a task does or does not run.

Nothing here writes or decides. It puts the stored state to the rules that the leader asks, and
words their answers.
"""

from datetime import datetime

from sqlalchemy import Connection

from scheduler.explain.dag_now import of_dag
from scheduler.explain.stored_state import StoredState
from scheduler.rules.reasons import Code, Reason

__all__ = ["Code", "Reason", "StoredState", "of_dag", "reasons"]


def reasons(conn: Connection, dag_id: str, now: datetime, *, served: bool) -> list[Reason]:
    """What a stored DAG waits for, obstacles first; never empty. Within a pass, flush first.

    To ask about many DAGs at one instant, share one `Survey` among calls of `of_dag`.
    """
    return of_dag(StoredState(conn, now, served=served), dag_id)
