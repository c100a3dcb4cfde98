"""The tables, each in a variable of its own name. A test checks that the migrations match."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
    text,
)


class Instant(TypeDecorator[datetime]):
    """An aware UTC datetime on both databases. SQLite stores no zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Encrypted(Text):
    """Text that the `encryption` module has encrypted."""


# SQLite numbers rows only through a column of exactly the type INTEGER.
Id = BigInteger().with_variant(Integer(), "sqlite")

metadata = MetaData()


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _flag(name: str) -> Column[Any]:
    return Column(name, Boolean, nullable=False, server_default=false())


def _numbered(name: str, *parts: Any) -> Table:
    """Make a table whose ids are never used twice, which SQLite promises only when asked."""
    id_column = Column("id", Id, primary_key=True)
    return Table(name, metadata, id_column, *parts, sqlite_autoincrement=True)


def _partial(name: str, where: str, *columns: str, unique: bool = False) -> Index:
    return Index(
        name, *columns, unique=unique, postgresql_where=text(where), sqlite_where=text(where)
    )


def _dates() -> list[Column[Any]]:
    names = ("logical_date", "data_interval_start", "data_interval_end")
    return [_required(name, Instant) for name in names]


def _spans() -> list[Column[Any]]:
    """See `span_index`. `spans` is empty if the row covers just its data interval."""
    return [Column("spans", Text), Column("span_scale", Integer)]


def _task_key() -> list[Column[Any]]:
    return [_key("run", Id), _key("task_id"), _key("map_index", Integer)]


# The installation. `facts` holds single values: see `stored_settings`.

facts = Table("facts", metadata, _key("name"), _required("value"))

leader = Table(
    "leader",
    metadata,
    # One row. As the key, the epoch cannot change under a pass that holds a key-share lock,
    # while the lease can still be renewed.
    _key("epoch", Id),
    Column("holder", Text),
    Column("role", Text),
    Column("host", Text),
    Column("pid", Integer),
    Column("born", Double),
    Column("expires_at", Instant),
    _flag("draining"),  # it starts nothing more, and yields the lead to any `serve` that asks
)

# The processes that watch over task processes, one for each term of a leader.
supervisors = Table(
    "supervisors",
    metadata,
    _key("id"),
    _required("host"),
    _required("pid", Integer),
    _required("born", Double),
    _required("socket"),
    _required("database"),  # identifies its database, to tell that from a copy
    _required("grace", Double),  # seconds for which its tasks go on without a scheduler
    Column("expires_at", Instant),  # set once a leader on another host has made jobs of its tasks
)

requests = _numbered(
    "requests",
    _required("body"),
    _required("at", Instant),
    _required("awaited", Boolean),
    Column("answer", Text),
    Column("by", Text),  # the person or key that asked, for the audit log
    _partial("requests_open", "answer IS NULL", "id"),
)

pools = Table(
    "pools", metadata, _key("name"), _required("slots", Integer), Column("description", Text)
)

variables = Table(
    "variables", metadata, _key("key"), _required("value", Encrypted), Column("description", Text)
)

connections = Table(
    "connections",
    metadata,
    _key("conn_id"),
    _required("conn_type"),
    Column("description", Text),
    Column("host", Text),
    Column("login", Text),
    Column("password", Encrypted),
    Column("schema", Text),
    Column("port", Integer),
    Column("extra", Encrypted),
    Column("password_secret", Text),
)

# What ingest writes

sources = Table(
    "sources",
    metadata,
    _key("name"),
    _required("folder"),
    _required("snapshot"),
    _required("ingested_at", Instant),
    Column("python", Text),  # its interpreter, unless that is dagbeat's own
    Column("problems", Text),  # each `FileProblem` of its last ingest
    Column("held_files", Text),  # {path: HeldFile} of those that an undo has restored
)

blobs = Table("blobs", metadata, _key("hash"), _required("content", LargeBinary))

snapshots = Table(
    "snapshots",
    metadata,
    _key("hash"),
    _required("manifest"),  # {path: blob}
    Column("replaced_at", Instant),  # empty while it is a source's current one
)

files = Table("files", metadata, _key("source"), _key("path"), _required("record"))

versions = _numbered(
    "versions",
    _required("dag_id"),
    _required("digest"),
    _required("spec"),  # DagSpec
    _required("folder"),
    _required("file"),
    _required("files"),  # {path: blob} of the code it used, which overrides any snapshot
    Column("label", Text),  # given to the ingest that made it
    _required("created_at", Instant),
    Column("python", Text),  # the interpreter that parsed it, which its runs use
    Column("number", Integer, nullable=False, server_default="0"),  # within its DAG, from 1
    Index("versions_by_dag", "dag_id", "id"),
)

