"""A new polled kind of trigger takes four source files, and then works everywhere.

It is the example of docs/contributing.md, under names that no real kind will take.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[4]

SPEC = '''
class TestOnlyDiskSpec(PolledSpec, frozen=True, kw_only=True, tag="testonly"):
    """Fire when a disk becomes low on free space."""

    path: Annotated[str, Option("A folder on the disk.", "path", required=True)]
    percent: Annotated[int, Option("The free space that counts as low. Default: 10.")]

    @property
    def subject(self) -> str:
        return f"under {self.percent}% free at {self.path}"

    def firing_reason(self, events: int) -> str:
        return "the disk became low on space"
'''

SDK_CLASS = '''
class TestOnlyDisk(Trigger):
    """Fires when the disk that holds `path` comes to have less than `percent` of its space free."""

    spec: specs.TestOnlyDiskSpec

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        percent: int = 10,
        poll_interval: Duration = 60,
        **common: Unpack[TriggerArguments],
    ) -> None:
        self.spec = specs.TestOnlyDiskSpec(
            path=_path("path", path),
            percent=_count("percent", percent, 100),
            poll_interval=_poll_interval(poll_interval),
            **self._common(common, "queue"),
        )
'''

POLL = '''"""Polls a `TestOnlyDisk` trigger."""

import json
import shutil

from dag_parser.spec.triggers import PollRequest, PollResult, TestOnlyDiskSpec, resolve_path


def poll_disk(spec: TestOnlyDiskSpec, poll: PollRequest) -> PollResult:
    """Fire if the disk is low, and was not at the last poll."""
    usage = shutil.disk_usage(resolve_path(poll.folder, spec.path))
    level = "low" if 100 * usage.free < spec.percent * usage.total else "enough"
    event = json.dumps({"type": "testonly", "free_bytes": usage.free})
    return PollResult(level, (event,) if level == "low" and poll.cursor != "low" else ())
'''

# By file: what is there, and what takes its place.
EDITS = {
    "dag_parser/spec/triggers.py": {"AnyPolled = ": f"{SPEC}\n\nAnyPolled = TestOnlyDiskSpec | "},
    "dag_parser/sdk/triggers.py": {
        "class Change(": f"{SDK_CLASS}\n\nclass Change(",
        "__all__ = [": '__all__ = ["TestOnlyDisk",',
    },
    "dag_parser/runtime/polling/registry.py": {
        "import conditions,": "import conditions, testonly,",
        "specs.GitSpec:": "specs.TestOnlyDiskSpec: testonly.poll_disk, specs.GitSpec:",
    },
}

DAG = """
from dag_parser.dynamic import DAG, EmptyOperator
from dag_parser.dynamic.triggers import TestOnlyDisk

with DAG("tidy", triggers=[TestOnlyDisk(".", percent=100)]):
    EmptyOperator(task_id="t")
"""


def test_a_new_polled_kind_works_without_other_edits(tmp_path):
    source = tmp_path / "source"
    for package in ("dag_parser", "scheduler", "migrations"):
        shutil.copytree(ROOT / package, source / package)
    (source / "dag_parser/runtime/polling/testonly.py").write_text(POLL)
    for name, edits in EDITS.items():
        text = (source / name).read_text()
        for old, new in edits.items():
            assert text.count(old) == 1, f"{name} no longer has one {old!r}"
            text = text.replace(old, new)
        (source / name).write_text(text)

    environment = os.environ | {"PYTHONPATH": f"{source}{os.pathsep}{ROOT}"}
    command = [sys.executable, "-P", __file__, tmp_path]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr


def use_the_new_kind(folder):
    from tests.support.api import site

    with site(folder, None) as it:
        dagbeat, admin = it.dagbeat, it.key("admin")
        dagbeat.write({"tidy.py": DAG})
        dagbeat.call("ingest")
        [declared] = dagbeat.json("triggers", "list", "tidy")
        assert (declared["kind"], declared["on"]) == ("testonly", "under 100% free at .")

        assert "low on free space" in dagbeat.call("triggers", "add", "--help").out
        usage = " ".join(dagbeat.call("triggers", "add", "testonly", "--help").out.split())
        assert "A folder on the disk. [required]" in usage and usage.count("[required]") == 1
        assert "[required]" not in dagbeat.call("triggers", "update", "--help").out
        assert "--path" in dagbeat.call("triggers", "add", "testonly", "plain", status=2).err
        added = dagbeat.json("triggers", "add", "testonly", "plain", "--path", "dags", "--disabled")
        updated = dagbeat.json("triggers", "update", added["id"], "--percent", "5")
        assert updated["on"] == f"under 5% free at {folder / 'dags'}"

        body = {"kind": "testonly", "path": ".", "poll_interval": "5m"}
        it.key("operate")("POST", "/dags/plain/triggers", body, status=403)
        posted = admin("POST", "/dags/plain/triggers", body, disabled=True)
        patched = admin("PATCH", f"/triggers/{posted['id']}", {"kind": "testonly", "percent": 7})
        assert (patched["settings"]["percent"], patched["settings"]["poll_interval"]) == (7, 300)
        assert "TestOnlyDisk" in it.client.app.openapi()["components"]["schemas"]

        assert "under 100% free" in dagbeat.call("why", "tidy").out
        assert dagbeat.json("triggers", "dry-run", declared["id"])["would_fire"]
        for page in ("/", "/dag/triggers?dag=tidy"):
            assert "under 100% free" in it.client.get(page, headers=admin.headers).text

        for other in ("daily", "governed"):
            dagbeat.call("dags", "pause", other)
        dagbeat.run("serve", "--until-idle")
        [firing] = dagbeat.json("triggers", "history", "tidy")
        assert firing["reason"] == "the disk became low on space"
        run = dagbeat.json("runs", "show", "tidy", firing["run_id"])
        assert (run["state"], run["trigger_events"][0]["type"]) == ("success", "testonly")


if __name__ == "__main__":
    use_the_new_kind(Path(sys.argv[1]))
