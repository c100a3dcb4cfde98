"""The page of the next day's runs, which are simulated in the background and cached."""

import logging
import pickle
import subprocess
import time
from threading import Lock, Thread
from typing import NamedTuple

from fastapi import APIRouter, Response
from sqlalchemy import Connection, select

from scheduler.actions.installation import Installation
from scheduler.store.db import schema as s
from scheduler.store.leadership import inbox
from scheduler.web.api.fields import Text
from scheduler.web.pages.views.cache import dags_stamp
from scheduler.web.pages.views.dags.search import matches
from scheduler.web.pages.views.forecast import COMMAND, DayForecast
from scheduler.web.pages.views.paging import page_of
from scheduler.web.pages.views.visit import VisitDep

log = logging.getLogger("dagbeat")
router = APIRouter()

LANES, NOTES = 40, 10  # how many of each a page shows
# A forecast is kept for this long, or for this many times as long as it took.
KEPT_SECONDS, KEPT_TIMES = 60, 10
QUICK_SECONDS = 5  # a forecast that took no longer is made again at once after a change


@router.get("/upcoming")
def upcoming(visit: VisitDep, q: Text = "") -> Response:
    """Show the latest forecast, or say that the first is on its way."""
    forecast, working, outdated = visit.request.app.state.forecasts.latest()
    if not isinstance(forecast, DayForecast):
        return visit.show("upcoming", working=working, problem=forecast, forecast=None)
    lanes = page_of([e for e in forecast.lanes if matches(q, e.dag_id)], visit.page(), LANES)
    notes = {
        name: page_of([e for e in listed if matches(q, e["dag_id"])], visit.page(name), NOTES)
        for name, listed in (("setbacks", forecast.setbacks), ("unforeseen", forecast.unforeseen))
    }
    return visit.show(
        "upcoming", working=working, outdated=outdated, forecast=forecast, lanes=lanes, **notes
    )


class Latest(NamedTuple):
    """The last forecast that was made, or why there is none."""

    forecast: DayForecast | str | None
    is_working: bool  # a newer one is on its way
    is_outdated: bool  # something that it depends on has changed


def _changes_stamp(conn: Connection) -> object:
    """Return a value that changes with whatever is asked of the scheduler, or taken from it.

    Each change reaches the leader as a request, except a loss of access, which is audited.
    """
    audited = select(s.audit.c.id).where(s.audit.c.key.is_(None)).order_by(s.audit.c.id.desc())
    return dags_stamp(conn), inbox.last_id(conn), conn.scalar(audited.limit(1))


class ForecastCache:
    """Keeps the latest forecast, and starts a new one when it is old or outdated."""

    def __init__(self, installation: Installation) -> None:
        self._installation, self._lock = installation, Lock()
        self._result: DayForecast | str | None = None
        self._stamp: object = None  # from before the result was made
        self._old_at, self._rests_until, self._is_working = 0.0, 0.0, False

    def latest(self) -> Latest:
        """Return what there is, and start a new forecast if one is due."""
        with self._installation.database.read() as conn:
            stamp = _changes_stamp(conn)
        with self._lock:
            is_outdated = stamp != self._stamp
            due_at = self._rests_until if is_outdated else self._old_at
            if time.monotonic() >= due_at and not self._is_working:
                self._is_working = True
                Thread(target=self._refresh, args=[stamp], name="upcoming", daemon=True).start()
            return Latest(self._result, self._is_working or is_outdated, is_outdated)

    def _refresh(self, stamp: object) -> None:
        """Simulate in a process, because a busy thread would slow every page and webhook."""
        installation, began = self._installation, time.monotonic()
        result: DayForecast | str = "The simulation failed. `dagbeat simulate` shows why."
        try:
            given = installation.database.url, installation.home, installation.clock.now()
            done = subprocess.run(COMMAND, input=pickle.dumps(given), capture_output=True)
            if done.returncode == 0:
                result = pickle.loads(done.stdout)
            else:
                log.warning("The simulation failed: %s", done.stderr.decode(errors="replace"))
        finally:
            now = time.monotonic()
            with self._lock:
                self._result, self._stamp, self._is_working = result, stamp, False
                self._old_at = now + max(KEPT_SECONDS, KEPT_TIMES * (now - began))
                # Under a stream of changes, long simulations take about half of the time.
                self._rests_until = now + max(0, now - began - QUICK_SECONDS)
