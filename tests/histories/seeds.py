"""Making a history from a seed, playing one again, and shrinking one that fails."""

import inspect
import random
import traceback
from typing import NamedTuple

from tests.histories import workload
from tests.histories.evidence import Breach
from tests.histories.history import History, begun
from tests.histories.workload import BROKEN, DATES, GONE, JSON, STEADY, TEXTS

LENGTHS = [(5, 14)] * 9 + [(20, 40)]  # how many steps are chosen, besides those that run passes
SECONDS = 1, 20, 61, 300, 600, 1200, 1800, 3600
QUESTIONS = (
    *("xcom", "variable", "new variable", "runs", "dag"),
    *("consumed events", "trigger events", "dataset events"),
)


class Step(NamedTuple):
    name: str  # of a method of `History`
    arguments: dict

    def __str__(self):
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.arguments.items())
        return f"history.{self.name}({arguments})".replace("'", '"')


class Outcome(NamedTuple):
    steps: list
    counts: dict
    failure: str | None = None  # the check that failed, or the exception and where it came from
    details: str = ""


def step(name, /, **arguments):
    """Without the arguments that have their defaults."""
    known = inspect.signature(getattr(History, name)).parameters
    given = {k: v for k, v in arguments.items() if k not in known or known[k].default != v}
    return Step(name, given)


class _Chooser:
    """Chooses each step by what the history has come to."""

    def __init__(self, seed):
        self._random = choose = random.Random(seed)
        groups = choose.sample(workload.GROUPS, choose.choice([1, 1, 1, 2]))
        self._dags = sorted({name for group in groups for name in group})
        self._renaming = random.Random(f"renames {seed}")
        self._awkwardness = choose.choice([0, 0.3, 0.7])

    def steps(self, history):
        choose = self._random
        versions = {name: self._version(name) for name in self._dags}
        slots, slow = choose.choice([1, 2, 3, 3, 5, 5, 8]), choose.random() < 0.15
        yield step("install", slots=slots, slow=slow, **versions)
        yield step("settle")
        # Leaving some kinds out of each history makes the others meet more often.
        kinds = [self._attempt] * 5 + [self._time] * 2
        others = [self._edit_run] * 2 + [self._command, self._leader, self._fault, self._fire]
        kinds += choose.sample([*others, self._file, self._backfill], 5)
        share_of_renames = self._renaming.choice([0, 0, 0.15])
        for _ in range(choose.randint(*choose.choice(LENGTHS))):
            if self._renaming.random() < share_of_renames:
                dag_id, suffix = map(self._renaming.choice, (self._dags, ["", "1", "1", "2"]))
                yield step("rename", dag_id=dag_id, suffix=suffix)
            yield (chosen := choose.choice(kinds)(history))
            if chosen.name == "edit" and choose.random() < 0.5:
                dag_id, task = chosen.arguments["dag_id"], self._one(None, 0, 1)
                yield step("clear", dag_id=dag_id, task=task, only=self._one(True, False))
            if chosen.name == "start_child" and choose.random() < 0.5:
                yield step("settle")
                yield step("await_child", dag_id=chosen.arguments["dag_id"])
            if chosen.name not in ("work", "tick") and choose.random() < 0.45:
                yield step(choose.choice(["settle", "settle", "one_pass"]))

    def _version(self, dag_id):
        return self._random.randrange(len(workload.VERSIONS[dag_id]))

    def _value(self, values, usual="plain"):
        is_awkward = self._random.random() < self._awkwardness
        return self._random.choice(list(values)) if is_awkward else usual

    def _one(self, *choices):
        return self._random.choice(choices)

    def _dag(self):
        return self._random.choice(self._dags)

    def _attempt(self, history):
        one, value = self._one, self._value
        live = [each for each in history.supervisor.live.values() if each.ticket is None]
        if not live:
            return one(step("trigger", dag_id=self._dag()), self._fire(history))
        dag_id = self._random.choice(live).dag_id
        if dag_id == STEADY:
            return one(step("end", dag_id=STEADY), step("work"))
        own = {"dag_id": dag_id, "nth": one(0, 0, 1, 2)}
        match one(*["succeed"] * 6, *["end"] * 4, "work", "sleep", "defer", "child", "ask"):
            case "succeed":
                items = one(0, 1, 2, 2, 3)
                return step("end", **own, value=value(JSON), text=value(TEXTS), items=items)
            case "end":
                state = one("failed", "failed", "failed", "skipped", "interrupted")
                return step("end", **own, state=state, text=value(TEXTS))
            case "sleep":
                until = value(DATES, None)
                seconds = None if until else one(0, 30, 600, 1e300 if self._awkwardness else 5)
                return step("sleep", **own, seconds=seconds, until=until, text=value(TEXTS))
            case "child":
                given = {"date": value(DATES, None), "value": value(JSON)}
                name = value(TEXTS, one(None, "plain"))
                return step("start_child", **own, child=self._dag(), name=name, **given)
            case "ask":
                about = one(*QUESTIONS)
                return step("ask", **own, about=about, text=value(TEXTS), date=value(DATES))
            case "defer":
                return step("defer", **own)
        return step("work")

    def _time(self, history):
        seconds = self._one(*SECONDS)
        return self._one(
            step("wait", seconds=seconds), step("tick", seconds=seconds, dag_id=self._dag())
        )

    def _edit_run(self, history):
        one = self._one
        have_runs = {run.dag_id for run in history.evidence.after.runs.values()} - {STEADY}
        run = {"dag_id": one(*sorted(have_runs) or self._dags), "nth": one(0, 0, 1, 2)}
        task, state = one(None, 0, 1, 2), one("success", "failed", "skipped")
        options = dict.fromkeys(
            self._random.sample(["only", "failed", "same_code"], one(0, 1)), True
        )
        return one(
            *[step("clear", **run, task=task, **options)] * 2,
            step("mark", **run, state=state, task=task, text=self._value(TEXTS)),
            step("cancel", **run, teardown=one(True, True, False)),
        )

    def _fire(self, history):
        one, dag_id, value = self._one, self._dag(), self._value(JSON)
        key = self._value(TEXTS, one(None, None, "plain"))
        choices = [
            step(
                "trigger", dag_id=dag_id, date=self._value(DATES, one(None, "plain")), value=value
            ),
            step("emit", uri=one("a", "a", "b"), value=value, key=key),
        ]
        if dag_id in ("periods", "pulled", "both"):
            choices += [step("write", uri=one("a", "b"), hours=one(1, 2), ago=one(0, 0, 1))] * 3
        if dag_id in ("ledger", "ticker"):
            choices += [step("call", dag_id=dag_id, value=value, key=key)] * 2
        if dag_id in ("ledger", "ticker", "change", "alert"):
            choices.append(step("dry_run", dag_id=dag_id, nth=one(0, 1)))
        return one(*choices)

    def _command(self, history):
        one, dag_id = self._one, self._dag()
        is_paused = bool(history.evidence.after.dags[dag_id].paused_at)
        choices = [
            *[step("pause", dag_id=dag_id, paused=not is_paused)] * 2,
            step("skip", dag_id=dag_id, minutes=one(0, 45)),
            step("prune", minutes=one(0, 15)),
            step("want", dag_id=dag_id, verb=one("tap", "pulse", "sleep", "wake")),
            step("why_at", dag_id=dag_id, date=self._value(DATES)),
        ]
        if {"pooled", "fan", "guarded"} & {*self._dags}:
            choices += [step("set_pool", slots=one(None, 0, 1, 2, 3))] * 2
        if any(row.dag_id == dag_id for row in history.evidence.after.triggers.values()):
            choices.append(step("switch", dag_id=dag_id, on=one(True, False), nth=one(0, 1)))
        return one(*choices)

    def _backfill(self, history):
        one = self._one
        if any(run.backfill_id for run in history.evidence.after.runs.values()) and one(0, 0, 1):
            return step("cancel_backfill", number=one(1, 2))
        if one(0, 0, 1, "periods" in self._dags):
            return step("repair", dag_id=one(None, self._dag()), missing=one(False, True))
        options = {"reprocess": one("none", "failed", "failed-only", "all")}
        extras = [("reverse", True), ("downstream", True), ("max_active_runs", 1)]
        extras += [("resume", True)] * options["reprocess"].startswith("failed")
        options |= self._random.sample(extras, one(0, 1, 2))
        given = {
            "dag_id": self._dag(),
            "hours": one(1, 2),
            "previewed": one(False, False, False, True),
        }
        return step("backfill", **given, **options)

    def _file(self, history):
        dag_id = self._dag()
        version = self._one(*[self._version(dag_id)] * 4, BROKEN, GONE)
        return step("edit", dag_id=dag_id, version=version)

    def _leader(self, history):
        name = self._one(*["restart", "lose_attempts", "command_leads"] * 2, "drain", "executes")
        return step("command_executes", dag_id=self._dag()) if name == "executes" else step(name)

    def _fault(self, history):
        statement = step("fail_statement", nth=self._random.randrange(12))
        return self._one(step("fail_commit"), *[step("lose_commit_reply")] * 2, statement)