deploys = _numbered(
    "deploys",
    _required("source"),
    _required("at", Instant),
    _required("snapshot"),
    Column("label", Text),
    _required("atomic", Boolean),
    _required("last_version", Id),
    Column("replaced", Text),  # Replaced
    Column("undoes", BigInteger),  # the deploy that it undid
    Index("deploys_by_source", "source", "id"),
)

dags = Table(
    "dags",
    metadata,
    _key("dag_id"),
    _required("source"),
    _required("file"),
    _required("version_id", Id),
    _required("head"),  # DagSettings
    _required("first_ingested_at", Instant),
    Column("retired_at", Instant),
    Column("load_error", Text),  # its file fails now, and this is the last good version
    Column("shunned_digest", Text),  # the file's digest, while the DAG is rolled back from it
    Column("paused_at", Instant),  # after the first ingest, only the leader writes this
    Index("dags_by_source", "source"),
)

# One row for each rename. None is deleted, since the leader knows of a new one by the last id.
renames = _numbered(
    "renames",
    _required("former_id"),
    Column("dag_id", Text),  # the present id, until the DAG is deleted or the former one is reused
    _required("at", Instant),
)

# What the leader writes

cursors = Table(
    "cursors",
    metadata,
    _key("dag_id"),
    _key("clock"),
    _required("head"),  # the DagSettings whose schedule the cursor is a position in
    Column("settled", Instant),
    Column("last_tick", Instant),
    Column("carry", Instant),
    Column("held", Instant),
)

HAS_FAILED = "state IN ('failed', 'cancelled')"  # SQLite uses its index only for this very text

runs = _numbered(
    "runs",
    _required("dag_id"),
    _required("run_id"),
    _required("run_type"),
    _required("state"),
    Column("clock", Text),
    Column("tick", Instant),
    *_dates(),
    _required("conf"),
    Column("version_id", Id),  # with the snapshot, empty until the run starts
    Column("snapshot", Text),
    Column("backfill_id", Id),
    _required("created_at", Instant),
    Column("started_at", Instant),
    Column("ended_at", Instant),
    Column("error", Text),
    Column("origin", Text),
    Column("trigger_id", Text),  # with `overlap`, for a declared or added trigger
    Column("overlap", Text),
    Column("principal", Text),  # empty: system:scheduler
    Column("freshness", Instant),
    Column("window", Double),  # with `freshness`, a `Freshness`
    Column("first_version_id", BigInteger),  # with its snapshot, once a clear has changed the code
    Column("first_snapshot", Text),
    Column("timed_from", Instant),  # its start, or its latest start if it has gone on after an end
    _flag("live_again"),  # edited after the end of the backfill that had reprocessed it
    Column("remainder", Text),  # of a large run that is being stopped: how its other tasks end
    _flag("blocked"),  # it has given up its run slot, since only `depends_on_past` holds it
    *_spans(),
    Column("last_write", BigInteger),  # the id of the newest late write at `started_at`
    Column("first_dag_id", Text),  # once its DAG has been renamed: the id that it was made under
    Index("runs_by_span", "dag_id", "span_scale", "data_interval_end"),
    _partial("runs_failed", HAS_FAILED, "dag_id", "data_interval_end"),
    _partial("runs_by_origin", "origin IS NOT NULL", "dag_id", "origin", unique=True),
    UniqueConstraint("dag_id", "run_id", name="runs_by_name"),
    UniqueConstraint("dag_id", "clock", "tick", name="runs_by_tick"),
    Index("runs_by_date", "dag_id", "logical_date", "id"),
    _partial(
        "runs_by_backfill", "backfill_id IS NOT NULL", "backfill_id", "logical_date", "id", "state"
    ),
    _partial("runs_unfinished", "ended_at IS NULL", "dag_id", "id"),
    # Their last columns let a DAG's health and the filters of runs be read without the table.
    _partial("runs_by_end", "ended_at IS NOT NULL", "dag_id", "ended_at", "id", "state"),
    _partial(
        "runs_by_state", "ended_at IS NOT NULL", "state", "ended_at", "id", "run_type", "dag_id"
    ),
)

