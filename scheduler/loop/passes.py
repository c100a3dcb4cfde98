"""The leader's memory, and one pass over it.

A duty that keeps something between passes is a class, which is given only the duties that it
calls. `Memory` wires them together. A function takes the whole `Pass` only if it coordinates
several duties, or calls one that does.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from dag_parser.spec.code import Pin
from dag_parser.spec.variables import StoredName
from scheduler.executors.protocol import NearTick
from scheduler.executors.supervisor.protocol import PinnedCode
from scheduler.loop.access import AccessChecks
from scheduler.loop.backfills.active import ActiveBackfills
from scheduler.loop.backfills.unattended import UnattendedRepairs
from scheduler.loop.budget import Budget
from scheduler.loop.code_cache import CodeCache
from scheduler.loop.containment.failed_passes import Faults
from scheduler.loop.datasets.consumers import Consumers
from scheduler.loop.datasets.emitted_events import EmittedEvents
from scheduler.loop.datasets.late_writes import LateWrites
from scheduler.loop.datasets.periods import Periods
from scheduler.loop.demand import DemandTrigger
from scheduler.loop.runs.deadlines import DagDeadlines, Explainer
from scheduler.loop.state import Dag, Run, State, TaskInstance
from scheduler.loop.tasks.callbacks import Callbacks
from scheduler.loop.tasks.queue import TaskQueue
from scheduler.loop.tasks.slots import Slot, Slots
from scheduler.loop.tasks.triggerers import Triggerers
from scheduler.loop.tasks.waits import Waits
from scheduler.loop.transaction import Transaction
from scheduler.store.db.encryption import Encryptor
from scheduler.store.runs.dag_runs import RunRow

if TYPE_CHECKING:  # triggers start runs, so they take a `Pass`, and the engine makes them
    from scheduler.loop.triggers.registry import Triggers


class Memory:
    """What the leader keeps between passes: a cache that `recovery` rebuilds from the database."""

    def __init__(
        self, state: State, slots: Slots, triggers: "Triggers", explain: Explainer | None
    ) -> None:
        self.state, self.triggers = state, triggers
        self.queue = TaskQueue(state, slots)
        self.callbacks = Callbacks(state, self.queue)
        self.triggerers = Triggerers(state, self.queue)
        self.waits = Waits(state, self.queue, self.callbacks, self.triggerers)
        self.consumers = Consumers(state)
        self.periods = Periods(state)
        self.backfills = ActiveBackfills(state)
        self.unattended = UnattendedRepairs(state, self.backfills)
        self.late_writes = LateWrites(state, self.unattended)
        self.demand = DemandTrigger(state)
        self.deadlines = DagDeadlines(state, self.demand.graph, self.callbacks, explain)


class Pass(Transaction):
    """One pass of the leader's loop: a transaction, every duty, and what lasts for this pass."""

    def __init__(
        self,
        conn: Connection,
        now: datetime,
        encryptor: Encryptor,
        code_cache: CodeCache,
        memory: Memory,
        faults: Faults,
    ) -> None:
        super().__init__(conn, now, encryptor, code_cache)
        self.memory, self.faults, self.budget = memory, faults, Budget()
        self.state, self.queue, self.slots = memory.state, memory.queue, memory.queue.slots
        self.callbacks, self.waits = memory.callbacks, memory.waits
        self.triggerers, self.consumers = memory.triggerers, memory.consumers
        self.demand, self.deadlines = memory.demand, memory.deadlines
        self.backfills, self.triggers = memory.backfills, memory.triggers
        self.periods, self.late_writes = memory.periods, memory.late_writes
        self.unattended = memory.unattended
        self.backfills.forget_ended()
        self.triggers.begin_pass()
        self.access = AccessChecks(conn, memory.state)
        self.emitted = EmittedEvents(now)

        # What one part of the pass leaves for a later part.
        self.busy_since: datetime | None = None  # a tick due since then is late, not missed
        self.ticking: dict[Dag, datetime] = {}  # DAGs whose timers have gone off, and when
        self.failing_fast: dict[Run, TaskInstance] = {}  # with the task that failed
        self.unfinished_runs: dict[Run, None] = {}  # that the next pass must advance further
        self.run_ids: Iterator[int] | None = None  # reserved for runs that are written in a batch

        # What the engine acts on once the pass has committed.
        self.to_start: list[Slot] = []
        self.to_stop: list[Slot] = []
        self.to_warm: dict[Pin, PinnedCode] = {}
        self.near_ticks: list[NearTick] = []
        self.ended_runs: list[RunRow] = []
        self.changed_values: set[StoredName] = set()
        self.triggers_changed = False
        self.asked_to_hand_over: set[str] = set()
