"""dagbeat as a user runs it, with nothing set but the slots."""

import sys
from contextlib import ExitStack
from pathlib import Path

import psutil

from scheduler.actions import dags, leader, runs
from scheduler.actions.access.caller import as_local_user
from scheduler.actions.installation import connect
from scheduler.settings import Settings
from tests.benchmarks.deployment import SLOTS, Deployment
from tests.support.redis_server import Redis

VENV = Path(sys.prefix)


class Dagbeat(Deployment):
    """Requests go through the actions that the commands call, as Airflow's go through its API:
    a command's own start and exit would compete with the work for the cores."""

    name = distribution = "dagbeat"
    usual_boot_seconds = 6
    imports = (
        "from dag_parser.dynamic.dag_context import DAG, Dataset\n"
        "from dag_parser.dynamic.operators import PythonOperator"
    )
    ingest_arguments = ("ingest",)
    source_arguments = ()
    migrate_arguments = ("db", "upgrade")
    stored_dags_sql = "SELECT count(*) FROM dags"
    runs_sql = "runs"

    def __init__(self, cluster, venv, template=None):
        super().__init__(cluster, venv, template)
        self.state = self.home / "state"
        self.environment |= {"DAGBEAT_HOME": str(self.state), "DAGBEAT_DATABASE_URL": self.url}
        self._client = ExitStack()

    def __exit__(self, *_):
        with self._client:
            super().__exit__()

    def start_services(self):
        self.spawn(
            "serve", "dagbeat", "serve", "--no-web", "--slots", str(SLOTS), *self.source_arguments
        )
        self._installation = self._client.enter_context(connect(Settings(self.state, self.url)))

    def ready(self):
        return leader.scheduler_is_running(self._installation)

    def stop_serve(self):
        self._services["serve"].terminate()
        self._services["serve"].wait()

    def leader_cpu_seconds(self):
        """Of the deciding process alone: neither its tasks' nor the database's."""
        return sum(psutil.Process(self._services["serve"].pid).cpu_times()[:2])

    @as_local_user()
    def trigger(self, dag_id):
        runs.trigger(self._installation, dags.require(self._installation, dag_id), None, None)

    def unpause(self, dag_id):
        dags.set_paused(self._installation, dags.require(self._installation, dag_id), False)


class DagbeatOnCelery(Dagbeat):
    """The same slots, shared between two workers on this machine."""

    WORKERS = 2

    def start_services(self):
        self.environment |= self._client.enter_context(Redis()).environment
        for number in range(self.WORKERS):
            self.spawn(f"worker{number}", "dagbeat", "worker", f"--slots={SLOTS // self.WORKERS}")
        super().start_services()

    def ready(self):
        return super().ready() and len(self.sql("SELECT id FROM workers")) == self.WORKERS