# Runs that have been pruned, and whose rows in other tables are yet to be deleted.
deleted_runs = Table("deleted_runs", metadata, _key("run", Id))

TASK_HAS_FAILED = "state = 'failed' AND NOT dormant"  # as with `HAS_FAILED`, use this very text

# A task has no row until it first leaves `pending`.
tasks = Table(
    "tasks",
    metadata,
    *_task_key(),
    _required("state"),
    _required("try_number", Integer),
    _required("dormant", Boolean),
    Column("item", Text),
    _required("failures", Integer),
    _required("interruptions", Integer),
    Column("due_at", Instant),
    Column("started_at", Instant),
    Column("ended_at", Instant),
    Column("error", Text),
    Column("skips", Text),
    Column("wait", Text),
    _flag("was_stopped"),
    _flag("teardown_due"),
    Column("last_write", BigInteger),
    Column("queued_at", Instant),
    _partial("tasks_failed", TASK_HAS_FAILED, "run", "ended_at"),
)

attempts = Table(
    "attempts",
    metadata,
    *_task_key(),
    _key("try_number", Integer),
    _required("token"),
    _required("state"),
    _required("host"),
    _required("pid", Integer),
    _required("born", Double),
    _required("started_at", Instant),
    Column("ended_at", Instant),
    Column("error", Text),
    Column("worker", Text),  # if it ran on one. The host and the pid are then the worker's
    Column("supervisor", Text),  # if it ran on a scheduler's host
    Column("version_id", Id),  # of its code, which it keeps if its run is cleared onto another
    Column("peak_memory", BigInteger),  # in bytes. Both are known once a process has ended
    Column("cpu_seconds", Double),
    Column("queued_at", Instant),  # if the try has never given up its slot to wait
    Column("phases", Text),  # if it has: a JSON list of `Phase`
)

# An attempt's rendered fields and links, if it has any: see `Result.details`.
attempt_details = Table(
    "attempt_details", metadata, *_task_key(), _key("try_number", Integer), _required("body")
)

xcoms = Table("xcoms", metadata, *_task_key(), _key("key"), _required("value"))

# Callbacks that have yet to finish.
jobs = Table(
    "jobs",
    metadata,
    _key("id"),
    _required("run", Id),
    _required("assignment"),
    _required("created_at", Instant),
    _required("tries", Integer),
    Column("host", Text),
    Column("pid", Integer),
    Column("born", Double),
    Column("worker", Text),
    Column("supervisor", Text),
    Column("token", Text),
)

demand = Table("demand", metadata, _key("dag_id"), _required("state"))  # DemandState

# Who cleared, marked or answered what.
marks = _numbered(
    "marks",
    _required("run", Id),
    Column("task_id", Text),
    _required("action"),
    _required("by"),
    Column("note", Text),
    _required("at", Instant),
    Column("map_index", Integer),
    Index("marks_by_run", "run"),
)

events = _numbered(
    "events",
    _required("uri"),
    _required("extra"),
    _required("at", Instant),
    *_dates(),
    Column("dag_id", Text),
    Column("run_id", Text),
    Column("task_id", Text),
    Column("key", Text),
    Column("map_index", Integer),
    *_spans(),
    Index("events_by_span", "uri", "span_scale", "data_interval_end"),
    Index("events_by_uri", "uri", "id"),
    Index("events_by_run", "dag_id", "run_id"),
    _partial("events_by_key", "key IS NOT NULL", "uri", "key", unique=True),
)

# The writes to times that a reader already had a run for: see `LateWrite`.
late_writes = Table(
    "late_writes",
    metadata,
    _key("id", Id),
    _required("uri"),
    _required("spans"),
    _required("at", Instant),
    Column("dag_id", Text),
    Column("run_id", Text),
    Column("task_id", Text),
    Column("backfill_id", Id),
    _required("span_scale", Integer),
    _required("span_end", Instant),
    Index("late_writes_by_span", "uri", "span_scale", "span_end"),
)


def _span_table(name: str, owner: str) -> Table:
    return Table(
        name, metadata, _key(owner), _key("span_start", Instant), _key("span_end", Instant)
    )


# A consumer's periods that live writes have touched, until the leader has seen whether they run.
pending_periods = _span_table("pending_periods", "dag_id")

# What pruned events and runs had covered of each dataset.
pruned_spans = _span_table("pruned_spans", "uri")

# What a DAG's pruned runs had covered, so that it does not count as missing.
pruned_runs = _span_table("pruned_runs", "dag_id")

