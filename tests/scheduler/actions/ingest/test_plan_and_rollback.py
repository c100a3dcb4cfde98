"""Plans, atomic deploys and rollback, on the real ingest, store and engine."""

import json
import shlex
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from scheduler.actions import dags
from scheduler.actions.ingest import rollback
from scheduler.actions.ingest.parse_folder import ParseOptions
from scheduler.actions.ingest.pipeline import ingest, is_deployed
from scheduler.actions.ingest.plan import plan
from scheduler.actions.ingest.report_text import log_report
from scheduler.errors import UserError
from scheduler.loop.code_cache import CodeCache
from scheduler.loop.tasks import task_requests
from scheduler.rules.ingest import reconcile
from scheduler.rules.requests import Clear
from scheduler.rules.schedules import tick_ranges
from scheduler.store import pruning
from scheduler.store.tasks import pools
from tests.support.commands import EXAMPLES, Dagbeat
from tests.support.folders import write
from tests.support.rig import HEADER, Rig, at, short


def dag(name="d", schedule="@hourly", more="", body="op()", start="2026-01-01"):
    schedule = schedule if str(schedule).startswith("[") else repr(schedule)
    arguments = f"{name!r}, schedule={schedule}, start_date={start!r}, {more}"
    return f"{HEADER}with DAG({arguments}):\n    {body}\n"


@pytest.fixture
def rig(database, tmp_path):
    made = Rig(database, tmp_path)
    yield made
    made.close()


def deploy(rig, files, now=None, force=False, **options):
    rig.jump(now)
    write(rig.folder, files)
    report = ingest(rig.database, rig.clock, rig.folder, ParseOptions(force=force), **options)
    rig.step()
    return report


def planned(rig, files, **options):
    return plan(rig.database, rig.clock.now(), write(rig.folder, files), **options)


def roll_back(rig, to=None, **options):
    done = rollback.roll_back(rig.installation, rig.dag(), to, **options)
    rig.step()
    return done


def template_of_a_new_run(rig):
    rig.finish()
    rig.trigger()
    (token,) = rig.live("d")
    code = rig.executor.codes[token]
    with rig.database.read() as conn:
        tx = SimpleNamespace(conn=conn, code_cache=CodeCache())
        return task_requests._read_file(tx, rig.engine.memory.state, code, "q.sql")


def test_a_plan_foretells_the_ingest_and_writes_nothing(rig):
    files = {f"{name}.py": dag(name) for name in ("d", "code", "gone", "same")}
    deploy(rig, files | {"q.sql": "1"})
    rig.finish("2026-01-01 05:10")
    (rig.folder / "gone.py").unlink()
    before = rig.tables()
    edits = {
        "d.py": dag("d", "0 9 * * *", "triggers=[Cron('30 5 * * *')]", "op(retries=2); op('u')"),
        "code.py": dag("code") + "x = 1\n",
        "new.py": dag("new", "@daily", start="2023-01-08"),
        "q.sql": "2",
    }
    made = planned(rig, edits)
    assert rig.tables() == before
    steps = {step.dag_id: step for step in made.steps}
    assert {name: (s.action, [c.kind for c in s.changes]) for name, s in steps.items()} == {
        "code": ("change", ["code"]),
        "d": ("change", ["schedule", "tasks", "triggers"]),
        "gone": ("retire", []),
        "new": ("add", []),
    }
    assert [change.detail for change in steps["d"].changes[:2]] == [
        "@hourly -> 0 9 * * *",
        "+u, t (retries)",
    ]
    assert short(steps["d"].ticks_before[0]) == "01-01 06:00"
    assert [*map(short, steps["d"].ticks_after)] == ["01-01 05:30", "01-01 09:00", "01-02 05:30"]
    assert made.templates == ["q.sql"] and steps["d"].catchup_runs == 0
    assert ["catchup will create 1,090 runs" in w.message for w in made.warnings] == [True]
    done = deploy(rig, {})
    assert (done.added, done.changed, done.retired) == (made.added, made.changed, made.retired)
    assert [t.at for t in dags.next_ticks(rig.installation, rig.dag(), 3)] == steps["d"].ticks_after
    again = planned(rig, {})
    assert (again.steps, again.warnings) == ([], [])


