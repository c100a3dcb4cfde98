"""Demand through the real engine, on a clock that moves a second at a time."""

from datetime import timedelta

import pytest

from dag_parser.sdk.schedules.demand import Tide, Wave, Window
from dag_parser.spec.attempt import EmittedEvent, Result
from scheduler.actions import demand
from scheduler.errors import UserError
from scheduler.rules.demand.propagation import Demand
from scheduler.rules.requests import ChangeDemand, SetPaused, SetWindow
from tests.support.rig import at

START = at("2024-01-01")
SDK = "from dag_parser.dynamic.triggers import *\n"
LINE = {"A": "", "B": "A", "C": "B"}


def define(rig, sources, **arguments):
    lines = [
        f"with DAG({name!r}, {arguments.get(name, '')}): "
        f"op(inlets={list(above)}, outlets=[{name!r}])"
        for name, above in sources.items()
    ]
    rig.define("\n".join([SDK, *lines]), "2024-01-01")


def tide(name, limit):
    return ChangeDemand(name, "stand", Tide(limit).spec)


def wave(name):
    return ChangeDemand(name, "stand", Wave.spec)


def seconds(instant):
    return round((instant - START).total_seconds())


def play(rig, lengths, orders, until, quiet=(), failing=(), restart=False):
    """`quiet` and `failing` name runs by their DAG and the second at which they start."""
    for second in range(until + 1):
        rig.clock.instant = START + timedelta(seconds=second)
        for token, assignment in rig.live().items():
            name, began = assignment.run.dag_id, seconds(assignment.run.started_at)
            if began + lengths.get(name, 1) <= second:
                events = () if (name, began) in quiet else (EmittedEvent(name),)
                state = "failed" if (name, began) in failing else "success"
                rig.executor.end(token, Result(state, events=events))
        rig.step()
        for request in orders.get(second, ()):
            rig.ask(request)
        if restart:
            rig.engine.memory = None


def ran(rig, name):
    return " ".join(
        f"{seconds(row['at'])}@{seconds(at(row['reason'].rpartition(' ')[2]))}"
        + "p" * (row["outcome"] == "skipped")
        for row in rig.history(name)
    )


