"""Makes the fixtures of a release: `python -m tests.released.make`. Run it once for each format.

They are three small installations, dumped from both databases, and what the commands said of them.
One has something in most tables. In `midrun`, the scheduler was killed while tasks were deferred
and mapped tasks were half done. In `reruns`, linked DAGs ran for some days, and then some of those
days ran again. The tests beside this file have every later version open them.

Only a release's own code may write its fixtures, and those that exist are never written again. To
add one to an earlier format, copy this file into a checkout of that release, run it in that
checkout's own environment, and copy the new files back. Format 0001 is commit 687f9bf.
"""

import json
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from signal import SIGKILL

from scheduler.store.migrate import HEAD
from tests.support.commands import Dagbeat
from tests.support.postgres import Cluster, find_binaries

HERE = Path(__file__).parent
NOW = "2026-01-03 12:00"
KEY = "A" * 43 + "="  # of these fixtures, and of nothing else
LISTINGS = (
    "dags list",
    "runs list",
    "runs show load latest",
    "history",
    "backfills list",
    "datasets events shop://orders",
    "triggers list",
    "demand status",
    "variables get region",
    "connections show warehouse --reveal",
    "pools list",
    "principals list",
    "secrets list",
    "writebacks list",
    "keys list",
)
SOURCE = """
from dag_parser.dynamic.dag_context import *

orders = Dataset("shop://orders")

with DAG("load", schedule="@daily", start_date="2026-01-02", deadlines=SucceededBy("23:00")):
    parts = task(lambda: [1, 2], task_id="parts")()
    task(lambda n: n * 2, task_id="double", outlets=[orders]).expand(n=parts)

with DAG("report", schedule=[orders], triggers=Cron("0 9 1 * *", timezone="Europe/Paris")):
    BashOperator(task_id="print", bash_command="echo {{ var.value.region }}", inlets=[orders])

with DAG("deliver", writeback=True, runs_as="courier"):
    HttpWriteback(task_id="send", url="http://localhost:9/", payload={})
"""
STEPS = (
    "variables set region eu",
    "connections add warehouse --uri postgres://etl:not-a-password@localhost/shop",
    "pools set database 2",
    "principals add courier",
    "principals grant courier writeback:deliver",
    "secrets set token",
    "writebacks arm deliver",
    "keys add dashboard --level read",
    "triggers add webhook load",
    "demand window add load --name nightly --every 1d --start 02:00 --duration 1h",
    "dags pause deliver",
)

# Nothing gets past the element "b", or past a deferral, until there is a file named "go".
MIDRUN_SOURCE = """
import asyncio
import time
from datetime import timedelta
from pathlib import Path

from dag_parser.dynamic.dag_context import *


def record(line):
    with open("done.txt", "a") as file:
        print(line, file=file)


def convert(letter, prefix):
    while letter == "b" and not Path("go").exists():
        time.sleep(0.05)
    record(f"{prefix} {letter}")
    return f"{prefix}-{letter}"


class JobDone(BaseTrigger):
    def __init__(self, job):
        self.job = job

    async def run(self):
        while not Path("go").exists():
            await asyncio.sleep(0.05)
        yield TriggerEvent({"job": self.job})


class Defer(BaseOperator):
    def __init__(self, trigger, **kwargs):
        super().__init__(**kwargs)
        self.make_trigger = trigger

    def execute(self, context):
        record(f"deferring {self.task_id}")
        self.defer(trigger=self.make_trigger(), method_name="done", kwargs={"rows": 7})

    def done(self, context, event, rows):
        return [rows, event if isinstance(event, dict | bool) else event.date().isoformat()]


with DAG("midrun", schedule=None):
    one_at_a_time = task(convert, max_active_tis_per_dag=1)
    letters = task(lambda: record("listing") or ["x", "b", "y"], task_id="letters")()
    literal = one_at_a_time.override(task_id="literal").partial(prefix="literal")
    fed = one_at_a_time.override(task_id="fed").partial(prefix="fed")

    @task
    def collect(literal, fed, deferred):
        Path("result.txt").write_text(repr([list(literal), list(fed), deferred]))

    collect(
        literal.expand(letter=["a", "b", "c"]),
        fed.expand(letter=letters),
        [
            Defer(lambda: JobDone("export"), task_id="own").output,
            Defer(lambda: FileTrigger("go"), task_id="file").output,
            Defer(lambda: TimeDeltaTrigger(timedelta(hours=1)), task_id="timer").output,
        ],
    )
"""
MIDRUN_STATES = {
    "letters": ["success"],
    "literal": ["success", "running", "queued"],
    "fed": ["success", "running", "queued"],
    "own": ["waiting"],
    "file": ["waiting"],
    "timer": ["waiting"],
    "collect": ["pending"],
}

