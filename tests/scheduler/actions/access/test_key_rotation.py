"""Rotating the key, with the real engine and real task processes."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

import pytest
from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import select, text, update

from dag_parser.spec.attempt import Wait
from dag_parser.spec.connections import ConnectionInfo
from scheduler.actions import leader
from scheduler.actions.access import key_rotation
from scheduler.actions.access.caller import as_local_user
from scheduler.errors import UserError
from scheduler.store.access import connections, grants, variables
from scheduler.store.access import key_rotation as store
from scheduler.store.db import encryption, schema
from scheduler.store.db.database import Database
from scheduler.store.db.encryption import Encryptor
from tests.support.commands import until
from tests.support.rig import Rig

OLD, NEW, THIRD = (Fernet.generate_key().decode() for _ in range(3))

DAG = """
    import asyncio, os

    class Echo(BaseTrigger):
        def __init__(self, token):
            self.token = token

        async def run(self):
            with open(os.path.join(HERE, "starts"), "a") as file:
                file.write("x")
            while not os.path.exists(os.path.join(HERE, "gate")):
                await asyncio.sleep(0.02)
            yield TriggerEvent(self.token)

    class Job(BaseOperator):
        def __init__(self, password, **kwargs):
            super().__init__(**kwargs)
            self.password = password

        def execute(self, context):
            self.defer(trigger=Echo("event"), kwargs={"word": "kept"})

        def execute_complete(self, context, event, word):
            return [event, word, Variable.get("v"), self.password[::-1]]

    with DAG("d", schedule=None):
        Job.partial(task_id="job").expand(password=["2retnuh"])
