"""A few rounds that have most faults between them. `make faults` plays many."""

import warnings

import pytest

from tests.faults.plans import MINUTE_SEED, plan_for
from tests.faults.rounds import FAULTS, Databases, Round
from tests.support.redis_server import require_redis

SEEDS = [3, 9, 14, 20, 16]


def faults_of(seeds):
    return {strike.fault for seed in seeds for strike in plan_for(seed).strikes}


def test_the_seeds_cover_every_fault_and_both_databases():
    assert faults_of(SEEDS) == FAULTS.keys() - {
        "stop postgres 60 s",
        "freeze worker",
        "flush broker",
    }
    assert faults_of([*SEEDS, 64, MINUTE_SEED]) == FAULTS.keys()
    assert {plan_for(seed).postgres for seed in SEEDS} == {True, False}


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
