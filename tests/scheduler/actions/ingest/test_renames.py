"""Renaming a DAG, with the real ingest, store and engine."""

import re
import textwrap
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest import mock

import pytest
from sqlalchemy import Text

from dag_parser.spec import task_requests
from dag_parser.spec.attempt import Result, Wait
from dag_parser.spec.triggers import OnDagSpec, WebhookSpec
from scheduler.actions import dags, leader
from scheduler.actions.access import identity, writebacks
from scheduler.actions.access.caller import as_local_user
from scheduler.actions.ingest import deploys, pipeline, plan, rollback
from scheduler.actions.ingest.parse_folder import ParseOptions
from scheduler.actions.ingest.report_text import summary
from scheduler.actions.operations import maintenance
from scheduler.actions.triggers import webhooks
from scheduler.errors import UserError
from scheduler.executors.log_paths import log_of
from scheduler.executors.supervisor.protocol import Requested
from scheduler.rules import requests
from scheduler.store import triggers
from scheduler.store.access import audit
from scheduler.store.db import schema
from scheduler.store.ingest import catalog, renaming
from scheduler.store.leadership.late_fence import late_fence
from tests.histories import memory
from tests.support.commands import until
from tests.support.rig import HEADER

DAILY = 'schedule="@daily", start_date="2026-01-01", catchup=True'


def dag(dag_id, *previous, more=DAILY, tasks="op()"):
    return f"with DAG({dag_id!r}, previous_ids={[*previous]}, {more}): {tasks}\n"


def write(rig, folder=None, **files):
    folder = folder or rig.folder
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        if text is None:
            (folder / f"{name}.py").unlink(missing_ok=True)
        else:
            source = HEADER + "from dag_parser.dynamic.triggers import *\n" + textwrap.dedent(text)
            (folder / f"{name}.py").write_text(source)


def ingest(rig, folder=None, atomic=False, **files):
    write(rig, folder, **files)
    given = rig.database, rig.clock, folder or rig.folder, ParseOptions(force=True)
    return pipeline.ingest(*given, atomic=atomic)


def errors(report):
    return {problem.file: problem.message for problem in report.errors}


def live_ids(rig):
    return sorted(row.dag_id for row in rig.table("dags") if not row.retired_at)


def check_memory(rig):
    engine = rig.engine
    memory.compare(engine, engine._executor, rig.slots, rig.conn, is_idle=False)


# Where the old id may stay: as a record of the past, or since its readers look up the present one.
KEEPS_THE_OLD_ID = {
    "renames.former_id": "the record itself",
    "runs.first_dag_id": "names the folder of the run's logs",
    "versions.spec": "code that says it",
    "dags.head": "previous_ids, and other DAGs' code",
    "cursors.head": "a copy of that",
    "files.record": "what a file says",
    "audit.subject": "never rewritten",
    "audit.detail": "never rewritten",
    "history.reason": "a sentence",
    "trigger_events.body": "what a run was told",
    "tasks.wait": "looked up",
    "jobs.assignment": "looked up",
    "requests.body": "looked up",
}


def test_every_column_that_names_a_dag_or_a_trigger_is_moved():
    moved = {*map(str, renaming.DAG_ID_COLUMNS), *map(str, renaming.TRIGGER_ID_COLUMNS)}
    columns = [column for table in schema.metadata.tables.values() for column in table.c]
    naming = {str(c) for c in columns if re.search("dag|owner|upstream|trigger_id", c.name)}
    assert naming - moved == {"runs.first_dag_id"}, "Handle it in store/ingest/renaming.py."