"""


@pytest.fixture
def rig(database, tmp_path, monkeypatch):
    made = Rig(database, tmp_path)
    monkeypatch.setattr(leader, "ask", lambda _, request: made.ask(request))
    yield made
    made.close()


def fill(database):
    with database.write() as conn:
        variables.put(conn, database.encryptor, "v", "value")
        connections.put(
            conn, database.encryptor, "c", ConnectionInfo(conn_type="ftp", password="p", extra="{}")
        )
        grants.put_secret(conn, database.encryptor, "s", "secret")


def assert_readable(database, home=None):
    """By a process that has only just started."""
    fresh = Encryptor(home)
    with database.read() as conn:
        info = connections.get(conn, fresh, "c")
        found = variables.get(conn, fresh, "v"), info.password, info.extra
        assert (*found, grants.secret(conn, fresh, "s")) == ("value", "p", "{}", "secret")


def opened_by(key, database):
    """How many tokens this key opens, in any column of any table."""
    with database.read() as conn:
        dump = str(
            [tuple(row) for t in schema.metadata.tables.values() for row in conn.execute(select(t))]
        )

    def opens(token):
        try:
            return bool(Fernet(key).decrypt(token))
        except InvalidToken:
            return False

    return sum(map(opens, re.findall(r"gAAAAA[\w=-]+", dump)))


def test_work_in_flight_goes_on_under_the_new_key_file(live, tmp_path, monkeypatch):
    monkeypatch.setattr(leader, "ask", lambda _, request: live.ask(request))
    database, file, starts = live.database, tmp_path / "key", tmp_path / "starts"
    fill(database)
    live.define(DAG)
    live.trigger("d")
    live.until(starts.exists)
    assert any('"digest"' in (row.item or "") for row in live.table("tasks"))
    command = Database(database.url, tmp_path)  # the leader learns of the new key by itself
    for _ in range(2):
        old = file.read_text()
        assert opened_by(old, database) >= 6
        done = key_rotation.rotate(replace(live.installation, database=command))
        assert (done["credentials"], done["deferrals"], done["unreadable"]) == (4, 1, [])
        (kept,) = tmp_path.glob("key.old-*")
        assert done["old_files"] == [str(kept)] and kept.read_text() == old != file.read_text()
        assert {path.stat().st_mode & 0o777 for path in (file, kept)} == {0o600}
        assert opened_by(old, database) == 0
        kept.unlink()
    command.close()
    assert_readable(database, tmp_path)
    database.encryptor = Encryptor(tmp_path)
    (tmp_path / "gate").touch()
    live.until(lambda: "running" not in live.states())
    assert [row.value for row in live.table("xcoms") if row.key == "return_value"] == [
        '["event","kept","value","hunter2"]'
    ]
    assert starts.read_text() == "x"  # the deferral trigger was never stopped
    assert [row.action for row in live.table("audit")].count("rotate key") == 2
    with database.read() as conn:
        run = live.run_row().id
        assert database.encryptor.digest_key(conn, run) != database.encryptor.digest_key(conn, 9)


def test_it_waits_until_every_server_has_the_key_in_the_variable(rig, monkeypatch):
    database = rig.database

    def refused(keys, why):
        monkeypatch.setenv("DAGBEAT_KEY", keys)
        database.encryptor = Encryptor(None)
        with pytest.raises(UserError, match=why) as error:
            key_rotation.rotate(rig.installation)
        assert OLD not in str(error.value) and NEW not in str(error.value)

    refused("", "no key to rotate")
    refused(OLD, "Make a new one")
    key_rotation.announce_keys(rig.installation, "web")
    refused(f"{NEW},{OLD}", "without the new key .*`web` on")
    fill(database)  # with both keys at hand, and none on record
    assert opened_by(OLD, database) == 4
    refused(f"{OLD},{NEW}", "first key .* is the one in use")
    refused(NEW, "holds another")
    refused(f"{NEW},oops", "does not hold a key")
    monkeypatch.setenv("DAGBEAT_KEY", f" {NEW} ,\r\n{OLD},")
    key_rotation.announce_keys(rig.installation, "web")
    assert [key_rotation.rotate(rig.installation)["credentials"] for _ in range(2)] == [4, 0]
    refused(f"{OLD},{NEW}", "replaced by an earlier rotation")
    monkeypatch.setenv("DAGBEAT_KEY", NEW)
    assert_readable(database)

    # A host that was left with the old key can store nothing, even in an empty database.
    with database.write() as conn:
        variables.remove(conn, "v"), connections.remove(conn, "c"), grants.remove_secret(conn, "s")
    monkeypatch.setenv("DAGBEAT_KEY", OLD)
    with pytest.raises(UserError, match="has been replaced"), database.write() as conn:
        variables.put(conn, Encryptor(None), "v", "value")


def test_a_leader_without_the_new_key_refuses(rig, monkeypatch, tmp_path):
    fill(rig.database)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    old = (tmp_path / "key").read_text()
    (elsewhere / "key").write_text(old)
    command = Database(rig.database.url, elsewhere)
    with pytest.raises(UserError, match="The scheduler lacks the new key"):
        key_rotation.rotate(replace(rig.installation, database=command))
    command.close()
    assert opened_by(old, rig.database) == 4
    assert_readable(rig.database, elsewhere)


def test_no_copy_of_a_deferral_is_left_under_the_old_key(rig, monkeypatch):
    monkeypatch.setenv("DAGBEAT_KEY", f"{NEW},{OLD}")
    monkeypatch.setattr(store, "PAGE", 1)
    rig.define("with DAG('d', schedule=None): op('a', on_failure_callback=print), op('b')")
    rig.trigger()
    rig.end(state="waiting", wait=Wait(until=rig.clock.now(), trigger="secret", event="{}"))
    rig.end(task_id="a", state="failed")
    (waiting,) = (row._asdict() for row in rig.table("tasks") if row.wait)
    with rig.database.write() as conn:  # as of a run that the leader has not loaded
        conn.execute(schema.tasks.insert(), waiting | {"run": 99})
    assert rig.table("jobs") and opened_by(OLD, rig.database) == 4
    assert key_rotation.rotate(rig.installation)["deferrals"] == 2
    assert opened_by(OLD, rig.database) == 0


@pytest.mark.parametrize("engine_name", ["postgres"])
def test_it_gives_way_to_a_writer_that_is_stuck(rig, monkeypatch):
    monkeypatch.setenv("DAGBEAT_KEY", f"{NEW},{OLD}")
    monkeypatch.setattr(encryption, "LOCK_WAIT", "20ms")
    fill(rig.database)
    with rig.database.write() as conn, pytest.raises(UserError, match="Keep both keys"):
        variables.put(conn, rig.database.encryptor, "stuck", "value")
        key_rotation.rotate(rig.installation)
    assert key_rotation.rotate(rig.installation)["credentials"] == 5


class Crash(BaseException):
    pass


def test_a_crash_at_any_step_loses_nothing(rig, tmp_path, monkeypatch):
    database, steps = rig.database, ("keep_in_use", "switch", "replace", "finish")
    fill(database)
    targets = [(store, name) for name in steps] + [(leader, "ask"), (key_rotation.os, "replace")]
    for survived in count():
        old, calls = (tmp_path / "key").read_text(), count()

        def or_crash(real, calls=calls, survived=survived):
            def call(*args):
                if next(calls) == survived:
                    raise Crash
                return real(*args)

            return call

        with monkeypatch.context() as patch:
            for module, name in targets:
                patch.setattr(module, name, or_crash(getattr(module, name)))
            try:
                key_rotation.rotate(rig.installation)
                break
            except Crash:
                pass
        assert_readable(database, tmp_path)
        database.encryptor = Encryptor(tmp_path)
        key_rotation.rotate(rig.installation)
        (kept,) = tmp_path.glob("key.old-*")  # so it went on with the same new key
        kept.unlink()
        assert opened_by(old, database) == 0
        assert_readable(database, tmp_path)
    assert survived == 11


def test_it_does_not_finish_without_a_key_that_is_still_needed(rig, monkeypatch):
    database = rig.database
    monkeypatch.setenv("DAGBEAT_KEY", f"{NEW},{OLD}")
    fill(database)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(store, "replace", lambda *_: 1 / 0)
        key_rotation.rotate(rig.installation)
    monkeypatch.setenv("DAGBEAT_KEY", NEW)
    database.encryptor = Encryptor(None)
    with pytest.raises(UserError, match=r"not finished.*'v' in variables"):
        key_rotation.rotate(rig.installation)
    with pytest.raises(UserError, match="holds another"):  # and not that it is damaged
        assert_readable(database)
    monkeypatch.setenv("DAGBEAT_KEY", f"{THIRD},{NEW},{OLD}")
    with database.write() as conn:
        conn.execute(update(schema.secrets).values(value="damaged"))
    assert key_rotation.rotate(rig.installation)["unreadable"] == ["the value of 's' in secrets"]
    assert opened_by(THIRD, database) == 3


def test_no_concurrent_write_is_lost_or_left_under_the_old_key(rig, monkeypatch):
    database, reached = rig.database, threading.Event()
    monkeypatch.setenv("DAGBEAT_KEY", f"{NEW},{OLD}")
    fill(database)
    pages = store.credentials

    def edited_after_reading(database):
        for column, name, token in pages(database):
            if name == "edited":
                with database.write() as conn:
                    variables.put(conn, database.encryptor, name, "after")
            yield column, name, token

    def rotate():
        with as_local_user():
            return key_rotation.rotate(rig.installation)

    def is_waiting():
        with database.read() as conn:
            return conn.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    monkeypatch.setattr(store, "credentials", edited_after_reading)
    monkeypatch.setattr(leader, "ask", lambda *_: reached.set())
    with ThreadPoolExecutor(1) as thread:
        with database.write() as conn:
            variables.put(conn, database.encryptor, "slow", "kept")
            variables.put(conn, database.encryptor, "edited", "before")
            rotation = thread.submit(rotate)
            until(is_waiting if database.postgres else reached.is_set)
        rotation.result()
    assert opened_by(OLD, database) == 0
    with database.read() as conn:
        found = [variables.get(conn, database.encryptor, name) for name in ("slow", "edited")]
    assert found == ["kept", "after"]
