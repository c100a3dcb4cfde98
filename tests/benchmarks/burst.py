"""A burst of webhook calls: check that each reaches a task once, and see what it costs a cron."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.commands import Dagbeat
from tests.support.postgres import Cluster

CALLERS = 50
DAGS = """
import time
from dag_parser.dynamic.dag_context import DAG, PythonOperator
from dag_parser.dynamic.triggers import Cron

def hear(trigger_events):
    with open("heard", "a") as file:
        file.write("".join(f"{event['payload']}\\n" for event in trigger_events))

def beat(data_interval_end):
    with open("beats", "a") as file:
        file.write(f"{data_interval_end.timestamp()} {time.time()}\\n")

with DAG("hooked"):
    PythonOperator(task_id="hear", python_callable=hear)
with DAG("pulse", triggers=[Cron("@every 1s", overlap="parallel")]):
    PythonOperator(task_id="beat", python_callable=beat)
"""


def _send(port, hook, numbers):
    """Returns the statuses. Nothing is sent twice."""
    statuses = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for number in numbers:
            headers = {"Authorization": f"Bearer {hook['token']}", "Idempotency-Key": str(number)}
            connection.request("POST", hook["path"], json.dumps(number), headers)
            response = connection.getresponse()
            response.read()
            statuses.append(response.status)
    return statuses


def burst(dagbeat, calls, overlap):
    """Says whether each call was accepted, and heard once."""
    heard, beats = dagbeat.folder / "heard", dagbeat.folder / "beats"
    heard.touch()
    dagbeat.write({"dags.py": DAGS})
    dagbeat.call("ingest")
    hook = dagbeat.json("triggers", "add", "webhook", "hooked", "--overlap", overlap)
    dagbeat.serve("--port", "0", "--no-watch")
    port = urlsplit(dagbeat.until(lambda: dagbeat.json("triggers", "status")["listener"])).port
    _send(port, hook, [0])  # the listener has started once this is answered

    began = time.time()
    with ThreadPoolExecutor(CALLERS) as pool:
        shares = [range(first, calls + 1, CALLERS) for first in range(1, CALLERS + 1)]
        sent = pool.map(lambda numbers: _send(port, hook, numbers), shares)
        statuses = Counter(status for some in sent for status in some)
    answered = time.time()
    while (count := heard.read_text().count("\n")) <= statuses[202]:
        dagbeat.until(lambda: heard.read_text().count("\n") > count)
    finished = time.time()
    dagbeat.until(lambda: set(dagbeat.states("hooked")) == {"success"})

    whole = sorted(map(int, heard.read_text().split())) == list(range(calls + 1))
    ticks = [tuple(map(float, line.split())) for line in beats.read_text().splitlines()]
    print(f"{calls:,} calls answered in {answered - began:.1f} s, by status: {dict(statuses)}")
    print(f"Heard after {finished - began:.1f} s: {'each once' if whole else 'NOT EACH ONCE'}")
    if late := [1000 * (ran - due) for due, ran in ticks if began <= due <= answered]:
        print(
            f"From a tick to its task, over {len(late)} ticks among the calls: "
            f"median {statistics.median(late):.0f} ms, longest {max(late):.0f} ms"
        )
    return whole


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.burst", description=__doc__)
    parser.add_argument("--calls", type=int, default=5_000)
    parser.add_argument("--overlap", choices=["wait", "queue", "parallel"], default="wait")
    parser.add_argument("--postgres", action="store_true", help="instead of SQLite")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder, url = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if arguments.postgres:
            cluster = stack.enter_context(Cluster(durable=True))
            url = cluster.url(cluster.create_database())
        dagbeat = stack.enter_context(Dagbeat(folder, url))
        return int(not burst(dagbeat, arguments.calls, arguments.overlap))


if __name__ == "__main__":
    sys.exit(main())
