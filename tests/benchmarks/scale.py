"""Check that dagbeat's cost grows no faster than its job, on Postgres with durability on.

Memory is the PSS of all of dagbeat's processes and none of Postgres's. A peak is sampled.
"""

import argparse
import statistics
import sys
import time
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from tests.benchmarks import linked, past, report, workloads
from tests.benchmarks.dagbeat_driver import VENV, Dagbeat
from tests.benchmarks.deployment import SLOTS, Failure
from tests.benchmarks.report import number
from tests.benchmarks.workloads import scaled
from tests.support.postgres import Cluster

FLAT = 1.2  # the most that "flat" memory may grow when the job grows tenfold


class Finding(NamedTuple):
    """The bound is on value / base, or on the value where there is no base."""

    title: str
    unit: str
    base: float | None
    value: float
    bound: float

    def cells(self, size):
        if self.base is None:
            base, ratio, bound, met = "", "", f"under {self.bound}", self.value < self.bound
        else:
            times = self.value / self.base
            base, ratio, bound = number(self.base), f"{times:.2f}x", f"{self.bound}x"
            met = times <= self.bound
        judged = report.verdict(met, size)
        return [self.title, self.unit, base, number(self.value), ratio, bound, judged]


class Peak:
    def __init__(self, system):
        self._system, self.mib = system, 0

    def sample(self):
        self.mib = max(self.mib, self._system.memory_mib())


def many_dags(deploy, size):
    count = scaled(10_000, size)
    with deploy() as system:
        system.write(workloads.Tick(count, time.time() + 86400).files)
        system.boot()
        figures = workloads.idle(system, workloads.IDLE_SECONDS * min(size, 1))
    title = f"Idle with {count:,} DAGs, a file each"
    yield Finding(f"{title}, memory", "MiB", None, figures["idle memory"], 500)
    yield Finding(f"{title}, CPU", "% of a core", None, figures["idle cpu"], 0.5)


def history(deploy, size):
    """Half of the history belongs to the measured DAG. The two databases take turns."""
    chain, runs = workloads.Chain(50), scaled(100_000, size)
    others = [f"other_{n}" for n in range(20)]
    with deploy() as empty, deploy() as full:
        for system in (empty, full):
            system.write(chain.files | {id_: workloads.chain_source(id_, 50) for id_ in others})
            system.command("ingest")
        past.load(full, [id_ for other in others for id_ in ("chain", other)], runs, chain.tasks)
        empty.boot()
        full.boot()

        def in_turns(measure):
            pairs = [(measure(empty), measure(full)) for _ in range(scaled(9, min(size, 1)))]
            return map(statistics.median, zip(*pairs, strict=True))

        against = f"{runs * chain.tasks:,} task rows against none"
        hops = in_turns(lambda system: chain.measure(system)["chain"])
        yield Finding(f"Chain of 50, {against}", "ms a hop", *hops, 1.2)
        listings = in_turns(lambda system: 1000 * system.command("runs", "list", "chain"))
        yield Finding(f"`runs list DAG`, {against}", "ms", *listings, 1.2)


def _tenth_and_whole(count, size):
    tenth = scaled(count / 10, size)
    return tenth, 10 * tenth


def _ms_per_task(deploy, workload):
    with deploy() as system:
        system.write(workload.files)
        system.boot()
        return 1000 * workload.seconds_per_task(system)


def large_dag(shape, described, deploy, size):
    small, large = _tenth_and_whole(10_000, size)
    times = [_ms_per_task(deploy, shape(tasks)) for tasks in (small, large)]
    yield Finding(f"{large:,} tasks {described} against {small:,}", "ms a task", *times, 1.5)


def _backfill(deploy, intervals):
    """The command executes it, with no `serve`. Its start-up is in the memory, not the time."""
    last = datetime(2025, 1, 1)
    first = last - timedelta(minutes=intervals - 1)
    source = (
        "from dag_parser.dynamic.operators import EmptyOperator\n"
        "with DAG('minutely', schedule='* * * * *', is_paused_upon_creation=True):\n"
        "    EmptyOperator(task_id='only')"
    )
    with deploy() as system:
        system.write({"minutely": source})
        system.command("ingest")
        arguments = ("--from", first.isoformat(), "--to", last.isoformat(), "--slots", str(SLOTS))
        command = system.spawn("backfill", "dagbeat", "backfill", "minutely", *arguments)
        peak = Peak(system)

        def exited():
            peak.sample()
            return command.poll() is not None

        system.wait_until(exited, "the backfill")
        system.check_services()
        span = system.await_runs(intervals)
    return 1000 * (span.end - span.start) / intervals, peak.mib


