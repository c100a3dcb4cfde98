"""The next day, simulated off the request and kept for a while."""

import logging
import pickle
import subprocess
import sys
import time
from datetime import datetime, timedelta
from threading import Lock, Thread
from typing import NamedTuple

from scheduler.actions.installation import Installation
from scheduler.store.ingest import dags
from scheduler.web.pages.views import queries
from scheduler.web.pages.views.overview import View
from scheduler.web.pages.views.search import matches

log = logging.getLogger("dagbeat")

AHEAD = timedelta(days=1)
MAX_RUNS = 50_000
LANES, NOTES = 40, 10
# A forecast is kept for this long, or for this many times as long as it took.
KEPT_SECONDS, KEPT_TIMES = 60, 10


class Lane(NamedTuple):
    dag_id: str
    timezone: str
    runs: int
    first_at: datetime
    busy: list[tuple[float, float]]  # as fractions of the day


class Outlook(NamedTuple):
    start: datetime
    end: datetime
    cut_off: bool
    runs: int
    peak: int
    peak_at: datetime | None
    lanes: list[Lane]  # soonest first
    setbacks: list[View]
    unforeseen: list[View]

    @property
    def horizon(self) -> datetime:
        return self.start + AHEAD


class Upcoming:
    def __init__(self, installation: Installation) -> None:
        self._installation, self._lock = installation, Lock()
        self._result: Outlook | str | None = None  # text says why there is none
        self._fingerprint: object = None
        self._stale_at, self._is_working = 0.0, False

    def view(self, words: str, pages: tuple[int, int, int]) -> View:
        """`pages` are those of the lanes, of the setbacks and of what cannot be foreseen."""
        with self._installation.database.read() as conn:
            fingerprint = queries.fingerprint(conn), dags.paused(conn)
        with self._lock:
            is_stale = fingerprint != self._fingerprint or time.monotonic() >= self._stale_at
            if is_stale and not self._is_working:
                self._fingerprint, self._is_working = fingerprint, True
                Thread(target=self._work, name="upcoming", daemon=True).start()
            result, working = self._result, self._is_working
        if not isinstance(result, Outlook):
            return {"working": working, "problem": result, "outlook": None}
        lanes = [lane for lane in result.lanes if not words or matches(words, lane.dag_id)]
        setbacks, unforeseen = (
            [note for note in notes if not words or matches(words, note["dag_id"])]
            for notes in (result.setbacks, result.unforeseen)
        )
        return {
            "working": working,
            "outlook": result,
            "lanes": queries.page_of(lanes, pages[0], LANES),
            "setbacks": queries.page_of(setbacks, pages[1], NOTES),
            "unforeseen": queries.page_of(unforeseen, pages[2], NOTES),
        }

    def _work(self) -> None:
        """In a process, because a thread that computes would slow every page and webhook."""
        installation, began = self._installation, time.monotonic()
        result: Outlook | str = "The simulation failed. `dagbeat simulate` shows why."
        try:
            done = subprocess.run(
                [sys.executable, "-P", "-m", "scheduler.web.pages.views.forecast_process"],
                input=pickle.dumps(
                    (installation.database.url, installation.home, installation.clock.now())
                ),
                capture_output=True,
                check=False,
            )
            if done.returncode == 0:
                result = pickle.loads(done.stdout)
            else:
                log.warning("The simulation failed: %s", done.stderr.decode(errors="replace"))
        finally:
            now = time.monotonic()
            with self._lock:
                self._result, self._is_working = result, False
                self._stale_at = now + max(KEPT_SECONDS, KEPT_TIMES * (now - began))
