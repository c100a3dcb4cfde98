"""Folders of DAG files."""

from textwrap import dedent


def dag_file(dag_id, arguments="schedule=None", before=""):
    """A file's text. `before` starts on line 1."""
    return (
        f"{dedent(before).strip()}\n"
        "from dag_parser.dynamic.dag_context import DAG, BashOperator\n"
        f"with DAG({dag_id!r}, {arguments}):\n"
        "    BashOperator(task_id='only', bash_command='true')\n"
    )


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
