"""Undoing a whole deploy, on the real ingest, store and engine."""

from datetime import timedelta

import pytest

from scheduler.actions.ingest import deploys, report_text, rollback, stale_code
from scheduler.actions.ingest.parse_folder import ParseOptions
from scheduler.actions.ingest.pipeline import ingest, is_deployed
from scheduler.actions.operations.set_aside import delete_dag
from scheduler.actions.why import explain
from scheduler.errors import UserError
from scheduler.store import pruning
from scheduler.store.ingest import dags as stored_dags
from tests.scheduler.actions.ingest.test_plan_and_rollback import (
    dag,
    deploy,
    planned,
    template_of_a_new_run,
)
from tests.support.folders import write
from tests.support.rig import Rig


@pytest.fixture
def rig(database, tmp_path):
    made = Rig(database, tmp_path)
    yield made
    made.close()


def undo(rig, name, **options):
    rig.jump(timedelta(seconds=1))
    done = deploys.undo(rig.installation, name, **options)
    rig.step()
    return done


def refused(rig, name, text, **options):
    before = rig.tables()
    with pytest.raises(UserError, match=text):
        deploys.undo(rig.installation, name, **options)
    assert rig.tables() == before


def live(rig):
    """Each live DAG's schedule, in which the leader's memory and the database must agree."""
    with rig.database.read() as conn:
        stored = stored_dags.load(conn).values()
    remembered = [each.stored for each in rig.engine.memory.state.dags.values()]
    one, other = (
        {each.head.dag_id: each.head.schedule for each in found if not each.retired_at}
        for found in (stored, remembered)
    )
    assert one == other
    return one


def test_a_deploy_is_undone_whole_and_stays_undone_until_its_files_change(rig):
    first = {"d.py": dag("d", None), "e.py": dag("e"), "gone.py": dag("gone", None), "q.sql": "1"}
    deploy(rig, first, label="one")
    rig.finish("2026-01-01 01:10")
    good = live(rig)
    (rig.folder / "gone.py").unlink()
    second = {"e.py": dag("e", "@daily"), "new.py": dag("new", None), "q.sql": "2"}
    deploy(rig, second, "2026-01-01 01:20", label="two")
    bad = live(rig)
    rig.trigger("e"), rig.trigger("new")
    assert template_of_a_new_run(rig) == b"2"
    rig.finish("2026-01-01 03:30")

    before = rig.tables()
    preview = undo(rig, " two ", dry_run=True)
    assert rig.tables() == before
    done = undo(rig, "two")
    assert done == preview | {"stored": True, "undo": done["undo"]} and done["files"] == ["q.sql"]
    actions = {each["dag_id"]: each["action"] for each in done["dags"]}
    assert actions == {"e": "change", "gone": "return", "new": "retire"}
    assert [gap["count"] for gap in done["dags"][0]["lost_ticks"]] == [2]
    runs = [(run["dag_id"], run["certain"]) for run in done["runs"]]
    assert runs == [("new", True), ("e", True), ("d", False)]
    assert live(rig) == good and template_of_a_new_run(rig) == b"1"
    assert is_deployed(rig.database, rig.folder)
    (entry,) = (row for row in rig.table("audit") if row.action == "undo deploy")
    assert (entry.subject, entry.detail) == ("dags", "#2 (two): e, gone, new, q.sql")
    refused(rig, "two", f"undone already.*'#{done['undo']}'")

    # The files are still in the folder, so no advice may be to restore or to ingest them.
    assert stale_code.warnings(rig.installation, rig.dag("d")) == []
    (warning,) = stale_code.warnings(rig.installation, rig.dag("new"))
    assert "has been undone" in warning
    assert "the deploy that added it was undone" in str(explain(rig.installation, "new"))
    with pytest.raises(UserError, match="would add it again"):
        delete_dag(rig.installation, rig.dag("new"))

    # Neither a restart, nor an ingest of the same files, nor another edit brings it back.
    rig.restart()
    plan = planned(rig, {})
    assert (plan.steps, plan.templates) == ([], [])
    report = deploy(rig, {"other.sql": "x"}, force=True)
    assert (report.rolled_back, report.held_files) == (["e", "gone", "new"], ["q.sql"])
    deploy(rig, {}, label="two", atomic=True)
    assert live(rig) == good and template_of_a_new_run(rig) == b"1"

    undo(rig, f"#{done['undo']}")
    assert live(rig) == bad and template_of_a_new_run(rig) == b"2"
    report = deploy(rig, {})
    assert (report.rolled_back, report.held_files, report.changed) == ([], [], [])

    undo(rig, "two")
    assert live(rig) == good
    report = deploy(rig, {"e.py": dag("e", "@weekly"), "new.py": dag("new", "@yearly")})
    assert (report.added, report.changed, report.rolled_back) == (["new"], ["e"], ["gone"])
    assert template_of_a_new_run(rig) == b"2"  # which the mended DAGs may need
    assert "may need them: q.sql" in report_text.summary(report)
    assert deploy(rig, {"gone.py": first["gone.py"]}).rolled_back == []