# What the successful ones among them had covered, so that a failure that remains decides nothing.
pruned_successes = _span_table("pruned_successes", "dag_id")

# The `LastRuns` among a DAG's pruned runs, so that its metrics outlast them.
pruned_last_runs = Table("pruned_last_runs", metadata, _key("dag_id"), _required("body"))

# The datasets that a DAG has written through an alias, and that some DAG read at the time.
aliased_outlets = Table("aliased_outlets", metadata, _key("dag_id"), _key("uri"))

pending_events = Table(
    "pending_events",
    metadata,
    _key("event_id", Id),
    _key("dag_id"),
    _required("delivered", Boolean),
    Index("pending_by_dag", "dag_id"),
)

awaited_events = Table(
    "awaited_events",
    metadata,
    _key("dag_id"),
    _key("clock"),  # "schedule", or the id of a trigger's state
    _key("event_id", Id),
    _required("spent", Boolean),
)

consumed_events = Table(
    "consumed_events",
    metadata,
    _key("run", Id),
    _key("event_id", Id),
    Index("consumed_by_event", "event_id"),
)

# An event waits until a run that has it succeeds. `consumed_events` names only the first run to
# have it. This says that the consumer's later dataset runs have it too, however many fail.
carried_events = Table(
    "carried_events",
    metadata,
    _key("event_id", Id),
    _key("dag_id"),
    _required("first_run", Id),
    Column("last_run", Id),  # empty while the event waits
    Index("carried_by_dag", "dag_id", "last_run"),
)

# Events that a pass had no time to pass to the triggers that watch their datasets.
unheard_events = Table("unheard_events", metadata, _key("event_id", Id))

history = _numbered(
    "history",
    _required("dag_id"),
    _required("trigger_id"),
    _required("at", Instant),
    _required("outcome"),
    Column("reason", Text),
    Column("run_id", Text),
    _required("count", BigInteger),
    Column("first_tick", Instant),
    Column("last_tick", Instant),
    Index("history_by_dag", "dag_id", "id"),
)

backfills = _numbered(
    "backfills",
    _required("dag_id"),
    _required("plan"),
    _required("state"),
    _required("created_at", Instant),
    Column("ended_at", Instant),
)

# One for the backfilled DAG, and one for each consumer that `--downstream` adds.
lanes = Table(
    "lanes",
    metadata,
    _key("backfill_id", Id),
    _key("dag_id"),
    Column("position", Instant),
    _required("succeeded", BigInteger),
    _required("failed", BigInteger),
    _required("left_alone", BigInteger),
    _required("blocked", BigInteger),
    Column("cancelled", BigInteger, nullable=False, server_default="0"),
    Column("blocked_spans", Text),  # of a repair
)

pruned = Table(
    "pruned",
    metadata,
    _key("dag_id"),
    _key("clock"),
    _key("first_tick", Instant),
    _required("last_tick", Instant),
)

# What has made passes fail, and is left out of them until it is retried or removed.
set_aside = Table(
    "set_aside",
    metadata,
    _key("dag_id"),
    _key("kind"),
    _key("name"),  # with the two above, an `Owner`
    _required("reason"),
    _required("at", Instant),
    _required("version_id", Id),  # of the DAG at the time. Another version gets another try
)

# How far each trigger had got that is set aside, or has been retried and has yet to catch up.
trigger_positions = Table(
    "trigger_positions", metadata, _key("dag_id"), _key("trigger_id"), _required("position")
)

# Triggers. Ingest writes the declared ones, and the leader all the rest.

triggers = Table(
    "triggers",
    metadata,
    _key("id"),
    _required("dag_id"),
    _required("kind"),
    _required("spec"),
    _required("declared", Boolean),
    _required("owner"),  # the DAG that declares it. A threshold may fire another
    _required("state_id"),  # outlasts an edit that gives a declared trigger a new id
    _required("created_at", Instant),
    _required("since", Double),
    Index("triggers_by_dag", "dag_id"),
    Index("triggers_by_owner", "owner"),
)

trigger_states = Table(
    "trigger_states",
    metadata,
    _key("id"),
    Column("off_reason", Text),
    Column("token_hash", Text),
    _required("was_active", Boolean),
    Column("settled", Instant),
    Column("last_tick", Instant),
    Column("polled_at", Instant),
    Column("problem", Text),
    _required("own_writes", Integer),
    Column("fired_at", Instant),
    Column("gathering_since", Instant),
    Column("due_at", Instant),
)

