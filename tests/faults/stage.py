"""An installation whose tasks are witnesses, with the means to watch it and to hold it back."""

import json
import os
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import psutil
from sqlalchemy import create_engine, select

from scheduler.store.db import schema
from scheduler.store.db.database import parse_url
from tests.faults.expected import NOW
from tests.support.commands import Dagbeat, is_alive

WORKLOAD = Path(__file__).parent / "workload"
ILL_BEHAVED = Path(__file__).parent / "ill_behaved"
EVERY_TURN = 10_000


class Stage(Dagbeat):
    def __init__(self, folder, database_url):
        super().__init__(folder.resolve(), database_url)
        self.engine = create_engine(parse_url(database_url), pool_pre_ping=True)
        self.serves = []
        self.gate = 0
        self._began = time.monotonic()
        (folder / "locks").mkdir()
        for name in ("gate", "stamps", "turns"):
            (folder / name).touch()

    def __exit__(self, *_):
        super().__exit__()
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.engine.dispose()

    def start_serve(self, *args, launcher=()):
        return self.start_witnessed("serve", *args, launcher=launcher)

    def start_witnessed(self, *args, launcher=()):
        """A command on the stage's clock, which the stamps of its tasks name."""
        now = NOW + timedelta(seconds=time.monotonic() - self._began)
        self.environment |= {"DAGBEAT_NOW": now.isoformat(), "FAULT_SERVE": str(len(self.serves))}
        program, self.program = self.program, [*launcher, *self.program]
        self.serves.append(self.start(*args))
        self.program = program
        return self.serves[-1]

    def allow(self, turn=EVERY_TURN):
        """Let the attempts finish, up to the one that took this turn."""
        self.gate = max(self.gate, turn)
        os.truncate(self.folder / "gate", self.gate)

    def turns(self):
        return (self.folder / "turns").stat().st_size

    def stamps(self, kind=""):
        *lines, _unfinished = (self.folder / "stamps").read_text().split("\n")
        return [json.loads(line) for line in lines if line.startswith(f'{{"kind": "{kind}')]

    def starts_under(self, serve):
        return [start for start in self.stamps("start") if self.serves[start["serve"]] is serve]

    def held(self):
        starts = self.stamps("start")
        return [start for start in starts if start["turn"] > self.gate and is_alive(start["group"])]

    def held_under(self, serve):
        return [start for start in self.held() if self.serves[start["serve"]] is serve]

    def rows(self, table):
        with self.engine.connect() as conn:
            query = select(table).order_by(*table.primary_key)
            return [dict(row) for row in conn.execute(query).mappings()]

    def seat(self):
        return self.rows(schema.leader)[0]

    def processes(self):
        """All that the commands started. Orphans lose their parents, but keep their folder."""
        found = psutil.process_iter(["cwd"])
        return [p for p in found if p.info["cwd"] == str(self.folder) and p.pid != os.getpid()]
