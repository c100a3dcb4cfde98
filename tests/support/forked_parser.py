"""The real parser, in a fork of a process that has the SDK imported already.

Starting an interpreter is most of what a test of the loop would cost, and a fork of pytest's large
process much of the rest. The tests of ingest and of the commands start an interpreter.
"""

import atexit
import fcntl
import gc
import json
import os
import socket
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from functools import cache
from importlib import import_module
from tempfile import TemporaryFile

from dag_parser.parsing import parse_files
from dag_parser.parsing.parser import main
from dag_parser.spec.variables import KEY_VARIABLE

_start_parser = parse_files._run_parser
_ENVIRONMENT = {"PYTHONHASHSEED": "0", **os.environ}  # before any test has changed it
_ALSO_PRELOADED = ("dag_parser.parsing.parser.pool", "dag_parser.runtime.context.task_context")


def run_parser(jobs, endings, asking, asked, values, python):
    """Stands in for `parse_files._run_parser`."""
    if python:
        _start_parser(jobs, endings, asking, asked, values, python)
        return
    (lifeline, alive), (ended, ending) = os.pipe(), os.pipe()
    with TemporaryFile("w+") as note, open(alive), open(ended):
        with open(lifeline), open(ending):
            json.dump([dict(os.environ), os.getcwd(), asking.fileno()], note)
            note.seek(0)
            files = [each.fileno() for each in (note, jobs, endings, asking)]
            socket.send_fds(_server(), [b"."], [lifeline, ending, *files])
        parse_files._answer_until_closed(ended, asked, values)
        note.seek(0)
        assert (outcome := note.read()) == "parsed", outcome


@cache
def _server():
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", __file__]
        subprocess.run(
            command, stdin=theirs, stdout=subprocess.DEVNULL, env=_ENVIRONMENT, check=True
        )
    atexit.register(ours.close)
    return ours


def _serve():
    """Forks a parser for each request, until the tests' process has gone."""
    gc.disable()
    for name in (*main.PRELOADED, *_ALSO_PRELOADED):
        import_module(name)
    main._warm_up()
    if os.fork():  # so that no test finds it among its own processes
        os._exit(0)
    os.setsid()
    requests = socket.socket(fileno=os.dup(0))
    while descriptors := socket.recv_fds(requests, 1, 6)[1]:
        if os.fork() == 0:
            requests.close()
            _parse(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _parse(lifeline, ending, note, jobs, endings, asking):
    """Runs the parser with what `_run_parser` would give it, and leaves the outcome in `note`."""
    outcome = "parsed"
    try:
        for descriptor, standard in (lifeline, 0), (ending, 1):
            os.dup2(descriptor, standard)
            os.close(descriptor)
        environment, folder, number = json.loads(os.read(note, os.fstat(note).st_size))
        # The parser's options name its socket by the number that it has in the test.
        note, jobs, endings, asking = (_above(number, n) for n in (note, jobs, endings, asking))
        os.dup2(asking, number)
        os.close(asking)
        os.environ.clear()
        os.environ.update(environment)
        os.environ.pop(KEY_VARIABLE, None)
        time.tzset()
        os.chdir(folder)
        sys.argv[1:] = str(jobs), str(endings)
        main.main()
    except BaseException:
        outcome = traceback.format_exc()
    finally:
        os.ftruncate(note, 0)
        os.pwrite(note, outcome.encode(), 0)
        os._exit(0)


def _above(number, descriptor):
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, number + 1)
    os.close(descriptor)
    return moved


if __name__ == "__main__":
    _serve()
