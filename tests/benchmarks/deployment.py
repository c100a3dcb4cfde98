"""A throwaway installation of a scheduler: its database, its folder and its processes."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import psycopg

from dag_parser.interpreter import LAUNCHER

SLOTS = 32
PATIENCE_SECONDS = 900

# The top of every DAG file. Only the imports differ between the systems.
_PREAMBLE = """\
import os, time
from datetime import datetime
{imports}

def stamp(ti):
    with open({stamps!r}, "a") as file:
        file.write(f"{{ti.dag_id}} {{ti.run_id}} {{ti.task_id}} {{os.getpid()}} {{time.time()}}\\n")

def noop(name, **arguments):
    return PythonOperator(task_id=name, python_callable=stamp, **arguments)

"""


class Failure(Exception):
    """The work was not all done, so it has no figure."""


class Span(NamedTuple):
    start: float
    end: float


class Deployment:
    """A subclass drives one system, and supplies what is declared here without a value."""

    name: str
    imports: str  # of DAG, Dataset and PythonOperator
    ingest_arguments: tuple[str, ...]
    migrate_arguments: tuple[str, ...]
    stored_dags_sql: str
    runs_sql: str  # a table with id, dag_id, state, started_at and ended_at
    polls = False  # whether it uses the cores even when it has nothing to do

    def __init__(self, cluster, venv, template=None):
        self.cluster, self.programs = cluster, venv / "bin"
        self.database = cluster.create_database(template or "template0")
        self.url = cluster.url(self.database)
        self.home = Path(tempfile.mkdtemp(prefix=f"bench-{self.name}-"))
        self.dags = self.home / "dags"
        self.dags.mkdir()
        # Nothing is inherited, so bytecode is cached and output is buffered as for a user.
        self.environment = {
            "PATH": f"{self.programs}:{os.defpath}",
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "LANG": "C.UTF-8",
        }
        self._conn = psycopg.connect(self.url, autocommit=True)
        self._services = {}
        self._stamps = self.home / "stamps"
        self._stamps.touch()
        self._last_run = 0

    @classmethod
    def make_template(cls, cluster, venv):
        """Returns the name of a migrated database, for deployments to copy."""
        with cls(cluster, venv) as first:
            first.command(*cls.migrate_arguments)
            first._conn.close()
            return cluster.create_database(first.database)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        while left := self.processes():
            for process in left:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            time.sleep(0.05)
        for service in self._services.values():
            service.wait()
        self._conn.close()
        self.cluster.drop_database(self.database)
        shutil.rmtree(self.home)

    def write(self, files):
        preamble = _PREAMBLE.format(imports=self.imports, stamps=str(self._stamps))
        for name, source in files.items():
            (self.dags / f"{name}.py").write_text(f"{preamble}{source}\n")

    def sql(self, statement, *values):
        cursor = self._conn.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else []

    def stored_dags(self):
        return self.sql(self.stored_dags_sql)[0][0]

    # Processes

    def run(self, program, *arguments):
        """Returns the seconds from its start to its exit."""
        began = time.perf_counter()
        done = subprocess.run(
            [self.programs / program, *arguments],
            env=self.environment,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            output = (done.stdout + done.stderr)[-2000:]
            raise Failure(f"`{program} {' '.join(arguments)}` failed:\n{output}")
        return time.perf_counter() - began

    def command(self, *arguments):
        return self.run(self.name, *arguments)

    def spawn(self, label, program, *arguments):
        with (self.home / f"{label}.out").open("wb") as output:
            self._services[label] = subprocess.Popen(
                [self.programs / program, *arguments],
                env=self.environment,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        return self._services[label]

    def processes(self):
        """All that descends from the services. An orphan is known by its session or, if it has
        its own as a task's log filter does, by its working folder."""
        sessions = {service.pid for service in self._services.values()}
        children, found = {}, {}
        for process in psutil.process_iter(["ppid", "status"]):
            children.setdefault(process.info["ppid"], []).append(process)
            with suppress(ProcessLookupError, psutil.Error):
                if os.getsid(process.pid) in sessions or (
                    process.cwd() == str(self.home) and LAUNCHER in process.cmdline()
                ):
                    found[process.pid] = process
        unvisited = list(found)
        while unvisited:
            below = {child.pid: child for child in children.pop(unvisited.pop(), [])}
            found |= below
            unvisited += below
        return [each for each in found.values() if each.info["status"] != psutil.STATUS_ZOMBIE]

    @contextmanager
    def out_of_the_way(self):
        """Suspends a system that polls, and afterwards gives it a second to catch up."""
        suspended = set()
        try:
            while self.polls and (running := set(self.processes()) - suspended):
                suspended |= running
                for process in running:
                    with suppress(psutil.NoSuchProcess):
                        process.suspend()
            yield
        finally:
            for process in suspended:
                with suppress(psutil.NoSuchProcess):
                    process.resume()
            time.sleep(1 if suspended else 0)

    def _total(self, read):
        total = 0
        for process in self.processes():
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):  # either, as it exits
                total += read(process)
        return total

    def memory_mib(self):
        """PSS, which counts a page once however many forks share it."""
        return self._total(lambda process: process.memory_full_info().pss) / 2**20

    def cpu_seconds(self):
        """User and system time, with that of children that have come and gone."""
        return self._total(lambda process: sum(process.cpu_times()[:4]))

    def check_services(self):
        for label, service in self._services.items():
            if service.poll():
                output = (self.home / f"{label}.out").read_text(errors="replace")[-2000:]
                raise Failure(f"{label} exited with status {service.returncode}:\n{output}")

    def wait_until(self, done, what, every=0.1):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not done():
            self.check_services()
            if time.monotonic() > deadline:
                raise Failure(f"Waited {PATIENCE_SECONDS} s for {what}.")
            time.sleep(every)

    # Runs

    def boot(self):
        """Start the services on the files written so far, and run one task to warm them."""
        self.write({"warmup": "with DAG('warmup'):\n    noop('only')"})
        files = len(list(self.dags.glob("*.py")))
        self.start_services()
        self.wait_until(lambda: self.stored_dags() == files, f"{files} DAGs to be stored")
        self.wait_until(self.ready, "the services to answer")
        self.forget_runs()
        self.trigger("warmup")
        self.await_runs(1)

    def forget_runs(self):
        """From here on, only later runs and stamps count."""
        [(self._last_run,)] = self.sql(f"SELECT coalesce(max(id), 0) FROM {self.runs_sql}")
        self._stamps.write_text("")

    def runs(self):
        columns = "dag_id, state, started_at, ended_at"
        return self.sql(f"SELECT {columns} FROM {self.runs_sql} WHERE id > %s", self._last_run)

    def await_runs(self, count, watch=None):
        """Wait for exactly that many runs to succeed. Returns the first start and the last end."""
        tally = (
            "SELECT count(ended_at), min(dag_id) FILTER (WHERE state IN ('failed', 'cancelled'))"
            f" FROM {self.runs_sql} WHERE id > %s"
        )

        def ended():
            if watch:
                watch()
            [(finished, failed)] = self.sql(tally, self._last_run)
            if failed:
                raise Failure(f"A run of {failed} failed.")
            return finished >= count

        self.wait_until(ended, f"{count} runs to end", every=0.02 if watch else 0.2)
        _, states, starts, ends = zip(*self.runs(), strict=True)
        if list(states) != ["success"] * count:
            raise Failure(f"Expected {count} successful runs, and found {sorted(states)}.")
        return Span(min(starts).timestamp(), max(ends).timestamp())

    def stamps(self, count):
        """When each callable ran, in order. Each must have run once, in a process of its own."""
        rows = [line.split() for line in self._stamps.read_text().splitlines()]
        tasks, pids = {tuple(row[:3]) for row in rows}, {row[3] for row in rows}
        if not len(rows) == len(tasks) == len(pids) == count:
            raise Failure(
                f"Expected {count} tasks to run once each, and found {len(rows)} calls "
                f"of {len(tasks)} tasks in {len(pids)} processes."
            )
        return sorted(float(row[4]) for row in rows)
