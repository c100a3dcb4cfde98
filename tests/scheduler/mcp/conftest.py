"""An installation with secrets in every place that holds one, and the SDK's client on it."""

import json
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from sqlalchemy import select

from scheduler.actions.installation import connect
from scheduler.clock import Clock
from scheduler.mcp.server import Tools
from scheduler.settings import Settings
from scheduler.store.db.schema import metadata
from tests.support.api import NOW
from tests.support.commands import Dagbeat

DAGS = """\
from dag_parser.dynamic import DAG, BashOperator, Dataset, HttpWriteback, PythonOperator, Variable

orders = Dataset("postgres://etl:hunter2-uri@db/shop/orders")

def load(params):
    print(*(f"line {n} \\u00e9" for n in range(2000)), sep="\\n")
    print("using", Variable.get("api_token"))
    print({"password": params["password"]}, "TokenError: expired")
    if params["fail"]:
        raise ValueError("no rows")

with DAG("load", params={"password": "hunter2-param", "fail": False}):
    first = PythonOperator(task_id="a/b %41", python_callable=load, outlets=[orders])
    first >> BashOperator(task_id="report", bash_command="true {{ ds }}")

with DAG("daily", schedule="@daily", start_date="2026-01-01", catchup=False,
         is_paused_upon_creation=True):
    BashOperator(task_id="wait", bash_command="sleep 120")

with DAG("deliver", writeback=True):
    HttpWriteback(task_id="post", url="http://me:hunter2-url@127.0.0.1:1/in?token=hunter2-query",
                  payload={})

with DAG("fresh"):
    BashOperator(task_id="t", bash_command="true")
"""


class Agent:
    """The SDK's client, for tests that are not async. It keeps all that it was told."""

    def __init__(self, portal, client):
        self.portal, self.client, self.told, self.used = portal, client, [], set()

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def _text(self, tool, arguments, is_error):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        [content] = result.content
        assert result.is_error == is_error, content.text
        self.told.append(content.text)
        return content.text

    def __call__(self, tool, /, **arguments):
        self.used.add(tool)
        return json.loads(self._text(tool, arguments, False))

    def refused(self, tool, /, **arguments):
        return self._text(tool, arguments, True)


class Place:
    def __init__(self, dagbeat, installation, stack):
        self.dagbeat, self.installation, self._stack = dagbeat, installation, stack
        self._portal = stack.enter_context(start_blocking_portal())

    def key(self, level, *more, name=None):
        return self.dagbeat.json("keys", "add", name or level, "--level", level, *more)["token"]

    def connect(self, server, **options):
        client = self._portal.wrap_async_context_manager(Client(server, **options))
        return Agent(self._portal, self._stack.enter_context(client))

    def agent(self, level=None, *more, **options):
        token = level and self.key(level, *more)
        return self.connect(Tools(self.installation, token).server(), **options)

    def stored(self):
        with self.installation.database.read() as conn:
            return {t.name: conn.execute(select(t)).all() for t in metadata.tables.values()}


@pytest.fixture
def place(tmp_path, database_url):
    with ExitStack() as stack:
        dagbeat = stack.enter_context(Dagbeat(tmp_path, database_url, now=NOW.isoformat()))
        dagbeat.write({"dags.py": DAGS})
        dagbeat.call("ingest")
        settings = Settings(tmp_path / ".dagbeat", database_url, Clock(NOW))
        yield Place(dagbeat, stack.enter_context(connect(settings)), stack)
