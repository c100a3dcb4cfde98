"""Reads .airflowignore and .dagbeatignore, which keep files from being imported as DAG files."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from dag_parser.parsing.records import Problem
from dag_parser.spec.errors import DefinitionError
from dag_parser.time_limit import TimeLimitedProcess, TimeLimitExceeded

# In this order, so that .dagbeatignore has the last word.
IGNORE_FILES = (".airflowignore", ".dagbeatignore")

# `name.*` could be either, and no regular expression starts with a star.
_ONLY_REGEXP = re.compile(
    r"^(?![*!]).*(^\^|\$$|\\[.dwsb]|[|(){}]|[.\]]\+|\.\*(?!$)|(?<![A-Za-z0-9])\.\*$)"
)
_ONLY_GLOB = re.compile(r"^[!/]|(?<![.\])])\*")
# A repeated group, or four repeats: matching a path may then take very long.
_MAY_BE_SLOW = re.compile(r"\)[*+{]|(?:[*+?{|][^*+?{|]*){4}")
_MATCH_SECONDS = 0.5
_matcher = TimeLimitedProcess("dag_parser.parsing.discovery.ignore_files", "pathspec")


@dataclass(frozen=True, slots=True)
class Rule:
    """One line of an ignore file."""

    file: str
    line: int
    text: str
    ignores: bool  # False for `!pattern`
    matches: Callable[[str], object]
    # For a line that was read as a regular expression but could be a glob: that reading.
    as_glob: Callable[[str], object] | None = None

    def ambiguity(self, path: str) -> Problem | None:
        """Return a warning if the line hides a path as a regular expression but not as a glob."""
        if self.as_glob is None or self.as_glob(path):
            return None
        return Problem(
            self.file,
            self.line,
            f"{self.text!r} hides {path} as an Airflow 2 regular expression, but would not as an "
            f"Airflow 3 glob. Write '.*{self.text}' to hide it, or rename this file to "
            ".dagbeatignore, which holds globs.",
        )


def read_rules(file: str, content: bytes) -> list[Rule]:
    """Return the rules of the ignore file at `file`. They match paths below the DAG folder."""
    text = content.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise DefinitionError(f"{file} is not UTF-8 text. Save it as UTF-8.")
    airflow = file.endswith(".airflowignore")
    lines = {
        number: stripped
        for number, line in enumerate(text.splitlines(), start=1)
        if (stripped := (line.partition("#")[0] if airflow else line).strip())
        and not stripped.startswith("#")
    }
    # A plain name is valid in both of Airflow's syntaxes, so the other lines decide.
    regexps = {n for n, line in lines.items() if airflow and _ONLY_REGEXP.search(line)}
    globs = {n for n, line in lines.items() if not airflow or _ONLY_GLOB.search(line)} - regexps
    base = file[: file.rfind("/") + 1]
    rules = []
    for number, line in lines.items():
        try:
            if number in globs or (globs and not regexps):
                rule = Rule(file, number, line, not line.startswith("!"), _glob(base, line))
            else:
                as_glob = None if regexps else _glob(base, line)
                rule = Rule(file, number, line, True, _regexp(base, line), as_glob)
        except (ValueError, re.error) as error:
            raise DefinitionError(
                f"{file}:{number}: the pattern {line!r} cannot be read ({error}). "
                "Correct it or remove it."
            ) from None
        rules.append(rule)
    return rules


def ignoring_rule(rules: list[Rule], path: str) -> Rule | None:
    """Return the rule that hides a path, if any. A folder's path ends in a slash."""
    last = next((rule for rule in reversed(rules) if rule.matches(path)), None)
    return last if last and last.ignores else None


def _glob(base: str, line: str) -> Callable[[str], object]:
    """Return a matcher that, like git and unlike pathspec, does not match a folder's contents.

    What lies in a hidden folder is hidden because no rule is asked about it.
    """
    from pathspec import GitIgnoreSpec

    text = line.removeprefix("!")
    folders_only, text = text.endswith("/"), text.removesuffix("/")
    parts = text.removeprefix("/").split("/") if "/" in text else ["**", text]
    if parts[-1] == "**":  # what lies in the folder, and not the folder
        parts.append("*")
    names = [
        None if part == "**" else _limited(part, GitIgnoreSpec.from_lines([f"/{part}"]).match_file)
        for part in parts
    ]

    def matches(path: str) -> bool:
        if folders_only and not path.endswith("/"):
            return False
        steps = path.removeprefix(base).removesuffix("/").split("/")
        reached = {0}  # how many steps the parts so far can have taken
        for name in names:
            if name is None:
                reached = set(range(min(reached), len(steps) + 1))
            else:
                reached = {n + 1 for n in reached if n < len(steps) and name(steps[n])}
            if not reached:
                return False
        return len(steps) in reached

    return matches


def _regexp(base: str, line: str) -> Callable[[str], object]:
    search = _limited(line, partial(_occurs, re.compile(line)))
    return lambda path: any(
        search(form) for form in (path, path.removeprefix(base), path.removesuffix("/"))
    )


def _occurs(pattern: re.Pattern[str], text: str) -> bool:
    return pattern.search(text) is not None


def _limited(pattern: str, matches: Callable[[str], bool]) -> Callable[[str], bool]:
    """Limit the time of a pattern that may be slow, since the scheduler's own process scans."""

    def within_limit(path: str) -> bool:
        try:
            return bool(_matcher.run(_MATCH_SECONDS, matches, path)[0])
        except TimeLimitExceeded:
            raise DefinitionError(
                f"The ignore pattern {pattern!r} takes too long to match {path}. Simplify it."
            ) from None

    return within_limit if _MAY_BE_SLOW.search(pattern) else matches
