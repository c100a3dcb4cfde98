"""Work done once, in the process that attempts are forked from, so that none repeats it."""

from datetime import UTC, datetime
from importlib import import_module

from dag_parser.running.log import capture_logging


def preload() -> None:
    """Starts no thread: one would not survive the forks."""
    import pendulum

    from dag_parser.running.jinja import warm_jinja
    from dag_parser.timetables import parse_schedule

    for module in ("dag_parser.dynamic.shell", "dag_parser.loading.importing"):
        import_module(module)
    parse_schedule("0 0 * * *")
    pendulum.instance(datetime(2000, 1, 1, tzinfo=UTC)).isoformat()
    warm_jinja()
    capture_logging()
