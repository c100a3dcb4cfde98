"""What a seed means: the database, the schedulers, and which faults strike when."""

import random
from typing import NamedTuple

from tests.faults.expected import FEWEST_ATTEMPTS

ANYWHERE = ["kill scheduler", "kill template", "kill fork server", "kill reaper", "kill task"]
ANYWHERE += ["kill listener", "fill disk"]
ON_POSTGRES = ["restart postgres fast", "restart postgres immediate", "stop postgres 3 s"]
CELERY_EVERY = 8  # seeds
MINUTE_SEED = 100  # so that the default 200 rounds hold one long outage

# The gate stops here until the last fault is over, so every fault finds work unfinished.
LAST_TURN = FEWEST_ATTEMPTS - 1


class Strike(NamedTuple):
    fault: str
    turn: int  # it strikes once this many attempts have started
    leeway: int = 0  # how many may finish meanwhile. With 0, the newest is held mid-task


class Plan(NamedTuple):
    postgres: bool
    strikes: list[Strike]
    standby: bool = False
    slots: int = 3
    watch: bool = False
    seed: int = 0
    celery: bool = False

    def __str__(self):
        strikes = ", ".join(f"{strike.fault} at {strike.turn}" for strike in self.strikes)
        database = "celery" if self.celery else "postgres" if self.postgres else "sqlite"
        return f"{database}{' with a standby' * self.standby}, {self.slots} slots: {strikes}"


def plan_for(seed):
    dice = random.Random(seed)
    if seed % CELERY_EVERY == 0:
        return _celery_plan(dice, seed)
    postgres = dice.random() < 0.75 or seed == MINUTE_SEED
    standby = dice.random() < 0.4 or seed == MINUTE_SEED
    # Three at most, since a task that is interrupted a fourth time rightly fails.
    faults = dice.sample(ANYWHERE + ON_POSTGRES * postgres, 3)
    if postgres and standby and dice.random() < 0.5:
        faults[0] = "freeze leader"
    if dice.random() < 0.3:
        faults[1] = "kill scheduler"
    if seed == MINUTE_SEED:
        faults[2] = "stop postgres 60 s"
    strikes = _strikes(dice, faults)
    return Plan(postgres, strikes, standby, dice.randint(2, 5), dice.random() < 0.15, seed)


def _celery_plan(dice, seed):
    """Each has a fault of a worker, one of the broker, and a change of leader."""
    standby = dice.random() < 0.6
    faults = [
        dice.choice(["kill worker", "kill worker", "freeze worker"]),
        dice.choice(["restart broker", "restart broker", "flush broker"]),
        dice.choice(["kill scheduler", *["freeze leader"] * standby]),
        *dice.sample(["kill task", "restart postgres fast"], dice.randint(0, 1)),
    ]
    return Plan(True, _strikes(dice, faults), standby, dice.randint(2, 5), False, seed, celery=True)


def _strikes(dice, faults):
    dice.shuffle(faults)
    turns = sorted(dice.sample(range(1, LAST_TURN - 2), len(faults)))
    return [Strike(f, t, dice.choice([0, 3, 6])) for f, t in zip(faults, turns, strict=True)]
