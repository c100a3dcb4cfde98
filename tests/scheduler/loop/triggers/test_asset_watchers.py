"""Asset watchers, with the real engine and real processes."""

import json
from datetime import timedelta

from scheduler.actions.triggers import manage
from scheduler.actions.why import explain
from tests.support.live import one_database

DAGS = """
    flag = Asset("flag", watchers=[AssetWatcher("w", FileDeleteTrigger(HERE + "/{}", 0.01))])
    twin = Asset("twin", watchers=[AssetWatcher("x", FileDeleteTrigger(HERE + "/{}", 0.01))])
    for name, asset in ("d", flag), ("e", flag), ("by_name", Asset("flag")), ("other", twin):
        with DAG(name, schedule=[asset]):
            EmptyOperator(task_id="t")
"""


def processes(rig):
    return [s.place.process.pid for s in rig.engine.slots if s.key.kind == "watcher" and s.started]


def test_one_process_gives_each_event_once_across_edits_and_restarts(live, tmp_path):
    def fire(name, runs):
        (tmp_path / name).touch()
        live.until(lambda: live.states() == ["success"] * runs)
        assert len(processes(live)) == 1 and live.engine.idle()

    live.define(DAGS.format("a", "a"))
    fire("a", 1)
    assert [len(live.runs(name)) for name in ("e", "by_name", "other")] == [1, 1, 1]
    extra = {"from_trigger": True, "payload": True}
    assert [(e.uri, json.loads(e.extra)) for e in live.table("events")] == [
        ("flag", extra),
        ("twin", extra),
    ]
    assert "w on flag waits for an event" in str(explain(live.installation, "by_name"))
    live.restart()
    fire("a", 2)
    live.define(DAGS.format("b", "b"))
    fire("b", 3)

    for name in "d", "e", "other":
        live.pause(dag_id=name)
    assert processes(live)
    live.pause(dag_id="by_name")
    live.until(lambda: not live.engine.slots)
    (tmp_path / "b").touch()
    live.pause(False)
    live.until(lambda: len(live.runs()) == 4)


@one_database
def test_a_failing_watcher_backs_off_and_recovers(live, tmp_path):
    live.define("""
        import asyncio, os

        class Flaky(BaseEventTrigger):
            async def run(self):
                os.unlink(HERE + "/cured")
                yield TriggerEvent({"on": date(2026, 1, 2)})
                await asyncio.sleep(600)

        with DAG("d", schedule=Asset("a", watchers=[AssetWatcher("w", Flaky())])):
            EmptyOperator(task_id="t")
    """)
    delays = []
    for _ in range(4):
        live.until(lambda: not live.engine.slots)
        live.restart()
        live.step()
        delays.append(live.engine.seconds_to_next_pass())
        live.jump(timedelta(seconds=delays[-1]))
    assert delays == [1, 1, 2, 4]
    assert "new try at 2026-01-01 00:00:08 UTC: FileNotFound" in str(
        explain(live.installation, "d")
    )
    assert [row["outcome"] for row in live.history(problems=True)] == ["missed"]
    assert manage.status(live.installation)["problems"][0]["log"]
    (tmp_path / "cured").touch()
    live.until(live.runs)
    assert json.loads(live.table("events")[0].extra)["payload"] == {"on": "2026-01-02"}
    assert not manage.status(live.installation)["problems"]
