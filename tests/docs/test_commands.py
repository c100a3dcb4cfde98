"""The pages and the command line agree, in both directions."""

import re

import click
import pytest

from scheduler.cli import main
from tests.docs.manual import PAGES, REFERENCE, blocks, code, spans
from tests.docs.shell import commands, shell_blocks
from tests.support.commands import Dagbeat

SHARED = {flag for option in main.params for flag in option.opts} | {"--json", "--help"}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parse(words):
    """As the real command does, stopping short of its work."""
    context = click.Context(main)
    command = main
    while isinstance(command, click.Group):
        _, rest, _ = command.make_parser(context).parse_args(list(words))
        name, command, words = command.resolve_command(context, rest)
        context = click.Context(command, context, name)
    with context.scope():
        command.parse_args(context, words)


def leaves(command=main, path=()):
    if not isinstance(command, click.Group):
        yield path, command
    for name, below in getattr(command, "commands", {}).items():
        yield from leaves(below, (*path, name))


def spellings(command):
    options = [each for each in command.params if isinstance(each, click.Option)]
    return [{*option.opts, *option.secondary_opts} for option in options if not option.hidden]


def words_of(text):
    return set(re.findall(r"[\w-]+", text))


@pytest.mark.parametrize("block", [b for b in shell_blocks() if any(commands(b))], ids=str)
def test_commands_in_blocks_parse(block):
    for words in commands(block):
        parse(words)


@pytest.mark.parametrize(
    "typed", ["dags lost", "dags list --every", "backfill d --from 1", "runs mark d latest done"]
)
def test_a_wrong_command_would_not_parse(typed):
    with pytest.raises(click.UsageError):
        parse(typed.split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_in_sentences_exist_with_their_options(page):
    """These may leave arguments out, and may offer a choice, as in `list|remove`."""
    wrong = []
    for span in spans(page):
        command, words = main, span.split()
        if words[:1] == ["dagbeat"]:
            del words[0]
        elif len(words) < 2 or words[0] not in main.commands:
            continue
        while words and isinstance(command, click.Group) and words[0][0].islower():
            names = re.split(r"\\?\|", words.pop(0))
            if not set(names) <= set(command.commands):
                wrong.append(span)
                break
            command = command.commands[names[0]]
        known = SHARED.union(*(flags for _, leaf in leaves(command) for flags in spellings(leaf)))
        if not set(re.findall(r"--[a-z-]+", span)) <= known:
            wrong.append(span)
    assert not wrong, "\n".join(wrong)


def test_every_command_and_option_is_on_a_page():
    """An option counts on a page that names its command, or on one that such a page links to."""
    reference = [page for page in REFERENCE if page.name != "comparison.md"]
    written = {page: words_of(code(page)) for page in reference}
    missing = [flag for flag in SHARED if not any(flag in words for words in written.values())]
    for path, command in leaves():
        pages = [page for page in reference if set(path) <= written[page]]
        links = "".join(page.read_text() for page in pages)
        near = SHARED.union(*(written[p] for p in reference if p in pages or f"({p.name}" in links))
        if not pages:
            missing.append(" ".join(path))
        missing += [" ".join([*path, max(f)]) for f in spellings(command) if not f & near]
    assert not missing, "\n".join(missing)


@pytest.mark.parametrize("block", blocks("toml"), ids=str)
def test_toml_blocks_are_settings(block, tmp_path):
    (tmp_path / "dagbeat.toml").write_text(block.text)
    for name in ("ingest", "serve", "web", "worker"):
        parse([name])
    # The environment keeps it from the servers that the example names.
    with Dagbeat(tmp_path, f"sqlite:///{tmp_path}/absent.db") as dagbeat:
        dagbeat.environment |= {"DAGBEAT_HOME": "absent", "DAGBEAT_EXECUTOR": "local"}
        assert "ingest" in dagbeat.call("dags", "list", status=1).err