def test_loose_ends_warn_until_something_provides_them(rig, tmp_path):
    body = "op(pool='db'); TriggerDagRunOperator(task_id='go', trigger_dag_id='later')"
    files = {"d.py": dag("d", "[a, b]", "triggers=[OnDag('earlier')]", body)}
    said = " ".join(w.message for w in planned(rig, files).warnings)
    assert all(f"'{name}'" in said for name in ("a", "b", "earlier", "later", "db"))
    alone = plan(None, rig.clock.now(), rig.folder, external=["a", "b", "earlier", "later"])
    assert alone.warnings == [] and "pool 'db'" in alone.notes[0].message

    theirs = {"e.py": dag("earlier", None, body="op(outlets=[a])"), "l.py": dag("later", None)}
    other = write(tmp_path / "other", theirs)
    ingest(rig.database, rig.clock, other, ParseOptions(source="team"))
    rig.emit("b")
    with rig.database.write() as conn:
        pools.put(conn, "db", 1)
    assert planned(rig, {}).warnings == []
    deploy(rig, {})
    (other / "e.py").unlink()
    assert plan(rig.database, rig.clock.now(), other).errors
    taken = plan(rig.database, rig.clock.now(), other, ParseOptions(source="team"))
    assert (taken.retired, [w.file for w in taken.warnings]) == (["earlier"], ["d.py", "d.py"])


@pytest.mark.parametrize(
    ("first", "second", "loop"),
    [
        ("[b]", "[a]", "'d', 'e'"),
        ("[a]", "[a]", "'d'"),
        ("[b | Dataset('c')]", "[a]", "'d', 'e'"),
        ("[b, Dataset('c')]", "[a]", None),
        ("@hourly", "[a]", None),
    ],
)
def test_a_plan_points_out_a_loop_that_feeds_itself(rig, first, second, loop):
    files = {
        "d.py": dag("d", first, "catchup=False", "op(outlets=[a])"),
        "e.py": dag("e", second, body="op(outlets=[b])"),
    }
    made = planned(rig, files, external=["c"])
    said = [(note.file, note.message.partition(" start the same")[0]) for note in made.notes]
    assert (made.errors, made.warnings) == ([], [])
    assert said == ([("d.py", f"The outlets of {loop}")] if loop else [])


def test_standing_demand_on_a_cycle_fails_the_file_that_closes_it(rig):
    first = dag("d", None, "demand=Wave()", "op(inlets=[a], outlets=[b])")
    assert not deploy(rig, {"d.py": first}).errors
    report = deploy(rig, {"e.py": dag("e", None, body="op(inlets=[b], outlets=[a])")})
    assert report.dags == ["d"]
    assert [(e.file, "d -> e -> d" in e.message) for e in report.errors] == [("e.py", True)]
    assert [e.file for e in plan(None, rig.clock.now(), rig.folder).errors] == ["d.py"]


def test_an_atomic_deploy_stores_all_or_nothing(rig):
    deploy(rig, {"d.py": dag(schedule=None), "q.sql": "1"})
    assert not is_deployed(rig.database, rig.folder)
    before = rig.tables()
    files = {"d.py": dag(), "e.py": dag("e") + "1 / 0\n", "q.sql": "2"}
    assert not deploy(rig, files, atomic=True, label="c2").stored
    assert rig.tables() == before
    assert deploy(rig, {"e.py": dag("e")}, atomic=True, label="c3").stored
    assert [row["label"] for row in rollback.listing(rig.installation, rig.dag())] == [None, "c3"]
    rig.finish("2026-01-01 01:00")
    assert (rig.dates("d"), rig.dates("e")) == (["01-01 01:00"], ["01-01 00:00", "01-01 01:00"])
    assert is_deployed(rig.database, rig.folder)


def test_a_rollback_lists_the_damage_and_holds_until_the_file_changes(rig, tmp_path):
    good = dag(more="triggers=[Cron('0 0 1 6 *')]")
    deploy(rig, {"d.py": good, "q.sql": "first"}, label="c1")
    with pytest.raises(UserError, match="no earlier version"):
        roll_back(rig)
    deploy(rig, {"q.sql": "good"})
    rig.finish("2026-01-01 01:10")
    deploy(rig, {"d.py": dag(schedule="0 4 * * *"), "q.sql": "bad"}, label="c2")
    rig.step("2026-01-01 04:00")
    rig.end(state="failed")
    rig.step("2026-01-01 06:20")

    before = rig.tables()
    rehearsed = roll_back(rig, dry_run=True)
    assert rig.tables() == before
    done = roll_back(rig)
    assert done == rehearsed | {"stored": True}
    assert [(short(r["logical_date"]), r["state"]) for r in done["runs"]] == [
        ("01-01 04:00", "failed")
    ]
    assert [(short(g["from"]), short(g["to"]), g["count"]) for g in done["lost_ticks"]] == [
        ("01-01 02:00", "01-01 03:00", 2),
        ("01-01 05:00", "01-01 06:00", 2),
    ]
    assert not rig.live() and [row.kind for row in rig.table("triggers")] == ["cron"]
    rig.step("2026-01-01 07:00")
    assert rig.live_dates() == ["01-01 07:00"]

    assert deploy(rig, {"q.sql": "worse"}, force=True).rolled_back == ["d"]
    moved = write(tmp_path / "release" / "dags", {"d.py": (rig.folder / "d.py").read_text()})
    assert ingest(rig.database, rig.clock, moved).changed == []
    with rig.database.write() as conn:
        pruning.delete_code(conn, pruning.pins_in_use(conn), at("2027-01-01"))
    rig.restart()
    assert template_of_a_new_run(rig) == b"good"

    report = deploy(rig, {"d.py": good, "q.sql": "mended"})
    assert (report.changed, report.rolled_back) == (["d"], [])
    assert template_of_a_new_run(rig) == b"mended"


