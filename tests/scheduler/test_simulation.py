"""Simulations, held against what the live loop then does."""

import itertools
import random
import subprocess
from datetime import timedelta
from unittest import mock

import pytest
from sqlalchemy import update

from dag_parser.spec.attempt import EmittedEvent, Result
from scheduler.actions.simulate import simulate
from scheduler.errors import UserError
from scheduler.executors.supervisor.process_identity import identify
from scheduler.rules.requests import ChangeDemand
from scheduler.simulation import standalone
from scheduler.store.db import schema
from scheduler.store.runs import dag_runs
from tests.support.rig import at, short

MINUTE = timedelta(minutes=1)
TRIGGERS = "from dag_parser.dynamic.triggers import *\n"
SAME = "dag_id", "run_type", "logical_date", "started_at"


def generated(dice):
    """DAGs of three tasks, each of which heeds only earlier ones, and the minutes of each task."""
    lines, minutes = [TRIGGERS], {}
    for number in range(5):
        name, above = f"d{number}", [f"d{n}" for n in range(number)]
        some = dice.sample(above, min(len(above), dice.randint(1, 2)))
        overlap = dice.choice(["skip", "queue", "wait", "cancel", "parallel"])
        catchup = dice.choice(["all", "once", "off"])
        ways = [
            f"schedule='*/{dice.choice([5, 12])} * * * *', catchup={catchup!r}, "
            "start_date='2025-12-31 23:30'",
            f"triggers=[Cron('*/{dice.choice([4, 10])} * * * *', overlap={overlap!r})]",
            f"demand=Tide('{dice.randint(8, 20)}m')",
        ]
        if above:
            ways += [
                f"schedule=[Dataset(uri) for uri in {some}]",
                f"schedule=Dataset({some[0]!r}) | Dataset({some[-1]!r})",
                f"triggers=[OnDag({some[0]!r}, overlap={overlap!r})]",
                "demand=Wave()",
            ]
        way = dice.choice(ways)
        inlets = some if "demand" in way else []
        lines.append(
            f"with DAG({name!r}, {way}, max_active_runs={dice.randint(1, 3)}): "
            f"[op('x', inlets={inlets}), op('y')] >> op('z', outlets=[{name!r}])"
        )
        first = dice.randint(1, 6)
        minutes[name] = {"x": first, "y": 1, "z": dice.randint(1, 8)}
    return "\n".join(lines), minutes


def live(rig, minutes, until):
    """Each attempt succeeds after its task's minutes, and one that is told to stop does so."""
    while rig.clock.instant < at(until):
        rig.jump(MINUTE)
        for token, each in rig.live().items():
            name = each.run.dag_id
            if each.now + minutes[name][each.task_id] * MINUTE <= rig.clock.instant:
                events = (EmittedEvent(name),) if each.task_id == "z" else ()
                rig.executor.end(token, Result("success", events=events))
        rig.step()
        while stopped := rig.live().keys() & rig.executor.stopped:
            for token in stopped:
                rig.executor.end(token, Result("interrupted"))
            rig.step()


@pytest.mark.parametrize("seed", range(4))
def test_it_makes_the_runs_that_the_live_loop_makes(rig, seed):
    dice = random.Random(seed)
    source, minutes = generated(dice)
    rig.restart(slots=1000)
    rig.define(source)
    live(rig, minutes, "2026-01-01 00:12")
    rig.trigger(dice.choice(list(minutes)))
    rig.ask(ChangeDemand(dice.choice(list(minutes)), "pulse"))
    rig.pause(dag_id=f"d{dice.randint(2, 4)}", paused=dice.random() < 0.3)
    if clocked := [name for name in minutes if rig.dag(name).schedule]:
        rig.backfill("2025-12-31 22:00", "2025-12-31 23:40", clocked[0], downstream=True)

    now, to = rig.clock.instant, "2026-01-01 01:00"
    durations = {name: 60 * (own["x"] + own["z"]) for name, own in minutes.items()}
    forecast = simulate(rig.installation, at(to), durations=durations)
    alone = simulate(rig.installation, at(to), durations=durations, dag_ids=["d2"])
    over = {(run["dag_id"], run["run_id"]) for run in rig.runs(None) if run["ended_at"]}
    live(rig, minutes, to)

    def told(runs):
        return sorted(
            (
                *(run[name] for name in SAME),
                run["state"],
                run["state"] != "running" and run["ended_at"],
            )
            for run in runs
        )

    made = [r for r in rig.runs(None) if r["started_at"] and (r["dag_id"], r["run_id"]) not in over]
    assert told(forecast["runs"]) == told(made), source
    assert told(alone["runs"]) == told(run for run in made if run["dag_id"] == "d2"), source
    assert any(run["started_at"] > now for run in made)


CLOCKS = [
    "schedule='*/7 * * * *'",
    "schedule='0,2,30 * * * *', timezone='America/New_York'",
    "schedule='@hourly', start_date='2026-03-07 20:00', catchup=True",
    "schedule='@hourly', start_date='2026-03-08 06:00', end_date='2026-03-08 08:00'",
    "schedule='*/10 * * * *', catchup='once'",
    "schedule='*/10 * * * *', jitter='4m'",
    "schedule=timedelta(minutes=25), catchup=False",
    "schedule='@once'",
]


