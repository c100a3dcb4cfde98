"""Keeps the record of when a try was queued, ran and waited, which the Gantt chart draws."""

from datetime import datetime

import msgspec

from dag_parser.spec.attempt import Phase, Wait

MAX_PHASES = 60  # of one try. Past this, a sensor's further pokes count as part of one long wait


def of_try(stored: str | None, queued_at: datetime | None, started_at: datetime) -> list[Phase]:
    """Return the phases of a try from its row, which lists them only if the try has waited."""
    if stored:
        return msgspec.json.decode(stored, type=list[Phase])
    return [*([Phase("queued", queued_at)] if queued_at else []), Phase("running", started_at)]


def paused(phases: list[Phase], wait: Wait, now: datetime) -> tuple[Phase, ...]:
    """Return the phases of a running try that now gives up its slot to wait."""
    if len(phases) >= MAX_PHASES:
        return tuple(phases[:-2])
    if wait.prompt or wait.run:
        return *phases, Phase("approval" if wait.prompt else "run", now)
    return *phases, Phase("deferred" if wait.trigger else "rescheduled", now)


def resumed(wait: Wait, queued_at: datetime | None, now: datetime) -> tuple[Phase, ...]:
    """Return the phases of a try that has waited, and now runs again."""
    return *wait.phases, Phase("queued", queued_at or now), Phase("running", now)


def as_text(phases: tuple[Phase, ...]) -> str:
    """Return phases as the row of an attempt stores them."""
    return msgspec.json.encode(phases).decode()
