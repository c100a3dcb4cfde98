import json
import os
import shutil
import subprocess
import time

import pytest

from dag_parser.dynamic import DAG
from dag_parser.runtime.polling import files
from dag_parser.runtime.polling.registry import run_poll
from dag_parser.sdk.triggers import Condition, Cron, FileWatch, GitChange, Webhook
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.triggers import PollRequest


class Poller:
    def __init__(self, trigger, folder, since=0):
        self.dag, self.folder, self.since = DAG("d", triggers=[trigger]), str(folder), since
        self.cursor = self.result = None

    def __call__(self, overdue=True):
        (trigger,) = self.dag.triggers
        id_ = trigger.spec.declared_id("d")
        self.result = run_poll(
            self.dag, PollRequest(id_, trigger.spec, self.folder, self.cursor, self.since, overdue)
        )
        if finding := self.result.finding:
            self.cursor = finding.cursor or self.cursor
        return [json.loads(event) for event in finding.events] if finding else self.result.error

    def changes(self):
        return sorted((event["kind"], event["name"]) for event in self())


@pytest.fixture(autouse=True)
def folder_restored(monkeypatch):
    monkeypatch.chdir(os.getcwd())


def test_the_four_kinds_of_change(tmp_path):
    for name in ("edited.csv", "moved.csv", "deleted.csv", "kept.csv"):
        (tmp_path / name).write_text(name)
    poll = Poller(FileWatch(".", "*.csv", ignore="old"), tmp_path, since=time.time() + 60)
    assert poll.changes() == []
    for folder in ("sub", "old", ".git"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "NEW é.CSV").touch()
    (tmp_path / "other.txt").touch()
    (tmp_path / "edited.csv").write_text("more")
    (tmp_path / "moved.csv").rename(tmp_path / "sub" / "there.csv")
    (tmp_path / "deleted.csv").unlink()
    assert poll.changes() == [
        ("created", "NEW é.CSV"),
        ("deleted", "deleted.csv"),
        ("modified", "edited.csv"),
        ("moved", "there.csv"),
    ]
    assert poll.changes() == []


def test_a_file_being_written_waits_for_quiet(tmp_path):
    poll = Poller(FileWatch("a.csv", debounce=3600, include_content=True), tmp_path)
    assert poll() == []
    (tmp_path / "a.csv").write_bytes("\ufeffé\r\n".encode())
    assert poll(overdue=False) == []
    assert 3000 < poll.result.finding.again_in <= 3600
    assert [event["content"] for event in poll()] == ["é\n"]
    (tmp_path / "a.csv").unlink()
    assert poll.changes() == [("deleted", "a.csv")]


def test_content_that_is_left_out_says_why(tmp_path):
    (tmp_path / "large").write_bytes(bytes(2**20 + 1))
    (tmp_path / "latin").write_bytes(b"caf\xe9")
    events = Poller(FileWatch(".", include_content=True), tmp_path)()
    assert {e["name"]: (e["content"], e["content_left_out"]) for e in events} == {
        "large": (None, "it has more than 1,048,576 bytes"),
        "latin": (None, "it is not UTF-8 text"),
    }


@pytest.mark.parametrize(("glob", "names"), [("*.{csv, tsv}", ["a.csv", "b.tsv"]), ("#*", ["#c"])])
def test_a_glob_is_read_as_a_shell_would(tmp_path, glob, names):
    for name in ("a.csv", "b.tsv", "#c"):
        (tmp_path / name).touch()
    assert Poller(FileWatch(".", glob), tmp_path).changes() == [("created", n) for n in names]


def test_a_subfolder_that_cannot_be_read_hides_no_other(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # modes do not bind root
        if str(path).endswith("lost+found"):
            raise PermissionError
        return real(path)

    (tmp_path / "lost+found").mkdir()
    (tmp_path / "a").touch()
    monkeypatch.setattr(os, "scandir", scandir)
    assert Poller(FileWatch("."), tmp_path).changes() == [("created", "a")]


def test_what_does_not_fit_is_found_by_the_next_poll(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_EVENT_BYTES_PER_RUN", 1_000)
    for number in range(20):
        (tmp_path / str(number)).touch()
    poll, names = Poller(FileWatch(".", recursive=False), tmp_path), []
    while events := poll():
        assert len(events) < 20
        names += [int(event["name"]) for event in events]
    assert sorted(names) == list(range(20))


def test_a_folder_that_goes_away_deletes_nothing(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a").touch()
    poll = Poller(FileWatch("in"), tmp_path)
    assert poll.changes() == [("created", "a")]
    (tmp_path / "in").rename(tmp_path / "away")
    assert "has gone" in poll()
    (tmp_path / "away").rename(tmp_path / "in")
    assert poll.changes() == []


NEEDS_R = pytest.mark.skipif(not shutil.which("Rscript"), reason="Rscript is not installed")


@pytest.mark.parametrize(
    "test",
    [
        {"command": "test -f flag"},
        {"python_callable": lambda: os.path.exists("flag")},
        pytest.param({"r_expr": "x <- 'flag'\nfile.exists(x)"}, marks=NEEDS_R),
    ],
)
@pytest.mark.parametrize(("every_true", "fired"), [(False, "01001"), (True, "01101")])
def test_a_condition_fires_on_becoming_true(tmp_path, test, every_true, fired):
    poll, seen = Poller(Condition(**test, every_true=every_true), tmp_path), ""
    for holds in (False, True, True, False, True):
        (tmp_path / "flag").touch() if holds else (tmp_path / "flag").unlink(missing_ok=True)
        seen += str(len(poll()))
    assert seen == fired


def test_a_broken_condition_is_a_problem_and_not_false(tmp_path):
    assert "could not be run" in Poller(Condition("no-such-command"), tmp_path)()
    assert "ZeroDivisionError" in Poller(Condition(lambda: 1 / 0), tmp_path)()


def test_git_gives_both_hashes(tmp_path):
    def git(*arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *who, *arguments], cwd=tmp_path, text=True).strip()

    def commit():
        git("commit", "--allow-empty", "-qm", "change")
        return git("rev-parse", "HEAD")

    git("init", "-qb", "main")
    poll = Poller(GitChange(), tmp_path, since=time.time() + 60)
    assert "no such branch" in poll()
    first = commit()
    assert poll() == []
    commit()
    last = commit()
    assert [(event["before"], event["after"]) for event in poll()] == [(first, last)]
    assert poll() == []


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: FileWatch("in", debounce=0.05), "from 0.1 to 3,600 seconds"),
        (lambda: Cron("@daily", overlp="skip"), "Did you mean 'overlap'"),
        (lambda: Cron("0 0 30 2 *"), "never"),
        (lambda: Webhook(secret="hunter2"), "^(?!.*hunter2).*secret_env"),
        (lambda: Condition("true", r_expr="TRUE"), "needs one of"),
        (lambda: DAG("d", triggers=[Webhook(), Webhook()]), "listed twice"),
        (lambda: DAG("d", triggers=["@daily"]), "Each of triggers"),
    ],
)
def test_a_bad_trigger_is_refused(make, message):
    with pytest.raises(DefinitionError, match=message):
        make()
