"""The page of the next day's runs, which are simulated in the background and cached."""

import logging
import pickle
import subprocess
import time
from threading import Lock, Thread

from fastapi import APIRouter, Response

from scheduler.actions.installation import Installation
from scheduler.store.ingest import dags
from scheduler.web.api.fields import Text
from scheduler.web.pages.views.cache import dags_stamp
from scheduler.web.pages.views.forecast import COMMAND, DayForecast
from scheduler.web.pages.views.paging import page_of
from scheduler.web.pages.views.search import matches
from scheduler.web.pages.views.visit import VisitDep

log = logging.getLogger("dagbeat")
router = APIRouter()

LANES, NOTES = 40, 10  # how many of each a page shows
# A forecast is kept for this long, or for this many times as long as it took.
KEPT_SECONDS, KEPT_TIMES = 60, 10


@router.get("/upcoming")
def upcoming(visit: VisitDep, q: Text = "") -> Response:
    """Show the latest forecast, or say that the first is on its way."""
    forecast, working = visit.request.app.state.forecasts.latest()
    if not isinstance(forecast, DayForecast):
        return visit.show("upcoming", working=working, problem=forecast, forecast=None)
    lanes = page_of([e for e in forecast.lanes if matches(q, e.dag_id)], visit.page(), LANES)
    notes = {
        name: page_of([e for e in listed if matches(q, e["dag_id"])], visit.page(name), NOTES)
        for name, listed in (("setbacks", forecast.setbacks), ("unforeseen", forecast.unforeseen))
    }
    return visit.show("upcoming", working=working, forecast=forecast, lanes=lanes, **notes)


class ForecastCache:
    """Keeps the latest forecast, and starts a new one when it is old or the DAGs have changed."""

    def __init__(self, installation: Installation) -> None:
        self._installation, self._lock = installation, Lock()
        self._result: DayForecast | str | None = None
        self._stamp: object = None
        self._stale_at, self._is_working = 0.0, False

    def latest(self) -> tuple[DayForecast | str | None, bool]:
        """Return the forecast or why there is none, and whether a newer one is being made."""
        with self._installation.database.read() as conn:
            stamp = dags_stamp(conn), dags.paused(conn)
        with self._lock:
            is_stale = stamp != self._stamp or time.monotonic() >= self._stale_at
            if is_stale and not self._is_working:
                self._stamp, self._is_working = stamp, True
                Thread(target=self._refresh, name="upcoming", daemon=True).start()
            return self._result, self._is_working

    def _refresh(self) -> None:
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
                self._result, self._is_working = result, False
                self._stale_at = now + max(KEPT_SECONDS, KEPT_TIMES * (now - began))
