"""Check that each web page answers within 200 ms with 10,000 DAGs and 5 million task rows.

Half of the history belongs to the DAG whose pages are measured. The rest is spread over the others.
"""

import argparse
import re
import statistics
import sys
import time

import httpx

from scheduler.web.pages.rendering import link
from tests.benchmarks import past, report, workloads
from tests.benchmarks.dagbeat_driver import VENV, Dagbeat
from tests.benchmarks.deployment import Failure
from tests.benchmarks.report import number
from tests.benchmarks.workloads import scaled
from tests.support.commands import until
from tests.support.postgres import Cluster

BOUND_MS, TASKS, TRIES = 200, 50, 9
_DAG = {"dag": "chain"}
_RUN = _DAG | {"run": "latest"}
PAGES = {
    "overview": "/",
    "search": link("/", q="dag 7", tag="team_3"),
    "failed-dags": link("/", state="failed"),
    "last-page": link("/", page=10**6),
    "runs": "/runs",
    "filtered-runs": link("/runs", state="success", tag="team_3", page=10**6),
    "grid": link("/dag", **_DAG),
    "oldest-runs": link("/dag", **_DAG, runs=10**6),
    "graph": link("/dag/graph", **_DAG),
    "large-graph": link("/dag/graph", dag="large", task="t1000"),
    "large-drawing": link("/dag/drawing", dag="large"),
    "calendar": link("/dag/calendar", **_DAG, day="2024-12-01"),
    "triggers": link("/dag/triggers", **_DAG),
    "backfills": link("/dag/backfills", **_DAG),
    "preview": link(
        "/dag/backfills/preview", dag="dag_0", to="2024-02-01", **{"from": "2024-01-01"}
    ),
    "backfill-runs": link("/backfill", id=1),
    "repair-preview": link("/dag/repair", **_DAG, to="2024-12-08", **{"from": "2024-12-01"}),
    "pulse": link("/dag/pulse", dag="dag_1"),
    "source": link("/dag/source", **_DAG),
    "run": link("/run", **_RUN),
    "task": link("/task", **_RUN, task="t1"),
    "task-search": link("/task", **_RUN, task="t1", q="error"),
    "datasets": "/datasets",
    "dataset": link("/dataset", uri="table_0"),
    "upcoming": "/upcoming",
    "pools": "/pools",
    "pool": link("/pool", pool="pool_0"),
    "variables": link("/variables", q="key 7"),
    "variable": link("/variable", key="key_0"),
    "connections": "/connections",
    "connection": link("/connection", conn="conn_0"),
    "audit": link("/audit", q="nothing"),
    "sessions": "/sessions",
}


def source(n):
    """Of each ten DAGs, one writes a dataset, one reads it, and the rest just run daily."""
    dataset = f"[Dataset('table_{n // 10}')]"
    schedule = dataset if n % 10 == 1 else f"'{n % 60} {n % 24} * * *'"
    outlets = dataset if n % 10 == 0 else "[]"
    return (
        f"with DAG('dag_{n}', schedule={schedule}, catchup=False, tags=['team_{n % 20}']):\n"
        f"    PythonOperator(task_id='t0', python_callable=lambda: None, outlets={outlets})"
    )


def fill(system, size):
    others = {f"dag_{n}": source(n) for n in range(scaled(10_000, size))}
    chains = {"chain": TASKS, "large": 2_000}
    system.write(others | {name: workloads.chain_source(name, n) for name, n in chains.items()})
    system.command("ingest")
    owners = [id_ for other in others for id_ in ("chain", other)]
    past.load(system, owners, scaled(100_000, size), TASKS)
    system.command("backfill", "dag_0", "--from", "2023-01-01", "--to", "2023-01-01")
    system.command("variables", "set", "key_0", "value")
    for rows, count in (
        ("pools (name, slots) SELECT 'pool_' || (n - 1), 4", 200),
        ("variables SELECT 'key_' || n, (SELECT min(value) FROM variables)", 2_000),
        ("connections (conn_id, conn_type) SELECT 'conn_' || (n - 1), 'http'", 1_000),
        ("""audit (at, "by", action, subject) SELECT now(), 'ann', 'deliver', 'd' || n""", 10**6),
    ):
        system.sql(f"INSERT INTO {rows} FROM generate_series(1, {scaled(count, size)}) AS n")
    system.sql("ANALYZE")


def sign_in_link(system):
    system.spawn("web", "dagbeat", "web", "--port", "0")
    output = system.home / "web.out"
    return until(
        lambda: re.search(r"(http://\S+)/sign-in\S+", output.read_text()), output.read_text
    )


def milliseconds(client, address):
    began = time.perf_counter()
    if (status := client.get(address).status_code) != 200:
        raise Failure(f"{address} answered {status}.")
    return 1000 * (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.pages", description=__doc__)
    arguments = report.parse_arguments(parser, "PAGE", list(PAGES))
    table = [["Page", "First, ms", "Median, ms", "Slowest, ms", f"Median under {BOUND_MS}"]]
    with Cluster(durable=True) as cluster:
        report.print_setting(cluster, {Dagbeat: VENV}, arguments.size)
        with Dagbeat(cluster, VENV, Dagbeat.make_template(cluster, VENV)) as system:
            fill(system, arguments.size)
            address = sign_in_link(system)
            with httpx.Client(base_url=address[1], timeout=60, trust_env=False) as client:
                client.get(address[0])
                for name in arguments.chosen:
                    first, *rest = (milliseconds(client, PAGES[name]) for _ in range(1 + TRIES))
                    median = statistics.median(rest)
                    judged = report.verdict(median < BOUND_MS, arguments.size)
                    table.append([name, *map(number, (first, median, max(rest))), judged])
    report.print_table(table)


if __name__ == "__main__":
    sys.exit(main())
