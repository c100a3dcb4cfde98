"""What may stand between a process and Postgres: a pooler, or a network that goes silent."""

import socket

import pytest
from sqlalchemy import StaticPool, create_engine
from sqlalchemy.exc import DBAPIError

from scheduler.store.db import database as stored
from tests.support.commands import Dagbeat, until
from tests.support.postgres import free_port


@pytest.mark.parametrize("command", ["serve", "worker", "ingest"])
def test_a_service_refuses_connections_that_share_a_session(
    command, tmp_path, database_url, monkeypatch
):
    monkeypatch.setattr(
        stored, "_postgres", lambda url, _: create_engine(url, poolclass=StaticPool)
    )
    dagbeat = Dagbeat(tmp_path, database_url)
    dagbeat.environment |= {"DAGBEAT_EXECUTOR": "celery"}
    dagbeat.environment |= {"DAGBEAT_BROKER_URL": f"redis://127.0.0.1:{free_port()}"}
    assert "put the pooler in session mode" in dagbeat.call(command, status=1).err


def test_direct_connections_pass_and_leave_only_one_open(database):
    database.check_sessions()
    with database.read() as conn:
        query = "SELECT count(*) FROM pg_stat_activity WHERE application_name = %s"
        conn.execution_options(isolation_level="AUTOCOMMIT")
        until(lambda: conn.exec_driver_sql(query, (database.client,)).scalar() == 1)


@pytest.mark.parametrize("statement", ["EXECUTE a", "PREPARE a AS SELECT; PREPARE a AS SELECT"])
def test_a_prepared_statement_of_another_session_is_blamed_on_a_pooler(statement, database):
    with pytest.raises(DBAPIError) as failure, database.read() as conn:
        conn.exec_driver_sql(statement)
    assert "put the pooler in session mode" in database.explain(failure.value)


@pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="Only Linux has the option")
def test_a_statement_sent_to_a_server_that_has_vanished_is_given_up(database):
    with database.read() as conn:
        descriptor = conn.connection.driver_connection.fileno()
        with socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_STREAM) as link:
            assert link.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == 25_000
