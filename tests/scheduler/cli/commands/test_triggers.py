import hmac
import plistlib
import socket
import subprocess

import httpx
import pytest

from scheduler.actions.installation import connect
from scheduler.server.login_service import LoginService
from scheduler.settings import Settings

DAGS = """
from dag_parser.dynamic.dag_context import DAG, PythonOperator
from dag_parser.dynamic.triggers import Condition, FileWatch, Webhook

def make(name, *triggers):
    with DAG(name, triggers=triggers):
        PythonOperator(task_id="t", python_callable=lambda trigger_events: print(trigger_events))

make("signed", Webhook(secret_env="HOOK_SECRET", rate_limit=3))
make("files", FileWatch("../in", "*.csv", debounce=0.1))
make("hangs", Condition("sleep 600", timeout=0.2))
make("plain")
"""


def events(dagbeat, dag_id):
    ids = [run["run_id"] for run in dagbeat.json("runs", "list", dag_id)]
    return [e for id_ in ids for e in dagbeat.json("runs", "show", dag_id, id_)["trigger_events"]]


def test_webhooks_and_watches_of_a_live_scheduler(dagbeat):
    dagbeat.write({"dags.py": DAGS})
    dagbeat.environment["HOOK_SECRET"] = "s3cret"
    dagbeat.call("ingest")
    hook = dagbeat.json("triggers", "add", "webhook", "plain", "--input", 'region="eu"')
    dagbeat.serve("--port", "0", "--no-watch")
    url = dagbeat.until(lambda: dagbeat.json("triggers", "status")["listener"])

    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:

        def post(path=hook["path"], body=b'{"ref": "main"}', token=hook["token"], **headers):
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            return client.post(
                path, content=body, headers={"authorization": f"Bearer {token}"} | headers
            )

        first = post(idempotency_key="k")
        assert (first.status_code, first.json()["outcome"]) == (202, "started")
        assert (
            post("/webhook/plain", idempotency_key="k").json()["run_id"] == first.json()["run_id"]
        )
        refusals = [
            post(token="wrong"),
            post(origin="http://example.com"),
            post("/webhook/files"),
            post("/hooks/%00"),
            post(body=b"{"),
            post(body=b"[" * 100_000),
            post(body=b" " * (2**20 + 1)),
        ]
        assert [r.status_code for r in refusals] == [401, 403, 404, 404, 400, 400, 413]

        signature = "sha256=" + hmac.digest(b"s3cret", b"[1]", "sha256").hex()
        signed = [
            post("/webhook/signed", b"[2]", x_hub_signature_256=signature),
            post("/webhook/signed", b"[1]", x_hub_signature_256=signature),
            *(post("/webhook/signed", b"[1]", x_daggle_signature=signature) for _ in range(3)),
        ]
        assert [r.status_code for r in signed] == [401, 202, 202, 202, 429]

        token = dagbeat.json("triggers", "rotate-token", hook["id"])["token"]
        assert post().status_code == 401
        dagbeat.call("triggers", "disable", hook["id"])
        assert post(token=token).status_code == 409

    dagbeat.until(lambda: dagbeat.states("plain") == ["success"])
    assert dagbeat.json("runs", "list", "plain")[0]["conf"] == {"region": "eu"}
    assert "'payload': {'ref': 'main'}" in dagbeat.call("logs", "plain", "latest", "t").out

    for number in (1, 2):  # the folder does not exist at first
        (dagbeat.folder / "in").mkdir(exist_ok=True)
        (dagbeat.folder / "in" / f"{number}.csv").touch()
        dagbeat.until(lambda n=number: len(events(dagbeat, "files")) == n)
    (problem,) = dagbeat.until(lambda: dagbeat.json("triggers", "status")["problems"])
    assert (problem["dag_id"], "0" in problem["problem"]) == ("hangs", True)


def test_what_happened_while_nothing_ran_is_found(embedded):
    def git(*arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *who, *arguments], cwd=embedded.folder, check=True)

    embedded.write({"dags.py": DAGS.replace('make("hangs"', '# ("hangs"')})
    git("init", "-qb", "main")
    git("commit", "--allow-empty", "-qm", "one")
    embedded.call("ingest")
    embedded.call("triggers", "add", "git", "plain")
    (embedded.folder / "in").mkdir()
    (embedded.folder / "in" / "early.csv").touch()
    embedded.run("serve", "--until-idle")
    git("commit", "--allow-empty", "-qm", "two")
    for number in range(10_000):
        (embedded.folder / "in" / f"{number}.csv").touch()
    embedded.run("serve", "--until-idle")
    names = [event["name"] for event in events(embedded, "files")]
    assert sorted(names) == sorted(["early.csv", *(f"{n}.csv" for n in range(10_000))])
    assert set(embedded.states("files")) == {"success"}
    assert [event["branch"] for event in events(embedded, "plain")] == ["main"]


