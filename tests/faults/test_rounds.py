"""A few rounds that have the main faults between them. `make faults` plays many."""

import warnings

import pytest

from tests.faults.plans import plan_for
from tests.faults.rounds import Databases, Round
from tests.faults.strikes import FAULTS
from tests.support.redis_server import require_redis

SEEDS = [2, 12, 16, 21]


def faults_of(seeds):
    return {strike.fault for seed in seeds for strike in plan_for(seed).strikes}


def test_the_long_suite_has_every_fault_and_these_seeds_every_layout():
    assert faults_of(range(1, 201)) == FAULTS.keys()
    layouts = {(plan.postgres, plan.celery, plan.two_hosts) for plan in map(plan_for, SEEDS)}
    assert len(layouts) == 4


@pytest.fixture(scope="module")
def databases(tmp_path_factory):
    return Databases(tmp_path_factory.mktemp("templates"), None)


@pytest.mark.parametrize("seed", SEEDS)
def test_round(seed, databases, tmp_path, request):
    plan = plan_for(seed)
    if plan.celery:
        require_redis()
    if plan.postgres:
        databases.cluster = request.getfixturevalue("cluster")
    print(f"Seed {seed}. Repeat it with: make faults ROUNDS=1 SEED={seed}")
    round_ = Round(plan, databases, tmp_path)
    round_.play()
    for warning in round_.warnings:
        warnings.warn(warning, stacklevel=1)
