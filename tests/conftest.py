"""Databases for tests: a test that takes one can run on SQLite and on Postgres."""

import gc
import os
import shutil

import pytest

from dag_parser.airflow_compat import search_path, settings
from dag_parser.sdk import current
from dag_parser.sdk.exceptions import use_airflow_names
from scheduler.actions.access.caller import as_local_user
from scheduler.store import migrate
from scheduler.store.db.database import Database, parse_url
from tests.support.compiled_sql import sharing_compiled_sql
from tests.support.postgres import Cluster, find_binaries

ENGINES = ["sqlite", "postgres"]
# Under `--quick`, only these run on both databases. They are where the SQL is put to the test.
ALWAYS_ON_BOTH = ("tests/faults/", "tests/histories/", "tests/released/", "tests/scheduler/store/")
# Under `--quick`, only this opens a browser, and the slowest modules are left out.
ALWAYS_IN_BROWSER = "tests/scheduler/web/pages/test_frame.py"
SLOWEST = (
    "tests/scheduler/cli/commands/test_repair.py",
    "tests/scheduler/executors/local/test_adoption.py",
)
NO_POSTGRES = "Postgres's server binaries (initdb, pg_ctl) were not found"


def pytest_configure(config):
    gc.set_threshold(50_000)  # the suite's libraries make each full collection slow
    if os.environ.get("REQUIRE_POSTGRES") and not find_binaries():
        raise pytest.UsageError(f"{NO_POSTGRES}, and REQUIRE_POSTGRES is set.")


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="Leave out most tests on Postgres or in a browser."
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--quick"):
        return
    on_sqlite = {item.function for item in items if _engine_of(item) == "sqlite"}
    dropped = {
        item
        for item in items
        if _engine_of(item) == "postgres"
        and item.function in on_sqlite
        and not item.nodeid.startswith(ALWAYS_ON_BOTH)
    }
    dropped |= {
        item
        for item in items
        if {"browser", "fox"} & set(item.fixturenames)
        and not item.nodeid.startswith(ALWAYS_IN_BROWSER)
    }
    dropped |= {item for item in items if item.nodeid.startswith(SLOWEST)}
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


def pytest_collection_finish():
    gc.freeze()  # or every full collection, and pytest's last five, would walk all the modules


def _engine_of(item):
    return item.callspec.params.get("engine_name") if hasattr(item, "callspec") else None


def pytest_terminal_summary(terminalreporter):
    if not find_binaries():
        terminalreporter.section("THE POSTGRES HALF OF THE SUITE WAS SKIPPED", "!", red=True)
        terminalreporter.line(f"{NO_POSTGRES}. Install them, as by `apt-get install postgresql`.")


@pytest.fixture(scope="session", autouse=True)
def local_caller():
    """Tests that call actions do so as a command would."""
    with as_local_user():
        yield


@pytest.fixture(scope="session", autouse=True)
def compiled_once():
    with sharing_compiled_sql():
        yield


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
