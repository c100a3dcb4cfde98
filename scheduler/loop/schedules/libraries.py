"""Has a DAG's libraries imported shortly before its tick. Its file is imported only after it."""

from datetime import datetime, timedelta

from dag_parser.spec.code import Libraries
from scheduler.loop.passes import Pass
from scheduler.loop.state import Dag, LibrariesTimer, State

_AHEAD = timedelta(seconds=20)
_LEAST_AHEAD = timedelta(seconds=2)  # ticks that are this close keep their libraries loaded anyway


def expect_tick(state: State, dag: Dag, tick: datetime | None, now: datetime) -> None:
    """Set a timer ahead of the tick, unless one is set for the same libraries."""
    imports = dag.stored.head.libraries
    if imports and tick and tick - now >= _LEAST_AHEAD and state.scope is None:
        timer = LibrariesTimer(dag.stored.source, imports, tick)
        if timer not in state.ticking_soon:
            state.timers.set(max(tick - _AHEAD, now), timer)
        state.ticking_soon.setdefault(timer, []).append(dag.dag_id)


def import_ahead(p: Pass, timer: LibrariesTimer) -> None:
    """Order the timer's libraries, if any of the DAGs that it was set for may still run."""
    for dag_id in p.state.ticking_soon.pop(timer, ()):
        dag = p.state.dags.get(dag_id)
        if dag and not (dag.paused_at or dag.stored.retired_at or p.state.is_set_aside(dag_id)):
            for _, (_, code) in p.current_code(p.state, [dag]):
                p.to_import.append(Libraries(code.python, code.folder, timer.imports))
            return
