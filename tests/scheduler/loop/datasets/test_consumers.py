"""Dataset events and their consumers. A name in brackets is the public report of the fault."""

from scheduler.rules.requests import Clear

PRODUCERS = """
        for name, dataset in {"pa": a, "pb": b}.items():
            with DAG(name, schedule="@daily", start_date="2025-12-30"):
                op(outlets=[dataset])
"""


def test_only_a_success_emits(rig):
    rig.define('with DAG("p"): op(outlets=[a])\nDAG("d", schedule=[a])')
    for result in {"state": "failed"}, {"state": "skipped"}, {"events": ()}:
        rig.trigger("p")
        rig.end(**result)
    assert rig.table("events") == []
    rig.trigger("p")
    rig.end()
    assert rig.states() == ["success"]
    assert rig.table("pending_events") == []


def test_events_during_a_run_all_go_to_one_next_run(rig):
    """[airflow 56050]"""
    rig.define('with DAG("d", schedule=[a]): op()')
    rig.emit("a", "a", "a", "a")
    assert len(rig.live()) == 1
    rig.finish()
    assert rig.consumed() == ["a", "aaa"]


def test_all_means_each_dataset_and_not_a_count(rig):
    """[airflow 56541]"""
    rig.define('DAG("d", schedule=[Dataset(f"s{n}") for n in range(16)])')
    rig.emit(*(f"s{n}" for n in range(15)), "s0")
    rig.restart()
    rig.step()
    assert rig.runs() == []
    rig.emit("s15")
    assert len(rig.show()["dataset_events"]) == 17


def test_any_and_nested_conditions(rig):
    rig.define(
        """
        DAG("any", schedule={"datasets": [a, b], "trigger_type": "any"})
        DAG("d", schedule=a & (b | c))
        """
    )
    rig.emit("c", "b", "a", "a")
    assert rig.consumed("any") == ["b", "a", "a"]
    assert rig.consumed() == ["cba"]


def test_a_failed_runs_events_still_count_but_start_nothing(rig):
    rig.define('with DAG("d", schedule=[a, b]): op()')
    rig.emit("a", "b")
    rig.end(state="failed")
    rig.restart()
    rig.step()
    assert rig.states() == ["failed"]
    rig.emit("a")
    rig.finish()
    rig.emit("a")
    assert rig.consumed() == ["ab", "aba"]


def test_a_cleared_run_that_succeeds_uses_its_events_up(rig):
    rig.define('with DAG("d", schedule=[a, b]): op()')
    rig.emit("a", "b")
    rig.end(state="failed")
    rig.edit(Clear)
    rig.emit("a")
    rig.finish()
    assert rig.states() == ["success"]
    rig.emit("b")
    assert rig.consumed() == ["ab", "ab"]


def test_a_run_spans_its_events(rig):
    rig.define(PRODUCERS + '        DAG("d", schedule=[a, b])')
    rig.step()
    rig.end("pa")
    rig.end("pb", count=1)
    assert (rig.dates(), rig.intervals()) == (["01-01 00:00"], [("12-29 00:00", "01-01 00:00")])


def test_grouping(rig):
    rig.define(
        PRODUCERS
        + """
        with DAG("each", schedule={"datasets": [a], "group_by": "event"}): op()
        with DAG("d", schedule={"datasets": [a, b], "group_by": "interval"}): op()
        """
    )
    rig.step()
    rig.end("pa", state="failed", count=1)
    rig.end("pa")
    rig.end("pb", count=1)
    assert rig.runs() == []
    rig.end("each", state="failed")
    rig.restart()
    rig.finish()
    assert rig.intervals("each") == rig.intervals() == rig.intervals("pa")[1:]
    assert (rig.consumed("each"), rig.states("each")) == (["a", "a"], ["failed", "success"])
    assert rig.consumed() == ["ab", "ab"]


def test_events_wait_through_a_pause_and_until_start_date_but_not_past_end_date(rig):
    rig.define('DAG("other")')
    rig.emit("a")
    rig.define(
        """
        DAG("d", schedule=[a])
        DAG("later", schedule=[a], start_date="2026-01-02", end_date="2026-01-03")
        """
    )
    rig.pause()
    rig.emit("a", "a")
    assert rig.runs() == rig.runs("later") == []
    rig.step("2026-01-02")
    rig.pause(False)
    assert rig.consumed() == rig.consumed("later") == ["aa"]
    rig.step("2026-01-04")
    rig.emit("a")
    assert [row["outcome"] for row in rig.history("later")] == ["started", "skipped"]


def test_an_edited_condition_keeps_the_events_that_it_still_names(rig):
    rig.define('DAG("d", schedule=[a, b, c])')
    rig.emit("a", "b")
    rig.define('DAG("d", schedule=[a])')
    rig.step()
    assert (rig.consumed(), rig.table("pending_events")) == (["a"], [])


def test_a_key_makes_an_emit_idempotent(rig):
    rig.define('DAG("d", schedule=[a])')
    assert rig.emit("a", "a", key="k") == [[1, True], [1, False]]
    assert rig.consumed() == ["a"]
