"""The tools, through the SDK's own client."""

import json
import re
import sys
from unittest.mock import Mock

import pytest
from jsonschema import Draft202012Validator
from mcp import MCPError, StdioServerParameters, types
from sqlalchemy.exc import OperationalError

from scheduler.actions import dags, leader
from scheduler.actions.access import identity, keys
from scheduler.mcp.tools import TOOLS
from scheduler.rules.access.callers import LEVELS
from scheduler.store.leadership.election import Leadership
from tests.docs.manual import REFERENCE
from tests.scheduler.mcp.conftest import DAGS
from tests.support.api import NOW
from tests.support.live import one_database

NEEDS = {
    "read": """show_status list_dags show_dag list_runs show_run show_rendered_fields read_log why
        list_firings simulate list_intervals list_backfills list_triggers dry_run_trigger
        list_load_errors
        list_writebacks list_principals list_datasets list_demand list_pools list_approvals
        preview_clear_run preview_clear_runs preview_mark_run preview_cancel_run preview_backfill
        preview_repair preview_pulse""",
    "demand": "pulse_dag tap_dag",
    "operate": """trigger_run clear_run clear_runs mark_run cancel_run pause_dag unpause_dag
        start_backfill start_repair cancel_backfill emit_dataset_event add_trigger update_trigger
        set_runs_as enable_trigger disable_trigger remove_trigger disarm_writeback""",
    "admin": "add_principal add_grants revoke_grants",
}
LEVEL_OF = {name: level for level, names in NEEDS.items() for name in names.split()}
LOAD = "a/b %41"
DAYS = {"from": "2026-01-01", "to": "2026-01-02"}
CRON = {"kind": "cron", "expression": "0 0 1 6 *"}


@one_database
def test_every_tool_needs_its_level_and_a_removed_key_stops_at_once(place):
    assert LEVEL_OF.keys() == TOOLS.keys()
    agents = {level: place.agent(level) for level in (None, *LEVELS)}
    before = place.stored()
    for level, agent in agents.items():
        reached = LEVELS[: LEVELS.index(level or "read") + 1]
        offered = agent.tools()
        assert offered.keys() == {name for name in TOOLS if LEVEL_OF[name] in reached}
        for name, needed in LEVEL_OF.items():
            wanted = "no argument 'x'" if name in offered else f"needs a key at the level {needed}"
            assert wanted in agent.refused(name, x=1)
    assert "level admin" in agents["operate"].refused("add_principal", name="etl")
    assert "has none" in agents[None].refused("pause_dag", dag_id="load")
    assert place.stored() == before

    for name, tool in offered.items():
        assert tool.annotations.read_only_hint == (LEVEL_OF[name] == "read")
        assert "$ref" not in json.dumps(tool.input_schema)
    sent = [tool.model_dump_json(by_alias=True, exclude_none=True) for tool in offered.values()]
    assert len("".join(sent)) < 36_000  # a client puts all of it before its model
    Draft202012Validator.check_schema({"allOf": [tool.input_schema for tool in offered.values()]})

    place.dagbeat.call("keys", "remove", "admin")
    for name in TOOLS:
        assert "has been removed" in agent.refused(name)
    with pytest.raises(MCPError, match="has been removed"):
        agent.tools()


def test_the_reference_gives_every_tool_with_its_level():
    [page] = [page for page in REFERENCE if page.name == "mcp.md"]
    rows = re.findall(r"^\| `(read|demand|operate|admin)` \|.*\| (.*) \|$", page.read_text(), re.M)
    assert {n: level for level, names in rows for n in re.findall(r"`(\w+)`", names)} == LEVEL_OF