RERUNS_SOURCES = {
    "linked.py": """
from pathlib import Path

from dag_parser.dynamic.dag_context import *

raw, clean = Dataset("raw"), Dataset("clean")
daily = {"schedule": "@daily", "start_date": "2026-03-01"}


def work(ds, dag):
    assert not Path(f"fail {dag.dag_id} {ds}").exists()


def step(**options):
    return PythonOperator(task_id="work", python_callable=work, **options)


with DAG("load", **daily):
    step(outlets=[raw])

with DAG("clean", schedule=[raw]):
    step(outlets=[clean])

with DAG("report", schedule=[clean]):
    step()

with DAG("digest", triggers=Cron("0 0 * * *", catchup="all"), is_paused_upon_creation=True):
    step(inlets=[raw]) >> EmptyOperator(task_id="send")

with DAG("balance", **daily):
    step(depends_on_past=True)
""",
    "points.py": """
from datetime import datetime

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset

live = {"is_paused_upon_creation": False}

with DAG("points", schedule="@daily", start_date=datetime(2026, 3, 2), **live):
    EmptyOperator(task_id="work", outlets=[Asset("points")])

with DAG("totals", schedule=[Asset("points")], **live):
    EmptyOperator(task_id="work")
""",
}
RERUNS_STEPS = {
    "03-01 12:00": "ingest",
    **{f"03-0{day} 00:10": "serve --until-idle" for day in range(2, 7)},
    "03-06 00:20": "dags unpause digest",
    "03-06 00:30": "serve --until-idle",
    "03-06 01:00": "db prune --older-than 4d",
    "03-06 02:00": "backfill load --from 2026-02-27 --to 2026-02-27 --downstream",
    "03-06 03:00": "runs clear load scheduled__2026-02-27T00:00:00+00:00",
    "03-06 03:10": "runs clear load scheduled__2026-03-03T00:00:00+00:00",
    "03-06 03:20": "runs clear balance scheduled__2026-03-04T00:00:00+00:00",
    "03-06 03:30": "serve --until-idle",
    "03-06 04:00": "backfill load --from 2026-03-04 --to 2026-03-04 --reprocess all",
    "03-06 05:00": "backfill points --from 2026-03-04 --to 2026-03-04 --reprocess all",
    "03-06 05:10": "backfill points --from 2026-02-10 --to 2026-02-10 --downstream",
    "03-06 05:20": "backfill points --from 2026-02-20 --to 2026-02-20 --downstream",
    "03-06 06:00": "runs clear digest 2026-03-04 --task send",
    "03-06 06:10": "dags trigger points",
    "03-06 06:20": "serve --until-idle",
}
ENVIRONMENT = {"DAGBEAT_KEY": KEY, "LOGNAME": "admin", "USER": "admin"}


def task_states(dagbeat):
    states = {}
    for task in dagbeat.json("runs", "show", "midrun", "latest")["tasks"]:
        states.setdefault(task["task_id"], []).append(task["state"])
    return states


def fill_midrun(folder, url):
    with Dagbeat(folder, url, NOW) as dagbeat:
        dagbeat.environment |= ENVIRONMENT
        dagbeat.write({"midrun.py": MIDRUN_SOURCE})
        dagbeat.call("ingest")
        dagbeat.call("dags", "trigger", "midrun")
        serve = dagbeat.serve("--slots", "4")
        dagbeat.until(lambda: task_states(dagbeat) == MIDRUN_STATES)
        serve.signal(SIGKILL).wait(-SIGKILL)
        return {listing: dagbeat.json(*listing.split()) for listing in ["runs show midrun latest"]}


def fill_reruns(folder, url):
    with Dagbeat(folder, url) as dagbeat:
        dagbeat.environment |= ENVIRONMENT
        dagbeat.write(RERUNS_SOURCES)
        (folder / "fail report 2026-03-03").touch()
        (folder / "fail load 2026-03-05").touch()
        for time, step in RERUNS_STEPS.items():
            dagbeat.environment["DAGBEAT_NOW"] = f"2026-{time}"
            executes = step.startswith(("serve", "backfill"))
            (dagbeat.run if executes else dagbeat.call)(*step.split())
        return {listing: dagbeat.json(*listing.split()) for listing in ["runs list --limit 100"]}


def fill(folder, url):
    with Dagbeat(folder, url, NOW) as dagbeat:
        dagbeat.environment |= ENVIRONMENT
        dagbeat.write({"shop.py": SOURCE})
        dagbeat.call("ingest")
        for step in STEPS:
            dagbeat.call(*step.split(), stdin="not-a-secret")
        dagbeat.run("serve", "--until-idle")
        dagbeat.run("backfill", "load", "--from", "2025-12-31", "--to", "2025-12-31")
        dagbeat.call("dags", "trigger", "report")  # left queued, for the next version to run
        return {listing: dagbeat.json(*listing.split()) for listing in LISTINGS}


def save(name, folder, dump, said):
    def neutral(text):
        host = socket.gethostname()
        text = text.replace(f"'{host}'", "'host'").replace(f'"{host}"', '"host"')
        return text.replace(str(folder), "/srv/dagbeat")

    (HERE / f"{name}.sql").write_text(neutral(dump))
    (HERE / f"{name}.json").write_text(neutral(json.dumps(said)) + "\n")


def make(stem, fill):
    with tempfile.TemporaryDirectory() as folder:
        said = fill(Path(folder), None)
        with closing(sqlite3.connect(f"{folder}/.dagbeat/dagbeat.db")) as conn:
            save(f"{stem}-sqlite", folder, "\n".join(conn.iterdump()) + "\n", said)
    with tempfile.TemporaryDirectory() as folder, Cluster() as cluster:
        url = cluster.url(cluster.create_database())
        said = fill(Path(folder), url)
        command = [Path(find_binaries()) / "pg_dump", "--inserts", "--no-owner", url]
        lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
        # Comments, psql's own commands and settings differ between versions of Postgres.
        kept = (line for line in lines if not line.startswith(("--", "\\", "SET ", "\n")))
        save(f"{stem}-postgres", folder, "".join(kept), said)


def main():
    for suffix, filler in (("", fill), ("-midrun", fill_midrun), ("-reruns", fill_reruns)):
        stem = HEAD + suffix
        if not (HERE / f"{stem}-postgres.sql").exists():
            make(stem, filler)


if __name__ == "__main__":
    main()
