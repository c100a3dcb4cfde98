import pytest

from scheduler.executors.supervisor.supervisor import LocalSupervisor
from tests.support.executors import Driver


@pytest.fixture
def make_driver(tmp_path, request, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)

    def make(**options):
        executor = LocalSupervisor(**options)
        request.addfinalizer(executor.close)
        return Driver(executor, tmp_path)

    return make


@pytest.fixture
def driver(make_driver):
    return make_driver()
