"""Which files fail because a `Threshold` could not fire the DAG that it names."""

import pytest
from msgspec import Raw

from dag_parser.parsing.records import ParsedDag, ParseRecord
from dag_parser.spec.access import AccessSpec
from dag_parser.spec.dag import DagSettings
from dag_parser.spec.triggers import ThresholdSpec
from scheduler.rules.triggers.thresholds import reject_invalid

WRITEBACK = AccessSpec(runs_as="etl", writeback=True)


def file(dag_id, access=None, fires=None):
    triggers = (ThresholdSpec(overlap="wait", fires=fires, acknowledged=True),) if fires else ()
    head = DagSettings(dag_id, access=access, triggers=triggers)
    return ParseRecord("setting", {}, dags=(ParsedDag(head, Raw(b"[]"), 1),))


@pytest.mark.parametrize(
    ("other", "stored", "failing"),
    [
        (file("alert", WRITEBACK), {}, []),
        (file("other"), {"alert": DagSettings("alert", access=WRITEBACK)}, []),
        (file("other"), {}, ["load.py"]),
        (file("alert"), {}, ["load.py"]),
        (file("alert", WRITEBACK, fires="gone"), {}, ["load.py", "other.py"]),
    ],
)
def test_the_fired_dag_must_be_a_writeback_that_loads(other, stored, failing):
    checked = reject_invalid({"load.py": file("load", fires="alert"), "other.py": other}, stored)
    assert [name for name, record in checked.items() if record.error] == failing
