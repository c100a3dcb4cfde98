"""`serve` as a live process: edits to its folder, signals, and commands that steer its runs."""

import socket
from signal import SIGINT, SIGTERM

import pytest

from tests.support.commands import is_alive
from tests.support.folders import dag_file, write


def test_an_edit_is_ingested_and_a_run_finishes_on_the_code_it_started_with(dagbeat, held):
    serve = dagbeat.serve()
    old = dagbeat.json("dags", "trigger", "held")["run_id"]
    held.pid()

    held.edit("second")
    dagbeat.write({"broken.py": "dag = ("})
    serve.says("Changed: held").says("broken.py:1")
    held.release()
    new = dagbeat.json("dags", "trigger", "held", "--wait")["run_id"]

    def printed(run):
        dagbeat.until(lambda: dagbeat.states("held") == ["success"] * 2)
        return dagbeat.call("logs", "held", run, "after").out

    assert (printed(old), printed(new)) == ("first first\n", "second second\n")
    dagbeat.call("runs", "clear", "held", old, "--task", "after", "--same-code")
    assert printed(old) == "first first\n"
    dagbeat.call("runs", "clear", "held", old, "--task", "after")
    assert printed(old) == "second second\n"
    assert held.tasks(old) == {"hold": ("success", 1), "after": ("success", 3)}


def test_a_dag_built_from_outside_data_is_ingested_at_the_interval(dagbeat):
    name = dagbeat.folder / "name"
    name.write_text("before")
    # Ingest cannot see what a subprocess reads, so only the interval can notice the change.
    ask = f"import subprocess; name = subprocess.check_output(['cat', {str(name)!r}], text=True)"
    dagbeat.write({"made.py": dag_file("made", "description=name", before=ask)})
    serve = dagbeat.serve("--reingest-every", "200ms")
    name.write_text("after")
    serve.says("Changed: made")
    assert dagbeat.json("dags", "show", "made")["description"] == "after"


def test_the_first_signal_drains(dagbeat, held):
    serve = dagbeat.serve()
    dagbeat.call("dags", "trigger", "held")
    pid = held.pid()
    serve.signal(SIGINT).says("Waiting for 1 running task")
    assert is_alive(pid)
    held.release()
    serve.wait()
    assert held.tasks() == {"hold": ("success", 1), "after": ("queued", 0)}


def test_the_second_signal_aborts_and_the_attempt_runs_again(dagbeat, held):
    serve = dagbeat.serve("--no-watch")
    dagbeat.call("dags", "trigger", "held")
    pid = held.pid()
    serve.signal(SIGTERM).says("Signal again").signal(SIGTERM)
    assert "run again at the next start" in serve.wait(1).err
    assert not is_alive(pid)

    held.release()
    dagbeat.run("serve", "--until-idle")
    assert held.tasks() == {"hold": ("success", 2), "after": ("success", 1)}
    assert [row["outcome"] for row in dagbeat.json("history", "--problems")] == ["interrupted"]


def test_cancel_clear_and_mark_end_a_live_process(dagbeat, held):
    dagbeat.serve("--no-watch")
    dagbeat.call("dags", "trigger", "held")
    first = held.pid()

    dagbeat.call("runs", "clear", "held", "latest")
    second = held.pid(try_number=2)
    assert not is_alive(first)

    assert dagbeat.json("runs", "cancel", "held", "latest")["state"] == "cancelled"
    held.ends(second)

    dagbeat.call("runs", "clear", "held", "latest", "--failed")
    third = held.pid(try_number=3)
    follower = dagbeat.start("logs", "held", "latest", "hold", "--follow").says("holding 3")
    dagbeat.call("runs", "mark", "held", "latest", "Success", "--task", "hold", "--note", "by hand")
    held.ends(third)
    assert "marked success" in follower.wait().err
    dagbeat.until(lambda: dagbeat.states("held") == ["success"])
    assert held.tasks() == {"hold": ("success", 3), "after": ("success", 1)}
    assert "by hand" in dagbeat.call("runs", "show", "held", "latest").out


def test_a_listener_that_cannot_start_is_reported_and_holds_no_port(embedded, folder):
    write(folder / "old", {"fastapi.py": "raise ImportError('this one is too old')"})
    embedded.write({"a.py": dag_file("a")})
    embedded.environment["PYTHONPATH"] = str(folder / "old")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    cause = "The listener cannot start: ImportError: this one is too old."
    serve = embedded.serve("--web", "--no-watch", f"--port={port}").says(cause)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
    embedded.call("dags", "trigger", "a", "--wait")
    said = serve.signal(SIGTERM).wait().err
    assert said.count(cause) == 1 and "Sign in" not in said
    assert cause in embedded.run("web", "--port=0", status=1).err
