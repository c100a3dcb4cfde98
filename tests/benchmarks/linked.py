"""A chain of linked hourly DAGs with a long history, for timing the plan of a repair.

A scheduler really runs the first two hours. Every later hour is a copy of the rows of the first,
and the copy that would be the second hour is compared with the real one.
"""

import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import text

from scheduler.store.db import schema
from scheduler.store.db.database import Database, parse_url
from tests.benchmarks.dagbeat_driver import VENV
from tests.benchmarks.deployment import Failure
from tests.support.commands import Dagbeat

HOUR, YEAR = timedelta(hours=1), 8_760
END = datetime(2026, 1, 1, tzinfo=UTC)
MONTH_HOURS = 31 * 24
MONTH = END - MONTH_HOURS * HOUR
_LATE_DAY, _SCATTERED = END - timedelta(days=10), 12  # late hours a year, besides that day

# Each DAG reads the one before it, and one far above. Every tenth also reads an outside dataset.
_SOURCE = """
from dag_parser.dynamic.dag_context import DAG, Dataset, EmptyOperator

for n in range({count}):
    above = [Dataset(f"table_{{m}}") for m in sorted({{n - 1, (n - 1) // 2}})]
    schedule = {{"datasets": above, "group_by": "hour"}} if n else "@hourly"
    with DAG(f"dag_{{n}}", schedule=schedule, start_date=None if n else {start!r}):
        inlets = [] if n % 10 else [Dataset(f"outside_{{n}}")]
        EmptyOperator(task_id="work", inlets=inlets, outlets=[Dataset(f"table_{{n}}")])
"""

# The tables that a run adds to, each with the column that numbers its rows by run.
_COPIED = {"runs": "id", "tasks": "run", "events": "id", "consumed_events": "run", "history": "id"}
_NUMBERS = "id", "run", "event_id"
_BY_CHANCE = "at", "created_at", "started_at", "ended_at", "timed_from", "freshness"


class Timing(NamedTuple):
    seconds: float
    mib: float
    printed: object


