from dag_parser import dynamic as sdk
from dag_parser.sdk.mapping.digests import Digests


def test_the_sdks_objects_have_the_digests_that_an_earlier_release_stored():
    with sdk.DAG("d") as dag, sdk.TaskGroup("g") as group:
        task = sdk.EmptyOperator(task_id="t")
    stored = {
        "ad5483d4c9b7a879": dag,
        "4998af699ef1e57d": group,
        "5cb3095849d47701": task,
        "ef40b49efb6cb9cf": task.output["a"][0],
        "44d0c0eafb630bf5": sdk.DagParam("p"),
        "e4f99800b826f731": sdk.Dataset("s3://a"),
        "e7f86b37e43683ce": sdk.Connection("c", host="h"),
        "f2cd050af06829e8": sdk.PostgresHook("c"),
        "ca1a0ea5a2b4d453": sdk.HttpHook(),
    }
    assert [Digests().of(value).value.hex()[:16] for value in stored.values()] == list(stored)