def test_an_agent_uses_every_tool_beside_a_scheduler_and_neither_arms_nor_sees_a_secret(place):
    dagbeat, agent = place.dagbeat, place.agent("admin")
    dagbeat.call("variables", "set", "api_token", "hunter2-variable")
    dagbeat.write({"new.py": "import airflow\nraise OSError('no https://a/b?api_key=hunter2')"})
    dagbeat.call("ingest", status=1)
    [error] = agent("list_load_errors")["items"]
    assert error["file"] == "new.py" and "OSError: no https://a/b?api_key=***" in error["error"]
    command = "true -H 'Authorization: Bearer hunter2' --password hunter2"
    dagbeat.call("triggers", "add", "condition", "fresh", "--command", command, "--disabled")
    assert "--password ***" in agent("list_triggers", dag_id="fresh")["items"][0]["on"]
    dagbeat.serve()
    status = agent("show_status")
    assert status["running"] and status["you"]["name"] == "key:admin"
    _find_and_mend_a_failure(dagbeat, agent)
    _backfill_and_cancel(dagbeat, agent)
    _prepare_a_writeback(place, agent)
    for name in ("list_demand", "list_approvals", "list_pools", "list_datasets", "list_firings"):
        assert agent(name)["next_offset"] is None
    assert "fresh" in str(agent("preview_pulse", dag_id="fresh"))
    for name in ("pulse_dag", "tap_dag"):
        assert agent(name, dag_id="fresh")["dag_id"] == "fresh"
    assert agent("show_dag", dag_id="load")["params"][0]["name"]
    assert len(agent("list_dags")["items"]) == 4

    assert agent.used == TOOLS.keys()
    assert [text for text in agent.told if "hunter2" in text or "dbk_" in text] == []
    assert max(map(len, agent.told)) < 16_000
    assert "hunter2-conf" in dagbeat.call("runs", "list", "load", "--json").out
    audited = identity.audit(place.installation, None, None, None)
    own = {entry["action"] for entry in audited if entry["by"] == "key:admin"}
    assert own >= {"add", "grant", "revoke", "disarm", "pause", "clear"} and "arm" not in own
    dagbeat.call("keys", "remove", "admin")
    assert "has been removed" in agent.refused("pause_dag", dag_id="load")


def _find_and_mend_a_failure(dagbeat, agent):
    conf = {"fail": True, "password": "hunter2-conf", "blob": "x" * 30_000}
    started = agent("trigger_run", dag_id="load", conf=conf, idempotency_key="k")
    assert started["conf"]["password"] == "***" and "do not repeat" in started["cut"][0]
    run = {"dag_id": "load", "run_id": started["run_id"]}
    again = agent("trigger_run", dag_id="load", conf=conf, idempotency_key="k")
    assert again["run_id"] == run["run_id"]
    dagbeat.until(lambda: agent("list_runs", state=["failed"], since="1d")["items"])

    shown = agent("show_run", **run, task_state=["failed"])
    assert shown["task_counts"] == {"failed": 1, "upstream_failed": 1}
    assert [task["task_id"] for task in shown["tasks"]] == [LOAD]
    blob = shown["conf"]["blob"]
    while "cut" in shown:
        shown = agent("show_run", **run, part=shown["cut"][0].partition("part=")[2])
        blob += shown["value"]
    assert blob == conf["blob"]

    tail = agent("read_log", **run, task_id=LOAD)
    assert "using ***" in tail["text"] and "ValueError" in tail["text"]
    assert "'password': '***'" in tail["text"] and "TokenError: expired" in tail["text"]
    offset, limit = map(int, re.search(r"offset=(\d+) and limit=(\d+)", tail["cut"][0]).groups())
    earlier = agent("read_log", **run, task_id=LOAD, offset=offset, limit=limit)
    assert 0 <= tail["size"] - 4_000 - earlier["next_offset"] < 4
    assert f"offset={earlier['next_offset']}" in earlier["cut"][1]
    assert LOAD in str(agent("why", dag_id="load", run="latest", task="report")["reasons"])

    plan = agent("preview_clear_run", **run, failed=True)
    assert "has changed" in agent.refused("clear_run", **run, failed=True, fingerprint="old")
    agent("clear_run", **run, failed=True, fingerprint=plan["fingerprint"])
    dagbeat.until(lambda: agent("show_run", **run)["state"] == "failed")
    many = {"where": {"state": ["failed"]}, "failed": True}
    plan = agent("preview_clear_runs", **many)
    report = agent("clear_runs", **many, fingerprint=plan["fingerprint"])
    assert report["runs"] == [run | {"outcome": "done"}]
    dagbeat.until(lambda: agent("show_run", **run)["state"] == "failed")

    mark = {"task_ids": [LOAD], "state": "success"}
    plan = agent("preview_mark_run", **run, **mark)
    agent("mark_run", **run, **mark, fingerprint=plan["fingerprint"])
    dagbeat.until(lambda: agent("show_run", **run)["state"] == "success")
    fields = agent("show_rendered_fields", **run, task_id="report")["rendered_fields"]
    assert fields["bash_command"] == "true 2026-01-03"


