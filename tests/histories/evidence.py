"""What the checks go by: the stored rows, and what a history knows to have happened."""

from collections import defaultdict, namedtuple
from dataclasses import dataclass, field
from datetime import UTC, datetime

import msgspec

from dag_parser.spec.dag import DagSpec
from tests.histories.workload import first_id

# By table, the columns that identify a row, and the others that are read.
_COLUMNS = {
    "dags": ("dag_id", "version_id paused_at retired_at"),
    "pools": ("name", "slots"),
    "runs": ("id", "dag_id run_id run_type state clock tick version_id backfill_id ended_at error"),
    "tasks": ("run task_id map_index", "state try_number failures interruptions due_at dormant"),
    "attempts": ("run task_id map_index try_number", "token state error"),
    "history": ("id", "dag_id trigger_id outcome reason run_id count first_tick last_tick"),
    "events": ("id", "uri dag_id run_id task_id map_index"),
    "pending_events": ("event_id dag_id", "delivered"),
    "consumed_events": ("run event_id", ""),
    "triggers": ("id", "dag_id kind"),
    "set_aside": ("dag_id kind name", "reason"),
}
_INSTANTS = {"tick", "first_tick", "last_tick", "due_at"}


class Breach(AssertionError):
    """A check has failed. Two failures count as the same if their checks are."""

    def __init__(self, check, sentence):
        super().__init__(f"{check}: {sentence}")
        self.check = check


def require(checks, *arguments):
    """Each check yields a sentence for each breach."""
    for check in checks:
        for sentence in check(*arguments):
            raise Breach(check.__name__, sentence)


class _Table:
    def __init__(self, name, key, others):
        columns = [*key.split(), *others.split()]
        self.query = f"SELECT {', '.join(columns)} FROM {name}"
        self._row, self._key_length = namedtuple(name, columns), len(key.split())

    def by_key(self, stored):
        rows = {}
        for values in stored:
            row = self._row(*map(_value, self._row._fields, values))
            rows[row[0] if self._key_length == 1 else row[: self._key_length]] = row
        return rows


def _value(column, value):
    if column in _INSTANTS and isinstance(value, str):  # SQLite's
        return datetime.fromisoformat(value).replace(tzinfo=UTC)
    return first_id(value) if column == "dag_id" else value


_TABLES = {name: _Table(name, *columns) for name, columns in _COLUMNS.items()}
Rows = namedtuple("Rows", _TABLES)  # each is a dict by key


class Reader:
    """Reads through the driver, so that the checks share no query with the scheduler."""

    def __init__(self, database):
        self._conn = database.engine.raw_connection()
        self._last, self._specs = {}, {}

    def close(self):
        self._conn.close()

    def query(self, statement):
        cursor = self._conn.cursor()
        cursor.execute(statement)
        rows = cursor.fetchall()
        self._conn.rollback()
        return rows

    def rows(self):
        cursor = self._conn.cursor()
        for name, table in _TABLES.items():
            stored = cursor.execute(table.query).fetchall()
            if name not in self._last or self._last[name][0] != stored:
                self._last[name] = stored, table.by_key(stored)
        self._conn.rollback()
        return Rows(*(rows for _, rows in self._last.values()))

    def spec(self, version_id):
        if version_id not in self._specs:
            [(text,)] = self.query(f"SELECT spec FROM versions WHERE id = {version_id}")
            self._specs[version_id] = msgspec.json.decode(text, type=DagSpec)
        return self._specs[version_id]


# A webhook call: its key or else its number, the run that it was promised, and those that have it.
Call = namedtuple("Call", "key promised heard")


@dataclass
class Evidence:
    """As it stands after a pass."""

    spec: object  # gives the `DagSpec` of a version
    before: Rows
    after: Rows
    slots: int
    now: datetime
    is_idle: bool = False  # a `serve` leads, and has nothing more to do for now
    is_final: bool = False  # and every attempt has been let succeed
    # From the supervisor
    attempts: dict = field(default_factory=dict)  # all that were ever started, by token
    live: dict = field(default_factory=dict)
    started: list = field(default_factory=list)  # in this pass
    unrecorded: set = field(default_factory=set)  # tokens whose ends no pass has been given
    # From the history itself
    lost: set = field(default_factory=set)  # tokens whose processes or orders a crash has cost
    edited: set = field(default_factory=set)  # runs that a request in this pass may have edited
    reloading: set = field(default_factory=set)  # DAGs that were ingested since the last idle pass
    interrupted_triggers: set = field(default_factory=set)  # by DAG: edited, off or retired
    calls: list = field(default_factory=list)
    skipped_through: dict = field(default_factory=dict)  # by DAG
    awkward: set = field(default_factory=set)  # the DAGs that have been given an awkward value
    # From earlier passes, since pruning deletes rows
    all_runs: dict = field(default_factory=dict)
    all_history: dict = field(default_factory=dict)
    all_consumed: set = field(default_factory=set)
    all_set_aside: set = field(default_factory=set)
    owed: defaultdict = field(default_factory=lambda: defaultdict(set))  # event ids, by consumer
    recent: list = field(default_factory=list)  # the rows since the last idle pass

    def take(self, rows):
        self.before, self.after = self.after, rows
        self.all_runs |= rows.runs
        self.all_history |= rows.history
        self.all_consumed.update(rows.consumed_events)
        self.all_set_aside.update(row.dag_id for row in rows.set_aside.values())
        self.recent.append(rows)

    def changed(self, table):
        """Each row that this pass has added or changed, after what it was."""
        before, after = getattr(self.before, table), getattr(self.after, table)
        if before is after:
            return []
        return [(before.get(key), row) for key, row in after.items() if before.get(key) != row]

    def task_spec(self, version_id, task_id):
        return next((t for t in self.spec(version_id).tasks if t.task_id == task_id), None)

    @property
    def is_stopping(self):
        """Such a process keeps its slot and its run's place, which the database does not show."""
        return any(attempt.is_stopped for attempt in self.live.values())

    def is_set_aside(self, dag_id):
        """Or a part of it, now or earlier."""
        return dag_id in self.all_set_aside
