"""Putting the report of an ingest into words, for the terminal and the log."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable

from dag_parser.parsing.records import Problem
from scheduler.actions.ingest.pipeline import IngestReport
from scheduler.rules.ingest.version_diff import listed as listed
from scheduler.rules.reasons import counted

log = logging.getLogger("dagbeat")

_PIP_INSTALL = re.compile(r"Run `pip install ([^`]+)`|pip install ([\w.-]*\w)")


def summary(report: IngestReport) -> str:
    """Return the counts and changes of an ingest in a few sentences."""
    counts = {"DAG": len(report.dags), "error": len(report.errors), "warning": len(report.warnings)}
    parts = [", ".join(counted(n, noun) for noun, n in counts.items() if n or noun == "DAG")]
    if report.stored:
        changes = {"Added": report.added, "Changed": report.changed, "Retired": report.retired}
        changes["Renamed"] = [f"{old} to {new}" for old, new in report.renamed.items()]
        parts += [f"{verb}: {listed(ids)}" for verb, ids in changes.items() if ids] or ["No change"]
    else:
        parts.append("Nothing was stored")
    if report.paused:
        parts.append(f"Paused until `dagbeat dags unpause DAG`: {listed(report.paused)}")
    if report.rolled_back:
        parts.append(f"Rolled back until their files change: {listed(report.rolled_back)}")
    if report.held_files:
        parts.append(f"Undone until they change: {listed(report.held_files)}")
    if report.released_files:
        released = listed(report.released_files)
        parts.append(f"No longer undone, as a DAG that is deployed again may need them: {released}")
    if report.rollbacks_ended:
        ended = listed(report.rollbacks_ended)
        parts.append(f"A changed file, or one that it uses, ends the rollback of {ended}")
    return ". ".join(parts) + "."


def file_by_file(report: IngestReport, notes: Iterable[Problem], plan: list[str]) -> list[str]:
    """Return lines that say which files work, what to install, and why the other files fail."""
    install = report.install
    lacking = {*install.files}.union(*install.unknown.values()) if install else set()
    remarks = defaultdict(list)
    kinds = ("", report.errors), ("warning: ", report.warnings), ("note: ", notes)
    for prefix, problems in kinds:
        for problem in problems:
            line = f"line {problem.line}: " if problem.line else ""
            message = _without_commands(problem.message, install.packages if install else [])
            text = f"{prefix}{line}{message}".replace("\n", "\n       ")
            remarks[problem.file].append(f"       {text}")
    failed = {problem.file for problem in report.errors}
    working, failing = [], []
    for file in sorted({*report.files, *remarks} - lacking):
        if file in failed:
            failing += [f"FAILS  {file}", *remarks[file]]
        elif file in report.files:
            working += [f"works  {file}: {listed(report.files[file])}", *remarks[file]]
        else:
            working += [f"note   {file}", *remarks[file]]
    tried = len({*report.files, *failed})
    total = ["", f"Files that work: {tried - len(failed):,} of {tried:,}."]
    if install is None:
        return [*working, *failing, *total, *plan]
    # The plan comes first here, so that the command is still on the screen at the end.
    advice = ["Install what is missing, and run this again:", f"  {install.command}"]
    if count := len(install.files):
        files = "1 file seems" if count == 1 else f"{count:,} files seem"
        advice.append(f"That is all that {files} to lack: {listed(install.files)}")
    if install.unknown:
        advice.append("These modules are missing too. Install each, or put it in the DAG folder:")
        advice += [f"  {module}, for {listed(its)}" for module, its in install.unknown.items()]
    return [*working, *plan, *advice, *([""] if failing else []), *failing, *total]


def _without_commands(message: str, packages: list[str]) -> str:
    """Shorten a file's own advice to `pip install`, if the report's one command covers it."""

    def shortened(advice: re.Match[str]) -> str:
        if not {*(advice[1] or advice[2]).split()} <= {*packages}:
            return advice[0]
        return f"{'See' if advice[1] else 'see'} the install command"

    return _PIP_INSTALL.sub(shortened, message)


def log_report(report: IngestReport, before: IngestReport | None) -> None:
    """Log what has changed since the previous report."""
    for level, problems, known in (
        (logging.ERROR, report.errors, before.errors if before else ()),
        (logging.WARNING, report.warnings, before.warnings if before else ()),
    ):
        for problem in sorted({*problems} - {*known}, key=str):
            log.log(level, "%s", problem)
    failing = {problem.file for problem in report.errors}
    if mended := sorted({problem.file for problem in (before.errors if before else ())} - failing):
        log.info("No longer failing: %s.", listed(mended))
    if before is None or report.added or report.changed or report.retired or report.renamed:
        has_ended = report.rollbacks_ended or report.released_files
        log.log(logging.WARNING if has_ended else logging.INFO, "%s", summary(report))
