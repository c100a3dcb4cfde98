from dag_parser.runtime.context import task_context
from dag_parser.sdk.context import CONTEXT_KEYS


def test_ingest_accepts_exactly_the_keys_that_a_running_task_has():
    assert task_context._MAKERS.keys() == CONTEXT_KEYS
