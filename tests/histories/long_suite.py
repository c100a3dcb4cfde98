"""Play many histories on all cores: `make test-histories COUNT=10000 SEED=1`."""

import argparse
import gc
import multiprocessing
import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.histories import seeds
from tests.histories.installation import ReusedInstallation
from tests.support.postgres import Cluster

POSTGRES_EVERY = 20  # a seed that is a multiple of this is played on Postgres
_IN_MEMORY = "/dev/shm" if os.path.isdir("/dev/shm") else None

_installations = {}  # of a worker process, by database


def _prepare(folder, postgres_urls):
    gc.set_threshold(50_000)
    home = Path(tempfile.mkdtemp(dir=folder))
    _installations["sqlite"] = ReusedInstallation(f"sqlite:///{home}/dagbeat.db", home)
    if url := postgres_urls.get():
        _installations["postgres"] = ReusedInstallation(url, home / "postgres")


def _play(database, seed):
    outcome = seeds.play_seed(_installations[database], seed)
    return outcome if outcome.failure else outcome._replace(steps=[])


def _shrink(database, failed):
    return seeds.shrink(_installations[database], failed)


def _options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1, help="The first one.")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--database", choices=["sqlite", "postgres"], help="For every seed.")
    return parser.parse_args()


def main():
    options, began = _options(), time.monotonic()
    chosen = range(options.seed, options.seed + options.count)
    databases = [
        options.database or ("sqlite" if n % POSTGRES_EVERY else "postgres") for n in chosen
    ]
    counts, failures = Counter(), {}
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=_IN_MEMORY))
        cluster = stack.enter_context(Cluster()) if "postgres" in databases else None
        urls = multiprocessing.SimpleQueue()
        for _ in range(options.jobs):
            urls.put(cluster and cluster.url(cluster.create_database()))
        pool = ProcessPoolExecutor(options.jobs, initializer=_prepare, initargs=(folder, urls))
        stack.callback(pool.shutdown, cancel_futures=True)
        outcomes = pool.map(_play, databases, chosen, chunksize=10)
        for done, (seed, database, outcome) in enumerate(
            zip(chosen, databases, outcomes, strict=True), 1
        ):
            counts.update(outcome.counts)
            if outcome.failure:
                failures.setdefault(outcome.failure, []).append((seed, database, outcome))
                print(f"Seed {seed} fails on {database}: {outcome.failure}", flush=True)
            if done % 500 == 0:
                print(f"{done:,} histories in {time.monotonic() - began:.0f} s", flush=True)
        seconds = time.monotonic() - began
        for alike in failures.values():
            seed, database, failed = min(alike, key=lambda each: len(each[2].steps))
            shrunk = pool.submit(_shrink, database, failed).result()
            print(f"\n{len(alike)} failed in this way, such as seed {seed} on {database}:")
            print(f"{shrunk.details}\n\n{seeds.as_test(seed, shrunk)}", flush=True)
    print(*(f"{count:>12,}  {name}" for name, count in sorted(counts.items())), sep="\n")
    shares = " and ".join(f"{count:,} on {name}" for name, count in Counter(databases).items())
    failed = sum(map(len, failures.values()))
    print(f"{len(chosen):,} histories ({shares}) in {seconds:.0f} s: {failed:,} failed.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
