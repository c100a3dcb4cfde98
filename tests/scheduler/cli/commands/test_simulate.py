SOURCE = """\
from dag_parser.dynamic.dag_context import DAG, BashOperator
from dag_parser.dynamic.triggers import Webhook

with DAG("etl", schedule="0 */3 * * *", start_date="2026-01-03 13:00", triggers=[Webhook()]):
    BashOperator(task_id="t", bash_command="true")
"""
EVENING = "simulate", "--to", "2026-01-03 20:00"


def test_the_table_the_timeline_the_json_and_mistakes(dagbeat):
    dagbeat.write({"etl.py": SOURCE})
    dagbeat.call("ingest")
    first, _ = dagbeat.json(*EVENING, "--duration", " etl = 90m")
    assert first.items() >= {
        ("dag_id", "etl"),
        ("run_type", "scheduled"),
        ("logical_date", "2026-01-03T15:00:00+00:00"),
        ("started_at", "2026-01-03T15:00:00+00:00"),
        ("ended_at", "2026-01-03T16:30:00+00:00"),
    }
    shown = dagbeat.call(*EVENING, "--duration", "etl=90m", "--dag", "etl")
    assert "2 runs. Peak concurrency: 1" in shown.out
    assert "..+####" in shown.out
    assert "etl (webhook)" in shown.err
    assert "Taken to last 60s" in dagbeat.call(*EVENING).err
    assert "Cut off" in dagbeat.call(*EVENING, "--limit", 1).err
    assert "'etl'" in dagbeat.call(*EVENING, "--duration", "etll=1m", status=1).err
    assert "DAG=D" in dagbeat.call(*EVENING, "--duration", "1m", status=2).err
    assert "has passed" in dagbeat.call("simulate", "--to", "2026-01-01", status=1).err
    assert dagbeat.states("etl") == []
