import json
import random
import re
from contextlib import suppress
from datetime import timedelta

import pytest

from dag_parser.spec.task_requests import BeginDelivery, GetSecret
from scheduler.actions import datasets
from scheduler.actions.access import identity, writebacks
from scheduler.actions.ingest.pipeline import ingest
from scheduler.actions.triggers import manage
from scheduler.actions.triggers.dry_run import dry_run
from scheduler.errors import UserError
from scheduler.executors.supervisor.protocol import Refused, Requested
from scheduler.rules import requests
from scheduler.store.db.encryption import Encryptor
from tests.support.rig import HEADER

IMPORTS = "from dag_parser.dynamic.triggers import *\n"
GRANTS = ["dataset:a", "writeback:d", "finance"]
THRESHOLD = "Threshold('artifact.row_count = 0', datasets=a, cooldown=60, acknowledged=True)"


def define(rig, more="", url="http://127.0.0.1:9/x", inlets="[a]"):
    rig.define(
        f"""{IMPORTS}
with DAG("d", writeback=True, runs_as="bot", requires_grant="finance", {more}):
    op("first", inlets={inlets}) >> HttpWriteback(task_id="send", url={url!r}, payload={{}})"""
    )
    rig.step()


def permit(rig):
    identity.add(rig.installation, "bot", None)
    identity.change_grants(rig.installation, "bot", GRANTS, give=True)
    writebacks.arm(rig.installation, rig.dag())


def emit(rig, **extra):
    rig.ask(requests.EmitEvent("a", json.dumps(extra), None))


def outcomes(rig):
    return [row["outcome"] for row in rig.history()]


def asked(rig, question):
    ((token, _),) = rig.live().items()
    answers = []
    rig.executor.answer = lambda ticket, value: answers.append(value)
    rig.executor.reports.append(Requested(1, token, rig.executor.codes[token], question))
    rig.step()
    return answers[0]


@pytest.mark.parametrize(
    "start",
    [
        "schedule='@hourly'",
        "schedule=[a]",
        "demand=Wave()",
        "triggers=Cron('@hourly', acknowledged=True)",
        "triggers=Change(acknowledged=True)",
    ],
)
def test_every_way_of_starting_a_held_writeback_is_refused_and_recorded(rig, start):
    define(rig, f"acknowledged=True, {start}")
    emit(rig)
    with pytest.raises(UserError, match="writebacks arm d"):
        rig.trigger()
    assert (rig.runs(), outcomes(rig)) == ([], ["refused"] * 2)


@pytest.mark.parametrize("demand", ["Wave()", "Tide('1h')"])
@pytest.mark.parametrize("last", ["arm", "grant"])
def test_refused_demand_runs_as_soon_as_it_is_allowed(rig, demand, last):
    define(rig, f"acknowledged=True, demand={demand}")
    steps = {
        "arm": lambda: writebacks.arm(rig.installation, rig.dag()),
        "grant": lambda: identity.change_grants(rig.installation, "bot", GRANTS, give=True),
    }
    identity.add(rig.installation, "bot", None)
    final = steps.pop(last)
    steps.popitem()[1]()
    rig.step(timedelta(seconds=1))
    assert outcomes(rig) == ["refused"]
    final()
    rig.step()
    assert (outcomes(rig), rig.states()) == (["refused", "started"], ["running"])


def test_a_changed_target_holds_it_again_even_if_changed_back(rig):
    def state(**arguments):
        define(rig, **arguments)
        return writebacks.listing(rig.installation)[0]["state"]

    assert state(url=None) == "unconfigured_target"
    with pytest.raises(UserError, match="cannot be armed"):
        writebacks.arm(rig.installation, rig.dag())
    assert state() == "awaiting_arm"
    permit(rig)
    assert state(more="tags=['x']") == "armed"
    assert state(url="http://127.0.0.1:9/y") == "awaiting_arm"
    assert state() == "awaiting_arm"


@pytest.mark.parametrize("moment", ["before the attempt", "before the delivery"])
def test_a_grant_revoked_after_dispatch_stops_the_delivery(rig, moment):
    define(rig)
    permit(rig)
    rig.trigger()
    if moment == "before the delivery":
        rig.end()
    identity.change_grants(rig.installation, "bot", ["finance"], give=False)
    if moment == "before the delivery":
        answer = asked(rig, BeginDelivery(rig.dag().head.access.targets[0]))
        assert "principals grant bot finance" in answer.message
    else:
        rig.end()
        assert (rig.tasks()["send"], len(rig.executor.started)) == ("failed", 1)
    assert outcomes(rig) == ["started", "refused"]


