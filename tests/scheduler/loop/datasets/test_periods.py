"""DAGs that run once for each hour, day, week or month that their datasets cover."""

from datetime import timedelta

import pytest

from scheduler.actions import backfills, why
from scheduler.rules.requests import Clear, Mark, Prune
from tests.support.rig import at, short

HOURLY = """
    with DAG("clicks", schedule="@hourly", start_date="{start}", date_by="interval_start"):
        op(outlets=[a])
    with DAG("d", schedule={{"datasets": [a], "group_by": "day"}}, timezone="{zone}"):
        op(outlets=[b])
    """
BELOW = """
    with DAG("after", schedule=[b]): op()
    with DAG("weekly", schedule={"datasets": [b], "group_by": "week"}): op()
    """


def hourly(start="2026-03-10", zone="UTC"):
    return HOURLY.format(start=start, zone=zone)


def consumer(condition="[a]", period="day", more=""):
    return (
        f'with DAG("d", schedule={{"datasets": {condition}, "group_by": "{period}"}}{more}): op()'
    )


def messages(rig, **options):
    reasons = why.explain(rig.installation, "d", **options)["reasons"]
    return " ".join(reason["message"] for reason in reasons)


def previewed(rig, *args, **options):
    planned = backfills.preview(rig.installation, rig.plan(*args, **options).plan)
    runs = (each for each in planned if each.step.runs and each.dag_id != "clicks")
    return [f"{each.dag_id} {short(each.tick.dates.logical_date)}" for each in runs]


def test_with_23_hours_it_waits_and_why_names_the_hour(rig):
    rig.define(hourly(), now="2026-03-10T06:00")
    rig.step()
    rig.end(count=5)
    rig.end(state="failed")
    rig.finish("2026-03-11")
    assert rig.runs() == []
    gap = "waits for data: a for 2026-03-10 05:00:00 UTC to 2026-03-10 06:00:00 UTC."
    assert gap in messages(rig) and gap in messages(rig, at="2026-03-10")
    assert rig.interval_states() == {"03-10 00:00": "missing"}
    rig.restart()
    rig.edit(Clear, "2026-03-10T05:00", "clicks")
    rig.finish()
    assert (rig.dates(), rig.intervals()) == (["03-10 00:00"], [("03-10 00:00", "03-11 00:00")])
    assert rig.consumed() == ["a" * 24]


def test_a_day_of_23_hours_runs_once_after_them(rig):
    rig.define(hourly("2026-03-28T23:00", "Europe/Paris"), now="2026-03-29T21:00")
    rig.finish()
    assert rig.runs() == []
    rig.finish("2026-03-29T22:00")
    assert rig.intervals() == [("03-28 23:00", "03-29 22:00")]
    assert rig.consumed() == ["a" * 23]


def test_an_hour_that_spans_midnight_counts_for_both_days(rig):
    rig.define(hourly("2026-03-09T18:00", "Asia/Kolkata"), now="2026-03-11T19:00")
    rig.finish()
    assert rig.dates() == ["03-09 18:30", "03-10 18:30"]
    rig.edit(Clear, "2026-03-10T18:00", "clicks")
    rig.finish()
    assert list(rig.interval_states().values()) == ["missing", "stale", "stale"]
    assert len(rig.runs()) == 2


@pytest.mark.parametrize(
    ("period", "count", "first"),
    [
        ("hour", 40 * 24, ("02-25 00:00", "02-25 01:00")),
        ("day", 40, ("02-25 00:00", "02-26 00:00")),
        (" Week ", 5, ("03-02 00:00", "03-09 00:00")),
        ("month", 1, ("03-01 00:00", "04-01 00:00")),
    ],
)
def test_one_write_starts_each_whole_period_in_it(rig, period, count, first):
    source = consumer(period=period, more=", max_active_runs=300")
    rig.define(source.replace("op()", "EmptyOperator(task_id='t')"), now="2026-05-01")
    rig.write("a", "2026-02-25", "2026-04-06")
    assert (len(rig.runs()), rig.intervals()[0]) == (count, first)
    assert rig.table("pending_periods") == []


