import shutil
import threading
from contextlib import closing

import pytest

from scheduler.server import dag_folder_watcher as watching
from tests.support.folders import write


class Watched:
    def __init__(self, folder, used):
        self.calls = threading.Semaphore(0)
        self.rounds = threading.Semaphore(0)
        self.used = used
        self.watcher = watching.FolderWatcher(folder, self.calls.release, self.also)

    def also(self):
        self.rounds.release()
        return self.used

    def called(self):
        """Whether there has been a call, once the watcher has had time to see everything."""
        while self.rounds.acquire(blocking=False):
            pass
        for _ in range(4):
            assert self.rounds.acquire(timeout=30)
        return bool(list(iter(lambda: self.calls.acquire(blocking=False), False)))


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "1", {"a.py": "", "team/b.py": "", "env/pyvenv.cfg": "", "config.yaml": ""})
    (tmp_path / "dags").symlink_to("1")
    return tmp_path / "dags"


@pytest.fixture
def watched(folder, monkeypatch):
    monkeypatch.setattr(watching, "POLL_MS", 30)
    monkeypatch.setattr(watching, "QUIET_MS", 30)
    watched = Watched(folder, [folder / "config.yaml"])
    with closing(watched.watcher):
        watched.watcher.start()
        yield watched


def test_only_changes_that_matter_are_reported(folder, watched, tmp_path):
    noise = [".dagbeat/x.py", "__pycache__/a.py", "env/x.py", ".a.py.swp", "a.py~", "out/rows.csv"]
    write(folder, dict.fromkeys(noise, "x"))
    assert not watched.called()
    shutil.rmtree(folder / "out")
    assert not watched.called()
    for name in ("a.py", "new/q.sql", ".dagbeatignore", "config.yaml"):
        write(folder, {name: "x"})
        assert watched.called(), name
    (folder / "team").rename(tmp_path / "away")
    assert watched.called()
    (tmp_path / "away").rename(folder / "back")
    assert watched.called()


def test_the_folders_beside_are_watched_from_when_they_appear(watched, tmp_path):
    for name in ("include/dbt/dbt_project.yml", "include/sql/q.sql", "plugins/x.py"):
        write(tmp_path, {name: "x"})
        assert watched.called(), name
    write(tmp_path, dict.fromkeys(["include/rows.csv", "include/dbt/target/q.sql", "b/a.py"], "x"))
    assert not watched.called()


def test_the_watch_follows_a_moved_link_and_a_replaced_folder(folder, watched, tmp_path):
    (tmp_path / "next").symlink_to(write(tmp_path / "2", {"a.py": ""}))
    (tmp_path / "next").rename(folder)
    assert watched.called()
    shutil.rmtree(tmp_path / "2")
    assert watched.calls.acquire(timeout=30)
    for _ in range(2):
        write(tmp_path / "2", {"a.py": "x"})
        assert watched.called()


def test_ignored_and_live_templates_matter_only_if_they_are_used(folder, watched, tmp_path):
    rules = {".dagbeatignore": "reports/\n*.htm", ".dagbeatlive": "include/out/"}
    write(folder, rules | {"reports/used.sql": ""})
    write(tmp_path, {"include/x.py": ""})
    watched.used.append(folder / "reports/used.sql")
    assert watched.called()
    write(folder, dict.fromkeys(["reports/a.html", "reports/new/b.html", "team/c.htm"], "x"))
    write(tmp_path, {"include/out/d.html": "x"})
    assert not watched.called()
    shutil.rmtree(folder / "reports/new")
    assert not watched.called()
    for name in ("reports/used.sql", "reports/helper.py", "team/c.html"):
        write(folder, {name: "x"})
        assert watched.called(), name
