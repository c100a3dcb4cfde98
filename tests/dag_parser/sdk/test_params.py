import json
import os
from datetime import date
from typing import Literal

import pytest

from dag_parser.dynamic import dag
from dag_parser.dynamic.operators import DAG, EmptyOperator, PythonOperator, StaticPartition
from dag_parser.dynamic.params import Param, ParamsDict
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.params import check_conf
from tests.support.sdk import attempt


def schema(param, **arguments):
    return DAG("d", params={"p": param}, **arguments).spec().params


@pytest.mark.parametrize(
    ("param", "good", "bad"),
    [
        (Param(type="integer", default=1, minimum=1, maximum=3), 3, 4),
        (Param(1, type="integer"), 2, True),
        (Param(type="string", required=True, min_length=2, pattern="^a"), "ab", "ba"),
        (Param(type="array", default=[], max_length=1), [1], [1, 2]),
        (Param(date(2026, 1, 1), type="date"), "2026-02-28", "2026-02-30"),
        (Param(type="datetime"), "2026-02-28T10:00:00Z", "soon"),
        (Param("a", enum={"a", "b"}, title="Which", values_display={"a": "A"}), "b", "c"),
        (Param(None, type=["null", "string"], format="time", maxLength=8), None, "25:00"),
        (Param({"a": 1}, type="object", required=["a"]), {"a": 2}, {}),
        (Param([], schema={"type": "array", "items": {"type": "number"}}), [1.5], ["x"]),
    ],
)
def test_a_conf_must_meet_the_rules(param, good, bad):
    rules = schema(param)
    check_conf(rules, {"p": good, "other": 1})
    with pytest.raises(DefinitionError, match="The param 'p' is invalid"):
        check_conf(rules, {"p": bad})


@pytest.mark.parametrize(
    "param",
    [Param(type="string", required=True), Param("", type="string", minLength=1)],
)
def test_a_required_param_needs_a_conf_and_so_no_schedule(param):
    with pytest.raises(DefinitionError, match="'p' is required"):
        check_conf(schema(param), {})
    with pytest.raises(DefinitionError, match="required and has no default"):
        schema(param, schedule="@daily")


@pytest.mark.parametrize(
    ("param", "message"),
    [
        (Param(0, type="integer", minimum=1), "its default is invalid: 0 is less"),
        (Param(1, type="integr"), "type='integr' is invalid"),
        (Param("a", pattern="("), "pattern='\\(' is invalid"),
        (Param(1, schema={"$ref": "#/nowhere"}), "Write them out"),
    ],
)
def test_a_bad_param_fails_at_ingest(param, message):
    with pytest.raises(DefinitionError, match=message):
        schema(param)


def test_a_tasks_params_and_a_static_partition_are_checked_too():
    with DAG("d", partitions=StaticPartition(["eu"])) as dag:
        EmptyOperator(task_id="t", params={"n": Param(1, type="integer")})
    for conf in {"n": "1"}, {"partition": "us"}:
        with pytest.raises(DefinitionError, match="is invalid"):
            check_conf(dag.spec().params, conf)


def test_only_airflow_requires_a_param_for_lacking_a_default(monkeypatch):
    check_conf(schema(Param(type="string"), schedule="@daily"), {})
    monkeypatch.setattr("dag_parser.sdk.current.dialect_of", lambda dag_id: "airflow3")
    with pytest.raises(DefinitionError, match="'p' is required"):
        check_conf(schema(Param(type="string")), {})


def test_a_task_sees_plain_values():
    params = ParamsDict({"a": Param(1, type="integer"), "b": 2, "c": Param(required=False)})
    params["a"] = 5
    task = PythonOperator(
        task_id="t",
        python_callable=lambda params: params,
        params={"b": Param(3), "d": 0},
        dag=DAG("d", params=params),
    )
    assert attempt(task, {"d": 4}).value == {"a": 5, "b": 3, "c": None, "d": 4}
    assert task.dag.params.get_param("a").schema == {"type": "integer"}


def test_plain_params_are_listed_with_the_defaults_that_are_fit_to_store():
    hidden = {"key": os.getcwd(), "password": "hunter22", "odd": object(), "pid": os.getpid()}
    rules = DAG("d", params={"n": 3, "tables": ("a", "b"), **hidden}).spec().params
    shown = {"n": {"default": 3}, "tables": {"default": ["a", "b"], "x-inexact": True}}
    text, number = {"x-type": ["string"]}, {"x-type": ["number"]}
    typed = {"key": text, "password": text, "odd": {}, "pid": number}
    assert json.loads(rules)["properties"] == shown | typed
    check_conf(rules, {"n": "any value"})


def test_a_plain_param_leaves_a_partition_s_keys_checked():
    dag = DAG("d", partitions=StaticPartition(["eu", "us"]), params={"partition": "eu"})
    with pytest.raises(DefinitionError, match="'ue' is not one of"):
        check_conf(dag.spec().params, {"partition": "ue"})


def test_a_dag_functions_params_have_their_defaults_and_types_which_are_not_enforced():
    folder = os.getcwd()

    @dag
    def d(
        version: str = "1.9",
        rows=5,
        where=folder,
        *,
        limit: "int | None" = None,
        mode: Literal["a", "b"] = "a",
        odd: "Undefined" = 1.5,  # noqa: F821
    ):
        pass

    rules = d(rows=6).spec().params
    assert json.loads(rules)["properties"] == {
        "version": {"default": "1.9", "x-type": ["string"]},
        "rows": {"default": 6},
        "where": {"x-type": ["string"]},
        "limit": {"default": None, "x-type": ["integer", "null"]},
        "mode": {"default": "a", "x-type": ["string"]},
        "odd": {"default": 1.5},
    }
    check_conf(rules, {"version": 2, "limit": "all"})
