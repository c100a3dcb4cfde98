"""Has libraries imported and processes forked shortly before a tick.

A DAG file is imported only after its tick, since its `date.today()` could be wrong before.
"""

from datetime import datetime, timedelta
from itertools import islice

from dag_parser.spec.code import Libraries
from scheduler.executors.protocol import NearTick
from scheduler.executors.supervisor.protocol import MAX_EARLY_FORKS
from scheduler.loop.passes import Pass
from scheduler.loop.state import Dag, State, TickTimer

_IMPORT_AHEAD = timedelta(seconds=20)
_FORK_AHEAD = timedelta(seconds=1.5)
_LEAST_AHEAD = timedelta(seconds=2)  # ticks that are this close keep their libraries loaded anyway
_MANY_DAGS = 8  # fewer than this on one tick hardly wait for each other's forks
_FORKS_A_SLOT = 4


def expect_tick(state: State, dag: Dag, tick: datetime | None, now: datetime) -> None:
    """Add the DAG to those with the same tick and libraries, and set any timer that they need."""
    if not tick or tick - now < _LEAST_AHEAD or state.scope is not None:
        return
    timer = TickTimer(dag.stored.source, dag.stored.head.libraries, tick)
    dag_ids = state.ticking_soon.setdefault(timer, [])
    dag_ids.append(dag.dag_id)
    if len(dag_ids) == 1:
        state.timers.set(tick, timer)
        if timer.imports:
            state.timers.set(max(tick - _IMPORT_AHEAD, now), timer)
    elif len(dag_ids) == _MANY_DAGS:
        state.timers.set(tick - _FORK_AHEAD, timer)


def prepare(p: Pass, timer: TickTimer) -> None:
    """Order what the timer's DAGs will need, if any may still run. Forget them at the tick."""
    if timer.tick <= p.now:
        p.state.ticking_soon.pop(timer, None)
        return
    dags = filter(None, map(p.state.dags.get, p.state.ticking_soon.get(timer, ())))
    active = (
        dag
        for dag in dags
        if not (dag.paused_at or dag.stored.retired_at or p.state.is_set_aside(dag.dag_id))
    )
    most = min(_FORKS_A_SLOT * p.slots.free, MAX_EARLY_FORKS)  # Celery has thousands of slots
    forks = most if timer.tick - p.now <= _FORK_AHEAD else 0
    if versions := p.current_code(p.state, islice(active, max(forks, 1))):
        code = versions[0][1].code
        libraries = Libraries(code.python, code.folder, timer.imports)
        p.near_ticks.append(NearTick(libraries, min(forks, len(versions))))
