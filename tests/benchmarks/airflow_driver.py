"""Apache Airflow 3 on its LocalExecutor, tuned to be as quick as we could make it."""

import base64
import json
import secrets
from http.client import HTTPConnection

from tests.benchmarks.deployment import SLOTS, Deployment, Failure
from tests.support.postgres import free_port

TUNING = {
    "CORE": {
        "PARALLELISM": SLOTS,
        # Out of the way, so that the slots are the only limit.
        "MAX_ACTIVE_TASKS_PER_DAG": 512,
        "DEFAULT_POOL_TASK_SLOT_COUNT": 512,
        "HOSTNAME_CALLABLE": "socket.gethostname",  # the default asks DNS
    },
    "SCHEDULER": {
        "SCHEDULER_IDLE_SLEEP_TIME": 0.05,
        "MAX_TIS_PER_QUERY": 0,
        "MAX_DAGRUNS_TO_CREATE_PER_LOOP": 100,
        "MAX_DAGRUNS_PER_LOOP_TO_SCHEDULE": 100,
    },
    "DAG_PROCESSOR": {"MIN_FILE_PROCESS_INTERVAL": 86400},  # no parsing again while measured
    "LOGGING": {"LOGGING_LEVEL": "WARNING", "UVICORN_LOGGING_LEVEL": "WARNING"},
}


class Airflow(Deployment):
    name = "airflow"
    distribution = "apache-airflow-core"
    usual_boot_seconds = 45
    imports = (
        "from airflow.sdk import DAG, Asset as Dataset\n"
        "from airflow.providers.standard.operators.python import PythonOperator"
    )
    preloaded = imports
    polls = True
    ingest_arguments = ("dags", "reserialize")
    migrate_arguments = ("db", "migrate")
    stored_dags_sql = "SELECT count(DISTINCT dag_id) FROM serialized_dag"
    runs_sql = (
        "(SELECT id, dag_id, state, start_date AS started_at, end_date AS ended_at FROM dag_run) r"
    )

    def __init__(self, cluster, venv, template=None):
        super().__init__(cluster, venv, template)
        self._port = free_port()
        self._login = {"username": "admin", "password": secrets.token_hex()}
        self._headers = {"Content-Type": "application/json"}
        passwords = self.home / "passwords.json"
        passwords.write_text(json.dumps({"admin": self._login["password"]}))
        address = f"http://127.0.0.1:{self._port}"
        wiring = {
            "CORE": {
                "EXECUTOR": "LocalExecutor",
                "LOAD_EXAMPLES": False,
                "DAGS_ARE_PAUSED_AT_CREATION": False,
                "EXECUTION_API_SERVER_URL": f"{address}/execution/",
                "SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": passwords,
                "FERNET_KEY": base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),
            },
            "DATABASE": {"SQL_ALCHEMY_CONN": self.url.replace("://", "+psycopg2://")},
            "API": {"HOST": "127.0.0.1", "PORT": self._port, "BASE_URL": address},
            "API_AUTH": {"JWT_SECRET": secrets.token_hex(64)},
        }
        self.environment |= {"AIRFLOW_HOME": str(self.home), "DO_NOT_TRACK": "1"}
        for section, settings in (*TUNING.items(), *wiring.items()):
            for key, value in settings.items():
                self.environment[f"AIRFLOW__{section}__{key}"] = str(value)

    def start_services(self):
        self.spawn("api-server", "airflow", "api-server")
        # Parsers and workers fork from these two. What is imported there, no file imports again.
        preloaded = f"{self.preloaded}\nimport airflow.__main__\nairflow.__main__.main()"
        self.spawn("dag-processor", "python", "-c", preloaded, "dag-processor")
        self.spawn("scheduler", "python", "-c", preloaded, "scheduler", "--skip-serve-logs")

    def ready(self):
        try:
            token = self._call("POST", "/auth/token", self._login)["access_token"]
        except ConnectionError:
            return False
        self._headers["Authorization"] = f"Bearer {token}"
        return True

    def trigger(self, dag_id):
        self._call("POST", f"/api/v2/dags/{dag_id}/dagRuns", {"logical_date": None})

    def unpause(self, dag_id):
        self._call("PATCH", f"/api/v2/dags/{dag_id}", {"is_paused": False})

    def _call(self, method, path, body):
        connection = HTTPConnection("127.0.0.1", self._port, timeout=120)
        try:
            connection.request(method, path, json.dumps(body), self._headers)
            response = connection.getresponse()
            if response.status >= 300:
                raise Failure(f"{method} {path} gave {response.status}: {response.read()!r}")
            return json.load(response)
        finally:
            connection.close()
