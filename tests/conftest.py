"""Databases for tests: a test that takes one can run on SQLite and on Postgres."""

import gc
import os
import shutil
from collections import defaultdict
from itertools import cycle

import pytest

from dag_parser.airflow_compat import search_path, settings
from dag_parser.sdk import current
from dag_parser.sdk.exceptions import use_airflow_names
from scheduler.store import migrate
from scheduler.store.db.database import Database, parse_url
from tests.support.postgres import Cluster, find_binaries

ENGINES = ["sqlite", "postgres"]
COSTLY = (
    "tests/pages/",
    "tests/scheduler/actions/",
    "tests/scheduler/cli/",
    "tests/scheduler/executors/local/",
    "tests/scheduler/loop/test_bounds.py",
    "tests/scheduler/loop/test_containment.py",
    "tests/scheduler/loop/test_extreme_values.py",
    "tests/scheduler/loop/test_flow_control.py",
    "tests/scheduler/loop/test_missed.py",
    "tests/scheduler/loop/test_rewinding.py",
    "tests/scheduler/loop/test_waiting.py",
    "tests/scheduler/web/",
)
NO_POSTGRES = "Postgres's server binaries (initdb, pg_ctl) were not found"


def pytest_configure(config):
    gc.set_threshold(50_000)  # the suite's libraries make each full collection slow
    if os.environ.get("REQUIRE_POSTGRES") and not find_binaries():
        raise pytest.UsageError(f"{NO_POSTGRES}, and REQUIRE_POSTGRES is set.")


def pytest_addoption(parser):
    parser.addoption("--both-engines", action="store_true", help="Leave no test to one engine.")


def pytest_collection_modifyitems(config, items):
    """Where tests are costly, every other one runs on SQLite and the rest on Postgres."""
    if config.getoption("--both-engines") or not find_binaries():
        return
    twins = defaultdict(dict)
    for item in items:
        engine = item.callspec.params.get("engine_name") if hasattr(item, "callspec") else None
        if engine and item.nodeid.startswith(COSTLY):
            name, _, case = item.nodeid.partition("[")
            twins[name, case.replace(engine, "")][engine] = item
    pairs = (pair for pair in twins.values() if len(pair) == 2)
    dropped = {pair[engine] for pair, engine in zip(pairs, cycle(ENGINES))}
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


def pytest_terminal_summary(terminalreporter):
    if not find_binaries():
        terminalreporter.section("THE POSTGRES HALF OF THE SUITE WAS SKIPPED", "!", red=True)
        terminalreporter.line(f"{NO_POSTGRES}. Install them, as by `apt-get install postgresql`.")


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("DAGBEAT_", "AIRFLOW_"))]:
        monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def no_lasting_dialect(monkeypatch):
    """Loading a file settles the dialect for the rest of its process."""
    monkeypatch.setattr(current, "dialect_of", current.dialect_of)
    monkeypatch.setattr(current, "dialects", current.dialects)
    monkeypatch.setattr(search_path, "dag_folder", search_path.dag_folder)
    yield
    settings.from_file.cache_clear()
    use_airflow_names(False)


def _migrated(url):
    database = Database(parse_url(url))
    migrate.upgrade(database)
    database.close()


@pytest.fixture(scope="session")
def cluster():
    if not find_binaries():
        pytest.skip(NO_POSTGRES)
    with Cluster() as started:
        yield started


@pytest.fixture(scope="session")
def postgres_template(cluster):
    name = cluster.create_database()
    _migrated(cluster.url(name))
    return name


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "dagbeat.db"
    _migrated(f"sqlite:///{path}")
    return path


@pytest.fixture(params=ENGINES)
def engine_name(request):
    return request.param


def _database_url(request, engine_name, tmp_path, *, migrated):
    if engine_name == "sqlite":
        path = tmp_path / "dagbeat.db"
        if migrated:
            shutil.copy(request.getfixturevalue("sqlite_template"), path)
        return f"sqlite:///{path}"
    cluster = request.getfixturevalue("cluster")
    template = request.getfixturevalue("postgres_template") if migrated else "template0"
    name = cluster.create_database(template)
    request.addfinalizer(lambda: cluster.drop_database(name))
    return cluster.url(name)


@pytest.fixture
def empty_url(request, engine_name, tmp_path):
    return _database_url(request, engine_name, tmp_path, migrated=False)


@pytest.fixture
def database_url(request, engine_name, tmp_path):
    return _database_url(request, engine_name, tmp_path, migrated=True)


@pytest.fixture
def database(database_url, tmp_path):
    opened = Database(parse_url(database_url), tmp_path)
    yield opened
    opened.close()
