"""After any history, a repair makes the warehouse right, and runs no more than that needs.

A longer run: REPAIR_SEEDS=0-500 pytest tests/repairs
"""

import os
from contextlib import closing
from random import Random

import pytest

pytest.register_assert_rewrite("tests.repairs.history")

from tests.repairs.graphs import DAY, HISTORY  # noqa: E402
from tests.repairs.history import History  # noqa: E402
from tests.support.rig import Rig  # noqa: E402

FIRST, LAST = map(int, os.environ.get("REPAIR_SEEDS", "0-4").split("-"))


@pytest.mark.parametrize("seed", range(FIRST, LAST))
def test_a_repair_equals_a_rebuild(database, tmp_path, seed):
    random = Random(seed)
    with closing(Rig(database, tmp_path)) as rig:
        history = History(rig, random)
        with closing(history.warehouse):
            history.begin()
            for _ in range(3):
                history.disturb(6)
                history.check_states()
            history.become_idle()
            history.late_rows()
            history.settle(failures=0.1)
            history.become_idle()
            history.check_unattended()
            start = random.randrange(HISTORY - DAY, history.now)
            names = random.sample([*history.graph.dags], random.randint(0, 2))
            history.check_repair(names, (start, start + random.choice([1, DAY, 3 * DAY])))
            history.check_repair(failures=random.choice([0, 0.1]), missing=random.random() < 0.3)
            history.become_idle()
            history.check_repair(missing=True)
            history.check_tables()
