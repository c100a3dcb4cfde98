import random
import sys
from functools import partial
from itertools import pairwise, product
from types import SimpleNamespace

import pytest

from dag_parser.runtime.log_files import log_limits
from scheduler.actions.installation import Installation
from scheduler.actions.logs import LogReader
from scheduler.clock import Clock
from scheduler.executors.celery import log_reader
from scheduler.executors.celery.encryption import KeyPair
from scheduler.store.executors import log_pieces
from scheduler.store.executors.log_pieces import Piece
from tests.support.commands import Dagbeat


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_celery_is_refused_on_sqlite_before_any_state_is_made(command, tmp_path):
    dagbeat = Dagbeat(tmp_path)
    dagbeat.write({"empty.py": ""})
    dagbeat.environment["DAGBEAT_EXECUTOR"] = " Celery "
    assert "'celery' needs Postgres" in dagbeat.call(command, status=1).err
    assert not (tmp_path / ".dagbeat").exists()


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_a_missing_broker_or_extra_is_named(command, tmp_path, database_url, monkeypatch):
    dagbeat = Dagbeat(tmp_path, database_url)
    dagbeat.environment["DAGBEAT_EXECUTOR"] = "celery"
    assert "needs a broker" in dagbeat.call(command, status=1).err
    for url in ("amqp://u:hunter2@h", "h:1", "redis://:hunter2@h:x", "redis://h/a", "redis://["):
        dagbeat.environment["DAGBEAT_BROKER_URL"] = url
        said = dagbeat.call(command, status=1).err
        assert "not that of a Redis server" in said and "hunter2" not in said
    monkeypatch.setitem(sys.modules, "celery", None)
    assert "dagbeat[celery]" in dagbeat.call(command, status=1).err


def test_only_the_addressee_opens_an_envelope():
    worker, leader, successor = KeyPair(), KeyPair(), KeyPair()
    envelope = worker.wrap(leader.address, b"sesame")
    assert b"sesame" not in envelope
    assert leader.unwrap(envelope) == (worker.address, b"sesame")
    assert successor.unwrap(envelope) == (worker.address, b"")


@pytest.mark.parametrize("size", [0, 1, 3000, 4096, 4097, 20_000])
def test_a_spool_gives_the_log_as_its_cap_has_left_it(size, tmp_path, monkeypatch):
    monkeypatch.setattr(log_reader, "PIECE_BYTES", 300)
    content, pieces = random.Random(size).randbytes(size), []
    log = log_reader.LogReader(tmp_path / "log", 4096)
    for part, ended in ((content[: size // 2], False), (content[size // 2 :], False), (b"", True)):
        with log.path.open("ab") as file:
            file.write(part)
        pieces += iter(partial(log.next_piece, ended=ended), None)
        log_limits.trim(bytes(log.path), 4096)
    assert len(dict(pieces)) == len(pieces)
    kept = b"".join(piece for _, piece in pieces)
    assert kept == log.path.read_bytes() and len(kept) <= 4096
    assert kept.startswith(content[:1800]) and kept.endswith(content[-2048:])


@pytest.mark.parametrize("later", [b"", b"short", b"as long!", b"longer than the first"])
def test_a_spool_reads_on_when_a_shell_has_emptied_the_file(later, tmp_path):
    log = log_reader.LogReader(tmp_path / "log", 0)
    log.path.write_bytes(b"at first")
    assert log.next_piece(ended=False) == (0, b"at first")
    log.path.write_bytes(later)
    assert log.next_piece(ended=False) == ((8, later) if later else None)
    log.path.write_bytes(later + b"last")
    assert log.next_piece(ended=True) == (8 + len(later), b"last")
    assert log.next_piece(ended=True) is None


def test_any_part_of_a_log_reads_the_same_from_its_file_and_its_pieces(database, tmp_path):
    found, dice = Installation(database, Clock(), tmp_path), random.Random(1)
    run, content = SimpleNamespace(id=1, made_under="d", run_id="r"), dice.randbytes(60)
    log = LogReader(found, run, "t", -1, 1)
    assert not log.exists and log.read(0, 9) == b""
    log.path.parent.mkdir(parents=True)
    log.path.write_bytes(content[:10])
    for start, stop in pairwise([10, 11, 30, 31, 60]):
        piece = Piece(1, log.path.name, "token", start, found.clock.now(), content[start:stop])
        with database.write() as conn:
            log_pieces.add(conn, [piece])
            log_pieces.add(conn, [piece])
        log.refresh()
    assert log.size == 60
    for start, size in product([0, 9, 10, 11, 20, 30, 59, 60, 70], [0, 1, 2, 20, 99]):
        assert log.read(start, size) == content[start : start + size]
