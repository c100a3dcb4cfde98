import pytest

from dag_parser.spec.errors import DefinitionError
from scheduler.executors.supervisor import children, fork_server


def test_a_fork_server_that_cannot_start_is_given_up(make_driver, monkeypatch):
    monkeypatch.setattr(fork_server, "_MODULE", "no_such_module")
    driver = make_driver(timeouts=children.Timeouts(respawn=0))
    with pytest.raises(DefinitionError, match="installed whole"):
        driver.until(lambda: False)
