"""A running `dagbeat serve`, and what its runs left behind."""

import json
import os
import shutil
import sys
import time
from collections import defaultdict
from pathlib import Path

import sqlalchemy

from dag_parser.sdk.xcom import serialization
from scheduler.store.db import schema
from scheduler.store.db.database import parse_url
from tests.support.commands import Dagbeat

HERE = Path(__file__).parent
PATIENCE = 240  # many runs share the machine, and their providers are slow to import


class Site(Dagbeat):
    """Leaving it checks that no process ran a file of Airflow's core, or left loopback."""

    def __init__(self, folder, database_url, environment):
        super().__init__(folder, database_url or f"sqlite:///{folder}/dagbeat.db")
        self._record = folder / "record"
        self._record.touch()
        self.environment |= environment | {"HOME": str(folder), "SCRATCH": str(folder)}
        self.environment |= {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",  # for dbt
            "PYTHONPATH": str(HERE / "watch"),
            "PROVIDER_SUITE_RECORD": str(self._record),
        }

    def __exit__(self, *_):
        super().__exit__()
        lines = set(self._record.read_text().splitlines())
        assert {line for line in lines if not line.startswith("file providers/")} == set()
        assert lines, "the record is empty, so it shows nothing"

    def open(self, dag_ids, connections):
        """Serves the files and folders in dags/ that have those names."""
        (folder := self.folder / "dags").mkdir()
        for path in (HERE / "dags").iterdir():
            if path.stem in dag_ids:
                (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / path.name)
        self.call("db", "upgrade")
        for conn_id, fields in connections.items():
            self.call("connections", "add", conn_id, "--uri", json.dumps(fields))
        self.scheduler = self.start(
            "serve", "dags", "--no-watch", "--slots", "6", "--parse-timeout", "3m"
        )
        self.wait(lambda: "Scheduling from" in "".join(self.scheduler.output))
        return self

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            is_serving = self.scheduler.popen.poll() is None
            assert is_serving and time.monotonic() < deadline, "".join(self.scheduler.output)
            time.sleep(0.5)
        return value

    def has(self, dag_id):
        return dag_id in [dag["dag_id"] for dag in self.json("dags", "list")]

    def trigger(self, dag_id):
        assert self.has(dag_id), "".join(self.scheduler.output)
        self.call("dags", "unpause", dag_id)
        return Run(self, dag_id, self.json("dags", "trigger", dag_id)["run_id"])


class Run:
    def __init__(self, site, dag_id, run_id):
        self.site, self.key = site, (dag_id, run_id)

    @property
    def shown(self):
        return self.site.json("runs", "show", *self.key)

    def ended(self, **otherwise):
        """Waits, and checks that every task has succeeded but those given with another state."""
        self.site.wait(lambda: self.shown["state"] not in ("queued", "running"))
        tasks = self.shown["tasks"]
        wrong = [t for t in tasks if t["state"] != otherwise.get(t["task_id"], "success")]
        assert not wrong, "\n".join(
            f"== {t['task_id']}: {t['state']}\n"
            + (self.log(t["task_id"], t["map_index"]) if t["try_number"] else "")
            for t in wrong
        )
        return self

    def log(self, task_id, map_index=-1):
        return self.site.call("logs", *self.key, task_id, "--map-index", map_index).out

    def xcoms(self, key="return_value"):
        """By task. A mapped task has a list."""
        engine = sqlalchemy.create_engine(parse_url(self.site.environment["DAGBEAT_DATABASE_URL"]))
        xcoms, runs, found = schema.xcoms, schema.runs, defaultdict(list)
        query = xcoms.join(runs, runs.c.id == xcoms.c.run).select().order_by(xcoms.c.map_index)
        query = query.where(runs.c.dag_id == self.key[0], runs.c.run_id == self.key[1])
        with engine.connect() as conn:
            for row in conn.execute(query.where(xcoms.c.key == key)):
                if row.map_index < 0:
                    found[row.task_id] = serialization.decode(row.value)
                else:
                    found[row.task_id].append(serialization.decode(row.value))
        engine.dispose()
        return dict(found)