def test_each_dataset_that_the_condition_needs_must_cover_all_of_it(rig):
    rig.define(consumer("a & (b | c)"), now="2026-03-05")
    rig.write("a", "2026-03-01", "2026-03-02")
    rig.write("b", "2026-03-01T00:00", "2026-03-01T12:00")
    rig.write("c", "2026-03-01T12:00", "2026-03-02")
    rig.emit("b")
    assert rig.runs() == []
    rig.write("c", "2026-03-01", "2026-03-01T12:00")
    assert rig.dates() == ["03-01 00:00"]


def test_a_run_that_withholds_its_outlet_covers_its_hour(rig):
    rig.define(hourly(), now="2026-03-10T23:00")
    rig.finish()
    rig.step("2026-03-11")
    rig.end("clicks", events=())
    assert rig.consumed() == ["a" * 23]


def test_why_and_the_leader_agree_on_an_hour_that_a_retired_producer_withheld(rig):
    rig.define(hourly(), now="2026-03-10T01:00")
    rig.step()
    rig.end("clicks", events=())
    rig.define(consumer(), now="2026-03-11")
    rig.write("a", "2026-03-10T01:00", "2026-03-11")
    rig.step()
    assert rig.runs() == []
    assert "a for 2026-03-10 00:00:00 UTC to 2026-03-10 01:00:00 UTC." in messages(rig)


def test_why_suggests_a_repair_only_for_a_gap_that_it_would_fill(rig):
    def remedies(day):
        reasons = why.explain(rig.installation, "d", at=day)["reasons"]
        return [each["remedy"] for each in reasons if "waits for data" in each["message"]]

    rig.define(hourly(start="2026-03-09T23:00"), now="2026-03-10T01:00")
    rig.step()
    rig.end("clicks", count=1)
    rig.end("clicks", state="failed")
    rig.finish("2026-03-10T03:00")
    assert remedies("2026-03-09") == [None]
    hour = "--from 2026-03-10T00:00:00+00:00 --to 2026-03-10T01:00:00+00:00"
    assert remedies("2026-03-10") == [f"dagbeat repair clicks d {hour} --missing"]


def test_covered_periods_wait_through_a_pause_and_a_restart_and_keep_the_limit(rig):
    rig.define(consumer(more=", max_active_runs=2"), now="2026-03-10")
    rig.pause()
    rig.write("a", "2026-03-01", "2026-03-06")
    assert "is covered, and waits" in messages(rig)
    rig.restart()
    rig.pause(False)
    assert rig.live_dates() == ["03-01 00:00", "03-02 00:00"]
    rig.restart()
    rig.finish()
    assert rig.states() == ["success"] * 5


def test_its_dates_bound_the_periods(rig):
    rig.define(consumer(more=", start_date='2026-03-02', end_date='2026-03-03'"), now="2026-03-10")
    rig.write("a", "2026-03-01", "2026-03-06")
    assert rig.dates() == ["03-02 00:00", "03-03 00:00"]


def test_writes_from_before_its_first_ingest_count_as_coverage(rig):
    rig.define(hourly().partition('with DAG("d"')[0], now="2026-03-10T12:00")
    rig.finish()
    rig.define(hourly())
    rig.finish("2026-03-11")
    assert rig.dates() == ["03-10 00:00"]


def test_a_backfill_covers_but_starts_nothing(rig):
    rig.define(hourly("2026-03-11T12:00"), now="2026-03-11T12:30")
    rig.backfill("2026-03-10", "2026-03-11T11:00", "clicks")
    rig.finish()
    assert rig.runs() == []
    assert "is covered, but no live write" in messages(rig)
    rig.finish("2026-03-12")
    assert rig.dates() == ["03-11 00:00"]


