import pytest

from tests.support.sdk import attempt, dag_of
from tests.support.servers import HttpServer, SmtpServer


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with HttpServer() as server:
        yield server


@pytest.fixture
def smtp(monkeypatch):
    with SmtpServer() as server:
        monkeypatch.setenv("AIRFLOW_CONN_SMTP_DEFAULT", server.connection())
        yield server


@pytest.fixture
def run():
    """An attempt at the task `operator(task_id="t", arguments)`."""

    def run(operator, arguments, conf=None, top="", **answers):
        source = f"{top}\nwith DAG('d', schedule=None):\n    {operator}(task_id='t', {arguments})"
        return attempt(dag_of(source).task_dict["t"], conf, **answers)

    return run
