"""One database and one DAG folder, which are emptied for each history.

Keeping them saves what would be most of a history's time: migrating, compiling SQL, and parsing
DAG files that have been parsed before.
"""

import random
import zlib
from contextlib import ExitStack, contextmanager
from unittest import mock

from dag_parser.parsing import parse_files
from scheduler.actions.ingest import parse_folder
from scheduler.loop.leadership.candidacy import candidate
from scheduler.loop.state import Dag
from scheduler.store import migrate
from scheduler.store.db import schema
from scheduler.store.db.database import Database, parse_url
from tests.support.forked_parser import run_parser

_KEPT = "leader", "facts"


class ReusedInstallation:
    def __init__(self, url, home):
        self.home, self.folder = home, home / "dags"
        self.folder.mkdir(parents=True)
        self.database = Database(parse_url(url), home)
        migrate.upgrade(self.database)
        self.lead = candidate(self.database, "serve")
        assert self.lead.acquire()
        self._records = {}

    def close(self):
        self.lead.release()
        self.database.close()

    @contextmanager
    def emptied(self):
        """Within the block, the same steps give the same ids, in the same order."""
        for file in self.folder.glob("*.py"):
            file.unlink()
        self._delete_rows()
        with ExitStack() as stack:
            for patch in (
                mock.patch.object(parse_files, "_run_parser", run_parser),
                mock.patch.object(parse_folder, "parse", self._parse),
                mock.patch("os.urandom", random.Random(0).randbytes),
                # The engine keeps sets of these, which are otherwise in the order of addresses.
                mock.patch.object(Dag, "__hash__", lambda dag: zlib.crc32(dag.dag_id.encode())),
            ):
                stack.enter_context(patch)
            yield

    def _delete_rows(self):
        statements = [f'DELETE FROM "{t}"' for t in schema.metadata.tables if t not in _KEPT]
        if self.database.postgres:
            restart = "SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S'"
            statements = ["; ".join([*statements, restart])]
        else:
            statements.append("DELETE FROM sqlite_sequence")
        with self.database.write() as conn:
            for statement in statements:
                conn.exec_driver_sql(statement)

    def _parse(self, scan, files, setting, *more, **options):
        keys = {file: (scan.manifest[file], setting) for file in files}
        new = [file for file, key in keys.items() if key not in self._records]
        for file, record in parse_files.parse(scan, new, setting, *more, **options).records.items():
            self._records[keys[file]] = record
        return parse_files.Parsed({file: self._records[key] for file, key in keys.items()})
