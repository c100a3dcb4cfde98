"""Makes the fixtures of a release: `python -m tests.released.make`. Run it once for each format.

They are a small installation with something in most tables, dumped from both databases, and what
the commands said of it. `test_released.py` has every later version open them whole.
"""

import json
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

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


def fill(folder, url):
    with Dagbeat(folder, url, NOW) as dagbeat:
        dagbeat.environment |= {"DAGBEAT_KEY": KEY, "LOGNAME": "admin", "USER": "admin"}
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
        return text.replace(str(folder), "/srv/dagbeat").replace(
            f"'{socket.gethostname()}'", "'host'"
        )

    (HERE / f"{HEAD}-{name}.sql").write_text(neutral(dump))
    (HERE / f"{HEAD}-{name}.json").write_text(neutral(json.dumps(said)) + "\n")


def main():
    with tempfile.TemporaryDirectory() as folder:
        said = fill(Path(folder), None)
        with closing(sqlite3.connect(f"{folder}/.dagbeat/dagbeat.db")) as conn:
            save("sqlite", folder, "\n".join(conn.iterdump()) + "\n", said)
    with tempfile.TemporaryDirectory() as folder, Cluster() as cluster:
        url = cluster.url(cluster.create_database())
        said = fill(Path(folder), url)
        command = [Path(find_binaries()) / "pg_dump", "--inserts", "--no-owner", url]
        lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
        # Comments, psql's own commands and settings differ between versions of Postgres.
        kept = (line for line in lines if not line.startswith(("--", "\\", "SET ", "\n")))
        save("postgres", folder, "".join(kept), said)


if __name__ == "__main__":
    main()
