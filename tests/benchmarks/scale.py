"""Check that dagbeat's cost grows no faster than its job, on Postgres with durability on.

Memory is the PSS of all of dagbeat's processes and none of Postgres's. A peak is sampled.
"""

import argparse
import statistics
import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from sqlalchemy import make_url

from tests.benchmarks import linked, past, report, workloads
from tests.benchmarks.dagbeat_driver import VENV, Dagbeat
from tests.benchmarks.delay import delayed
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


# With a tick always due, its first task after a restart shows that scheduling has resumed. It is
# added after the idle time, since even a paused DAG has each of its ticks recorded.
_PULSE = "with DAG('pulse', schedule='@every 1s', catchup=False):\n    noop('only')"


def _nightly(files, each):
    """Their crons differ, and none is due in the next ten hours."""
    hour = (datetime.now(UTC).hour + 12) % 24
    return {
        f"nightly_{file}": f"for n in range({each}):\n"
        f"    with DAG(f'nightly_{file}_{{n}}', schedule=f'{{({file} + n) % 60}} {hour} * * *'):\n"
        "        noop('only')"
        for file in range(files)
    }


def _serve(system, count):
    system.start_services()
    system.wait_until(lambda: system.stored_dags() == count, f"{count} DAGs to be stored", every=1)
    system.wait_until(system.ready, "the scheduler to lead")


def _restart(system):
    """Seconds from starting a plain `serve`, with its pages, to the first task's callable."""
    system.stop_serve()
    time.sleep(1)
    system.forget_runs()
    began = time.time()
    system.spawn("serve", "dagbeat", "serve", "--port", "0")
    stamps = system.home / "stamps"
    system.wait_until(lambda: stamps.read_text().endswith("\n"), "a task to start")
    return float(stamps.read_text().splitlines()[0].split()[-1]) - began


def many_dags(files, each, most_mib, most_seconds, deploy, size):
    files = scaled(files, size)
    with deploy() as system:
        system.write(_nightly(files, each))
        _serve(system, files * each)
        system.forget_runs()
        system.trigger("nightly_0_0")
        system.await_runs(1)
        figures = workloads.idle(system, workloads.IDLE_SECONDS * min(size, 1))
        system.write({"pulse": _PULSE})
        system.wait_until(system.runs, "the first tick", every=1)
        seconds = workloads.median_of(3, partial(_restart, system))
    title = f"{files * each:,} DAGs in {files:,} files"
    yield Finding(f"{title}, idle memory", "MiB", None, figures["idle memory"], most_mib)
    yield Finding(f"{title}, idle CPU", "% of a core", None, figures["idle cpu"], 0.5)
    yield Finding(f"{title}, restart", "s", None, seconds, most_seconds)


def simulate(deploy, size):
    count, hourly = (
        scaled(100, size),
        "with DAG('hourly_{0}', schedule='{1} * * * *'):\n    noop('only')",
    )
    with deploy() as system:
        system.write({f"hourly_{n}": hourly.format(n, n % 60) for n in range(count)})
        system.command("ingest")
        end = (datetime.now(UTC) + timedelta(days=30)).isoformat()
        seconds = workloads.median_of(3, partial(system.command, "simulate", "--to", end))
    yield Finding(f"`simulate` 30 days of {count} hourly DAGs", "s", None, seconds, 10)


_PASSING_VALUES = (
    "from dag_parser.dynamic import task\n"
    "@task\n"
    "def add(number, ti=None):\n"
    "    stamp(ti)\n"
    "    return number + 1\n"
    "with DAG('values'):\n"
    "    last = 0\n"
    "    for _ in range(50):\n"
    "        last = add(last)"
)


def distant_database(deploy, size):
    """The same hops through a relay with no delay, and through one that adds 2 ms a round trip."""
    chains = workloads.Chain(50), workloads.OneRun("values", _PASSING_VALUES, 50)
    with deploy() as near, deploy() as far, ExitStack() as relays:
        for system, seconds in ((near, 0), (far, 0.002)):
            url = make_url(system.url)
            url = url.set(port=relays.enter_context(delayed(url.port, seconds)))
            system.environment["DAGBEAT_DATABASE_URL"] = url.render_as_string(hide_password=False)
            system.write(chains[0].files | chains[1].files)
            system.boot()
        for chain, title in zip(chains, ("A hop", "A hop that passes a value"), strict=True):
            turns = range(scaled(9, min(size, 1)))
            pairs = [[1000 * chain.seconds_per_task(each) for each in (near, far)] for _ in turns]
            base, value = map(statistics.median, zip(*pairs, strict=True))
            title = f"{title}, with Postgres 2 ms away: {number(value)} ms against {number(base)}"
            yield Finding(title, "ms added", None, value - base, 3 * 2)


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
        system.environment["DAGBEAT_MAX_LOG_SIZE"] = "0"
        # Or the ingest that follows a start by a second would be in the longer task's peak alone.
        system.source_arguments = ("--no-watch",)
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
    "restart": partial(many_dags, 100, 1, 150, 1.5),
    "dags": partial(many_dags, 10_000, 1, 500, 15),
    "most-dags": partial(many_dags, 10_000, 10, 1024, 15),
    "simulate": simulate,
    "distant": distant_database,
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
