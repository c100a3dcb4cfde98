"""Demand on real processes."""

DAGS = """\
from dag_parser.dynamic.dag_context import DAG, BashOperator

for name, above in {sources}.items():
    with DAG(name):
        BashOperator(task_id="t", bash_command="true", inlets=list(above), outlets=[name])
"""


def freshness(dagbeat, names):
    return [[run["freshness"] for run in dagbeat.json("runs", "list", name)] for name in names]


def test_a_pulse_runs_what_it_needs_once(dagbeat):
    dagbeat.write({"d.py": DAGS.format(sources={"A": "", "B": "A", "C": "A", "E": "A", "D": "BC"})})
    dagbeat.call("ingest")
    dagbeat.call("demand", "pulse", "D")
    assert "dagbeat serve" in dagbeat.call("why", "D").out
    dagbeat.run("serve", "--until-idle")
    (first,), *rest = freshness(dagbeat, "ABCDE")
    assert rest == [[first], [first], [first], []]
    (reason,) = dagbeat.json("why", "D", "--run", "latest", "--task", "t")["reasons"]
    assert reason["code"] == "succeeded"


def test_a_wave_below_a_window_runs_once_in_it(dagbeat):
    dagbeat.write({"d.py": DAGS.format(sources={"A": "", "B": "A"})})
    dagbeat.call("ingest")
    window = "--name", "noon", "--every", "1d", "--start", "11:00", "--duration", "3h"
    dagbeat.call("demand", "window", "add", "A", *window)
    dagbeat.call("demand", "wave", "B")
    dagbeat.run("serve", "--until-idle")
    assert freshness(dagbeat, "AB") == [["2026-01-03T14:00:00+00:00"]] * 2
    assert dagbeat.json("demand", "status", "B")[-1]["blocker"]["code"] == "window"
