"""Run the same workloads on dagbeat and on Apache Airflow, in turns, and print the ratios.

Both get the same Postgres with durability on, the same slots, the same DAG files, a process for
each task, and one warm-up task after booting. Each workload runs on dagbeat and straight afterwards
on Airflow. Meanwhile the other system is idle and, if it polls, suspended. Only figures from one
invocation can be compared.
"""

import argparse
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.benchmarks import libraries, report, workloads
from tests.benchmarks.airflow_driver import Airflow
from tests.benchmarks.dagbeat_driver import VENV, Dagbeat, DagbeatOnCelery
from tests.benchmarks.deployment import SLOTS, Failure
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
    within_imports: int | None = None  # times the libraries' own import


ROWS = {
    "chain": Row("chain", "Chain of 50 no-op Python tasks", "ms a hop", 40),
    "fanout": Row("fanout", "300 parallel no-op tasks", "tasks/s", 40),
    "catchup": Row("catchup", "Catchup of 200 runs, limit 16", "runs/s", 40),
    "dataset": Row("dataset", "Producer returns to consumer starts", "ms", 40),
    "tick": Row("tick", "100 DAGs on one tick, p99 lateness", "s", 40),
    "ingest": Row("ingest", "Ingest 1,000 files of 10 tasks", "s", 8),
    "ingest again": Row("ingest", "Ingest them again, unchanged", "s", 30),
    "idle memory": Row("idle", "Idle with 100 DAGs, memory", "MiB", 6),
    "idle cpu": Row("idle", "Idle with 100 DAGs, CPU", "% of a core", under=0.5),
    "import": Row("startup", "Import the SDK", "ms", 20),
    "dags list": Row("startup", "`dags list`", "ms", 5),
    "library tick": Row("library-tick", "100 files with libraries, p99 lateness", "s", 25, None, 2),
    "library ingest": Row("library-ingest", "Ingest those files", "s", within_imports=10),
    "s3 chain": Row("s3-chain", "Chain of 20 S3Hook tasks, between tasks", "ms", 25),
    "s3 task": Row("s3-chain", "One of those tasks itself", "ms"),
    "s3 memory": Row("s3-memory", "Memory while 32 of those tasks run", "MiB", 3),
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
BOOT_TRIES = 3
WITH_LIBRARIES = {"library-tick", "library-ingest", "s3-chain", "s3-memory"}


class Comparison:
    """The systems on one set of packages. Each round starts them from fresh databases."""

    def __init__(self, cluster, venvs, arguments, figures, variables=None):
        self.chosen, self.size, self.figures = arguments.chosen, arguments.size, figures
        self._variables, self._round = variables or {}, 0
        self._deployers = {
            kind.name: partial(kind, cluster, venv, kind.make_template(cluster, venv))
            for kind, venv in venvs.items()
        }
        self._boot_seconds = {kind.name: kind.usual_boot_seconds for kind in venvs}
        self._up = {}  # by name: the system, and what ends it

    def play_plain(self, round_):
        self._round, size = round_, self.size
        on_request = {
            "chain": workloads.Chain(scaled(50, size)),
            "fanout": workloads.FanOut(scaled(300, size)),
            "catchup": workloads.Catchup(scaled(200, size)),
            "dataset": workloads.DatasetHop(scaled(10, size)),
        }
        self._served(workloads.Tick, "tick" in self.chosen, "idle" in self.chosen, on_request, {})
        ingest = partial(workloads.ingest, files=scaled(1000, size))
        self._unserved({"startup": workloads.startup, "ingest": ingest})

    def play_with_libraries(self, round_):
        self._round, size = round_, self.size
        on_request = {"s3-chain": libraries.S3Chain(scaled(20, size))}
        last = {"s3-memory": libraries.S3Memory(min(SLOTS, scaled(32, size)))}
        self._served(libraries.Tick, "library-tick" in self.chosen, False, on_request, last)
        self._unserved({"library-ingest": partial(libraries.ingest, files=scaled(100, size))})

    def _served(self, tick, ticks, idles, on_request, last):
        """All on one boot of each. dagbeat's memory is measured with no Airflow to share pages."""
        on_request, last = self._of(on_request), self._of(last)
        if not (ticks or idles or on_request or last):
            return
        files = {name: text for each in (*on_request, *last) for name, text in each.files.items()}
        with self._ending_all():
            for name in self._deployers:
                with self._turn(name):
                    self._boot(name, files, tick, ticks, idles)
            self._in_turns(each.measure for each in on_request)
            for name in reversed(list(self._up)):
                with self._turn(name):
                    for each in last:
                        self._record(name, each.measure(self._up[name][0]))
                self._end(name)

    def _boot(self, name, files, make_tick, ticks, idles):
        """Idle comes first, before any work has grown a process, and then the tick."""
        window = IDLE_SECONDS * min(self.size, 1) if idles else 0
        rest = MARGIN_SECONDS + SETTLE_SECONDS + window
        for tries_left in reversed(range(BOOT_TRIES)):
            system, began = self._deploy(name), time.time()
            # The tick is written into the files, so it rests on a guess at the boot's length.
            lead = self._boot_seconds[name] + rest if ticks else 86400
            tick = make_tick(scaled(100, self.size), began + lead)
            system.write(files | (tick.files if ticks or idles else {}))
            try:
                system.boot()
            except Failure:
                if time.time() < tick.at:  # or else the tick's runs were taken for the warm-up
                    raise
            self._boot_seconds[name] = 1.25 * (time.time() - began) + 1
            if (spare := tick.at - time.time() - rest) >= 0:
                break
            if not tries_left:
                raise Failure(f"It did not boot in time for its tick in {BOOT_TRIES} tries.")
            print(f"{name} booted too near its tick, and starts again with a later one.")
            self._end(name)
        if idles:  # for the whole of the wait, which costs nothing
            self._record(name, workloads.idle(system, window + (spare if ticks else 0)))
        if ticks:
            self._record(name, tick.measure(system))

    def _unserved(self, measures):
        with self._ending_all():
            for name in self._deployers if self._of(measures) else ():
                with self._turn(name):
                    system = self._deploy(name)
                    system.write({"warmup": workloads.chain_source("warmup", 1)})
                    system.command(*system.ingest_arguments)
            self._in_turns(self._of(measures))

    def _of(self, by_name):
        return [each for name, each in by_name.items() if name in self.chosen]

    def _in_turns(self, measures):
        for measure in measures:
            for name, (system, _) in list(self._up.items()):
                with self._turn(name):
                    self._record(name, measure(system))

    @contextmanager
    def _turn(self, name):
        """One system has the cores. If its work fails, it sits out what is left of this boot."""
        with ExitStack() as others:
            for other, (system, _) in self._up.items():
                if other != name:
                    others.enter_context(system.out_of_the_way())
            try:
                yield
            except Failure as failure:
                print(f"round {self._round} {name}: ERROR. {failure}")
                self._end(name)

    def _record(self, system, figures):
        for name, value in figures.items():
            self.figures[system, name].append(value)
            print(f"round {self._round} {system}: {name} {number(value)} {ROWS[name].unit}")

    def _deploy(self, name):
        ending = ExitStack()
        system = ending.enter_context(self._deployers[name]())
        system.environment |= self._variables
        self._up[name] = system, ending
        return system

    def _end(self, name):
        if name in self._up:
            self._up.pop(name)[1].close()

    @contextmanager
    def _ending_all(self):
        with ExitStack() as stack:
            for name in self._deployers:
                stack.callback(self._end, name)
            yield


def summarise(systems, figures, imports, arguments):
    """Prints the medians and ranges, and returns whether every round gave every figure."""
    table, complete = [["Workload", "Unit", *systems, "Ratio", "Aim", ""]], True
    for name, row in ROWS.items():
        if row.workload not in arguments.chosen:
            continue
        whole = {s: figures[s, name] for s in systems if len(figures[s, name]) == arguments.rounds}
        complete &= len(whole) == len(systems)
        ours, ratio, aims, met = whole.get("dagbeat"), "", [], []
        if len(whole) == 2 and not row.under:
            more, less = (ours, whole["airflow"])[:: 1 if row.unit.endswith("/s") else -1]
            times = median(more) / median(less)
            each = [one / other for one, other in zip(more, less, strict=True)]
            ratio = report.with_range(each, "{:.1f}x".format, times)
        if row.times_better:
            aims.append(f"{row.times_better}x")
            met.append(times >= row.times_better if ratio else None)
        if row.under:
            aims.append(f"under {row.under}")
            met.append(ours and median(ours) < row.under)
        if row.within_imports:
            most = row.within_imports * median(imports)
            aims.append(f"within {row.within_imports} imports, {number(most)} s")
            met.append(ours and median(ours) <= most)
        judged = report.verdict(all(met), arguments.size) if met and None not in met else ""
        cells = [report.with_range(whole[s]) if s in whole else "error" for s in systems]
        table.append([row.title, row.unit, *cells, ratio, "; ".join(aims), judged])
    report.print_table(table)
    print(
        f"\nMedians of {arguments.rounds} round(s), with their ranges. A ratio above 1 favours "
        "dagbeat. It is that of the medians, and its range is that of the rounds' own ratios."
    )
    if imports:
        print(f"One import of pandas, boto3 and S3Hook takes {report.with_range(imports)} s.")
    if "idle" in arguments.chosen and arguments.only != "dagbeat":
        print(
            "Idle CPU has no ratio: Airflow is tuned here to poll every 50 ms, not every second, "
            "which shortens its delays and raises its idle CPU."
        )
    return complete


def compare_systems(cluster, venvs, arguments):
    """Plays every round, prints the table, and returns whether it is complete."""
    figures, imports, plays = defaultdict(list), [], []
    with ExitStack() as stack:
        if set(arguments.chosen) - WITH_LIBRARIES - {"executors"}:
            plays.append(Comparison(cluster, venvs, arguments, figures).play_plain)
        if WITH_LIBRARIES.intersection(arguments.chosen):
            venv = arguments.libraries_venv
            variables = stack.enter_context(libraries.moto(venv))
            same = {libraries.SYSTEMS[system.name]: venv for system in venvs}
            plays.append(lambda _: imports.append(libraries.one_import(venv)))
            plays.append(
                Comparison(cluster, same, arguments, figures, variables).play_with_libraries
            )
        for round_, play in product(range(1, arguments.rounds + 1), plays):
            play(round_)
    return summarise([system.name for system in venvs], figures, imports, arguments)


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
        medians = (report.with_range(figures[executor, name]) for executor in systems)
        table.append([row.title, row.unit, *medians])
    report.print_table(table)
    print(f"\ndagbeat's executors. Redis and {DagbeatOnCelery.WORKERS} workers share these cores.")
    return True


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.compare", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=["dagbeat", "airflow"])
    parser.add_argument("--airflow-venv", type=Path, default=Path(".venv-airflow"), metavar="PATH")
    parser.add_argument(
        "--libraries-venv",
        type=lambda path: Path(path).absolute(),
        default=".venv-libraries",
        metavar="PATH",
    )
    arguments = report.parse_arguments(parser, "WORKLOAD", WORKLOADS)
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    venvs = {Dagbeat: VENV, Airflow: arguments.airflow_venv.absolute()}
    venvs = {
        system: venv for system, venv in venvs.items() if arguments.only in (None, system.name)
    }
    if Airflow in venvs and not (venvs[Airflow] / "bin/airflow").exists():
        sys.exit(f"{venvs[Airflow]} has no Airflow. Run `make bench`, or give --airflow-venv.")
    needs_libraries = WITH_LIBRARIES.intersection(arguments.chosen)
    if needs_libraries and not (arguments.libraries_venv / "bin/moto_server").exists():
        sys.exit(
            f"{arguments.libraries_venv} has no moto. Run `make bench`, or give --libraries-venv."
        )
    executors = "executors" in arguments.chosen and Dagbeat in venvs
    if executors and not has_redis():
        sys.exit(NO_REDIS)
    with Cluster(durable=True) as cluster:
        report.print_setting(cluster, venvs, arguments.size)
        complete = arguments.chosen == ["executors"] or compare_systems(cluster, venvs, arguments)
        if executors:
            complete &= compare_executors(cluster, arguments)
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
