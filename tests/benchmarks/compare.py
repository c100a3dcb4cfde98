"""Run the same workloads on dagbeat and on Apache Airflow, in turns, and print the ratios.

Both get the same Postgres with durability on, the same slots, the same DAG files, a process for
each task, and one warm-up task after booting. They never run at the same time. Only figures from
one invocation can be compared.
"""

import argparse
import statistics
import sys
import time
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks import report, workloads
from tests.benchmarks.airflow_driver import Airflow
from tests.benchmarks.dagbeat_driver import VENV, Dagbeat, DagbeatOnCelery
from tests.benchmarks.deployment import Failure
from tests.benchmarks.report import number
from tests.benchmarks.workloads import IDLE_SECONDS, SETTLE_SECONDS, scaled
from tests.support.postgres import Cluster
from tests.support.redis_server import NO_REDIS, has_redis


class Row(NamedTuple):
    workload: str
    title: str
    unit: str
    times_better: float | None = None
    under: float | None = None


ROWS = {
    "chain": Row("chain", "Chain of 50 no-op Python tasks", "ms a hop", 25),
    "fanout": Row("fanout", "300 parallel no-op tasks", "tasks/s", 25),
    "catchup": Row("catchup", "Catchup of 200 runs, limit 16", "runs/s", 25),
    "dataset": Row("dataset", "Producer returns to consumer starts", "ms", 25),
    "tick": Row("tick", "100 DAGs on one tick, p99 lateness", "s", 15),
    "ingest": Row("ingest", "Ingest 1,000 files of 10 tasks", "s", 4),
    "ingest again": Row("ingest", "Ingest them again, unchanged", "s", 15),
    "idle memory": Row("idle", "Idle with 100 DAGs, memory", "MiB", 6),
    "idle cpu": Row("idle", "Idle with 100 DAGs, CPU", "% of a core", under=0.5),
    "import": Row("startup", "Import the SDK", "ms", 15),
    "dags list": Row("startup", "`dags list`", "ms", 5),
}
# Of dagbeat alone, with each executor.
EXECUTOR_ROWS = {
    "chain": Row("executors", ROWS["chain"].title, "ms a hop"),
    "fanout": Row("executors", ROWS["fanout"].title, "tasks/s"),
    "chain cpu": Row("executors", "Leader's CPU in the chain", "ms a task"),
    "fanout cpu": Row("executors", "Leader's CPU in the fan-out", "ms a task"),
}
WORKLOADS = list(dict.fromkeys(row.workload for row in (*ROWS.values(), *EXECUTOR_ROWS.values())))
MARGIN_SECONDS = 2  # between the end of the idle window and the tick


class Contender:
    """One system's side of the comparison. Each round starts from a fresh database."""

    def __init__(self, system, cluster, venv, chosen, size):
        self.name, self.chosen, self.size = system.name, chosen, size
        self.figures = defaultdict(list)
        self._deploy = partial(system, cluster, venv, system.make_template(cluster, venv))
        self._boot_seconds = system.usual_boot_seconds

    def play(self, round_):
        for part in (self._served, self._unserved):
            try:
                for figures in part():
                    for name, value in figures.items():
                        self.figures[name].append(value)
                        print(f"{round_} {self.name}: {name} {number(value)} {ROWS[name].unit}")
            except Failure as failure:
                print(f"{round_} {self.name}: ERROR. {failure}")

    def _served(self):
        """All on one boot. Idle comes first, before any work has grown a process."""
        chosen, size = self.chosen, self.size
        on_request = {
            "chain": workloads.Chain(scaled(50, size)),
            "fanout": workloads.FanOut(scaled(300, size)),
            "catchup": workloads.Catchup(scaled(200, size)),
            "dataset": workloads.DatasetHop(scaled(10, size)),
        }
        requested = [workload for name, workload in on_request.items() if name in chosen]
        if not (requested or "idle" in chosen or "tick" in chosen):
            return
        window = IDLE_SECONDS * min(size, 1)
        rest = MARGIN_SECONDS + SETTLE_SECONDS + (window if "idle" in chosen else 0)
        with self._deploy() as system:
            # The tick is written into the files, so it rests on a guess at the boot's length.
            began = time.time()
            lead = self._boot_seconds + rest if "tick" in chosen else 86400
            tick = workloads.Tick(scaled(100, size), began + lead)
            if "idle" in chosen or "tick" in chosen:
                system.write(tick.files)
            for workload in requested:
                system.write(workload.files)
            system.boot()
            self._boot_seconds = 1.25 * (time.time() - began) + 1
            spare = tick.at - time.time() - rest
            if spare >= 0:
                if "idle" in chosen:  # for the whole of the wait, which costs nothing
                    yield workloads.idle(system, window + (spare if "tick" in chosen else 0))
                if "tick" in chosen:
                    yield tick.measure(system)
                for workload in requested:
                    yield workload.measure(system)
                return
        print(f"{self.name} booted too near its tick, and starts again with a later one.")
        yield from self._served()

    def _unserved(self):
        if "startup" not in self.chosen and "ingest" not in self.chosen:
            return
        with self._deploy() as system:
            system.write({"warmup": workloads.chain_source("warmup", 1)})
            system.command(*system.ingest_arguments)
            if "startup" in self.chosen:
                yield workloads.startup(system)
            if "ingest" in self.chosen:
                yield workloads.ingest(system, scaled(1000, self.size))


