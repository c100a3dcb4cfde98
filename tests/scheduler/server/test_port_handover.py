import socket
from contextlib import closing

import pytest

from scheduler.server import port_handover
from scheduler.server.port_handover import PortHandover


@pytest.fixture
def standby(tmp_path):
    with closing(PortHandover(tmp_path, "127.0.0.1", 0)) as port:
        port.expect()
        yield port


def hand_over(folder, host="127.0.0.1"):
    """A leader passes its socket on and closes it. Returns the address."""
    with socket.create_server(("127.0.0.1", 0)) as listening:
        PortHandover(folder, host, 0).pass_on(listening)
        return listening.getsockname()


def test_the_port_stays_open_between_two_leaders(standby, tmp_path):
    with socket.create_connection(hand_over(tmp_path)) as call:
        standby.expect()
        with standby.take() as listening, listening.accept()[0] as accepted:
            assert accepted.getpeername() == call.getsockname()
    assert list(tmp_path.iterdir()) == []


def test_a_standby_for_another_address_gets_nothing(standby, tmp_path):
    hand_over(tmp_path, host="0.0.0.0")
    assert standby.take() is None


def test_a_standby_that_does_not_get_the_lead_closes_the_port(standby, tmp_path, monkeypatch):
    address = hand_over(tmp_path)
    monkeypatch.setattr(port_handover, "_HOLD_SECONDS", -1)
    standby.expect()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(address)