def play_seed(reused, seed):
    return _play(reused, _Chooser(seed).steps)


def play_steps(reused, steps):
    return _play(reused, lambda history: steps)


def _play(reused, steps_of):
    taken, counts = [], {}
    try:
        with begun(reused) as history:
            counts = history.counts
            for each in steps_of(history):
                taken.append(each)
                counts[f"step {each.name}"] += 1
                getattr(history, each.name)(**each.arguments)
    except Breach as breach:
        return Outcome(taken, counts, breach.check, str(breach))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1].name
        details = "".join(traceback.format_exception(error, limit=-12))
        return Outcome(taken, counts, f"{type(error).__name__} in {place}", details)
    return Outcome(taken, counts)


def shrink(reused, failed):
    """A history that fails in the same way, and from which no step or argument can be left out."""
    while True:
        before = failed.steps
        for simpler in (_without_steps, _without_arguments):
            position = 0
            while position < len(candidates := list(simpler(failed.steps))):
                outcome = play_steps(reused, candidates[position])
                if outcome.failure == failed.failure:
                    failed = outcome
                else:
                    position += 1
        if failed.steps == before:
            return failed


def _without_steps(steps):
    """The first step installs the DAGs, and stays."""
    for size in (8, 3, 1):
        for first in range(1, len(steps) - size + 1, size):
            yield steps[:first] + steps[first + size :]


def _without_arguments(steps):
    for position, (name, arguments) in enumerate(steps):
        known = inspect.signature(getattr(History, name)).parameters
        for left_out in arguments:
            if left_out not in known or known[left_out].default is not inspect.Parameter.empty:
                rest = {key: value for key, value in arguments.items() if key != left_out}
                yield [*steps[:position], Step(name, rest), *steps[position + 1 :]]


def as_test(seed, failed):
    """To be pasted into test_regressions.py."""
    return "\n    ".join([f"def test_seed_{seed}(history):", *map(str, failed.steps)])