def _backfill_and_cancel(dagbeat, agent):
    assert "paused" in str(agent("why", dag_id="daily"))
    plan = agent("preview_backfill", dag_id="daily", limit=1, **DAYS)
    assert plan["total"] == 2 and "offset=1" in plan["cut"][0]
    assert agent("unpause_dag", dag_id="daily") == {"dag_id": "daily", "paused": False}
    forecast = agent("simulate", to="2026-02-01", dag_ids=["daily"], limit=3)
    assert len(forecast["runs"]) == 3 and "raise `limit`" in forecast["cut"][0]
    dagbeat.until(lambda: agent("list_runs", dag_id="daily", state=["running"])["items"])
    latest = {"dag_id": "daily", "run_id": "latest"}
    assert agent("preview_cancel_run", **latest)["runs"]
    assert agent("cancel_run", **latest)["state"] == "cancelled"
    agent("mark_run", **latest, state="failed")
    assert "failed" in [row["state"] for row in agent("list_intervals", dag_id="daily")["items"]]

    plan = agent("preview_repair", dag_ids=["daily"], since="7d")
    assert plan["total"] == 1
    repair = agent("start_repair", dag_ids=["daily"], since="7d", fingerprint=plan["fingerprint"])
    agent("cancel_backfill", backfill_id=repair["repair"]["id"])
    backfill = agent("start_backfill", dag_id="daily", **DAYS)
    assert (backfill["by"], backfill["state"]) == ("key:admin", "running")
    agent("cancel_backfill", backfill_id=backfill["id"])
    assert [row["state"] for row in agent("list_backfills")["items"]] == ["cancelled"] * 2
    assert agent("pause_dag", dag_id="daily")["paused"]


def _prepare_a_writeback(place, agent):
    def state():
        [writeback] = agent("list_writebacks")["items"]
        assert "fingerprint" not in writeback
        return writeback["state"]

    dagbeat, dag = place.dagbeat, {"dag_id": "deliver"}
    assert "`runs_as`" in agent.refused("add_trigger", **dag, settings=CRON)
    settings = CRON | {"runs_as": "nobody", "acknowledged": True, "inputs": {"token": "hunter2"}}
    trigger = {"trigger_id": agent("add_trigger", **dag, settings=settings)["id"]}
    assert agent("add_principal", name=" Sender ")["name"] == "sender"
    assert agent("set_runs_as", **trigger, runs_as="sender")["runs_as"] == "sender"
    missing = [need["grant"] for need in agent("dry_run_trigger", **trigger)["missing_grants"]]
    assert agent("add_grants", name="sender", grants=missing)["grants"] == ["writeback:deliver"]
    assert agent("list_principals")["items"][0]["grants"] == missing

    widening = {
        "unpause_dag": dag,
        "enable_trigger": trigger,
        "update_trigger": trigger | {"settings": {"expression": "0 0 2 6 *"}},
        "set_runs_as": trigger | {"runs_as": "sender"},
        "add_trigger": dag | {"settings": settings},
    }
    agent("pause_dag", **dag)
    assert not agent("disable_trigger", **trigger)["enabled"]
    for name, arguments in widening.items():
        agent(name, **arguments)
        assert state() == "awaiting_arm"
    assert "held" in agent.refused("trigger_run", **dag)
    verdict = agent("dry_run_trigger", **trigger)
    assert not verdict["would_fire"] and verdict["remedies"] == ["dagbeat writebacks arm deliver"]

    # A key that may not act as the principal is refused, as in the API.
    assert "may not act as" in place.agent("operate").refused("disable_trigger", **trigger)

    dagbeat.call("writebacks", "arm", "deliver")
    assert agent("dry_run_trigger", **trigger)["would_fire"]
    agent("pause_dag", **dag)
    agent("disable_trigger", **trigger)
    before = agent("list_triggers", **dag)
    for name, arguments in widening.items():
        assert "is an armed writeback" in agent.refused(name, **arguments)
    assert agent("list_triggers", **dag) == before and agent("show_dag", **dag)["paused"]

    agent("disarm_writeback", **dag)
    for name, arguments in widening.items():
        agent(name, **arguments)
        assert state() == "awaiting_arm"
    assert agent("revoke_grants", name="sender", grants=missing)["grants"] == []
    assert agent("remove_trigger", **trigger) == {"done": True}
    assert agent("emit_dataset_event", uri="s3://lake/a", extra={"secret": "hunter2"})


