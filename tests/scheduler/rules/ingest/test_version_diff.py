"""How the differences between two versions of a DAG are worded."""

import pytest

from dag_parser.spec.dag import DagSettings, DagSpec
from scheduler.rules.ingest.version_diff import VersionContent, differences
from tests.scheduler.rules.literals import DAILY, HOURLY, clock, task


def version(*tasks, cron=HOURLY, catchup="all", file="d.py", code="v1", **settings):
    head = DagSettings("d", clock=clock(cron, catchup=catchup), **settings)
    return VersionContent(DagSpec(head, tasks or (task("a"),)), "/dags", file, {"lib.py": code})


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (version(), {}),
        (version(code="v2"), {"code": "lib.py"}),
        (version(cron=DAILY, code="v2"), {"schedule": "0 * * * * -> 0 0 * * *"}),
        (version(catchup="off"), {"schedule": "catchup all -> off"}),
        (version(timezone="Asia/Tokyo"), {"schedule": "timezone UTC -> Asia/Tokyo"}),
        (version(task("b")), {"tasks": "+b, -a"}),
        (version(task("a", retries=2, pool="p")), {"tasks": "a (retries, pool)"}),
        (version(max_active_runs=1), {"settings": "max_active_runs 16 -> 1"}),
        (version(tags=("new",)), {"settings": "tags"}),
        (version(file="e.py"), {"location": "now /dags/e.py"}),
    ],
)
def test_differences(new, expected):
    assert {each.kind: each.detail for each in differences(version(), new)} == expected
