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

from dag_parser.loading import parser_start, parsing
from dag_parser.loading.messages import Orders
from dag_parser.loading.parser import Parser

_start_parser = parsing._run_parser


@cache
def _warm_up():
    for name in (*parser_start.PRELOADED, "dag_parser.running.context"):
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
            Parser(msgspec.json.decode(jobs.readline(), type=Orders), jobs, endings).run()
            endings.flush()
            status = 0
        finally:
            os._exit(status)
    os.close(ending)
    try:
        parsing._answer_until_closed(ended, asked, values)
    finally:
        for descriptor in (lifeline, alive, ended):
            os.close(descriptor)
    assert os.waitpid(pid, 0)[1] == 0