@pytest.mark.parametrize("reverse", [False, True])
def test_downstream_uses_each_dags_own_periods(rig, reverse):
    rig.define(hourly("2027-01-01") + BELOW, now="2026-04-01")
    asked = "2026-03-08T12:00", "2026-03-16T03:00", "clicks"
    expected = {f"{name} 03-{day:02} 00:00" for name in ("d", "after") for day in range(9, 16)}
    expected.add("weekly 03-09 00:00")
    assert sorted(previewed(rig, *asked, downstream=True, reverse=reverse)) == sorted(expected)
    number = rig.backfill(*asked, downstream=True, reverse=reverse)
    rig.end()
    rig.restart()
    rig.finish()
    made = [f"{name} {date}" for name in ("after", "d", "weekly") for date in rig.dates(name)]
    assert made == sorted(expected)
    summary = rig.backfill_summary(number)
    assert summary["state"] == "success"
    assert summary["succeeded"] + summary["left_alone"] == summary["total"]
    assert rig.plan_repair(first="2026-03-01").plan is None


def test_downstream_runs_again_each_day_that_its_hours_touch(rig):
    rig.define(hourly(), now="2026-03-13")
    rig.finish()
    asked = "2026-03-10T22:00", "2026-03-11T01:00", "clicks"
    options = {"downstream": True, "reprocess": "all"}
    assert previewed(rig, *asked, **options) == ["d 03-10 00:00", "d 03-11 00:00"]
    before = len(rig.executor.started)
    rig.backfill(*asked, **options)
    rig.finish(timedelta(seconds=1))
    assert [each.run.dag_id for each in rig.executor.started[before:]] == ["clicks"] * 4 + ["d"] * 2
    assert set(rig.interval_states().values()) == {"fresh"}


def test_a_failed_hour_blocks_its_day_until_it_is_cleared(rig):
    rig.define(hourly("2027-01-01"), now="2026-04-01")
    number = rig.backfill("2026-03-10", "2026-03-10", "clicks", downstream=True)
    rig.end(count=1, state="failed")
    rig.finish()
    assert (rig.backfill_summary(number)["blocked"], rig.runs()) == (1, [])
    rig.edit(Clear, "2026-03-10T00:00", "clicks")
    rig.finish()
    assert (rig.backfill_summary(number)["state"], rig.dates()) == ("success", ["03-10 00:00"])


def test_its_own_backfill_and_a_manual_run_use_its_periods(rig):
    rig.define(hourly("2027-01-01", "Asia/Tokyo"), now="2026-04-01")
    rig.backfill("2026-03-10", "2026-03-11")
    rig.trigger(logical_date="2026-03-20T15:00")
    rig.finish()
    assert [start for start, _ in rig.intervals()] == ["03-09 15:00", "03-10 15:00", "03-20 15:00"]


@pytest.mark.parametrize("mark", [{"state": "skipped"}, {"state": "success", "events": False}])
def test_a_failed_hour_that_is_marked_without_a_write_lets_its_day_run(rig, mark):
    rig.define(hourly(), now="2026-03-11")
    rig.step()
    rig.end(count=1, state="failed")
    rig.finish()
    rig.edit(Mark, "2026-03-10T00:00", "clicks", **mark)
    assert rig.live_dates() == ["03-10 00:00"]


def test_a_day_of_25_hours_runs_once_after_them(rig):
    rig.define(hourly("2026-10-24T22:00", "Europe/Paris"), now="2026-10-25T22:00")
    rig.finish()
    assert rig.runs() == []
    rig.finish("2026-10-25T23:00")
    assert rig.consumed() == ["a" * 25]


def test_a_period_that_was_pruned_does_not_run_again(rig):
    rig.define(consumer(), now="2026-03-10")
    rig.write("a", "2026-03-01", "2026-03-03")
    rig.finish()
    rig.ask(Prune(tuple(row.id for row in rig.table("runs")), at("2027-01-01")))
    rig.write("a", "2026-03-01", "2026-03-04")
    assert rig.dates() == ["03-03 00:00"]


def test_a_later_write_of_either_dataset_of_an_or_starts_nothing_and_makes_it_stale(rig):
    rig.define(consumer("a | b"), now="2026-03-02")
    rig.write("a", "2026-03-01", "2026-03-02")
    rig.finish()
    rig.write("b", "2026-03-01", "2026-03-02")
    assert (rig.states(), rig.interval_states()) == (["success"], {"03-01 00:00": "stale"})
