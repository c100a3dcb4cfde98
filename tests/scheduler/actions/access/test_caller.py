"""An action needs a caller, and the command line names one."""

import getpass
from contextvars import Context

import pytest

from scheduler.actions import runs
from scheduler.actions.access import identity, keys, rights, sessions
from scheduler.actions.access.caller import Forbidden
from scheduler.actions.results import masked
from tests.support.commands import Dagbeat


@pytest.mark.parametrize("engine_name", ["sqlite"])
def test_a_missing_caller_is_refused(rig):
    rig.define("DAG('d', schedule=None)")
    for action, *arguments in [
        (runs.trigger, rig.installation, rig.dag(), None, None),
        (identity.add, rig.installation, "etl", None),
        (keys.add, rig.installation, "ci", "admin", ()),
        (sessions.new_link, rig.installation, "http://localhost"),
        (rights.check_admin, "It reads a secret"),
        (masked, {"password": "hunter2"}),
    ]:
        with pytest.raises(Forbidden, match="Nobody is known"):
            Context().run(action, *arguments)
    assert (
        rig.runs() == identity.principals(rig.installation) == keys.listing(rig.installation) == []
    )


def test_a_command_acts_as_its_user(tmp_path):
    with Dagbeat(tmp_path) as dagbeat:
        dagbeat.write({"d.py": "from dag_parser.dynamic import DAG\ndag = DAG('d', schedule=None)"})
        dagbeat.call("ingest")
        key = Context().run(dagbeat.json, "keys", "add", "ci", "--level", "admin")
    assert key["created_by"] == getpass.getuser()