@one_database
def test_an_arming_counts_though_only_the_scheduler_has_the_connection(place):
    dagbeat, agent = place.dagbeat, place.agent("admin")
    dagbeat.write({"dags.py": DAGS.replace('task_id="post"', 'task_id="post", connection_id="c"')})
    dagbeat.call("ingest")
    dagbeat.environment["AIRFLOW_CONN_C"] = "http://127.0.0.1:1"
    dagbeat.call("writebacks", "arm", "deliver")
    assert agent("list_writebacks")["items"][0]["state"] == "unconfigured_target"
    assert "is an armed writeback" in agent.refused("unpause_dag", dag_id="deliver")
    agent("disarm_writeback", dag_id="deliver")
    assert "No scheduler" in agent.refused("unpause_dag", dag_id="deliver")


BAD = [
    ("list_runs", {"status": ["failed"]}, "no argument 'status'. Did you mean 'state'?"),
    ("list_runs", {"state": ["gone"]}, "state.0: 'gone' is not one of"),
    ("list_runs", {"state": "failed"}, "is not of type 'array'"),
    ("list_runs", {"dag_id": ""}, "There is no DAG ''"),
    ("list_runs", {"since": "lately"}, "`since`"),
    ("list_dags", {"limit": 101}, "maximum of 100"),
    ("list_dags", {"limit": True}, "not of type 'integer'"),
    ("list_dags", {"offset": -1}, "offset: Input should be greater than or equal to 0"),
    ("list_dags", {"part": "/nothing"}, "has no part"),
    ("show_dag", {}, "'dag_id' is a required property"),
    ("show_dag", {"dag_id": ""}, "dag_id: "),
    ("show_dag", {"dag_id": "lod"}, "Did you mean 'load'?"),
    ("show_dag", {"dag_id": "a\0b"}, "There is no DAG"),
    ("show_dag", {"dag_id": "x" * 100_000}, "dag_id: "),
    ("show_dag", {"dag_id": ["x" * 100_000]}, "dag_id: the value is not of type"),
    ("show_dag", {"dag_id": "{dag_id}"}, "There is no DAG '{dag_id}'"),
    ("pause_dag", {"dag_id": "deliver/arm?"}, "There is no DAG 'deliver/arm?'"),
    ("pause_dag", {"dag_id": "load", "part": "/x"}, "no argument 'part'"),
    ("show_run", {"dag_id": "load", "run_id": ".."}, "has no run '..'"),
    ("why", {"dag_id": "load", "task": "report"}, "`run` with `task`"),
    ("simulate", {"to": "2020-01-01"}, "has passed"),
    ("preview_repair", {}, "`since`"),
    ("trigger_run", {"dag_id": "load", "conf": "{}"}, "conf: "),
    ("trigger_run", {"dag_id": "load", "conf": {"a": "x" * 2**22}}, "may have 4,194,304"),
    ("trigger_run", {"dag_id": "load", "logical_date": "soon"}, "`logical_date`"),
    ("clear_runs", {"where": {"stat": ["failed"]}}, "'stat' was unexpected"),
    ("clear_runs", {"where": {}}, "`where` is empty"),
    ("cancel_backfill", {"backfill_id": 7.0}, "backfill 7"),
    ("add_trigger", {"dag_id": "load", "settings": {"kind": "webhook"}}, "is not one of"),
    ("add_trigger", {"dag_id": "load", "settings": {"kind": "condition"}}, "is not one of"),
    ("add_trigger", {"dag_id": "load", "settings": CRON | {"cooldown": 1}}, "cooldown: Extra"),
    ("update_trigger", {"trigger_id": "t", "settings": {"command": "ls"}}, "is not one of"),
    ("update_trigger", {"trigger_id": "t", "settings": {"kind": "cron"}}, "is not one of"),
    ("set_runs_as", {"trigger_id": "t", "runs_as": "etl"}, "There is no trigger 't'"),
    ("add_grants", {"name": "etl", "grants": ["x"]}, "There is no principal 'etl'"),
    ("add_grants", {"name": "etl", "grants": ["dataset:db://a:***@b"]}, "grants: *** stands"),
    ("emit_dataset_event", {"uri": "postgres://etl:***@db/shop/orders"}, "uri: *** stands"),
    ("trigger_run", {"dag_id": "load", "conf": {"password": "***"}}, "conf: *** stands"),
    ("trigger_run", {"dag_id": "load", "conf": {"a": "***bold***"}}, "No scheduler"),
    ("add_principal", {"name": "key:admin"}, "principal"),
    ("pause_dag", {"dag_id": "load"}, "No scheduler is running, so this change was not made"),
    ("trigger_run", {"dag_id": "load"}, "No scheduler is running"),
]