def test_a_rename_in_mid_run_keeps_everything_and_repeats_nothing(rig):
    def main(dag_id, *previous):
        more = (
            f"{DAILY}, max_active_runs=1, on_success_callback=print, "
            'deadlines=SucceededBy("23:00"), '
            'triggers=[Cron("0 12 * * *", catchup="all"), Webhook()]'
        )
        return dag(dag_id, *previous, more=more, tasks='op("one") >> op("two", outlets=[a])')

    others = """
        with DAG("follower", triggers=[OnDag("before")]): op()
        with DAG("reader", schedule=[a]): op(inlets=[a])
        with DAG("parent", schedule=None): op()
        with DAG("by_command", schedule=None): op()
    """
    ingest(rig, main=main("before"), others=others)
    rig.step()
    follows = OnDagSpec(upstream="before", overlap="queue")
    rig.ask(requests.SaveTrigger("by_command", "dag-1", follows, 0))
    rig.ask(requests.SaveTrigger("before", "webhook-1", WebhookSpec(overlap="queue"), 0, "hash"))
    rig.finish("2026-01-01 13:00")
    rig.backfill("2025-12-30", "2026-01-01", "before", reprocess="none", downstream=True)
    rig.finish()
    rig.step("2026-01-03 01:00")
    [(running, about)] = rig.live("before").items()
    log = log_of(rig.folder, about)
    rig.trigger("parent")
    child = rig.trigger("before")
    rig.end("parent", state="waiting", wait=Wait(run=("before", child)))
    with rig.database.write() as conn:  # sent before the rename, and answered after it
        rig.installation.post(conn, requests.SetPaused("before", True))
    had, [cron] = len(rig.runs("before")), [t for t in rig.table("triggers") if t.kind == "cron"]

    write(rig, main=main("after", "before"))
    tables = rig.tables()
    planned = plan.plan(rig.database, rig.clock.now(), rig.folder)
    assert rig.tables() == tables
    [step] = planned.steps
    assert (step.action, step.renamed_from, step.catchup_runs) == ("rename", "before", 0)
    assert step.ticks_before == step.ticks_after and not planned.warnings
    report = ingest(rig)
    assert "Renamed: before to after." in summary(report)
    assert not (report.added or report.changed or report.retired or report.warnings)
    rig.step()
    check_memory(rig)

    for name, rows in rig.tables().items():
        for column in (c for c in schema.metadata.tables[name].c if isinstance(c.type, Text)):
            values = [row._mapping[column.name] or "" for row in rows]
            if str(column) not in KEEPS_THE_OLD_ID:
                assert not [
                    v for v in values if re.search(f'(^|[":])before("|$)|^{cron.id}$', v)
                ], column
    assert rig.dag("after").paused_at and len(rig.runs("after")) == had
    assert [*rig.live()] == [running] and not rig.executor.stopped
    with pytest.raises(UserError, match="renamed to 'after'"):
        rig.dag("before")
    hooks = webhooks.candidates(rig.installation, "before", None)
    assert [row.dag_id for row in hooks] == ["after"] * 2
    assert {row.state.token_hash for row in hooks} == {None, "hash"}

    rig.restart()  # which costs the attempt
    rig.pause(False, "after")
    [(token, again)] = rig.live().items()
    assert again.run.dag_id == rig.executor.codes[token].id_in_file == "before"
    assert log_of(rig.folder, again).parent == log.parent
    rig.finish("2026-01-04 01:00")
    check_memory(rig)
    ticks = [(run.clock == "schedule", run.tick) for run in rig.table("runs") if run.tick]
    assert len(ticks) == len({*ticks})
    own = sorted(f"{tick:%d %H}" for _, tick in ticks if tick.year == 2026)
    assert own == ["01 00", "01 12", "02 00", "02 12", "03 00", "03 12", "04 00"]
    assert rig.states("parent") == ["success"]
    live = [run for run in rig.runs("after") if run["run_type"] != "backfill"]
    assert len(rig.runs("follower")) == len(rig.runs("by_command")) == len(live)
    assert {*rig.states("after"), *rig.states("reader")} == {"success"}

    tables = rig.tables()
    assert "No change" in summary(ingest(rig))
    assert rig.table("versions") == tables["versions"] and len(rig.table("renames")) == 1

    # A file that catches up with the rename keeps its trigger's state.
    [old] = [row for row in rig.table("triggers") if row.dag_id == "follower"]
    ingest(rig, others=others.replace("before", "after"))
    assert [r.state_id for r in rig.table("triggers") if r.dag_id == "follower"] == [old.state_id]


@pytest.mark.parametrize("catchup", ['"once"', '"off"'])
def test_a_tick_that_is_due_at_the_rename_runs_once_without_catchup(rig, catchup):
    more = f'schedule="@daily", start_date="2026-01-01", catchup={catchup}'
    ingest(rig, one=dag("old", more=more))
    rig.finish()
    rig.jump("2026-01-02")
    ingest(rig, one=dag("new", "old", more=more))
    rig.finish()
    ingest(rig, one=dag("newer", "new", more=more))
    rig.finish(timedelta(seconds=1))
    assert rig.dates("newer") == ["01-01 00:00", "01-02 00:00"] and not rig.losses("newer")


@pytest.mark.parametrize("engine_name", ["postgres"])
@pytest.mark.parametrize("now", [None, "2026-01-02"], ids=["one statement", "a new run"])
def test_a_pass_that_meets_a_rename_at_its_write_begins_again(rig, now):
    tasks = 'op("one") >> op("two")'
    ingest(rig, one=dag("old", tasks=tasks))
    rig.step()
    late = late_fence(rig.lead, rig.conn)
    rig.executor.end(*rig.live(), Result("success"))
    rig.jump(now)
    rig.engine.poll()
    write(rig, one=dag("new", "old", tasks=tasks))
    waiting = "SELECT count(*) FROM pg_locks WHERE relation = 'renames'::regclass AND NOT granted"
    save, passes = catalog.save_changes, []

    def has_waiter():
        with rig.database.read() as conn:
            return conn.exec_driver_sql(waiting).scalar()

    def save_beside_a_pass(*arguments):
        passes.append(threads.submit(rig.engine.run_pass, rig.conn, late))
        until(has_waiter)
        save(*arguments)

    with (
        ThreadPoolExecutor() as threads,
        mock.patch.object(catalog, "save_changes", save_beside_a_pass),
    ):
        ingest(rig)
        passes[0].result()
    assert rig.tasks(rig.runs("new")[0]["run_id"], "new") == {"one": "success", "two": "running"}
    rig.engine.run_pass(rig.conn, late)  # so the connection is still the same
    check_memory(rig)


