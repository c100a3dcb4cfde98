"""How demand travels up the chain raw -> clean -> report, and which runs it starts."""

from datetime import datetime

import pytest

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.demand import StandingDemand, WindowSpec
from scheduler.rules.demand.blockers import blocker
from scheduler.rules.demand.graph import DemandState, Freshness
from scheduler.rules.demand.propagation import Demand, Start, tide_due, verdict
from scheduler.rules.runs.gate import BlockReason
from tests.scheduler.rules.literals import at, times

NOW = at("09:00")
TIDE, WAVE = StandingDemand("tide", 3600), StandingDemand("wave")


def chain(raw_reads=(), **states):
    demand = Demand()
    heads = [
        DagSettings("raw", inlets=raw_reads, outlets=("raw",)),
        DagSettings("clean", inlets=("raw",), outlets=("clean",)),
        DagSettings("report", inlets=("clean",), outlets=("report",)),
    ]
    demand.define({head.dag_id: (head, 1, False) for head in heads}, states)
    return demand


def ran(time, **more):
    fresh = Freshness(at(time))
    return DemandState(started=fresh, succeeded=fresh, **more)


def window(hour):
    return [WindowSpec("daily", 86_400, datetime(2026, 1, 1, hour), 7200)]


@pytest.mark.parametrize(
    ("name", "states", "expected"),
    [
        ("raw", {}, ("demand", None)),
        ("raw", {"raw": DemandState(pull=True)}, ("run", "09:00")),
        ("raw", {"raw": ran("08:00", pull=True, pulled_at=NOW)}, ("pull_interval", "09:00:01")),
        ("raw", {"raw": ran("08:00", pull=True, retry_at=at("09:05"))}, ("retry_delay", "09:05")),
        ("raw", {"raw": ran("08:00", targets=[NOW], retry_at=at("09:05"))}, ("run", "09:00")),
        ("raw", {"raw": DemandState(pull=True, windows=window(12))}, ("window", "12:00")),
        ("raw", {"raw": DemandState(pull=True, windows=window(8))}, ("run", "10:00")),
        ("raw", {"raw": ran("10:00", pull=True, windows=window(8))}, ("window", "10:00")),
        ("clean", {"clean": DemandState(pull=True)}, ("input", None)),
        ("clean", {"raw": ran("08:00"), "clean": ran("07:00", pull=True)}, ("run", "08:00")),
        ("clean", {"raw": ran("08:00"), "clean": ran("08:00", pull=True)}, ("input", None)),
        ("clean", {"raw": ran("08:00"), "clean": ran("07:00", targets=[NOW])}, ("input", None)),
    ],
)
def test_a_run_with_its_freshness_or_a_wait_with_its_end(name, states, expected):
    found = verdict(chain(**states).nodes[name], NOW)
    if isinstance(found, Start):
        assert ("run", found.freshness.at) == (expected[0], at(expected[1]))
    else:
        assert (found[0].name.lower(), found.until) == (expected[0], at(expected[1]))


@pytest.mark.parametrize(
    ("input_changed", "version", "passes"), [(False, 1, True), (True, 1, False), (False, 0, False)]
)
def test_a_run_passes_if_its_input_and_its_code_are_unchanged(input_changed, version, passes):
    clean = ran("07:00", pull=True, input_changed=input_changed, version=version)
    assert verdict(chain(raw=ran("08:00"), clean=clean).nodes["clean"], NOW).passes is passes


@pytest.mark.parametrize(
    ("raw", "clean", "pulled", "targeted"),
    [  # The report is as of 07:00, and the target is 08:00.
        ("07:00", "07:00", "raw clean report", "raw clean report"),
        ("07:30", "07:00", "clean report", "raw clean report"),
        ("08:00", "07:00", "clean report", "clean report"),
        ("08:00", "08:00", "report", "report"),
    ],
)
def test_how_far_a_pull_and_a_target_travel(raw, clean, pulled, targeted):
    demand = chain(raw=ran(raw), clean=ran(clean), report=ran("07:00"))
    demand.pull(demand.nodes["report"])
    demand.target(demand.nodes["report"], at("08:00"))
    assert [name for name, node in demand.nodes.items() if node.state.pull] == pulled.split()
    assert [name for name, node in demand.nodes.items() if node.state.targets] == targeted.split()


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        (DemandState(), "09:00"),
        (ran("08:30"), "09:30"),
        (ran("06:00", targets=times("08:45")), "09:45"),
    ],
)
def test_when_a_tide_of_an_hour_next_asks(state, expected):
    demand = chain(raw=state)
    demand.set_standing(demand.nodes["raw"], TIDE)
    assert tide_due(demand.nodes["raw"], NOW) == at(expected)


@pytest.mark.parametrize(
    ("failures", "expected"), [(0, "09:00:02"), (3, "09:00:16"), (50, "09:15")]
)
def test_a_wave_tries_again_after_a_delay_that_doubles(failures, expected):
    demand = chain(raw=DemandState(started=Freshness(NOW), failures=failures))
    raw = demand.nodes["raw"]
    demand.set_standing(demand.nodes["report"], WAVE)
    demand.failed(raw, Freshness(NOW), "r1", NOW)
    assert (raw.state.pull, raw.state.retry_at) == (True, at(expected))


@pytest.mark.parametrize(
    ("options", "blocked", "expected"),
    [
        ({}, {}, ("starting", "raw")),
        ({}, {"raw": BlockReason.PAUSED}, ("paused", "raw")),
        ({}, {"clean": BlockReason.RETIRED}, ("retired", "clean")),
        ({}, {"raw": BlockReason.BUSY}, ("running", "raw")),
        ({"raw": DemandState(windows=window(12))}, {}, ("window", "raw")),
        ({"raw": DemandState(failed_run="r1", retry_at=at("09:05"))}, {}, ("failed", "raw")),
        ({"raw_reads": ("report",)}, {}, ("cycle", "report")),
        ({"clean": ran("08:00")}, {}, None),
    ],
)
def test_the_blocker_is_followed_to_its_root(options, blocked, expected):
    demand = chain(**options)
    demand.pull(demand.nodes["report"])
    found = blocker(demand.nodes["report"], NOW, blocked.get)
    assert (found and (found.code, found.dag_id)) == expected