@pytest.mark.parametrize(
    ("dag", "is_manual", "gets"),
    [
        ("triggers=Change(a)", False, False),
        ("triggers=Change(a, runs_as='bot'), runs_as='nobody'", False, True),
        ("triggers=Change(a), runs_as='reader'", False, False),
        ("", True, True),
        ("runs_as='reader'", True, False),
    ],
)
def test_who_gets_a_secret(rig, tmp_path, dag, is_manual, gets):
    rig.database.encryptor = Encryptor(tmp_path)
    rig.define(f"{IMPORTS}with DAG('d', {dag}): op()")
    rig.restart()
    identity.set_secret(rig.installation, "s", "value")
    for name, grants in (("bot", ["dataset:a", "secret:s"]), ("reader", ["dataset:a"])):
        identity.add(rig.installation, name, None)
        identity.change_grants(rig.installation, name, grants, give=True)
    rig.trigger() if is_manual else emit(rig)
    answer = asked(rig, GetSecret("s"))
    assert answer == "value" if gets else isinstance(answer, Refused)


def test_a_threshold_cools_down_across_a_restart_and_reports_what_is_missing(rig):
    define(rig, f"triggers={THRESHOLD}")
    permit(rig)
    emit(rig, row_count=5)
    emit(rig)
    emit(rig, row_count=0)
    rig.finish()
    rig.restart()
    emit(rig, row_count=0)
    rig.jump(timedelta(seconds=60))
    emit(rig, row_count=0)
    assert outcomes(rig) == ["refused", "started", "skipped", "started"]
    assert "no artifact.row_count" in rig.history()[0]["reason"]


def test_a_change_gathers_events_across_a_restart(rig):
    rig.define(
        f"{IMPORTS}with DAG('d', triggers=Change(debounce=10, predicate='artifact.n > 0')):"
        " op(inlets=a)"
    )
    for n in (1, 0, 2):
        emit(rig, n=n)
        rig.restart()
        rig.step(timedelta(seconds=4))
    assert rig.runs() == []
    rig.step(timedelta(seconds=6))
    assert [event["extra"]["n"] for event in rig.show()["trigger_events"]] == [1, 2]


def test_the_dry_run_gives_the_verdict_of_the_firing(rig):
    define(rig, f"triggers={THRESHOLD[:-1]}, overlap='skip')")
    permit(rig)
    (id_,), chance, verdicts = (
        [t["id"] for t in manage.listing(rig.installation, None)],
        random.Random(7),
        set(),
    )

    def grants(give):
        identity.change_grants(
            rig.installation, "bot", GRANTS if give else [chance.choice(GRANTS)], give=give
        )

    mend = [
        lambda: grants(True),
        lambda: writebacks.arm(rig.installation, rig.dag()),
        lambda: rig.pause(False),
        lambda: rig.jump(timedelta(seconds=60)),
        rig.finish,
    ]
    spoil = [
        lambda: grants(False),
        lambda: writebacks.disarm(rig.installation, rig.dag()),
        rig.pause,
    ]
    for _ in range(40):
        for step in (*chance.sample(mend, 4), *chance.sample(spoil, chance.random() < 0.3)):
            with suppress(UserError):
                step()
        # The dry run needs the event to be stored, so the trigger is off while it first arrives.
        extra = chance.choice([{"row_count": 0}] * 4 + [{"row_count": 1}, {}, {"row_count": "0"}])
        rig.ask(requests.SwitchTrigger("d", id_, "off"))
        emit(rig, **extra)
        rig.ask(requests.SwitchTrigger("d", id_, None))
        before = len(rig.runs()), len(rig.history())
        report = dry_run(rig.installation, manage.require(rig.installation, id_))
        assert len(rig.history()) == before[1]
        emit(rig, **extra)
        assert len(rig.runs()) - before[0] == report["would_fire"]
        if report["matched"] is not False:
            assert rig.history()[-1]["reason"].endswith(report["reason"] or "an event of a")
        verdicts.add((report["reason"] or "fires")[:12])
    assert len(verdicts) >= 6, verdicts


SEND = "HttpWriteback(task_id='s', url='http://127.0.0.1:9', payload=1)"