def test_chains_going_back_rollbacks_and_reuse(rig):
    ingest(rig, one=dag("a"))
    rig.finish("2026-01-02")
    assert ingest(rig, one=dag("b", "a")).renamed == {"a": "b"}
    rig.finish("2026-01-03")
    assert ingest(rig, one=None, two=dag("c", "a")).renamed == {"b": "c"}
    rig.step()

    first = rig.runs("c")[0]["run_id"]
    for same_code, in_code in ((True, "a"), (False, "c")):
        rig.edit(requests.Clear, first, "c", same_code=same_code)
        [(token, about)] = rig.live().items()
        assert about.run.dag_id == rig.executor.codes[token].id_in_file == in_code
        assert log_of(rig.folder, about).parent.parent.name == "a"
        rig.finish()

    rollback.roll_back(rig.installation, rig.dag("c"), "#1")
    assert ingest(rig).rolled_back == ["c"]
    rig.step("2026-01-04")
    [(token, about)] = rig.live().items()
    assert (about.run.dag_id, about.run.made_under) == ("a", "c")
    check_memory(rig)
    rig.finish()

    # As `git revert` leaves it: the file knows nothing of the later ids.
    assert ingest(rig, one=dag("a"), two=None).renamed == {"c": "a"}
    rig.finish()
    assert len(rig.runs("a")) == 4 and live_ids(rig) == ["a"]
    with pytest.raises(UserError, match="renamed to 'a'"):
        rig.dag("b")
    with rig.database.read() as conn:
        assert len(audit.recent(conn, ["rename"], "a", None)) == 3

    assert "former id of the DAG 'a'" in errors(ingest(rig, two=dag("b")))["two.py"]
    logs = rig.installation.log_folder() / "b"
    folder = maintenance.run_folder(logs.parent, "b", rig.runs("a")[2]["run_id"])
    folder.mkdir(parents=True)
    rig.jump(timedelta(hours=1))
    with mock.patch.object(leader, "ask", lambda _, request: rig.ask(request)):
        maintenance.prune(rig.installation, timedelta())
    assert not folder.exists()
    assert ingest(rig).added == ["b"]
    rig.step()
    assert rig.dag("b").head.dag_id == "b"
    check_memory(rig)


def test_a_renamed_dag_keeps_its_dialect_so_that_its_dates_do_not_shift(rig):
    def airflow(*ids):
        return "from airflow.sdk import DAG\n" + dag(*ids)

    write(rig, one=airflow("old"))
    pipeline.ingest(rig.database, rig.clock, rig.folder, ParseOptions(dialect="airflow2"))
    for ids in (("new", "old"), ("old",)):
        assert ingest(rig, one=airflow(*ids)).renamed
        assert rig.dag(ids[0]).head.dialect == "airflow2"


def test_a_rollback_may_not_close_a_cycle_through_a_former_id(rig):
    ingest(rig, one=dag("old"), two=dag("other", more='triggers=[OnDag("old")]'))
    ingest(rig, one=dag("new", "old", more='triggers=[OnDag("other")]'), two=dag("other"))
    with pytest.raises(UserError, match="form a cycle"):
        rollback.roll_back(rig.installation, rig.dag("other"), None)


def test_undoing_a_deploy_restores_the_code_and_keeps_the_id(rig):
    for text in (dag("a"), dag("a", tasks='op("x")'), dag("b", "a", tasks='op("y")')):
        ingest(rig, one=text)
    for deploy, task in (("#3", "x"), ("#2", "t")):
        with as_local_user():
            [undone] = deploys.undo(rig.installation, deploy)["dags"]
        assert (undone["dag_id"], undone["action"]) == ("b", "change")
        assert ingest(rig).rolled_back == ["b"]
        rig.trigger("b")
        assert {(each.run.dag_id, each.task_id) for each in rig.live().values()} == {("a", task)}
        rig.finish()


