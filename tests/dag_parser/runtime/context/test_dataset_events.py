import json

from dag_parser.dynamic.operators import DAG, Asset, AssetAlias, Metadata, PythonOperator
from tests.support.sdk import attempt


def test_yielded_metadata_reaches_outlets_and_aliases():
    table, alias = Asset("table"), AssetAlias("files")

    def write():
        yield Metadata(table, {"rows": 2})
        yield Metadata(Asset("s3://a"), {"size": 1}, alias=alias)
        return "done"

    task = PythonOperator(task_id="t", python_callable=write, outlets=[table, alias], dag=DAG("d"))
    outcome = attempt(task)
    assert outcome.value == "done"
    assert [(event.uri, json.loads(event.extra)) for event in outcome.result.events] == [
        ("table", {"rows": 2}),
        ("s3://a", {"size": 1}),
        ("alias:files", {"size": 1, "_dataset": {"name": "s3://a", "uri": "s3://a"}}),
    ]