@pytest.mark.parametrize(
    ("source", "remedy"),
    [
        (
            f"with DAG('d', writeback=True, runs_as='x', triggers=Cron('@daily')): {SEND}",
            "acknowledged=True",
        ),
        (f"with DAG('d', writeback=True, runs_as='x', schedule=[a]): {SEND}", "acknowledged=True"),
        (f"with DAG('d', writeback=True, triggers=Webhook(acknowledged=True)): {SEND}", "runs_as="),
        ("DAG('d', schedule='@daily', secrets=['s'])", "system:scheduler.*runs_as="),
        (f"with DAG('d'): {SEND}", "writeback=True"),
        ("with DAG('d'): HttpWriteback.partial(task_id='s').expand(payload=[1])", "writeback=True"),
        (
            "with DAG('d', writeback=True): HttpWriteback.partial(task_id='s').expand(url=['/'])",
            "cannot be mapped over url",
        ),
        ("DAG('p', triggers=Threshold('artifact.n = 0', datasets=a, fires='d'))", "no DAG 'd'"),
        (
            "DAG('d'); DAG('p', triggers=Threshold('artifact.n = 0', datasets=a, fires='d'))",
            "Change instead",
        ),
        (
            "DAG('d', writeback=True)\n"
            "DAG('p', triggers=Threshold('true', datasets=a, fires='d', acknowledged=True))",
            "runs_as=",
        ),
    ],
)
@pytest.mark.parametrize("engine_name", ["sqlite"])
def test_an_unsafe_automation_is_rejected_at_ingest(rig, source, remedy):
    (rig.folder / "d.py").write_text(HEADER + IMPORTS + source)
    (error,) = ingest(rig.database, rig.clock, rig.folder).errors
    assert re.search(remedy, error.message), error.message


@pytest.mark.parametrize("engine_name", ["sqlite"])
def test_a_threshold_falls_with_the_file_of_its_writeback(rig):
    fires = "DAG({!r}, triggers=Threshold('true', datasets=a, fires={!r}, acknowledged=True))\n"
    writeback = "DAG('d', writeback=True, runs_as='bot')\n"
    (rig.folder / "p.py").write_text(HEADER + IMPORTS + fires.format("p", "d"))
    (rig.folder / "d.py").write_text(HEADER + IMPORTS + writeback + fires.format("x", "nothing"))
    assert len(ingest(rig.database, rig.clock, rig.folder).errors) == 2
    assert manage.listing(rig.installation, None) == []


def test_a_run_that_outlasts_its_trigger_still_needs_the_dataset(rig):
    define(rig, "triggers=Change(a, acknowledged=True)", inlets="[]")
    permit(rig)
    emit(rig)
    define(rig, inlets="[]")
    identity.change_grants(rig.installation, "bot", ["dataset:a"], give=False)
    rig.end()
    assert rig.tasks()["send"] == "failed"


def test_the_dry_run_lists_every_remedy_and_minds_a_retired_producer(rig):
    writeback = f"{IMPORTS}with DAG('d', writeback=True, runs_as='bot'): {SEND}\n"
    rig.define(f"{writeback}DAG('p', triggers={THRESHOLD[:-1]}, fires='d'))")
    (id_,) = [trigger["id"] for trigger in manage.listing(rig.installation, None)]
    emit(rig, row_count=0)
    rig.pause()
    assert dry_run(rig.installation, manage.require(rig.installation, id_))["remedies"] == [
        "dagbeat writebacks arm d",
        "dagbeat principals add bot",
        "dagbeat principals grant bot dataset:a writeback:d",
        "dagbeat dags unpause d",
    ]
    rig.pause(False)
    permit(rig)
    rig.define(writeback)
    emit(rig, row_count=0)
    report = dry_run(rig.installation, manage.require(rig.installation, id_))
    assert (report["would_fire"], rig.runs()) == (False, [])


@pytest.mark.parametrize("more", ["", ", catchup=True, start_date=datetime(2020, 1, 1)"])
def test_refused_ticks_are_one_line_of_history(rig, more):
    define(rig, f"acknowledged=True, schedule='@every 1s'{more}")
    for _ in range(5):
        rig.step(timedelta(seconds=20))
    assert outcomes(rig) == ["refused"]
    permit(rig)
    rig.step(timedelta(seconds=1))
    assert len(rig.runs()) == 1


def test_a_dag_whose_trigger_watches_a_dataset_is_its_consumer(rig):
    rig.define(f"""{IMPORTS}
with DAG("by_name", triggers=Change(a)): op()
with DAG("by_inlet", triggers=Change()): op(inlets=[b])
with DAG("only_reads"): op(inlets=[b])""")
    rig.step()
    listed = {row["uri"]: row["consumers"] for row in datasets.overview(rig.installation)}
    assert listed == {"a": ["by_name"], "b": ["by_inlet"]}
    assert datasets.events_of(rig.installation, "b", None) == []