def backfill(deploy, size):
    small, large = _tenth_and_whole(100_000, size)
    times, peaks = zip(_backfill(deploy, small), _backfill(deploy, large), strict=True)
    title = f"Backfill of {large:,} intervals against {small:,}"
    yield Finding(f"{title}, of an EmptyOperator, which needs no process", "ms a run", *times, 1.5)
    yield Finding(f"{title}, peak memory", "MiB", *peaks, FLAT)


# Each prints `lines` lines of 1 KiB.
_PRINTERS = {
    "Python": "def shout():\n"
    "    for _ in range({lines}):\n"
    "        print('x' * 1023)\n"
    "with DAG('loud'):\n"
    "    PythonOperator(task_id='only', python_callable=shout)",
    "Bash": "from dag_parser.dynamic.operators import BashOperator\n"
    "with DAG('loud'):\n"
    "    BashOperator(task_id='only', bash_command='yes ' + 'x' * 1023 + ' | head -n {lines}')",
}


def _peak_while_printing(deploy, source, lines):
    with deploy() as system:
        system.write({"loud": source.format(lines=lines)})
        system.boot()
        system.forget_runs()
        peak = Peak(system)
        system.trigger("loud")
        system.await_runs(1, watch=peak.sample)
        logged = sum(log.stat().st_size for log in system.state.glob("logs/loud/*/*.log"))
    if logged < 1024 * lines:
        raise Failure(f"The task printed {1024 * lines:,} bytes, and its log has {logged:,}.")
    return peak.mib


def output(deploy, size):
    large = scaled(2**20, size)
    small = large // 10
    for kind, source in _PRINTERS.items():
        peaks = [_peak_while_printing(deploy, source, lines) for lines in (small, large)]
        title = f"A {kind} task prints {large / 1024:,.0f} MiB against {small / 1024:,.0f}"
        yield Finding(f"{title}, peak memory", "MiB", *peaks, FLAT)


def repair(deploy, size):
    """The same late data in the last month, before which one database has ten times the hours."""
    cluster, outside = deploy.args[0], scaled(linked.YEAR - linked.MONTH_HOURS, size)
    with linked.linked(cluster, 100, linked.MONTH_HOURS + outside // 10) as short:
        base = short.plan(linked.MONTH)
    with linked.linked(cluster, 100, linked.MONTH_HOURS + outside) as full:
        month, whole = full.plan(linked.MONTH), full.plan(full.start)
        full.make_every_event_late()
        full.analyze()
        rewritten = full.plan(linked.MONTH)
    title = f"Plan a repair of 100 linked DAGs with {full.hours:,} hours"
    for case, timing in (
        ("over all of them", whole),
        ("over a month that was all backfilled again", rewritten),
    ):
        described = f"{title}, {case}: {len(timing.printed):,} intervals"
        yield Finding(described, "s", None, timing.seconds, 2)
        yield Finding(f"{described}, peak memory", "MiB", None, timing.mib, 300)
    against = f"{title}, over a month, against a tenth of the history outside it"
    yield Finding(against, "s", base.seconds, month.seconds, 1.2)


CASES = {
    "dags": many_dags,
    "history": history,
    "wide": partial(large_dag, workloads.FanOut, "in parallel"),
    "deep": partial(large_dag, workloads.Chain, "in a chain"),
    "backfill": backfill,
    "output": output,
    "repair": repair,
}


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.scale", description=__doc__)
    arguments = report.parse_arguments(parser, "CASE", list(CASES))
    table, failed = [["Case", "Unit", "Base", "At scale", "Ratio", "Bound", ""]], False
    with Cluster(durable=True) as cluster:
        report.print_setting(cluster, {Dagbeat: VENV}, arguments.size)
        deploy = partial(Dagbeat, cluster, VENV, Dagbeat.make_template(cluster, VENV))
        for name in arguments.chosen:
            try:
                for finding in CASES[name](deploy, arguments.size):
                    table.append(finding.cells(arguments.size))
                    base = "" if finding.base is None else f" against {number(finding.base)}"
                    print(f"{finding.title}: {number(finding.value)}{base} {finding.unit}")
            except Failure as failure:
                print(f"{name}: ERROR. {failure}")
                table.append([name, "", "", "error", "", "", ""])
                failed = True
    report.print_table(table)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
