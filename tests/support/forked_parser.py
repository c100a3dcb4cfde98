"""The real parser in a fork of this process, which has the SDK imported already.

Starting an interpreter is most of what a test of the loop would cost. The tests of ingest and of
the commands start one.
"""

import gc
import os
import sys
import warnings
from functools import cache
from importlib import import_module

import msgspec

from dag_parser.parsing import parse_files
from dag_parser.parsing.parser import main
from dag_parser.parsing.parser.messages import ParseOptions
from dag_parser.parsing.parser.pool import ParserPool

_start_parser = parse_files._run_parser


@cache
def _warm_up():
    for name in (*main.PRELOADED, "dag_parser.runtime.context.task_context"):
        import_module(name)


def run_parser(jobs, endings, asking, asked, values, python):
    if python:
        _start_parser(jobs, endings, asking, asked, values, python)
        return
    _warm_up()
    (lifeline, alive), (ended, ending) = os.pipe(), os.pipe()
    with warnings.catch_warnings(action="ignore"):  # the lease's thread holds nothing that it needs
        pid = os.fork()
    if pid == 0:
        status = 1
        try:
            gc.disable()
            os.close(alive)
            sys.stdin = os.fdopen(lifeline)
            options = msgspec.json.decode(jobs.readline(), type=ParseOptions)
            ParserPool.reading(options, jobs, endings).run()
            endings.flush()
            status = 0
        finally:
            os._exit(status)
    os.close(ending)
    try:
        parse_files._answer_until_closed(ended, asked, values)
    finally:
        for descriptor in (lifeline, alive, ended):
            os.close(descriptor)
    assert os.waitpid(pid, 0)[1] == 0
