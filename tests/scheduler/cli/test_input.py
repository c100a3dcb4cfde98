"""What people type: mistakes get a message and change nothing, and odd spellings work."""

import json
import shlex

from dag_parser.spec.limits import MAX_CONF_BYTES
from tests.support.folders import dag_file

DAILY = dag_file("daily", "schedule='@daily', start_date='2026-01-01', timezone='America/Chicago'")
REFUSED = {
    "dags show dayly": "Did you mean 'daily'?",
    "runs list ''": "There is no DAG ''",
    "history nothing": "`dagbeat dags list`",
    "runs show daily 01/02/2026": "Write the year first",
    "runs show daily 2020-01-01": "has no run '2020-01-01'. `dagbeat why daily --at 2020-01-01`",
    "runs clear daily latest --task olny": "Did you mean 'only'?",
    "runs clear daily latest --failed": "no failed task",
    "runs mark daily latest failed --note a\0b": "Argument 7 holds a NUL",
    "logs daily latest \udcff": "not UTF-8",
    "logs daily latest ' only '": "is pending, and has no log",
    "dags trigger daily --logical-date 2026-02-30": "--logical-date: '2026-02-30' is not a real",
    "dags trigger daily --logical-date 9999-12-31T23:59": "Use a year from 1900",
    "dags trigger daily --conf {a:1}": "is not JSON",
    "dags trigger daily --conf [1]": "not a JSON object",
    "dags trigger daily --conf '{\"a\": NaN}'": "not a finite number",
    "dags trigger daily --conf '{\"a\": 1e999}'": "not a finite number",
    "dags trigger daily --conf " + "[" * 100_000: "nested more than",
    "dags skip daily --through 9999-12-31": "--through",
    "backfill daily --from 0001-01-01 --to 2026-01-01": "--from: '0001-01-01' is out of range",
    "backfill daily --from 2026-01-01 --to 01/02/2026": "--to: '01/02/2026' does not show",
    "backfill daily --from 2026-01-02 --to 2026-01-01": "is before --from",
    "backfills cancel 99999999999": "There is no backfill",
    "datasets events nothing": "There is no dataset",
    "datasets emit ' '": "must be printable text",
    "datasets emit x --extra 1": "not a JSON object",
    "ingest dag": "holds the DAG files.",
    "dags pause daily dayly": "Did you mean 'daily'?",
    "ingest dags/daily.py": "is a file",
}
MISUSED = {
    "worker --now 2026-01-01": "no effect on a worker",
    "dags pause": "or give --all",
    "dags backfill daily": "use `dagbeat backfill`",
    "tasks list daily": "`runs clear --task`",
    "dags next daily -n 0": "not in the range",
    "dags trigger daily --local": "no effect without --wait",
    "runs clear daily latest --only": "no effect without --task",
    "backfill daily --from 2026-01-01": "Missing option '--to'",
    "backfill daily --from 2026-01-01 --to 2026-01-01 --no-wait --slots 2": "no effect",
}


def test_mistakes_get_a_message_and_change_nothing(dagbeat):
    def everything():
        listings = "runs list", "history", "backfills list", "datasets list", "dags list"
        return [dagbeat.json(*listing.split()) for listing in listings]

    dagbeat.write({"daily.py": DAILY})
    dagbeat.call("ingest")
    dagbeat.call("dags", "trigger", "daily")
    before = everything()
    for status, cases in ((1, REFUSED), (2, MISUSED)):
        for command, message in cases.items():
            done = dagbeat.call(*shlex.split(command), status=status)
            assert message in done.err and done.out == "", command
    huge = json.dumps({"a": "x" * MAX_CONF_BYTES})
    for conf, message in ((b'{"a": "\xff"}', "not JSON"), (huge, "limit")):
        assert (
            message
            in dagbeat.call("dags", "trigger", "daily", "--conf", "-", stdin=conf, status=1).err
        )
    assert everything() == before


