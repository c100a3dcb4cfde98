"""What is run and what is measured, defined once for every system.

A workload's `measure` returns its figures by name. A no-op task only appends a line with the time.
"""

import math
import statistics
import time
from datetime import UTC, datetime, timedelta

from tests.benchmarks.deployment import Failure

SETTLE_SECONDS = 5
IDLE_SECONDS = 30


def scaled(count, size):
    return max(2, round(count * size))


def _between(first, last):
    start, end = (f"datetime.fromisoformat('{each.isoformat()}')" for each in (first, last))
    return f"start_date={start}, end_date={end}"


def chain_source(dag_id, tasks):
    return (
        f"with DAG('{dag_id}'):\n"
        "    last = noop('t0')\n"
        f"    for n in range(1, {tasks}):\n"
        "        last = last >> noop(f't{n}')"
    )


class OneRun:
    def __init__(self, dag_id, source, tasks):
        self.dag_id, self.files, self.tasks = dag_id, {dag_id: source}, tasks

    def seconds_per_task(self, system):
        """Over the whole run, from its recorded start to its recorded end."""
        system.forget_runs()
        system.trigger(self.dag_id)
        span = system.await_runs(1)
        system.stamps(self.tasks)
        return (span.end - span.start) / self.tasks


class Chain(OneRun):
    def __init__(self, tasks):
        super().__init__("chain", chain_source("chain", tasks), tasks)

    def measure(self, system):
        return {"chain": 1000 * self.seconds_per_task(system)}


class FanOut(OneRun):
    def __init__(self, tasks):
        source = f"with DAG('fanout'):\n    [noop(f't{{n}}') for n in range({tasks})]"
        super().__init__("fanout", source, tasks)

    def measure(self, system):
        return {"fanout": 1 / self.seconds_per_task(system)}


def with_leader_cpu(workload, system):
    before = system.leader_cpu_seconds()
    figures = workload.measure(system)
    spent = system.leader_cpu_seconds() - before
    return figures | {f"{workload.dag_id} cpu": 1000 * spent / workload.tasks}


class Catchup:
    """From the request to unpause to the end of the last run."""

    def __init__(self, runs):
        self.runs = runs
        first = datetime(2025, 1, 1, tzinfo=UTC)
        window = _between(first, first + timedelta(hours=runs - 1))
        self.files = {
            "catchup": f"with DAG('catchup', schedule='@hourly', {window}, catchup=True,\n"
            "         max_active_runs=16, is_paused_upon_creation=True):\n"
            "    noop('only')"
        }

    def measure(self, system):
        system.forget_runs()
        began = time.time()
        system.unpause("catchup")
        span = system.await_runs(self.runs)
        system.stamps(self.runs)
        return {"catchup": self.runs / (span.end - began)}


class DatasetHop:
    """From the producer's callable to the consumer's: the median of separate events."""

    PAUSE_SECONDS = 1  # so that each event finds the system at rest

    def __init__(self, events):
        self.events = events
        self.files = {
            "producer": "with DAG('producer'):\n    noop('only', outlets=[Dataset('orders')])",
            "consumer": "with DAG('consumer', schedule=[Dataset('orders')]):\n    noop('only')",
        }

    def measure(self, system):
        hops = []
        for _ in range(self.events):
            time.sleep(self.PAUSE_SECONDS)
            system.forget_runs()
            system.trigger("producer")
            system.await_runs(2)
            produced, consumed = system.stamps(2)
            hops.append(consumed - produced)
        return {"dataset": 1000 * statistics.median(hops)}


class Tick:
    """DAGs whose cron fires once, all at the minute `at`. Lateness runs to each callable."""

    figure = "tick"

    def __init__(self, dags, not_before):
        self.at = 60 * math.ceil(not_before / 60)
        minute = datetime.fromtimestamp(self.at, UTC)
        arguments = f"schedule='* * * * *', catchup=False, {_between(minute, minute)}"
        self.files = {
            f"cron_{n}": f"with DAG('cron_{n}', {arguments}):\n    noop('only')"
            for n in range(dags)
        }

    def measure(self, system):
        system.forget_runs()
        if (left := self.at - time.time()) <= 0:
            raise Failure("The tick passed before the measurement began.")
        time.sleep(left)
        system.await_runs(len(self.files))
        starts = system.stamps(len(self.files))
        return {self.figure: starts[math.ceil(0.99 * len(starts)) - 1] - self.at}


def idle(system, seconds):
    """All of the system's processes and none of Postgres's, after SETTLE_SECONDS of rest."""
    system.forget_runs()
    time.sleep(SETTLE_SECONDS)
    began, before = time.monotonic(), system.cpu_seconds()
    time.sleep(seconds)
    share = (system.cpu_seconds() - before) / (time.monotonic() - began)
    memory = system.memory_mib()
    system.check_services()
    if system.runs():
        raise Failure("A run began while the system should have been idle.")
    return {"idle memory": memory, "idle cpu": 100 * share}


def median_of(times, action):
    return statistics.median(action() for _ in range(times))


def startup(system):
    """Whole processes, the interpreter's own start included."""
    return {
        "import": 1000 * median_of(3, lambda: system.run("python", "-c", system.imports)),
        "dags list": 1000 * median_of(3, lambda: system.command("dags", "list")),
    }


def ingest(system, files):
    """The whole command, on new files of ten tasks and then on the same files again."""
    expected = system.stored_dags() + files
    system.write({f"new_{n}": chain_source(f"new_{n}", 10) for n in range(files)})
    figures = {}
    for name in ("ingest", "ingest again"):
        figures[name] = system.command(*system.ingest_arguments)
        if (stored := system.stored_dags()) != expected:
            raise Failure(f"Ingest stored {stored} DAGs of {expected}.")
    return figures