def test_labels_reach_templates_and_the_files_own_version_ends_a_rollback(rig):
    deploy(rig, {"d.py": dag(schedule=None), "e.py": dag("e", None), "q.sql": "1"}, label="c1")
    deploy(rig, {"e.py": dag("e", None) + "x = 1\n"}, label="c2")
    with pytest.raises(UserError, match="at that version already"):
        roll_back(rig, "c1")
    assert template_of_a_new_run(rig) == b"1"
    deploy(rig, {"q.sql": "2"}, "2026-01-02", label="c3")
    assert template_of_a_new_run(rig) == b"2"
    assert [short(run["logical_date"]) for run in roll_back(rig, " c2 ")["runs"]] == ["01-02 00:00"]
    assert template_of_a_new_run(rig) == b"1"
    with pytest.raises(UserError, match="no version or label 'nope'"):
        roll_back(rig, "nope")
    assert not roll_back(rig, "c3")["rolled_back"]
    assert template_of_a_new_run(rig) == b"2"
    assert deploy(rig, {}).changed == []


def test_a_run_that_was_partly_cleared_onto_a_bad_template_is_listed(rig):
    deploy(rig, {"d.py": dag(schedule=None, body="op('a'), op('b')"), "q.sql": "good"}, label="c1")
    rig.trigger()
    rig.finish()
    deploy(rig, {"q.sql": "bad"}, "2026-01-01 01:00")
    assert not roll_back(rig, "c1", dry_run=True)["runs"]
    rig.edit(Clear, task_ids=("a",))
    rig.finish("2026-01-01 01:10")
    assert len(roll_back(rig, "c1")["runs"]) == 1


def test_each_rollback_goes_further_back_but_closes_no_cycle(rig):
    deploy(rig, {"d.py": dag("d", None, "triggers=[OnDag('e')]")})
    for number in (2, 3, 4):
        deploy(rig, {"d.py": dag("d", None, body=f"op('t{number}')")})
    deploy(rig, {"e.py": dag("e", None, "triggers=[OnDag('d')]")})
    assert [roll_back(rig)["to_version"] for _ in range(2)] == [3, 2]
    with pytest.raises(UserError, match="form a cycle"):
        roll_back(rig)


def test_a_run_of_another_schedule_does_not_part_lost_ticks(rig):
    deploy(rig, {"d.py": dag()})
    stray = at("2026-01-01 02:30")
    found = tick_ranges.gaps(
        rig.dag().schedule, at("2026-01-01"), at("2026-01-01 04:10"), [(stray,) * 2]
    )
    assert found == [(at("2026-01-01 01:00"), at("2026-01-01 04:00"), 4)]


def test_the_check_in_ci(tmp_path):
    dagbeat = Dagbeat(tmp_path, now="2026-06-01")
    assert dagbeat.json("ingest", EXAMPLES, "--dry-run", "--strict")["warnings"] == []
    dagbeat.write({"d.py": dag()})
    assert "catchup will create" in dagbeat.call("ingest", "--dry-run", "--strict", status=1).out
    dagbeat.call("ingest", "--dry-run", "--strict", "--max-catchup", 5000)
    for flags in ("--dry-run --atomic", "--dry-run --label x", "--external a"):
        assert "has no effect" in dagbeat.call("ingest", *flags.split(), status=2).err
    assert not (tmp_path / ".dagbeat").exists()


def test_the_commands_that_a_rollback_prints_work(rig, database_url, tmp_path):
    deploy(rig, {"d.py": dag(more="triggers=[Cron('20 6 * * *')]")}, label="c1")
    rig.finish()
    deploy(rig, {"d.py": dag(schedule="0 4 1 * MON")}, "2026-01-01 00:30", label="c2")
    rig.finish("2026-01-01 04:00")
    rig.lead.release()
    dagbeat = Dagbeat(tmp_path, database_url, now="2026-01-01 06:10")
    assert "day 1 of the month; or at 04:00, only on Monday" in dagbeat.call("dags", "list").out
    lines = dagbeat.call("dags", "rollback", "d", "--to", "c1").out.splitlines()
    shown = dagbeat.json("dags", "show", "d")
    assert (shown["schedule_in_words"], shown["rolled_back"]) == ("every hour", True)
    assert shown["next_tick"] == "2026-01-01T06:20:00+00:00"
    assert "rollback to 1" in dagbeat.call("dags", "versions", "d").out
    clear, *fills = (shlex.split(line, comments=True)[1:] for line in lines if "dagbeat" in line)
    dagbeat.call(*clear)
    assert sorted(dagbeat.states("d")) == ["queued", "success"]
    assert [len(dagbeat.json(*fill, "--dry-run")) for fill in fills] == [3, 2]
    assert rig.lead.acquire()