def test_deploys_are_undone_in_turn_unless_they_are_independent(rig, tmp_path):
    deploy(rig, {"d.py": dag("d", None), "q.sql": "1"}, label="one")
    deploy(rig, {"e.py": dag("e", "@daily"), "q.sql": "2"}, label="two")
    deploy(rig, {"e.py": dag("e", "@weekly"), "q.sql": "3"}, label="again")
    deploy(rig, {"f.py": dag("f", None)}, label="apart")
    deploy(rig, {"e.py": dag("e", "@yearly")}, label="again")
    deploy(rig, {}, label="idle")
    other = write(tmp_path / "other", {"o.py": dag("o", None)})
    ingest(rig.database, rig.clock, other, ParseOptions(), label="two")
    refused(rig, "one", "first of the source 'dags'")
    refused(rig, "idle", "changed nothing")
    deploy(rig, {"more.sql": "1"}, label="more")
    refused(rig, "more", "only added files")
    refused(rig, "agian", "Did you mean 'again'")
    refused(rig, "3", "write '#3'")
    refused(rig, "two", "dags, other each have.*--source")
    refused(rig, "two", "no source 'dag'", source="dag")
    refused(rig, "two", r"#5 \(again\) has changed e since", source="dags")
    assert undo(rig, "again")["deploy"] == 5 and live(rig)["e"] == "@weekly"
    refused(rig, "again", "undone already")  # so that a repeated command does no more
    undo(rig, "#3")
    assert live(rig)["e"] == "@daily" and template_of_a_new_run(rig) == b"2"
    undo(rig, "two", source="dags")
    assert deploy(rig, {}).rolled_back == ["e"]
    assert live(rig).keys() == {"d", "f", "o"} and template_of_a_new_run(rig) == b"1"
    listed = deploys.listing(rig.installation, "dags")
    assert [each["id"] for each in listed if each["undone_by"]] == [2, 3, 5]
    assert (listed[1]["added"], listed[1]["files"]) == (["e"], ["q.sql"])

    # Once the folder has been reverted too, the same change can be deployed again.
    text = (rig.folder / "e.py").read_text()
    (rig.folder / "e.py").unlink()
    assert deploy(rig, {"q.sql": "1"}).held_files == []
    assert deploy(rig, {"e.py": text}).added == ["e"]


