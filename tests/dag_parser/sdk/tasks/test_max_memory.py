"""`max_memory`, and the limits on what one attempt reports."""

import msgspec
import pytest

from dag_parser.dynamic import DAG, BaseOperator, BashOperator, PythonOperator
from dag_parser.dynamic.dag_context import task
from dag_parser.sdk.dag.task_specs import task_spec
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.sizes import format_size

GIB = 2**30


def limit(value):
    with DAG("d"):
        return task_spec(
            BashOperator(task_id="t", bash_command="true", max_memory=value)
        ).max_memory


@pytest.mark.parametrize(
    ("typed", "size"),
    [
        *((each, 2 * GIB) for each in ("2GiB", " 2 gib ", "2Gi", "2g", "2048M", "2,048 MiB")),
        *((each, 2 * GIB) for each in (2 * GIB, 2.0 * GIB, "2147483648", "2 gibibytes")),
        *((each, 1_500_000_000) for each in ("1.5GB", "1500 mb", "1.5 Gigabytes")),
        *((each, 2_000_000_000) for each in (2e9, "2e9", "2E+09", "2\N{NO-BREAK SPACE}GB")),
        *((each, 0) for each in (0, "0", "Unlimited", "none")),
        (".5GiB", GIB // 2),
        (None, None),
    ],
)
def test_a_size_is_read_as_people_type_it(typed, size):
    assert limit(typed) == size


@pytest.mark.parametrize(
    "typed",
    [
        *("", "lots", "GiB", "-1GiB", "1,5GB", "2 GiB each", "50%", "9999TB", "9" * 400),
        *(True, [], -1, float("nan"), float("inf"), 10**400),
    ],
)
def test_nonsense_is_refused(typed):
    with pytest.raises(DefinitionError, match="max_memory must be a size such as '512MiB'"):
        limit(typed)


def test_a_number_whose_unit_was_forgotten_is_refused():
    with pytest.raises(DefinitionError, match="at least 1 MiB, and 512 is 512 bytes"):
        limit(512)


def test_sizes_are_shown_in_the_largest_unit_that_fits():
    sizes = 0, 1023, 1024, 16 * 2**20, 2 * 10**9, 2**50
    shown = "0 bytes", "1,023 bytes", "1 KiB", "16 MiB", "1.86 GiB", "1024 TiB"
    assert tuple(map(format_size, sizes)) == shown


def test_every_way_of_making_a_task_takes_it():
    with DAG("d", default_args={"max_memory": "1GiB"}) as dag:
        BashOperator(task_id="default", bash_command="true")
        task(max_memory="2GiB", task_id="decorated")(lambda: None)()
        BashOperator.partial(task_id="mapped", max_memory="3GiB").expand(bash_command=["true"])
        PythonOperator(task_id="set", python_callable=print).max_memory = "4GiB"
        task(task_id="overridden")(lambda x: None).override(max_memory="5GiB").expand(x=[1])
    assert [task_spec(each).max_memory / GIB for each in dag.task_dict.values()] == [1, 2, 3, 4, 5]


def test_an_operators_own_argument_of_that_name_keeps_its_meaning_and_its_stored_spec():
    class Query(BaseOperator):
        def __init__(self, max_memory="80%", **kwargs):
            super().__init__(**kwargs)
            self.max_memory = max_memory

        def execute(self, context): ...

    class Limited(BaseOperator):
        def __init__(self, max_memory="1GiB", **kwargs):
            super().__init__(max_memory=max_memory, **kwargs)

        def execute(self, context): ...

    with DAG("d"):
        own = Query(task_id="own", max_memory="50%")
        shared = Query.partial(task_id="shared", max_memory="40%").expand(env=[{}])
        mapped = Query.partial(task_id="mapped").expand(max_memory=["30%"])
        assert task_spec(Limited(task_id="limited")).max_memory == GIB
    instances = own, shared.unmap({}), mapped.unmap({"max_memory": "30%"})
    assert [each.max_memory for each in instances] == ["50%", "40%", "30%"]
    for each in (own, shared, mapped):
        assert b"max_memory" not in msgspec.json.encode(task_spec(each))
