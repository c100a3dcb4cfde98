"""What a seed means: the database, the schedulers, and which faults strike when."""

import random
from typing import NamedTuple

from tests.faults.expected import FEWEST_ATTEMPTS, ILL_BEHAVED

KILLS = ["kill scheduler", "kill supervisor", "kill template", "kill fork server", "kill reaper"]
KILLS += ["kill task", "kill listener"]
HAND_OVERS = ["hand over", "hand over twice", "hand over, kill successor"]
ON_POSTGRES = ["restart postgres fast", "restart postgres immediate", "stop postgres 3 s"]
CELERY_EVERY = 8  # seeds
TWO_HOSTS_EVERY = 7
ILL_BEHAVED_EVERY = 3
MINUTE_SEED = 100  # so that the default 200 rounds hold one long outage

# These wait for a grace to pass. So they strike first, and the first `serve` has this short one.
# With shorter ones, a leader on another host would take as long without waiting for them.
GRACES = {"kill past the grace": 4, "partition past the grace": 4, "partition within the grace": 10}

# The gate stops here unless a fault needs more, so that most faults find most DAGs unfinished.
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
    two_hosts: bool = False  # each new `serve` then starts on the host that does not lead
    ill_behaved: tuple[str, ...] = ()  # the DAGs that run beside the workload

    def __str__(self):
        strikes = ", ".join(f"{strike.fault} at {strike.turn}" for strike in self.strikes)
        database = "celery" if self.celery else "postgres" if self.postgres else "sqlite"
        layout = " on two hosts" if self.two_hosts else " with a standby" * self.standby
        beside = f"; beside {', '.join(self.ill_behaved)}" if self.ill_behaved else ""
        return f"{database}{layout}, {self.slots} slots: {strikes}{beside}"

    def on_one_host(self):
        """The nearest plan that needs no namespaces."""
        strikes = [
            strike._replace(fault="freeze leader") if strike.fault in GRACES else strike
            for strike in self.strikes
        ]
        return self._replace(strikes=strikes, two_hosts=False)


def plan_for(seed):
    dice = random.Random(seed)
    if seed % CELERY_EVERY == 0:
        plan = _celery_plan(dice, seed)
    elif seed % TWO_HOSTS_EVERY == 0:
        plan = _two_hosts_plan(dice, seed)
    else:
        plan = _one_host_plan(dice, seed)
    if seed % ILL_BEHAVED_EVERY:
        return plan
    return plan._replace(ill_behaved=tuple(dice.sample(sorted(ILL_BEHAVED), 3)))


def _one_host_plan(dice, seed):
    postgres = dice.random() < 0.75 or seed == MINUTE_SEED
    standby = dice.random() < 0.4 or seed == MINUTE_SEED
    # Three at most, since a task that is interrupted a fourth time rightly fails.
    faults = dice.sample([*KILLS, "fill disk", *ON_POSTGRES * postgres], 3)
    if standby:
        faults[0] = dice.choice([faults[0], *["freeze leader"] * postgres])
    elif dice.random() < 0.45:
        alone = ["kill past the grace", "command while down", *["command while frozen"] * postgres]
        faults[0] = dice.choice(alone)
    if dice.random() < 0.5:
        faults[1] = dice.choice(["kill scheduler", "hand over", *HAND_OVERS])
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
        dice.choice(["kill scheduler", "hand over", *["freeze leader"] * standby]),
        *dice.sample(["kill task", "restart postgres fast"], dice.randint(0, 1)),
    ]
    return Plan(True, _strikes(dice, faults), standby, dice.randint(2, 5), False, seed, celery=True)


def _two_hosts_plan(dice, seed):
    """Each has a fault that the grace decides, and then a change of leader between the hosts."""
    faults = [
        dice.choice([*GRACES, "partition past the grace", "partition within the grace"]),
        dice.choice(["kill scheduler", "kill scheduler", "hand over", *HAND_OVERS]),
        dice.choice(["freeze leader", "kill supervisor", "kill task", "restart postgres fast"]),
    ]
    return Plan(True, _strikes(dice, faults), True, dice.randint(2, 5), False, seed, two_hosts=True)


def _strikes(dice, faults):
    dice.shuffle(faults)
    faults.sort(key=lambda fault: fault not in GRACES)
    turns = sorted(dice.sample(range(1, LAST_TURN - 2), len(faults)))
    return [Strike(f, t, dice.choice([0, 3, 6])) for f, t in zip(faults, turns, strict=True)]
