"""An installation with a few DAGs, and its HTTP application in this process."""

from contextlib import contextmanager
from datetime import UTC, datetime

from fastapi.testclient import TestClient

from scheduler.actions.installation import connect
from scheduler.clock import Clock
from scheduler.settings import Settings
from scheduler.web.app import application
from tests.support.commands import Dagbeat

NOW = datetime(2026, 1, 3, 12, tzinfo=UTC)

DAGS = """\
from dag_parser.dynamic.dag_context import DAG, PythonOperator
from dag_parser.dynamic.dataset import Dataset

def greet():
    print("say h\\u00e9llo")

with DAG("daily", schedule="@daily", start_date="2026-01-01", params={"password": "hunter2"}):
    PythonOperator(task_id="greet", python_callable=greet, outlets=[Dataset("s3://lake/a")])

with DAG("consumer", schedule=[Dataset("s3://lake/a")]):
    PythonOperator(task_id="greet", python_callable=greet)

with DAG("plain", schedule=None):
    PythonOperator(task_id="greet", python_callable=greet)

with DAG("governed", schedule="@daily", start_date="2026-01-01", runs_as="etl"):
    PythonOperator(task_id="greet", python_callable=greet)
"""


class Site:
    def __init__(self, dagbeat, installation, client):
        self.dagbeat, self.installation, self.client = dagbeat, installation, client

    def key(self, level, *more, name=None, prefix="/api/v1"):
        """A function that calls the API with a new key, and checks the status."""
        made = self.dagbeat.json("keys", "add", name or level, "--level", level, *more)
        headers = {"authorization": f"Bearer {made['token']}"}

        def call(method, path, body=None, status=None, **query):
            response = self.client.request(
                method, prefix + path, json=body, params=query, headers=headers
            )
            assert response.status_code == status if status else response.is_success, response.text
            return response.json() if response.content else None

        call.headers = headers
        return call


@contextmanager
def site(folder, database_url):
    with Dagbeat(folder, database_url, now=NOW.isoformat()) as dagbeat:
        dagbeat.write({"dags.py": DAGS})
        dagbeat.call("ingest")
        dagbeat.call("principals", "add", "etl")
        with connect(Settings(folder / ".dagbeat", database_url, Clock(NOW))) as installation:
            app = application(installation, allowed_hosts=["Proxy.Example:443"])
            with TestClient(app, "http://127.0.0.1:8787", follow_redirects=False) as client:
                yield Site(dagbeat, installation, client)
