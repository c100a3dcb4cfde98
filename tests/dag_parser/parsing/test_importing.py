import traceback

import pytest

from tests.support.sdk import load


def test_a_file_owns_what_its_own_top_level_makes(tmp_path):
    (tmp_path / "team").mkdir()
    header = "from dag_parser.dynamic.operators import DAG\n"
    (tmp_path / "team/factory.py").write_text(header + "def make(name): return DAG(name)")
    (tmp_path / "other.py").write_text(header + "DAG('theirs', owners=1)")
    source = """
        import other, factory
        from .factory import make
        factory.make("a")
        make("b")
        exec("DAG('c')", {"DAG": DAG})
    """
    imported = load(source, tmp_path, "team/flow.py")
    assert imported.lines == {"a": 4, "b": 5, "c": 6}
    assert imported.warnings == []


def test_the_module_is_a_real_one_even_with_a_standard_name():
    source = """
        import dataclasses, json, pickle
        @dataclasses.dataclass
        class Row:
            n: "int"
        DAG("d", description=json.dumps([pickle.loads(pickle.dumps(Row(1))).n, __file__]))
    """
    assert load(source, file="a.b/json.py").dags["d"].description == '[1, "/dags/a.b/json.py"]'


def test_a_traceback_shows_the_source_that_ran(tmp_path):
    (tmp_path / "flow.py").write_text("edited\nsince\n")
    with pytest.raises(ZeroDivisionError) as caught:
        load("1 / 0\r\n", tmp_path)
    assert traceback.extract_tb(caught.tb)[-1].line == "1 / 0"


def test_the_later_of_two_namesakes_wins():
    imported = load("DAG('d', 'first')\nDAG('d', 'second')")
    assert imported.specs["d"].head.description == "second"
    assert [(n.line, "made on line 2" in n.message) for n in imported.warnings] == [(3, True)]


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("def build():\n    DAG('d')", [3]),
        ("if __name__ == '__main__':\n    DAG('d')", [3]),
        ("DAG('d')\nEmptyOperator(task_id='stray')", [3]),
        ("def factory(name):\n    return DAG(name)", []),
        ("# DAG('d')", []),
    ],
)
def test_what_would_never_run_is_warned_of(source, lines):
    assert [notice.line for notice in load(source).warnings] == lines
