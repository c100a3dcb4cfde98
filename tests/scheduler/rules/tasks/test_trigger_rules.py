from collections import Counter
from itertools import combinations_with_replacement

import pytest

from dag_parser.spec.dialects import DIALECTS
from dag_parser.spec.task import TaskSpec, TriggerRule
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.trigger_rules import (
    FAIL,
    RUN,
    SKIP,
    WAIT,
    StateCounts,
    UpstreamCounts,
    verdict,
)

STATES = {"y": TaskState.SUCCESS, "s": SKIP, "f": TaskState.FAILED, "u": FAIL, "-": WAIT}
VERDICTS = {"run": RUN, "wait": WAIT, "skip": SKIP, "fail": FAIL}
TABLE = """\
parents                      yy   ys   yf   ss   sf   fu   uu   y-   s-   f-
all_success                  run  skip fail skip fail fail fail wait skip fail
all_failed                   skip skip skip skip skip run  run  skip skip wait
all_done                     run  run  run  run  run  run  run  wait wait wait
all_skipped                  skip skip skip run  skip skip skip skip wait skip
all_done_min_one_success     run  skip run  skip skip fail fail wait skip wait
all_done_setup_success       run  run  run  run  run  run  run  wait wait wait
one_success                  run  run  run  skip fail fail fail run  wait wait
one_failed                   skip skip run  skip run  run  run  wait wait run
one_done                     run  run  run  skip run  run  skip run  wait run
none_failed                  run  run  fail run  fail fail fail wait wait fail
none_failed_min_one_success  run  run  fail skip fail fail fail wait wait fail
none_skipped                 run  skip run  skip skip run  run  wait skip wait
always                       run  run  run  run  run  run  run  run  run  run
"""
ROWS = {name: cells for name, *cells in map(str.split, TABLE.splitlines())}


def decide(rule, parents, setups="", dialect="dagbeat"):
    tallies = (
        StateCounts.of(Counter(STATES[letter] for letter in some)) for some in (parents, setups)
    )
    spec = TaskSpec("t", "op", ("parent",), trigger_rule=TriggerRule(rule))
    return verdict(spec, UpstreamCounts(*tallies), DIALECTS[dialect])


@pytest.mark.parametrize("rule", TriggerRule)
def test_verdicts(rule):
    assert [decide(rule, parents) for parents in ROWS["parents"]] == [
        VERDICTS[c] for c in ROWS[rule]
    ]


@pytest.mark.parametrize("rule", TriggerRule)
def test_no_task_waits_for_parents_that_have_finished(rule):
    assert WAIT not in {decide(rule, p) for p in combinations_with_replacement("ysfu", 3)}


@pytest.mark.parametrize(
    ("setups", "dialect", "expected"),
    [
        ("yf", "dagbeat", RUN),
        ("f", "dagbeat", SKIP),
        ("f", "airflow3", FAIL),
        ("s", "airflow3", SKIP),
    ],
)
def test_a_teardown_needs_one_of_its_setups(setups, dialect, expected):
    assert decide("all_done_setup_success", setups + "f", setups, dialect) == expected
