"""Real schedulers and workers, on Postgres and Redis. Workers have a folder of their own."""

import pytest
from sqlalchemy import create_engine, text

from scheduler.store.db.database import parse_url
from tests.support.commands import Dagbeat
from tests.support.redis_server import Redis, require_redis

PREAMBLE = """
import os, signal, time
from pathlib import Path
from dag_parser.dynamic.dag_context import *
from dag_parser.dynamic.operators import PythonOperator

def held(ti):
    name = ti.dag_id + "." + ti.task_id
    with open("starts", "a") as starts:
        starts.write(f"{name} {ti.try_number} {os.getpid()} {os.environ['WORKER']}\\n")
    print("begun", flush=True)
    while not os.path.exists(name):
        time.sleep(0.02)
    print("released")

def task(function, name=None, **more):
    return PythonOperator(task_id=name or function.__name__, python_callable=function, **more)
"""

# Meant for some other Celery program on the same host.
FOR_OTHERS = {
    f"CELERY_{name}": "absent://"
    for name in (
        "BROKER_URL",
        "BROKER_READ_URL",
        "BROKER_WRITE_URL",
        "RESULT_BACKEND",
        "CONFIG_MODULE",
        "LOADER",
    )
}


class Farm(Dagbeat):
    def __init__(self, folder, url, redis):
        for name in ("scheduler", "worker"):
            (folder / name).mkdir()
        super().__init__(folder / "scheduler", url)
        self.redis, self.far = redis, Dagbeat(folder / "worker", url)
        self.environment |= redis.environment | FOR_OTHERS
        self.far.environment |= redis.environment | FOR_OTHERS | {"TMPDIR": str(folder)}
        self._engine = create_engine(parse_url(url), isolation_level="AUTOCOMMIT")

    def __exit__(self, *_):
        super().__exit__()
        self.far.__exit__()
        self._engine.dispose()

    def define(self, source):
        self.write({"all.py": PREAMBLE + source})

    def scheduler(self):
        return self.start("serve", "--no-watch", "--no-web", "--port=0")

    def worker(self, name, *flags):
        self.far.environment["WORKER"] = name
        self._processes.append(self.far.start("worker", *flags))
        return self._processes[-1]

    def sql(self, statement):
        with self._engine.connect() as conn:
            result = conn.execute(text(statement))
            return result.all() if result.returns_rows else None

    def starts(self, name):
        """The try, the process and the worker of each start of a held task."""
        path = self.far.folder / "starts"
        rows = [line.split() for line in path.read_text().splitlines()] if path.exists() else []
        return [(int(row[1]), int(row[2]), row[3]) for row in rows if row[0] == name]

    def started(self, name, times=1):
        return self.until(lambda: self.starts(name)[times - 1 :])[0]

    def release(self, name):
        (self.far.folder / name).touch()

    def ends(self, dag_id):
        self.until(lambda: not {"queued", "running"} & {*self.states(dag_id)})
        return self.states(dag_id)[-1]

    def tries(self, dag_id):
        query = "SELECT a.state FROM attempts a JOIN runs ON id = run WHERE dag_id = '{}'"
        return [state for (state,) in self.sql(query.format(dag_id) + " ORDER BY run, try_number")]


@pytest.fixture
def engine_name():
    return "postgres"


@pytest.fixture
def farm(tmp_path, database_url):
    require_redis()
    with Redis() as redis, Farm(tmp_path, database_url, redis) as made:
        yield made