def test_a_restart_undoes_no_deploy_and_no_rollback(tmp_path, database_url):
    task = "BashOperator(task_id='t', bash_command='job.sh')"

    def release(word, status=0, **more):
        dagbeat.write({"d.py": dag("d", None, body=task) + f"# {word}", "job.sh": f"echo {word}"})
        dagbeat.write({f"{name}.py": text for name, text in more.items()})
        dagbeat.call("ingest", "--atomic", "--label", word, status=status)

    with Dagbeat(tmp_path, database_url) as dagbeat:
        release("good-code")
        release("bad-code")
        dagbeat.call("dags", "rollback", "d")
        release("refused-code", status=1, broken=dag("e") + "1 / 0")
        dagbeat.call("dags", "trigger", "d")
        dagbeat.run("serve", "--no-watch", "--until-idle")
        assert "good-code" in dagbeat.call("logs", "d", "latest", "t").out


def test_the_log_tells_of_a_mended_file_and_of_a_rollback_s_end(rig, caplog):
    def said(files):
        caplog.clear()
        reports.append(deploy(rig, files))
        log_report(reports[-1], reports[-2])
        return caplog.text

    caplog.set_level("INFO", "dagbeat")
    good = "import shared\n" + dag(schedule=None)
    reports = [deploy(rig, {"d.py": good, "shared.py": ""})]
    assert "SyntaxError" in said({"d.py": good + "x = ("})
    assert "No longer failing: d.py." in said({"d.py": good})
    assert "rollback" not in said({"d.py": good + "bad = 1"})
    roll_back(rig)
    assert "ends the rollback of d" in said({"shared.py": "# edited"})


def test_versions_count_within_their_dag_and_a_rollback_takes_an_id_or_a_number(rig):
    deploy(rig, {"other.py": dag("other")})
    for schedule in ("@hourly", "@daily", "@weekly"):
        deploy(rig, {"d.py": dag(schedule=schedule)})
    listed = rollback.listing(rig.installation, rig.dag())
    assert [(each["version"], each["number"]) for each in listed] == [(2, 1), (3, 2), (4, 3)]
    for to, number in {"1": 1, "#2": 2, "id:2": 1, 2: 1, "2": 1}.items():
        assert roll_back(rig, to, dry_run=True)["to_number"] == number
    with pytest.raises(UserError, match="Write '#2' for version 2, or id:2 for version 1"):
        roll_back(rig, "2", is_typed=True)


@pytest.mark.parametrize(("earlier", "stays"), [({}, True), ({"default": 2}, False)])
def test_a_rollback_outlasts_an_upgrade_that_shows_more_of_params(rig, monkeypatch, earlier, stays):
    params = json.dumps({"type": "object", "properties": {"b": {}, "a": earlier}, "required": []})
    define = reconcile._define

    def as_before(folder, file, record, parsed, known):
        return define(folder, file, record, replace(parsed, params=params), known)

    deploy(rig, {"d.py": dag()})
    with monkeypatch.context() as patched:
        patched.setattr(reconcile, "_define", as_before)
        deploy(rig, {"d.py": dag(more="params=dict(a=1, b=str(1))")})
    roll_back(rig)
    restored = rig.dag().version_id
    deploy(rig, {}, force=True)
    assert (rig.dag().version_id == restored) == stays


def test_libraries_that_are_found_later_make_no_version_and_end_no_rollback(rig, monkeypatch):
    define = reconcile._define

    def as_before(folder, file, record, parsed, known):
        bare = replace(parsed, head=replace(parsed.head, libraries=()))
        return define(folder, file, record, bare, known)

    with monkeypatch.context() as patched:
        patched.setattr(reconcile, "_define", as_before)
        deploy(rig, {f"{name}.py": "import click\n" + dag(name, None) for name in "de"})
        deploy(rig, {"d.py": "import click\n" + dag("d", None, "tags=['bad']")})
    roll_back(rig)
    rig.trigger("e")
    rig.finish()
    versions = [rig.dag(name).version_id for name in "de"]
    report = deploy(rig, {}, force=True)
    assert (report.changed, report.rolled_back) == ([], ["d"])
    assert [rig.dag(name).version_id for name in "de"] == versions
    assert rig.dag("e").head.libraries == ("click",)
    rig.trigger("e")
    assert [rig.executor.codes[token].libraries for token in rig.live()] == [("click",)]