def test_what_cannot_be_renamed_changes_nothing(rig, tmp_path):
    ingest(rig, one=dag("old"), two=dag("other", tasks='op("x")'))
    ingest(rig, tmp_path / "theirs", one=dag("foreign"))
    rig.finish("2026-01-02")
    restored = {"one": dag("old"), "two": dag("other", tasks='op("x")'), "new": "", "rival": ""}
    for files, said in [
        ({"new": dag("new", "old")}, "one.py still defines"),
        ({"new": dag("new", "old"), "one": "DAG("}, "one.py fails to load"),
        ({"new": dag("new", "old"), "rival": dag("rival", "old"), "one": None}, "each ask for"),
        ({"new": dag("new", "old", "other"), "one": None, "two": None}, "cannot merge"),
        ({"new": dag("new", "foreign")}, "belongs to the source 'theirs'"),
        ({"new": dag("new", "new")}, "has its present id"),
        ({"new": dag("old", "other") + dag("other", "old"), "one": "", "two": ""}, "still defines"),
        ({"new": dag("new", "old", more='triggers=[OnDag("old")]'), "one": None}, "form a cycle"),
    ]:
        report = ingest(rig, **restored | files)
        assert said in errors(report)["new.py"], files
        rig.finish()
        assert live_ids(rig) == ["foreign", "old", "other"] and not rig.table("renames"), files
        assert len(rig.table("runs")) == 6

    ingest(rig, **restored)
    tables = rig.tables()
    assert not ingest(rig, atomic=True, one=dag("new", "old"), rival="DAG(").stored
    with mock.patch.object(catalog, "_add_versions", side_effect=OSError), pytest.raises(OSError):
        ingest(rig, rival="")
    assert rig.tables() == tables

    # The file moves and breaks at once, which retires the DAG until it is mended.
    assert ingest(rig, one=None, new="DAG(").retired == ["old"]
    rig.finish("2026-01-03")
    assert ingest(rig, new=dag("new", "old")).renamed == {"old": "new"}
    rig.finish()
    assert rig.dates("new") == ["01-01 00:00", "01-02 00:00", "01-03 00:00"]
    assert "has been renamed to 'new'" in errors(ingest(rig, one=dag("old")))["one.py"]


def test_a_rename_without_previous_ids_is_warned_of_and_can_be_mended(rig):
    ingest(rig, one=dag("old"))
    rig.finish("2026-01-05")
    write(rig, one=dag("new"))
    [foretold] = plan.plan(rig.database, rig.clock.now(), rig.folder).warnings
    report = ingest(rig)
    assert report.warnings == [foretold] and not report.paused
    assert "would repeat 5 runs" in foretold.message and 'previous_ids=["old"]' in foretold.message
    assert ingest(rig, one=dag("new", "old")).renamed == {"old": "new"}
    rig.finish("2026-01-06")
    assert len(rig.table("runs")) == len(rig.runs("new")) == 6
    check_memory(rig)

    # Once it has run, the two histories stay apart.
    ingest(rig, one=dag("newer"))
    rig.finish()
    report = ingest(rig, one=dag("newer", "new"))
    assert not report.renamed and "has history of its own" in report.warnings[0].message
    assert len(rig.runs("newer")) == len(rig.runs("new")) == 6


def test_a_writeback_keeps_its_grant_and_arming_but_gains_nobody(rig):
    def source(dag_id, *previous):
        task = 'HttpWriteback(task_id="t", url="http://127.0.0.1:9/never-called", payload={})'
        return dag(dag_id, *previous, more='writeback=True, runs_as="bot"', tasks=task)

    def deliver():
        [(token, _)] = rig.live().items()
        target = rig.dag(live_ids(rig)[-1]).head.access.targets[0]
        asked = Requested(1, token, rig.executor.codes[token], task_requests.BeginDelivery(target))
        with mock.patch.object(rig.executor, "answer", create=True) as answer:
            rig.executor.reports.append(asked)
            rig.step()
        return answer.call_args.args[1].key

    watcher = """
        threshold = Threshold("artifact.n > 0", datasets=[a], fires="old", acknowledged=True)
        with DAG("an_owner", triggers=[threshold]): op()
    """
    assert not ingest(rig, one=source("old"), two=watcher).errors
    with as_local_user():
        for name, grant in (("bot", "writeback:old"), ("stranger", "writeback:newer")):
            identity.add(rig.installation, name, None)
            identity.change_grants(rig.installation, name, [grant], give=True)
        writebacks.arm(rig.installation, rig.dag("old"))
    rig.trigger("old")
    key = deliver()
    ingest(rig, one=source("new", "old"))
    assert deliver() == key
    assert not ingest(rig).errors
    with rig.database.read() as conn:
        assert [row.dag_id for row in triggers.load(conn, kinds=["threshold"])] == ["new"]
    assert ("bot", "writeback:new") in rig.table("grants") and len(rig.table("grants")) == 2
    assert [row.dag_id for row in rig.table("armings")] == ["new"]
    ingest(rig, one=source("newer", "new"))
    assert not rig.table("armings")
    assert dags.require(rig.installation, "newer").head.previous_ids == ("new",)