WINDOW = Window("w", every=24, start="00:00:02", duration=3).spec("UTC")
CASES = {
    "pulse": (
        {"A": "", "B": "A", "C": "A", "E": "A", "D": "BC"},
        {"B": 2, "C": 5},
        {0: [ChangeDemand("D", "pulse")], 10: [ChangeDemand("B", "pulse")]},
        16,
        {"A": "0@0 10@10", "B": "1@0 11@10", "C": "1@0", "D": "6@0", "E": ""},
    ),
    "tap": (
        LINE,
        {"B": 3},
        {0: [ChangeDemand("C", "tap")], 20: [ChangeDemand("C", "tap")]},
        26,
        {"A": "0@0 1@1 4@4 20@20", "B": "1@0 4@1 20@4", "C": "4@0 20@1"},
    ),
    "wave": (
        LINE,
        {"B": 3},
        {0: [wave("C")], 12: [ChangeDemand("C", "sleep")]},
        18,
        {"A": "0@0 1@1 4@4 7@7 10@10", "B": "1@0 4@1 7@4 10@7", "C": "4@0 7@1 10@4"},
    ),
    "tide": (
        {"A": "", "B": "A"},
        {"B": 5},
        {0: [tide("B", 2)]},
        12,
        {"A": "0@0 2@2 4@4 6@6 8@8 10@10 12@12", "B": "1@0 6@4 11@10"},
    ),
    "window": (
        {"A": "", "B": "A"},
        {},
        {0: [SetWindow("A", "w", WINDOW), wave("B")]},
        52,
        {"A": "2@5 26@29 50@53", "B": "3@5 27@29 51@53"},
    ),
    "tide over a window": (
        {"A": "", "B": "A"},
        {},
        {0: [SetWindow("A", "w", WINDOW), tide("B", 24)]},
        28,
        {"A": "2@5 26@29", "B": "3@5 27@29"},
    ),
    "passes": (
        LINE,
        {"A": 2},
        {0: [wave("C")]},
        9,
        {"A": "0@0 2@2 4@4 6@6 8@8", "B": "2@0 4@2p 6@4p 8@6", "C": "3@0 4@2p 6@4p 9@6"},
    ),
    "two cadences": (
        {"A": "", "L": "A", "R": "A"},
        {"L": 3},
        {0: [wave("L"), tide("R", 12)], 17: [ChangeDemand("L", "sleep")]},
        38,
        {
            "A": "0@0 1@1 4@4 7@7 10@10 12@12 13@13 16@16 24@24 36@36",
            "L": "1@0 4@1 7@4 10@7 13@12 16@13",
            "R": "1@0 13@12 25@24 37@36",
        },
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_worked_cases_with_memory_lost_every_second(rig, case):
    sources, lengths, orders, until, expected = CASES[case]
    define(rig, sources)
    quiet = {("A", 2), ("A", 4)} if case == "passes" else ()
    play(rig, lengths, orders, until, quiet, restart=rig.database.postgres)
    assert {name: ran(rig, name) for name in expected} == expected


def blocker(rig, name):
    return demand.status(rig.installation, name)[-1]["blocker"]


@pytest.mark.parametrize(
    ("order", "starts"),
    [(wave("B"), [0, 3, 8, 17]), (tide("B", 6), [0, 6, 12]), (ChangeDemand("B", "pulse"), [0])],
)
def test_a_failure_blocks_what_is_below_and_is_tried_again(rig, order, starts):
    define(rig, {"A": "", "B": "A"})
    play(
        rig,
        {},
        {0: [order]},
        18 if order == wave("B") else 16,
        failing={("A", n) for n in range(20)},
    )
    assert [seconds(run["started_at"]) for run in rig.runs("A")] == starts
    assert (blocker(rig, "B")["code"], blocker(rig, "B")["dag_id"]) == ("failed", "A")
    rig.ask(ChangeDemand("B", "wake"))
    rig.end("A")
    assert rig.states("B") == ["running"]


def test_a_failed_run_is_no_baseline_for_a_pass(rig):
    define(rig, {"A": "", "B": "A"})
    orders = {second: [ChangeDemand("B", "pulse")] for second in (0, 5, 10)}
    play(rig, {}, orders, 12, quiet={("A", 5), ("A", 10)}, failing={("B", 1)})
    assert ran(rig, "B") == "1@0 6@5 11@10p"
    assert [row["outcome"] for row in rig.history("B", problems=True)] == ["started"]


def test_a_clock_feeds_demand_and_a_backfill_does_not(rig):
    define(rig, {"A": "", "B": "A"}, A="schedule='0 5 * * *'", B="demand=Tide('1d')")
    rig.pause(dag_id="A")
    rig.backfill("2023-12-01", "2023-12-01", "A")
    rig.finish()
    assert (rig.runs("B"), blocker(rig, "B")["remedy"]) == ([], "dagbeat dags unpause A")
    rig.jump("2024-01-01 05:00")
    rig.pause(False, dag_id="A")
    rig.finish()
    assert [run["run_type"] for run in rig.runs("A")] == ["backfill", "scheduled"]
    assert [run["freshness"] for run in rig.runs("B")] == [at("2024-01-01 05:00")]


def test_a_command_outlasts_ingest_until_the_declaration_changes(rig):
    def standing(declared):
        define(rig, {"A": ""}, A=declared)
        rig.step()
        return demand.status(rig.installation, "A")[0]["standing"]

    assert standing("demand=Wave()") == "wave"
    rig.ask(tide("A", "2h"))
    assert standing("demand=Wave(), tags=['x']") == "tide 2h"
    assert standing("demand=Tide('1d')") == "tide 1d"


def test_cycles_and_overlapping_windows_are_refused(rig):
    define(rig, {"A": "B", "B": "A", "C": "B", "S": "S"})
    with pytest.raises(UserError, match="B -> A -> B"):
        rig.ask(ChangeDemand("C", "tap"))
    rig.ask(ChangeDemand("S", "tap"))
    assert rig.states("S") == ["running"]

    def add(name, **arguments):
        rig.ask(SetWindow("S", name, Window(name, **arguments).spec("Europe/Paris")))

    add("week", every="1h", duration="10m", on="mon-fri")
    add("weekend", every="1d", on="Saturday, SUN")
    add("between", every="1d", start="2:10", duration="50m", on="MON")
    with pytest.raises(UserError, match="overlap"):
        add("late", every="1d", start="23:05", duration="1m", on="THU")


def test_a_pass_visits_only_what_has_changed(rig, monkeypatch):
    sources = {f"{kind}{n}": [f"a{n}"] * (kind == "b") for n in range(500) for kind in "ab"}
    daily = "windows=[Window('w', every='1d', start='02:00', duration='1h')]"
    define(rig, sources, **{name: daily if name < "b" else "demand=Wave()" for name in sources})
    rig.step()
    visited, settle = [], Demand.settle

    def counting(self, now, is_free):
        return settle(self, now, lambda node: visited.append(node.dag_id) or is_free(node))

    monkeypatch.setattr(Demand, "settle", counting)
    rig.ask(ChangeDemand("b7", "pulse"))
    assert set(visited) == {"a7", "b7"}


@pytest.mark.parametrize(
    ("day", "start", "hours"),
    [
        ("2024-03-30", "02:00", [1, 1, 0]),  # the clocks jump over the second
        ("2024-03-30", "05:00", [4, 3, 3]),
        ("2024-10-26", "02:00", [0, 0, 1]),
    ],
)
def test_a_nightly_window_is_used_once_a_day_as_the_clocks_change(rig, day, start, hours):
    window = f"Window('w', every='1d', start='{start}', duration='1h', timezone='Europe/Paris')"
    rig.define(f"{SDK}with DAG('d', demand=Tide('1d'), windows=[{window}]): op()", day)
    for _ in range(3 * 24):
        rig.finish()
        rig.jump(timedelta(hours=1))
    assert [run["started_at"].hour for run in rig.runs()] == hours


def test_windows_that_meet_only_as_the_clocks_change_are_accepted(rig):
    define(rig, {"A": ""})
    for name in ("02:30", "03:30"):
        window = Window(name[:2], every="1d", start=name, duration="10m").spec("Europe/Paris")
        rig.ask(SetWindow("A", window.name, window))
    assert len(demand.status(rig.installation, "A")[0]["windows"]) == 2


def test_a_new_source_hears_of_held_demand(rig):
    define(rig, {"A": "", "B": "A"}, B="demand=Wave()")
    rig.step()
    define(rig, {"A": "", "N": "", "B": "AN"}, B="demand=Wave()")
    rig.finish()
    assert rig.states("B") == ["success"]


def test_a_wave_waits_behind_a_parked_run(rig):
    define(rig, {"A": ""}, A="demand=Wave(), default_args={'depends_on_past': True}")
    play(rig, {}, {}, 8, failing={("A", 0)})
    assert rig.states("A") == ["failed", "queued"]


def test_a_tide_rests_outside_its_dates_and_in_a_pause(rig):
    dates = "start_date='2024-01-01 00:00:03', end_date='2024-01-01 00:00:12'"
    define(rig, {"A": "", "B": "A"}, B=f"demand=Tide(3), {dates}")
    play(rig, {}, {5: [SetPaused("B", True)], 10: [SetPaused("B", False)]}, 18)
    assert ran(rig, "A") == "3@3 10@10"