class Linked:
    """`count` DAGs that have run each of the `hours` before `END`."""

    def __init__(self, folder, url, count, hours):
        self.count, self.hours, self.start = count, hours, END - hours * HOUR
        self.bottom = f"dag_{count - 1}"
        self._dagbeat = Dagbeat(folder, url, program=[VENV / "bin/dagbeat"])
        self._database = Database(parse_url(url))
        self._late = set()  # pairs of an hour and the first DAG that it makes stale

    def sql(self, statement, values=None):
        with self._database.write() as conn:
            result = conn.execute(text(statement), values)
            return result.all() if result.returns_rows else []

    def _set_clock(self, at):
        self._dagbeat.environment["DAGBEAT_NOW"] = at.isoformat()

    def fill(self):
        start = (self.start + HOUR).isoformat()
        self._dagbeat.write({"linked.py": _SOURCE.format(count=self.count, start=start)})
        for hour in (1, 2):
            self._set_clock(self.start + hour * HOUR)
            self._dagbeat.run("serve", "--until-idle")
        self.sql("CREATE TABLE hours (n INTEGER PRIMARY KEY, opens TEXT, closes TEXT)")
        times = [(self.start + n * HOUR).isoformat() for n in range(self.hours + 1)]
        rows = [{"n": n, "a": times[n], "b": times[n + 1]} for n in range(1, self.hours)]
        self.sql("INSERT INTO hours VALUES (:n, :a, :b)", rows)
        for name in _COPIED:
            self._copy(schema.metadata.tables[name])
        self.sql("DROP TABLE hours")
        with self._database.write() as conn:
            ticked = schema.cursors.update().filter_by(dag_id="dag_0")
            conn.execute(ticked.values(settled=END, last_tick=END))
        self._set_clock(END + HOUR / 2)

    def _copy(self, table):
        name, key = table.name, _COPIED[table.name]
        source = f"FROM hours CROSS JOIN {name} WHERE {key} <= {self.count}"
        fixed = [column for column in table.c if column.name not in _BY_CHANCE]
        copy = self.sql(f"SELECT {', '.join(map(self._moved, fixed))} {source} AND n = 1")
        names = ", ".join(f'"{column.name}"' for column in fixed)
        if set(copy) != set(self.sql(f"SELECT {names} FROM {name} WHERE {key} > {self.count}")):
            raise Failure(f"The copied rows of {name} are not those that the leader stores.")
        names = ", ".join(f'"{column.name}"' for column in table.c)
        moved = ", ".join(map(self._moved, table.c))
        self.sql(
            f"INSERT INTO {name} ({names}) SELECT {moved} {source} AND n > 1 ORDER BY n, {key}"
        )
        if key == "id":
            self.sql(f"SELECT setval('{name}_id_seq', {self.count * self.hours})")

    def _moved(self, column):
        """SQL for the value that a column has `n` hours later."""
        name = f'"{column.name}"'
        if column.name in _NUMBERS:
            return f"{name} + n * {self.count}"
        if column.name == "run_id":
            return (
                "CASE dag_id WHEN 'dag_0' THEN 'scheduled__' || closes ELSE 'hour__' || opens END"
            )
        if not isinstance(column.type, schema.Instant):
            return name
        return f"{name} + n * interval '1 hour'"

    def make_every_event_late(self):
        """As if one backfill had run it all again, in order. Nothing is stale through that."""
        iso = "replace(substr(CAST(data_interval_{} AS TEXT), 1, 19), ' ', 'T')".format
        spans = f"""'[["' || {iso("start")} || 'Z","' || {iso("end")} || 'Z"]]'"""
        same = "uri, at, dag_id, run_id, task_id, span_scale"
        [(last,)] = self.sql("SELECT max(id) FROM events")
        self.sql(f"UPDATE late_writes SET id = id + {last}")
        self.sql(
            f"INSERT INTO late_writes (id, spans, span_end, {same}) "
            f"SELECT id, {spans}, data_interval_end, {same} FROM events WHERE dag_id IS NOT NULL"
        )
        self.sql("UPDATE runs SET last_write = id - 1")
        self.sql("UPDATE tasks SET last_write = run - 1")

    def emit_late_data(self):
        """A day for the top DAG, and single hours for others. Each year has its own of those."""
        self._emit(0, _LATE_DAY, 24)
        chance = random.Random(1)
        for back in range(0, self.hours, YEAR // _SCATTERED):
            hour = END - HOUR * min(back + chance.randint(1, YEAR // _SCATTERED), self.hours)
            self._emit(chance.randrange(0, self.count, 10), hour, 1)

    def _emit(self, dag, first, hours):
        span = "--from", first.isoformat(), "--to", (first + hours * HOUR).isoformat()
        self._dagbeat.call("datasets", "emit", f"outside_{dag}", *span)
        self._late |= {(first + n * HOUR, dag) for n in range(hours)}

    def analyze(self):
        """Do what Postgres would have done long ago."""
        with self._database.engine.connect() as conn:
            conn.execution_options(isolation_level="AUTOCOMMIT")
            conn.exec_driver_sql("VACUUM ANALYZE")
            conn.exec_driver_sql("CHECKPOINT")

    def time(self, *arguments, rounds=3):
        """The median time of a command from its start to its exit, and its peak resident memory."""
        each = [self._time_once(arguments) for _ in range(rounds)]
        seconds, mib, printed = zip(*each, strict=True)
        return Timing(statistics.median(seconds), max(mib), printed[0])

    def _time_once(self, arguments):
        # A child's peak starts at its parent's size, so a small process starts the command.
        command = [
            VENV / "bin/python",
            "-ISc",
            _LAUNCHER,
            VENV / "bin/dagbeat",
            *arguments,
            "--json",
        ]
        environment = {"PATH": os.defpath, **self._dagbeat.environment}
        began = time.perf_counter()
        done = subprocess.run(
            command, cwd=self._dagbeat.folder, env=environment, capture_output=True, text=True
        )
        seconds = time.perf_counter() - began
        if done.returncode:
            raise Failure(f"`dagbeat {' '.join(arguments)}` failed:\n{done.stderr[-2000:]}")
        return seconds, int(done.stderr.split()[-1]) / 1024, json.loads(done.stdout)

    def plan(self, since, rounds=3):
        """Time a dry run of a repair, and check that it plans just what the late data reaches."""
        timing = self.time("repair", "--from", since.isoformat(), "--dry-run", rounds=rounds)
        planned = [(each["data_interval_start"], each["dag_id"]) for each in timing.printed]
        stale = {
            (hour.isoformat(), f"dag_{n}")
            for hour, first in self._late
            for n in range(first, self.count)
            if hour >= max(since, self.start)
        }
        if sorted(planned) != sorted(stale):
            raise Failure(f"The plan has {len(planned):,} intervals, and {len(stale):,} are stale.")
        return timing

    def close(self):
        self._dagbeat.__exit__()
        self._database.close()


_LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


@contextmanager
def linked(cluster, count, hours):
    """Yield a filled `Linked` with its late data."""
    name = cluster.create_database()
    with tempfile.TemporaryDirectory(prefix="bench-linked-") as folder:
        made = Linked(Path(folder), cluster.url(name), count, hours)
        try:
            made.fill()
            made.analyze()
            made.emit_late_data()
            yield made
        finally:
            made.close()
            cluster.drop_database(name)
