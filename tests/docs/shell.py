"""The `dagbeat` commands in the pages' shell blocks."""

import re
import shlex
import signal

from tests.docs.manual import PAGES, blocks

NOW = "2026-03-01 12:00"


def shell_blocks(pages=PAGES):
    return blocks("", "sh", "bash", "console", pages=pages)


def commands(block):
    """The arguments of each, up to any pipe or redirection."""
    text = re.sub(r"\$\([^)]*\)", "output", block.text.replace("\\\n", " "))
    start = r"(?:^ *(?:\$ )?|[|&] +|ExecStart=)(?:\w+=\S+ +)*(?:\S*/)?dagbeat +(.*)"
    for rest in re.findall(start, text, re.MULTILINE):
        words = shlex.split(rest, comments=True)
        ends = [n for n, word in enumerate(words) if re.match(r"[|&<>]|2>", word)]
        yield words[: min(ends, default=None)]


def type_command(dagbeat, words, status=0):
    """Run a command as a reader would, who answers any prompt and stops `serve` with Ctrl-C."""
    if words[0] == "serve" and "--until-idle" not in words:
        return dagbeat.serve(*words[1:]).signal(signal.SIGINT).wait()
    if {"--wait", "backfill", "repair", "test", "serve"}.intersection(words):  # these execute tasks
        return dagbeat.run(*words, status=status)
    return dagbeat.call(*words, status=status, stdin="from stdin\n")