def test_conf_and_times_are_read_as_people_save_and_type_them(dagbeat):
    dagbeat.write({"daily.py": DAILY})
    dagbeat.call("ingest")
    command = "dags", "trigger", " daily ", "--conf", "-", "--json", "--logical-date"
    for encoding, at in (("utf-8-sig", "2026-01-02 06:00"), ("utf-16", " 2026/1/2t12:00z")):
        conf = '{"é": "\\u0000"}\r\n'.encode(encoding)
        run = dagbeat.call(*command, at, stdin=conf).json
        assert (run["conf"], run["logical_date"]) == ({"é": "\0"}, "2026-01-02T12:00:00+00:00")
    assert "Several runs" in dagbeat.call("runs", "show", "daily", "2026-01-02", status=1).err


def test_ingest_stores_good_files_and_reports_the_others_with_their_lines(dagbeat):
    dagbeat.write({"daily.py": DAILY, "bad.py": dag_file("bad", "schedule='0 0 30 2 *'")})
    assert "Nothing was stored" in dagbeat.call("ingest", "--atomic", status=1).out
    report = dagbeat.json("ingest", status=1)
    assert [(error["file"], error["line"]) for error in report["errors"]] == [("bad.py", 3)]
    assert report["dags"] == [dag["dag_id"] for dag in dagbeat.json("dags", "list")] == ["daily"]

    dagbeat.write({"bad.py": dag_file("bad", "schedul=None")})
    assert "warning: bad.py:3" in dagbeat.call("ingest").err
    assert dagbeat.json("ingest", "--strict", status=1)["warnings"]


LIKELY_SLIPS = """\
from dag_parser.dynamic import DAG, Dataset, EmptyOperator, TaskGroup

with DAG("d", schedule=[Dataset("orders")], params={"table": "t"}):
    with TaskGroup("load"):
        EmptyOperator(task_id="say")
"""


def test_likely_slips_draw_a_remark(embedded):
    embedded.write({"d.py": LIKELY_SLIPS})
    embedded.call("ingest")
    said = embedded.call("dags", "trigger", "d", "--conf", '{"tabel": 1, "other": 2}').err
    assert "'tabel' is not one of the DAG's params. Did you mean 'table'?" in said
    assert "other" not in said
    assert "group, of load.say" in embedded.call("logs", "d", "latest", "load", status=1).err
    said = embedded.call("logs", "d", "latest", "load.say[2]", status=1).err
    assert "give 'load.say' with --map-index 2." in said
    assert "only through inlets" in embedded.call("demand", "pulse", "d").err
    assert (
        "does not exist yet"
        in embedded.call(*["triggers", "add", "file", "d", "--path", "inbx"]).err
    )
    pruned = embedded.call("db", "prune", "--older-than", "30", "--now", "2020-01-01 00:01")
    assert ("before 2020-01-01 00:00:3" in pruned.err, pruned.out) == (True, "Deleted: 0 runs.\n")


def test_several_dags_are_paused_at_once(dagbeat):
    def paused():
        return [dag["dag_id"] for dag in dagbeat.json("dags", "list") if dag["paused"]]

    dagbeat.write({f"{name}.py": dag_file(name) for name in "abc"})
    dagbeat.call("ingest")
    assert [each["dag_id"] for each in dagbeat.json("dags", "pause", "--all")] == ["a", "b", "c"]
    assert paused() == ["a", "b", "c"]
    assert dagbeat.call("dags", "unpause", "a", "c").out == "2 DAGs are active.\n"
    assert paused() == ["b"]
    assert dagbeat.json("dags", "unpause", "b") == {"dag_id": "b", "paused": False}


def test_a_backfill_of_the_future_says_why_it_is_empty(embedded):
    embedded.write({"daily.py": DAILY})
    embedded.call("ingest")
    done = embedded.call("backfill", "daily", "--from", "2999-01-01", "--to", "2999-01-02")
    assert "covers only past ticks" in done.err