# Apart from `trigger_states`, because the listing of a watched folder is large and seldom changes.
poll_cursors = Table("poll_cursors", metadata, _key("id"), _required("cursor"))

trigger_events = Table(
    "trigger_events", metadata, _key("run", Id), _key("number", Integer), _required("body")
)

# The webhook calls that came with an idempotency key.
calls = _numbered(
    "calls",
    _required("state_id"),
    _required("key"),
    _required("outcome"),
    Column("run_id", Text),
    _required("at", Instant),
    UniqueConstraint("state_id", "key", name="calls_by_key"),
)

# The events that a `Change` trigger holds while its debounce runs.
gathered = Table("gathered", metadata, _key("id"), _key("event_id", Id), _required("body"))

# Identity

principals = Table("principals", metadata, _key("name"), Column("description", Text))
grants = Table("grants", metadata, _key("principal"), _key("name"))
secrets = Table("secrets", metadata, _key("name"), _required("value", Encrypted))
armings = Table("armings", metadata, _key("dag_id"), _required("fingerprint"))

# Who granted, armed or delivered what, and when. Only `PRUNED_ACTIONS` are ever pruned.
audit = _numbered(
    "audit",
    _required("at", Instant),
    _required("by"),
    _required("action"),
    _required("subject"),
    Column("detail", Text),
    Column("key", Text),  # of a delivery
    Index("audit_by_subject", "subject", "id"),
    _partial("audit_by_key", "key IS NOT NULL", "key", unique=True),
)

deadlines = Table(
    "deadlines",
    metadata,
    _key("dag_id"),
    _key("deadline"),
    _required("checked_at", Instant),
    Column("missed", Instant),  # names the last miss, so that it is reported once
)

# Each `Alert` that the leader has recorded, until it is in every destination's outbox.
alerts = _numbered("alerts", _required("body"))

# Where alerts go, as the `serve` that led last was told. Each has an `Outbox`.
alert_destinations = Table("alert_destinations", metadata, _key("name"), _required("outbox"))

# For the HTTP API.
keys = Table(
    "keys",
    metadata,
    _key("name"),
    _required("token_hash"),
    _required("level"),
    _required("acts_as"),  # a JSON list of principals
    _required("created_at", Instant),
    _required("created_by"),
    UniqueConstraint("token_hash", name="keys_by_token"),
)

sessions = Table(
    "sessions",
    metadata,
    _key("id"),
    _required("token_hash"),
    _required("kind"),
    _required("name"),
    _required("level"),
    _required("acts_as"),  # a JSON list of principals
    _required("created_at", Instant),
    _required("expires_at", Instant),
    Column("invited_by", Text),  # who made its link
    Column("key_hash", Text),  # of the key that it was opened with, and ends with
    UniqueConstraint("token_hash", name="sessions_by_token"),
    Index("sessions_by_expiry", "expires_at"),
)

# Workers, which only the Celery executor has

workers = Table(
    "workers",
    metadata,
    _key("id"),
    _required("host"),
    _required("pid", Integer),
    _required("queues"),
    _required("slots", Integer),
    _required("draining", Boolean),
    _required("expires_at", Instant),
    Column("values_stamp", Text),  # changes with any variable or connection
)

# Remote jobs. They need no index: there are no more than slots, and each is updated in place.
errands = Table(
    "errands",
    metadata,
    _key("token"),
    _required("queue"),
    _required("kind"),
    _required("run", Id),
    _required("name"),
    _required("number", Integer),  # with the three above, its `ProcessKey`
    _required("version_id", Id),
    _required("snapshot"),
    _required("stop", Boolean),
    Column("worker", Text),
    Column("orders", LargeBinary),  # the payload
    Column("result", LargeBinary),
    Column("ready_on", Text),  # the worker again, once it has a process for the job
)

# Task requests from processes on workers. The body and the reply are each in an envelope.
queries = Table(
    "queries",
    metadata,
    _key("id", Id),
    _required("worker"),
    _required("body", LargeBinary),
    Column("reply", LargeBinary),
)

log_pieces = _numbered(
    "log_pieces",
    _required("run", Id),  # 0 for none
    _required("name"),
    _required("token"),
    _required("position", BigInteger),
    _required("at", Instant),
    _required("content", LargeBinary),
    UniqueConstraint("token", "position", name="log_pieces_by_place"),
    Index("log_pieces_by_log", "run", "name", "id"),
)
