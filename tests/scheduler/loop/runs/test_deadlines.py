import pytest

from dag_parser.spec.attempt import Result
from tests.support.commands import Dagbeat
from tests.support.rig import HEADER


def define(rig, arguments, now="2026-01-01"):
    imports = "from dag_parser.dynamic.triggers import *"
    rig.define(f"{imports}\nwith DAG('d', on_sla_miss_callback=print, {arguments}): op()", now)
    rig.step()


def told(rig):
    """Makes the callbacks that are owed."""
    jobs = {token: job.callback for token, job in rig.live().items() if job.callback}
    for token in jobs:
        rig.executor.end(token, Result("success"))
    rig.step()
    return [callback.error for callback in jobs.values()]


def test_a_miss_without_any_run_is_told_once_with_the_reason(rig):
    define(rig, "schedule='0 5 * * *', timezone='Europe/Paris', deadlines=SucceededBy('07:00')")
    rig.pause()
    rig.step("2026-01-01 05:59")
    assert told(rig) == []
    rig.step("2026-01-01 06:00")
    rig.restart()
    rig.step()
    (message,) = told(rig)
    assert "succeeded by 07:00, at 2026-01-01 07:00 CET" in message
    assert "dagbeat dags unpause d" in message
    rig.restart()
    rig.step("2026-01-01 23:00")
    assert (told(rig), rig.runs()) == ([], [])


@pytest.mark.parametrize("schedule", ["'0 5 * * 1-5'", None])
def test_a_late_success_does_not_count_for_the_next_day(rig, schedule):
    define(rig, f"schedule={schedule}, deadlines=SucceededBy('7:00')")
    misses = []
    for day, done in ((1, "07:30"), (2, "07:30"), (3, "06:00")):
        rig.step(f"2026-01-0{day} 05:00")
        if not schedule:
            rig.trigger()
        for time in sorted([done, "07:00"]):
            rig.step(f"2026-01-0{day} {time}")
            misses += [day] * len(told(rig))
            if time == done:
                rig.finish()
    assert misses == [1, 2]


def test_a_miss_during_downtime_is_told_afterwards(rig):
    define(rig, "schedule='0 5 * * *', deadlines=SucceededBy('07:00')")
    rig.restart()
    rig.step("2026-01-04 09:00")
    assert len(told(rig)) == 1


def test_an_age_is_told_once_each_time_that_it_is_passed(rig):
    define(rig, "deadlines=[NeverOlderThan('2h')]")
    seen = []
    for time in ("01:59", "02:00", "05:00", "06:59", "07:00", "12:00"):
        rig.step(f"2026-01-01 {time}")
        seen.append(len(told(rig)))
        if time == "05:00":
            rig.trigger()
            rig.finish()
    assert seen == [0, 1, 0, 0, 1, 0]
    assert [row["outcome"] for row in rig.history(problems=True)] == ["late", "late"]


@pytest.mark.parametrize("is_done", [True, False])
def test_a_tick_is_owed_whatever_its_interval(rig, is_done):
    schedule = "BusinessDayOfMonth(3, at='06:00', covers='previous_month')"
    define(rig, f"schedule={schedule}, deadlines=SucceededBy('07:00')")
    rig.step("2026-01-05 06:00")
    assert len(rig.runs()) == 1
    if is_done:
        rig.finish()
    rig.step("2026-01-05 07:00")
    assert len(told(rig)) == (not is_done)


@pytest.mark.parametrize("day", ["2026-03-29", "2026-10-25"])
def test_a_time_that_daylight_saving_skips_or_repeats_is_missed_once(rig, day):
    define(rig, "timezone='Europe/Paris', deadlines=SucceededBy('02:30')", day)
    messages = []
    for time in ("00:30", "01:00", "01:30", "02:30", "12:00"):
        rig.step(f"{day} {time}")
        messages += told(rig)
    assert len(messages) == 1


def test_a_success_that_leaves_it_too_old_is_the_same_miss(rig):
    define(rig, "deadlines=NeverOlderThan('1h')")
    messages = []
    for hour in (2, 4, 6):
        rig.trigger()
        rig.step(f"2026-01-01 0{hour}:00")
        messages += told(rig)
        rig.finish()
    assert (len(messages), len(rig.history(problems=True))) == (1, 1)


def test_serve_reports_a_miss_with_its_causes(tmp_path):
    source = "with DAG('d', deadlines=SucceededBy('07:00')): op()"
    with Dagbeat(tmp_path, f"sqlite:///{tmp_path}/db") as dagbeat:
        dagbeat.write({"d.py": f"{HEADER}from dag_parser.dynamic.triggers import *\n{source}"})
        dagbeat.call("ingest")
        for now in ("2026-01-04 06:00", "2026-01-04 08:00"):
            dagbeat.environment["DAGBEAT_NOW"] = now
            dagbeat.run("serve", "--no-watch", "--until-idle")
        (miss,) = dagbeat.json("history", "d")
    assert "missed its deadline" in miss["reason"] and "runs only when asked" in miss["reason"]
