"""An ingest's report in words."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from scheduler.actions.ingest import Report

log = logging.getLogger("dagbeat")


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")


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
    return ". ".join(parts) + "."


def file_by_file(report: Report) -> list[str]:
    """Which files work, and then what each of the others lacks."""
    remarks = defaultdict(list)
    for prefix, problems in (("", report.errors), ("warning: ", report.warnings)):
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
    if before is None or report.added or report.changed or report.retired:
        log.info("%s", summary(report))
