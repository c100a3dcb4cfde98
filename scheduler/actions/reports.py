"""An ingest's report in words."""

import logging
from collections import defaultdict
from collections.abc import Iterable

from dag_parser.loading.records import Problem
from scheduler.actions.ingest import Report
from scheduler.rules.differences import listed as listed

log = logging.getLogger("dagbeat")


def summary(report: Report) -> str:
    counts = {"DAG": len(report.dags), "error": len(report.errors), "warning": len(report.warnings)}
    counted = (f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items() if n or noun == "DAG")
    parts = [", ".join(counted)]
    if report.stored:
        changes = {"Added": report.added, "Changed": report.changed, "Retired": report.retired}
        parts += [f"{verb}: {listed(ids)}" for verb, ids in changes.items() if ids] or ["No change"]
    else:
        parts.append("Nothing was stored")
    if report.paused:
        parts.append(f"Paused until `dagbeat dags unpause DAG`: {listed(report.paused)}")
    if report.rolled_back:
        parts.append(f"Rolled back until their files change: {listed(report.rolled_back)}")
    if report.rollbacks_ended:
        ended = listed(report.rollbacks_ended)
        parts.append(f"A changed file, or one that it uses, ends the rollback of {ended}")
    return ". ".join(parts) + "."


def file_by_file(report: Report, notes: Iterable[Problem]) -> list[str]:
    """Which files work, and then what each of the others lacks."""
    remarks = defaultdict(list)
    kinds = ("", report.errors), ("warning: ", report.warnings), ("note: ", notes)
    for prefix, problems in kinds:
        for problem in problems:
            line = f"line {problem.line}: " if problem.line else ""
            text = f"{prefix}{line}{problem.message}".replace("\n", "\n       ")
            remarks[problem.file].append(f"       {text}")
    failed = {problem.file for problem in report.errors}
    lines = []
    for file in sorted({*report.files, *remarks}, key=lambda file: (file in failed, file)):
        if file in failed:
            lines.append(f"FAILS  {file}")
        elif file in report.files:
            lines.append(f"works  {file}: {listed(report.files[file])}")
        else:
            lines.append(f"note   {file}")
        lines += remarks[file]
    tried = len({*report.files, *failed})
    return [*lines, "", f"Files that work: {tried - len(failed):,} of {tried:,}."]


def log_report(report: Report, before: Report | None) -> None:
    """Log what is new since the report before."""
    for level, problems, known in (
        (logging.ERROR, report.errors, before.errors if before else ()),
        (logging.WARNING, report.warnings, before.warnings if before else ()),
    ):
        for problem in sorted({*problems} - {*known}, key=str):
            log.log(level, "%s", problem)
    failing = {problem.file for problem in report.errors}
    if mended := sorted({problem.file for problem in (before.errors if before else ())} - failing):
        log.info("No longer failing: %s.", listed(mended))
    if before is None or report.added or report.changed or report.retired:
        log.log(logging.WARNING if report.rollbacks_ended else logging.INFO, "%s", summary(report))