def summarise(contenders, arguments):
    """Prints the medians, and returns whether every round gave every figure."""
    table, complete = (
        [["Workload", "Unit", *(c.name for c in contenders), "Ratio", "Target", ""]],
        True,
    )
    for name, row in ROWS.items():
        if row.workload not in arguments.chosen:
            continue
        medians = {
            each.name: statistics.median(each.figures[name])
            for each in contenders
            if len(each.figures[name]) == arguments.rounds
        }
        complete &= len(medians) == len(contenders)
        ratio = judged = ""
        if len(medians) == 2 and row.times_better:
            more, less = medians["airflow"], medians["dagbeat"]
            if row.unit.endswith("/s"):
                more, less = less, more
            ratio = f"{more / less:.1f}x"
            judged = report.verdict(more / less >= row.times_better, arguments.size)
        if row.under and "dagbeat" in medians:
            judged = report.verdict(medians["dagbeat"] < row.under, arguments.size)
        cells = [number(medians[c.name]) if c.name in medians else "error" for c in contenders]
        target = f"under {row.under}" if row.under else f"{row.times_better}x"
        table.append([row.title, row.unit, *cells, ratio, target, judged])
    report.print_table(table)
    print(f"\nMedians of {arguments.rounds} round(s). A ratio above 1 favours dagbeat.")
    if "idle" in arguments.chosen and arguments.only != "dagbeat":
        print(
            "Idle CPU has no ratio: Airflow is tuned here to poll every 50 ms, not every second, "
            "which shortens its delays and raises its idle CPU."
        )
    return complete


def compare_executors(cluster, arguments):
    """Prints the medians, and returns whether every round gave every figure."""
    systems = {"local": Dagbeat, "celery": DagbeatOnCelery}
    template, figures = Dagbeat.make_template(cluster, VENV), defaultdict(list)
    chosen = (
        workloads.Chain(scaled(50, arguments.size)),
        workloads.FanOut(scaled(300, arguments.size)),
    )
    for round_, executor in product(range(1, arguments.rounds + 1), systems):
        try:
            with systems[executor](cluster, VENV, template) as system:
                for workload in chosen:
                    system.write(workload.files)
                system.boot()
                for workload in chosen:
                    for name, value in workloads.with_leader_cpu(workload, system).items():
                        figures[executor, name].append(value)
        except Failure as failure:
            print(f"round {round_} {executor}: ERROR. {failure}")
            return False
    table = [["Workload", "Unit", *systems]]
    for name, row in EXECUTOR_ROWS.items():
        medians = (number(statistics.median(figures[executor, name])) for executor in systems)
        table.append([row.title, row.unit, *medians])
    report.print_table(table)
    print(f"\ndagbeat's executors. Redis and {DagbeatOnCelery.WORKERS} workers share these cores.")
    return True


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.compare", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["dagbeat", "airflow"])
    parser.add_argument("--airflow-venv", type=Path, default=Path(".venv-airflow"), metavar="PATH")
    arguments = report.parse_arguments(parser, "WORKLOAD", WORKLOADS)
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    venvs = {Dagbeat: VENV, Airflow: arguments.airflow_venv.absolute()}
    venvs = {
        system: venv for system, venv in venvs.items() if arguments.only in (None, system.name)
    }
    if Airflow in venvs and not (venvs[Airflow] / "bin/airflow").exists():
        sys.exit(f"{venvs[Airflow]} has no Airflow. Run `make bench`, or give --airflow-venv.")
    executors = "executors" in arguments.chosen and Dagbeat in venvs
    if executors and not has_redis():
        sys.exit(NO_REDIS)
    with Cluster(durable=True) as cluster:
        report.print_setting(cluster, venvs, arguments.size)
        contenders = [
            Contender(system, cluster, venv, arguments.chosen, arguments.size)
            for system, venv in venvs.items()
        ]
        for round_ in range(1, arguments.rounds + 1):
            for contender in contenders:
                contender.play(f"round {round_}")
        complete = arguments.chosen == ["executors"] or summarise(contenders, arguments)
        if executors:
            complete &= compare_executors(cluster, arguments)
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