@pytest.mark.parametrize("engine_name", ["sqlite"])
def test_a_dag_that_stands_alone_gets_the_runs_that_passes_would_give_it(rig, monkeypatch):
    variants = list(itertools.product(CLOCKS, [0, 2, 10, 31], [1, 2]))
    lines = [
        f"with DAG('d{n}', {clock}, max_active_runs={limit}): op()"
        for n, (clock, _, limit) in enumerate(variants)
    ]
    rig.define("\n".join(lines), "2026-03-08 05:01")
    rig.ask(ChangeDemand("d2", "pulse"))
    rig.pause(dag_id="d3")
    durations = {f"d{n}": 60 * minutes for n, (_, minutes, _) in enumerate(variants)}

    def forecast():
        with mock.patch.object(dag_runs, "create", wraps=dag_runs.create) as create:
            result = simulate(rig.installation, at("2026-03-08 09:05"), durations=durations)
        return result, sum(len(call.args[1]) for call in create.call_args_list)

    short_cut, by_passes = forecast()
    monkeypatch.setattr(standalone, "_has_only_a_clock", lambda dag: False)
    in_full, all_by_passes = forecast()
    assert short_cut == in_full
    assert by_passes < all_by_passes / 2


def test_it_changes_no_row_and_ends_no_process(rig):
    rig.define("with DAG('d', schedule='@hourly'): op(outlets=[a]) >> op('u')")
    rig.step()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as task:
        with rig.database.write() as conn:
            conn.execute(update(schema.attempts).values(pid=task.pid, born=identify(task.pid).born))
        before = rig.tables()
        assert len(simulate(rig.installation, at("2026-01-02"))["runs"]) == 25
        assert rig.tables() == before
        assert task.poll() is None
    rig.finish()
    assert rig.states() == ["success"]


def test_a_run_lasts_the_median_and_emits_only_what_it_has_not(rig):
    rig.define("""
        with DAG('d'): op(outlets=[a]) >> op('u', outlets=[b])
        with DAG('on_a', schedule=[a]): EmptyOperator(task_id='t')
        with DAG('on_b', schedule=[b]): op()
    """)
    rig.pause(dag_id="on_b")
    for minutes in (2, 50, 10):
        rig.trigger()
        rig.finish(minutes * MINUTE)
    rig.trigger()
    rig.end("d")
    rig.jump(4 * MINUTE)
    forecast = simulate(rig.installation, at("2026-01-02"))
    assert [
        (r["dag_id"], short(r["started_at"]), short(r["ended_at"])) for r in forecast["runs"]
    ] == [("d", "01-01 01:02", "01-01 01:12")]
    assert forecast["durations"] == {"d": {"seconds": 600, "basis": "median"}}


def test_late_missed_skipped_and_waiting_ticks(rig):
    rig.define(
        TRIGGERS
        + "with DAG('all', schedule='@hourly', max_active_runs=1): op()\n"
        + "with DAG('once', schedule='@hourly', max_active_runs=1, catchup=False): op()\n"
        + "with DAG('cron', triggers=[Cron('30 * * * *', overlap='skip'), FileWatch('in')]): op()"
    )
    durations = dict.fromkeys(["all", "once", "cron"], 150 * 60)
    forecast = simulate(rig.installation, at("2026-01-01 04:00"), durations=durations)
    assert {
        (s["dag_id"], s["outcome"], s["count"], s["first"].hour) for s in forecast["setbacks"]
    } == {
        ("all", "late", 1, 1),
        ("all", "waiting", 3, 2),
        ("once", "missed", 2, 1),
        ("once", "late", 1, 2),
        ("once", "waiting", 1, 4),
        ("cron", "skipped", 2, 1),
    }
    assert (forecast["peak"], short(forecast["peak_at"])) == (3, "01-01 00:30")
    assert [(row["dag_id"], row["kind"]) for row in forecast["unforeseen"]] == [("cron", "file")]


@pytest.mark.parametrize(("state", "runs"), [("success", 2), ("failed", 0)])
def test_a_failure_holds_back_what_depends_on_the_past(rig, state, runs):
    rig.define("with DAG('d', schedule='@hourly'): op(depends_on_past=True)")
    rig.step()
    rig.end(state=state)
    assert len(simulate(rig.installation, at("2026-01-01 02:00"))["runs"]) == runs


def test_too_much_is_refused_or_cut_off(rig):
    rig.define("with DAG('d', schedule='@every 1s'): op()\nwith DAG('e', schedule='@yearly'): op()")
    with pytest.raises(UserError, match="31,536,000 of them of 'd'"):
        simulate(rig.installation, at("2027-01-01"))
    forecast = simulate(rig.installation, at("2027-01-01"), max_runs=10)
    assert (len(forecast["runs"]), forecast["cut_off"], short(forecast["end"])) == (
        10,
        True,
        "01-01 00:00",
    )
    assert len(simulate(rig.installation, at("2027-01-01"), dag_ids=["e"])["runs"]) == 2
