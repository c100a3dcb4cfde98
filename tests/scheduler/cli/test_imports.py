"""A command imports only what it uses, and is still told every setting and every other command."""

import pkgutil
import sys
from importlib import import_module

import click

from scheduler.cli import commands, main
from tests.support.folders import dag_file

UNUSED_BY_A_LIST = (
    "pydantic",
    "fastapi",
    "scheduler.loop",
    "scheduler.actions.leader",
    "scheduler.rules.requests",
    "scheduler.store.leadership.inbox",
    "scheduler.store.pruning",
    "scheduler.cli.commands.serve",
)


def test_listing_dags_imports_neither_the_api_nor_the_engine(embedded):
    embedded.write({"d.py": dag_file("d")})
    embedded.call("ingest")
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    embedded.program = [sys.executable, "-P", "-c", f"{report}; import scheduler.cli.__main__"]
    imported = embedded.run("dags", "list").err.split()
    assert "scheduler.actions.dags" in imported
    assert not [name for name in UNUSED_BY_A_LIST if name in imported]


def test_the_file_may_hold_a_setting_of_a_command_that_is_not_imported(embedded):
    (embedded.folder / "dagbeat.toml").write_text("port = 9000\n")
    assert embedded.run("db", "upgrade").out == "Nothing to upgrade.\n"


def test_every_command_that_a_module_defines_can_be_reached():
    def below(command):
        yield command
        for each in getattr(command, "commands", {}).values():
            yield from below(each)

    defined = {
        value
        for module in pkgutil.walk_packages(commands.__path__, f"{commands.__name__}.")
        for value in vars(import_module(module.name)).values()
        if isinstance(value, click.Command)
    }
    assert main.commands["dags"] in defined
    assert defined <= set(below(main))
