"""DAGs that would stop the others if they could. A round unpauses a few of them.

tests/faults/expected.py says what must come of each. Their ids and datasets begin with `ill_`.
"""

import sys
from datetime import datetime

from dag_parser.dynamic.dag_context import (
    DAG,
    BashOperator,
    Dataset,
    EmptyOperator,
    HttpWriteback,
    OnDag,
    Param,
    PiFlowReschedule,
    PythonOperator,
    ShortCircuitOperator,
    Threshold,
    TriggerDagRunOperator,
    task,
    task_group,
)

PRICES = Dataset("ill_prices")


def once(dag_id):
    return DAG(dag_id, schedule="@once", start_date="2026-01-01", is_paused_upon_creation=True)


def run_once(dag_id, function, **arguments):
    with once(dag_id):
        PythonOperator(task_id="t", python_callable=function, **arguments)


def raising(error):
    def function():
        raise error

    return function


def emit_nan(outlet_events):
    outlet_events[PRICES].extra = {"rows": 1, "price": float("nan")}


run_once("ill_nan", emit_nan, outlets=[PRICES])
ANY_ROWS = Threshold(
    "artifact.rows > 0",
    datasets=PRICES,
    input_mappings={"price": "artifact.price"},
    acknowledged=True,
    runs_as="pricer",
)
CENTS = {"price": Param(0, type="number", multipleOf=0.01)}
with DAG("ill_nan_target", writeback=True, triggers=[ANY_ROWS], params=CENTS):
    never = ShortCircuitOperator(task_id="never", python_callable=lambda: False)
    never >> HttpWriteback(task_id="t", url="http://unused.invalid/", payload={})

run_once("ill_huge_number", lambda: 10**5000)
with DAG("ill_huge_number_target", triggers=[OnDag("ill_huge_number", pass_outputs=True)]):
    EmptyOperator(task_id="t")

run_once("ill_last_date", raising(PiFlowReschedule(datetime.max)))
with once("ill_first_date"):
    TriggerDagRunOperator(task_id="t", trigger_dag_id="ill_child", logical_date="0001-01-01")

with once("ill_slow_pattern"):
    TriggerDagRunOperator(task_id="t", trigger_dag_id="ill_child", conf={"file": "x" * 49 + "."})
with DAG("ill_child", params={"file": Param("a", pattern=r"^([a-z0-9]+_?)+$")}):
    EmptyOperator(task_id="t")

run_once("ill_error", raising(ValueError("NUL \0, half a pair \ud800 and " + "€" * 2_000_000)))
run_once("ill_memory", lambda: len(b"x" * 300 * 2**20), max_memory="150MiB")
run_once("ill_output", lambda: sys.stdout.writelines(["x" * 2**20 + "\n"] * 30))
run_once("ill_xcoms", lambda ti: [ti.xcom_push(str(n), "x" * 15 * 2**20) for n in range(12)])


@task_group
def each(n):
    EmptyOperator(task_id="t")


for dag_id, length in {"ill_large_mapping": 300, "ill_too_large_mapping": 100_001}.items():
    with once(dag_id):
        each.expand(n=task(task_id="numbers")(lambda length: [0] * length)(length))

with once("ill_children"):
    BashOperator(
        task_id="t", bash_command="setsid sleep 600 & timeout 600 sleep 600", execution_timeout=1
    )