def test_bad_input_is_an_error_that_changes_nothing(place):
    agent = place.agent("admin", mode="legacy")
    before = place.stored()
    said = [(agent.refused(name, **arguments), wanted) for name, arguments, wanted in BAD]
    assert [(text, wanted) for text, wanted in said if wanted not in text] == []
    assert max(map(len, agent.told)) < 2_100
    for name, hint in {"list_dag": "'list_dags'", "arm_writeback": "Only a person"}.items():
        with pytest.raises(MCPError, match=hint) as raised:
            agent(name)
        assert raised.value.code == types.INVALID_PARAMS
    assert place.stored() == before


@one_database
def test_it_does_not_lead_when_the_scheduler_dies_before_answering(place, monkeypatch):
    agent = place.agent("operate")
    with monkeypatch.context() as patch:
        patch.setattr(leader, "scheduler_is_running", lambda installation: True)
        patch.setattr(leader, "GIVE_UP_SECONDS", 0)
        patch.setattr(Leadership, "acquire", lambda self: 1 / 0)
        assert "The request is stored" in agent.refused("pause_dag", dag_id="load")
    assert not agent("show_dag", dag_id="load")["paused"]
    place.dagbeat.call("dags", "pause", "fresh")  # which leads for a pass
    assert agent("show_dag", dag_id="load")["paused"]


@one_database
def test_a_failure_tells_the_agent_nothing_of_the_database(place, monkeypatch):
    agent, url = place.agent("read"), "postgresql://me:hunter2@db/dagbeat"
    away = OperationalError("connect", None, Exception(url))
    for error, wanted in {away: "database is away", RuntimeError(url): "unexpectedly"}.items():
        for module, name in ((dags, "overview"), (keys, "bearer")):
            with monkeypatch.context() as patch:
                patch.setattr(module, name, Mock(side_effect=error))
                assert wanted in agent.refused("list_dags")
    assert "@db" not in "".join(agent.told) and agent("list_dags")["items"]


@one_database
def test_the_command_serves_over_stdio_with_a_key_from_a_file(place, tmp_path, database_url):
    (tmp_path / "key").write_text(f"\ufeff{place.key('admin')}\r\n")
    arguments = ["mcp", "--key-file", "key", "--db", database_url, "--now", NOW.isoformat()]
    command = StdioServerParameters(
        command=sys.executable, args=["-P", "-m", "scheduler.cli", *arguments], cwd=tmp_path
    )
    stray = []

    async def on_message(message):
        stray.append(message)

    agent = place.connect(command, message_handler=on_message)
    assert agent.tools().keys() == TOOLS.keys()
    agent("add_principal", name="etl")
    assert agent("add_grants", name="etl", grants=["unused"])["grants"]  # which logs a warning
    assert agent("show_dag", dag_id="load")["dag_id"] == "load"
    assert "hunter2" not in "".join(agent.told) and stray == []


@one_database
def test_the_command_refuses_a_bad_key_and_names_a_missing_extra(place, tmp_path, monkeypatch):
    def said(*args):
        done = place.dagbeat.call("mcp", *args, status=1)
        assert done.out == "" and "dbk_" not in done.err
        return done.err

    (tmp_path / "empty").touch()
    assert "must hold a key" in said("--key-file", "empty")
    assert "No such file" in said("--key-file", "absent")
    assert "not the key" in said("--key-file", "dbk_abc")
    place.dagbeat.environment["DAGBEAT_MCP_KEY"] = "dbk_wrong"
    assert "wrong, or has been removed" in said()
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "pip install 'dagbeat[mcp]'" in said()
