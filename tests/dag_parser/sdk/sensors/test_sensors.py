import pytest

from dag_parser.dynamic import (
    DAG,
    DayOfWeekSensor,
    ExternalTaskSensor,
    FileSensor,
    TimeSensor,
    TriggerDagRunOperator,
    poke_mode_only,
)
from dag_parser.spec.errors import DefinitionError


@poke_mode_only
class Stateful(FileSensor):
    pass


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        (FileSensor, {"filepath": "f", "mode": "sleep"}, "one of 'poke', 'reschedule'"),
        (FileSensor, {"filepath": "f", "poke_interval": -1}, "poke_interval must be"),
        (Stateful, {"filepath": "f", "mode": "reschedule"}, "poke_mode_only"),
        (TimeSensor, {"target_time": "25:00"}, "a time of day"),
        (DayOfWeekSensor, {"week_day": "Funday"}, "one of 'monday'"),
        (ExternalTaskSensor, {"external_dag_id": "x", "allowed_states": ["skipped"]}, "one of"),
        (ExternalTaskSensor, {"external_dag_id": "x", "failed_states": "success"}, "in two lists"),
        (
            ExternalTaskSensor,
            {"external_dag_id": "x", "execution_date": "2026-01-01", "execution_delta": 60},
            "execution_date and execution_delta cannot",
        ),
        (TriggerDagRunOperator, {"trigger_dag_id": "x", "run_after": "2026-01-01"}, "run_after"),
    ],
)
def test_a_wrong_argument_is_refused_as_the_file_loads(operator, arguments, message):
    with DAG("d", schedule=None), pytest.raises(DefinitionError, match=message):
        operator(task_id="t", **arguments)


def test_a_sensor_can_be_poked_outside_a_run(tmp_path):
    with DAG("d", schedule=None):
        sensor = FileSensor(task_id="t", filepath=tmp_path / "report[1]")
    (tmp_path / "report[1]").mkdir()
    assert not sensor.poke({})
    (tmp_path / "report[1]" / "part").touch()
    assert sensor.poke({})
