"""A month-end close, on a named timetable."""

from datetime import datetime

from shop import orders_of, write_report

from dag_parser.dynamic.dag_context import DAG
from dag_parser.dynamic.operators import BashOperator, PythonOperator


def close(data_interval_start, data_interval_end):
    days = [
        data_interval_start.add(days=n)
        for n in range((data_interval_end - data_interval_start).days)
    ]
    ledger = {day: sum(cents for *_, cents in orders_of(day.to_date_string())) for day in days}
    lines = (f"{day.to_date_string()},{cents / 100:.2f}" for day, cents in ledger.items())
    write_report(f"close-{data_interval_end.format('YYYY-MM')}.csv", lines)
    return sum(ledger.values()) / 100


with DAG(
    dag_id="month_end_close",
    description="Totals the days since the last close",
    timetable="last_day_of_month",
    start_date=datetime(2026, 1, 1),
):
    PythonOperator(task_id="close", python_callable=close) >> BashOperator(
        task_id="announce",
        bash_command="echo Closed {{ ds }} at {{ ti.xcom_pull(task_ids='close') | quote }}",
    )