def test_an_undo_that_cannot_be_whole_changes_nothing(rig, tmp_path):
    follows = "triggers=[OnDag('{}')]".format
    deploy(rig, {"d.py": dag("d", None, follows("e")), "m.py": dag("m", None), "q.sql": "1"})
    deploy(rig, {"d.py": dag("d", None)}, label="cycle")
    deploy(rig, {"e.py": dag("e", None, follows("d"))})
    refused(rig, "cycle", "no longer fits")
    (rig.folder / "m.py").unlink()
    deploy(rig, {}, label="moved")
    ingest(rig.database, rig.clock, write(tmp_path / "other", {"m.py": dag("m", None)}))
    refused(rig, "moved", "belongs to the source 'other'")
    deploy(rig, {"e.py": dag("e", None)}, label="alone")
    rollback.roll_back(rig.installation, rig.dag("e"), None)
    refused(rig, "alone", "rolled back already")
    deploy(rig, {"d.py": dag("d", "@yearly"), "q.sql": "2"}, "2026-01-02", label="last")
    with rig.database.write() as conn:
        pruning.delete_code(conn, set(), rig.clock.now() + timedelta(hours=1))
    refused(rig, "last", "of d has been pruned")
    refused(rig, "cycle", "or it has been pruned")


def test_one_dag_comes_back_from_an_undo_with_its_templates(rig):
    deploy(rig, {"d.py": dag("d", None), "q.sql": "1"})
    deploy(rig, {"d.py": dag("d", None, "description='new'"), "q.sql": "2"}, label="two")
    undo(rig, "two")
    rollback.roll_back(rig.installation, rig.dag(), "#2")
    assert rig.dag().head.description == "new" and template_of_a_new_run(rig) == b"2"


def test_a_renamed_dag_goes_back_under_its_new_id(rig):
    deploy(rig, {"d.py": dag("d", None)})
    deploy(rig, {"e.py": dag("old", "@yearly")}, label="add")
    deploy(rig, {"e.py": dag("old", "@weekly")}, label="edit")
    rig.trigger("old")
    rig.finish()
    deploy(rig, {"e.py": dag("new", "@daily", "previous_ids=['old']")}, label="rename")
    refused(rig, "edit", r"\(rename\) has changed new since")
    (step,) = undo(rig, "rename")["dags"]
    assert (step["dag_id"], step["id_in_code"]) == ("new", "old")
    assert deploy(rig, {}, force=True).rolled_back == ["new"]
    assert live(rig) == {"d": None, "new": "@weekly"}
    rig.trigger("new")
    assert [rig.executor.codes[token].id_in_file for token in rig.live()] == ["old"]
    rig.finish()
    assert len(undo(rig, "edit")["runs"]) == 2 and live(rig)["new"] == "@yearly"
    undo(rig, "add")
    assert deploy(rig, {}, force=True).rolled_back == ["new"] and live(rig) == {"d": None}
    deploy(rig, {"e.py": dag("old", "@yearly")})
    assert live(rig) == {"d": None, "old": "@yearly"} and len(rig.runs("old")) == 3


def test_a_change_of_code_alone_names_its_file(rig):
    reads = (
        "import helper, pathlib\n"
        "for name in ('settings.json', 'credentials.json'):\n"
        "    path = pathlib.Path(__file__).parent / name\n"
        "    path.exists() and path.read_text()\n"
    )
    body = "BashOperator(task_id='t', bash_command='named.sh')"
    names = "helper.py", "named.sh", "settings.json", "credentials.json"
    files = dict.fromkeys([*names, "included.sql"], "1")
    deploy(rig, files | {"d.py": dag("d", None, body=body) + reads}, label="start")
    for name in names:
        (step,) = planned(rig, {name: "2"}).steps
        assert [(change.kind, change.detail) for change in step.changes] == [("code", name)]
        deploy(rig, {}, label=name)
        if name != "credentials.json":  # which stays live, so that no rollback restores it
            by_dag = rollback.roll_back(rig.installation, rig.dag(), None, dry_run=True)
            (whole,) = undo(rig, name, dry_run=True)["dags"]
            assert by_dag["changes"] == whole["changes"] == [{"kind": "code", "detail": name}]
    listed = rollback.listing(rig.installation, rig.dag())
    assert [[c["detail"] for c in v["changes"]] for v in listed[:4]] == [
        [],
        *([n] for n in names[:3]),
    ]
    deploy(rig, {"included.sql": "2"})
    done = rollback.roll_back(rig.installation, rig.dag(), names[-1], dry_run=True)
    assert done["changes"] == [{"kind": "code", "detail": "included.sql"}]
