"""`make faults`: many rounds side by side, and then a few alone for their times."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

from tests.faults.plans import CELERY_EVERY, MINUTE_SEED, Plan, Strike, plan_for
from tests.faults.rounds import Databases, Round
from tests.support.postgres import Cluster, find_binaries
from tests.support.redis_server import NO_REDIS, has_redis

BOUNDS = {
    "resume after a restart": 2,
    "take over from a dead leader": 5,
    "take over from a frozen leader": 5,
}

_KILLS = [Strike("kill scheduler", turn) for turn in (3, 9, 15)]
_FREEZES = [strike._replace(fault="freeze leader") for strike in _KILLS]
TIMED = [
    *(Plan(postgres, _KILLS, standby) for postgres in (True, False) for standby in (False, True)),
    Plan(True, _FREEZES, standby=True),
]


class Tally:
    def __init__(self):
        self.passed, self.failed = [], []

    def play(self, idle, plan, label):
        folder = Path(tempfile.mkdtemp(prefix="dagbeat-round-"))
        databases = idle.get()
        round_ = Round(plan, databases, folder)
        try:
            round_.play()
        except Exception as error:
            self.failed.append((round_, label))
            detail = error if isinstance(error, AssertionError) else traceback.format_exc()
            print(f"FAILED {label}\n{detail}", flush=True)
        else:
            self.passed.append(round_)
            shutil.rmtree(folder)
            print(f"ok {plan.seed or 'alone':>5}  {round_.plan}", flush=True)
        finally:
            idle.put(databases)

    def show_faults(self):
        def struck(rounds):
            return Counter((s.fault, r.plan.postgres) for r in rounds for s in r.plan.strikes)

        passed, failed = struck(self.passed), struck(round_ for round_, _ in self.failed)
        print(f"\n{'Faults in rounds that':32}{'passed (Postgres)':>19}{'(SQLite)':>10}  failed")
        for fault in sorted({fault for fault, _ in passed + failed}):
            lost = failed[fault, True] + failed[fault, False]
            print(f"{fault:32}{passed[fault, True]:19}{passed[fault, False]:10}{lost:8}")

    def show_times(self, title):
        times = defaultdict(list)
        for round_ in self.passed:
            for measure, seconds in round_.timings.items():
                times[measure] += seconds
        print(f"\n{title:40}  count  median  longest  bound  over")
        for measure, seconds in sorted(times.items()):
            median, bound = statistics.median(seconds), BOUNDS[measure]
            over = sum(each > bound for each in seconds)
            print(f"{measure:40}{len(seconds):7}{median:8.2f}{max(seconds):9.2f}{bound:7}{over:6}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1, help="the first round's; the rest count up")
    parser.add_argument("--workers", type=int, default=5)
    parser.add_argument("--celery", action="store_true", help="play only the Celery seeds")
    args = parser.parse_args()
    if min(args.rounds, args.seed, args.workers) < 1:
        parser.error("the rounds, the seed and the workers must each be 1 or more")
    if not find_binaries():
        parser.error("Postgres's server binaries (initdb, pg_ctl) were not found. Install them.")
    first = args.seed + -args.seed % CELERY_EVERY if args.celery else args.seed
    step = CELERY_EVERY if args.celery else 1
    seeds = range(first, first + args.rounds * step, step)
    if any(plan_for(seed).celery for seed in seeds) and not has_redis():
        parser.error(NO_REDIS)
    for name in [name for name in os.environ if name.startswith(("DAGBEAT_", "AIRFLOW_"))]:
        del os.environ[name]

    began, crowded, alone = time.monotonic(), Tally(), Tally()
    workers = min(args.workers, args.rounds)
    with ExitStack() as stack:
        idle = SimpleQueue()
        for _ in range(workers):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dagbeat-")))
            idle.put(Databases(folder, stack.enter_context(Cluster())))

        def play(seed):
            label = f"seed {seed}. Repeat it with: make faults ROUNDS=1 SEED={seed}"
            crowded.play(idle, plan_for(seed), label)

        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(play, sorted(seeds, key=lambda seed: seed != MINUTE_SEED)))
        for plan in TIMED if workers > 1 and not args.celery else ():
            alone.play(idle, plan, "a timed round, which every run of several rounds repeats")

    crowded.show_faults()
    crowded.show_times(f"Seconds to the first task, {workers} at once")
    if alone.passed:
        alone.show_times("Seconds to the first task, alone")
    for warning in {warning for round_ in crowded.passed for warning in round_.warnings}:
        print(f"\n{warning}")
    print(f"\n{len(crowded.passed)} of {len(seeds)} passed in {time.monotonic() - began:.0f} s.")
    for _, label in crowded.failed + alone.failed:
        print(f"FAILED {label}")
    return bool(crowded.failed or alone.failed)


if __name__ == "__main__":
    sys.exit(main())