def test_a_taken_port_stops_nothing_else_and_the_outage_is_recorded(embedded):
    embedded.write({"dags.py": DAGS})
    embedded.environment["DAGBEAT_NOW"] = "2026-01-01"
    first = embedded.serve("--port", "0", "--no-watch").says("Listening for webhooks")
    embedded.until(lambda: embedded.json("triggers", "status")["listener"])
    first.signal(15).wait()
    embedded.environment["DAGBEAT_NOW"] = "2026-01-02"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        embedded.serve("--port", port, "--no-watch").says("Cannot listen on")
        embedded.call("dags", "trigger", "plain", "--wait")
    (row,) = embedded.until(lambda: embedded.json("triggers", "history", "signed", "--problems"))
    assert (row["outcome"], row["first_tick"][:10], row["last_tick"][:10]) == (
        "missed",
        "2026-01-01",
        "2026-01-02",
    )


def test_added_triggers_are_managed_by_command_and_survive_ingest(dagbeat):
    dagbeat.write({"dags.py": DAGS})
    dagbeat.call("ingest")
    cron = ("--cron", "0 9 * * 1-5", "--timezone", "america/new_york", "--label", "open")
    id_ = dagbeat.json("triggers", "add", "cron", "plain", *cron, "--disabled")["id"]
    dagbeat.write({"dags.py": DAGS + "\n# edited"})
    dagbeat.call("ingest")
    assert dagbeat.json("triggers", "enable", id_)["next_fire_at"] == "2026-01-05T14:00:00+00:00"
    (remark,) = dagbeat.json("triggers", "update", id_, "--cron", "*/90 * * * *")["remarks"]
    assert "only its first value matches" in remark
    changed = dagbeat.json("triggers", "update", id_, "--cron", "0 8 * * *", "--overlap", "QUEUE")
    assert [changed[name] for name in ("id", "label", "overlap", "next_fire_at")] == [
        id_,
        "open",
        "queue",
        "2026-01-03T13:00:00+00:00",
    ]
    assert "no effect" in dagbeat.call("triggers", "update", id_, "--glob", "x", status=2).err
    assert "open" in dagbeat.call("triggers", "list").out
    dagbeat.call("triggers", "add", "dag", "plain", "--upstream", "files")
    cycle = dagbeat.call("triggers", "add", "dag", "files", "--upstream", "plain", status=1)
    assert "cycle" in cycle.err
    dagbeat.call("triggers", "remove", id_)
    assert [trigger["kind"] for trigger in dagbeat.json("triggers", "list", "plain")] == ["dag"]


@pytest.mark.parametrize(
    "kind",
    [
        ("file", "--path", "in", "--no-recursive", "--event", "created", "--debounce", "2"),
        ("webhook", "--secret-env", "S"),
        ("dag", "--upstream", "files", "--status", "any"),
        ("condition", "--callable", "os:getpid", "--every-true"),
        ("git", "--branch", "live"),
    ],
)
def test_an_update_keeps_what_it_does_not_name(embedded, kind):
    embedded.write({"dags.py": DAGS})
    embedded.call("ingest")
    added = embedded.json("triggers", "add", kind[0], "plain", *kind[1:])
    changed = embedded.json("triggers", "update", added["id"], "--label", "x")
    assert changed["settings"] == added["settings"] | {"label": "x"}


def test_login_installs_a_service_for_the_user(embedded, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    embedded.write({"dags.py": DAGS})
    embedded.call("ingest")
    assert embedded.json("triggers", "login", "on")["enabled"]
    (link,) = tmp_path.glob(".config/systemd/user/default.target.wants/*.service")
    assert f'"serve" "{embedded.folder}/dags"'.replace("%", "%%") in link.read_text()
    assert not embedded.json("triggers", "login", "off")["enabled"]
    assert not list(tmp_path.rglob("*.service"))

    with connect(Settings(embedded.folder / ".dagbeat")) as found:
        agent = LoginService(found.home, "darwin")
        agent.install(found, embedded.folder / "dags")
    arguments = plistlib.loads(agent.file.read_bytes())["ProgramArguments"]
    assert arguments[-2:] == ["serve", str(embedded.folder / "dags")]


def test_an_asset_watcher_is_changed_only_in_its_file(embedded):
    source = """
from dag_parser.dynamic import DAG, Asset, AssetWatcher, EmptyOperator, FileDeleteTrigger

with DAG("d", schedule=[Asset("a", watchers=[AssetWatcher("w", FileDeleteTrigger("flag"))])]):
    EmptyOperator(task_id="t")
"""
    embedded.write({"d.py": source})
    embedded.call("ingest")
    [watcher] = embedded.json("triggers", "list")
    refused = embedded.call("triggers", "update", watcher["id"], "--label", "x", status=1)
    assert "Change it in the DAG's file" in refused.err
