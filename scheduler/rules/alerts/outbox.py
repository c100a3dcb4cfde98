"""Folds alerts into one summary of bounded size, and decides when a destination is sent it."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Literal

from msgspec import Struct, field

from scheduler.rules.ingest.reconcile import FileProblem

AlertKind = Literal[
    "run_failed", "deadline_missed", "load_error", "ingest_failed", "paused", "set_aside", "test"
]

MAX_DETAIL = 2_000  # characters that are stored of an error
MAX_EXAMPLES = 10  # of each kind, that a summary keeps in full
MAX_NAMES = 1_000  # of each kind, that a summary counts by name
GATHER = timedelta(seconds=2)  # so that failures with one cause share the first message
SEND_TIMEOUT = timedelta(seconds=60)
CLAIM = SEND_TIMEOUT + timedelta(seconds=15)  # after this, a sender counts as having died
KEPT = timedelta(days=7)  # the unsent alerts of a destination that `alert_to` no longer names
_FIRST_RETRY, _LONGEST_RETRY = timedelta(seconds=5), timedelta(minutes=5)


class Alert(Struct, frozen=True, omit_defaults=True):
    """One thing that has gone wrong, with a DAG, a file or a whole folder."""

    kind: AlertKind
    at: datetime
    detail: str
    dag_id: str | None = None
    run_id: str | None = None
    task_id: str | None = None
    map_index: int = -1
    try_number: int = 0
    source: str | None = None
    file: str | None = None

    @property
    def name(self) -> str:
        """The DAG, the file or the source that it is about."""
        return self.dag_id or self.file or self.source or ""


class Summary(Struct, omit_defaults=True):
    """Any number of alerts: all are counted, many are named, and the first few are kept whole."""

    counts: dict[AlertKind, int] = field(default_factory=dict)
    names: dict[AlertKind, dict[str, int]] = field(default_factory=dict)
    examples: list[Alert] = field(default_factory=list)

    @classmethod
    def of(cls, alerts: Iterable[Alert]) -> "Summary":
        """Return the summary of these alerts."""
        whole = cls(examples=list(alerts))
        for alert in whole.examples:
            whole.counts[alert.kind] = whole.counts.get(alert.kind, 0) + 1
            names = whole.names.setdefault(alert.kind, {})
            names[alert.name] = names.get(alert.name, 0) + 1
        return cls().plus(whole)

    @property
    def total(self) -> int:
        """The number of alerts."""
        return sum(self.counts.values())

    def plus(self, later: "Summary") -> "Summary":
        """Return the summary of this one's alerts and a later one's."""
        names = {kind: dict(own) for kind, own in self.names.items()}
        for kind, more in later.names.items():
            own = names.setdefault(kind, {})
            for name, count in more.items():
                if name in own or len(own) < MAX_NAMES:
                    own[name] = own.get(name, 0) + count
        counts = dict(Counter(self.counts) + Counter(later.counts))
        return Summary(counts, names, _examples([*self.examples, *later.examples]))


def _examples(alerts: list[Alert]) -> list[Alert]:
    """Keep the first of each kind, but no DAG's second while another's first is left out."""
    repeats, taken = Counter[tuple[str, str]](), Counter[str]()
    ranked, kept = [], []
    for position, alert in enumerate(alerts):
        repeats[alert.kind, alert.name] += 1
        ranked.append((repeats[alert.kind, alert.name], position))
    for _, position in sorted(ranked):
        taken[alerts[position].kind] += 1
        if taken[alerts[position].kind] <= MAX_EXAMPLES:
            kept.append(position)
    return [alerts[position] for position in sorted(kept)]


class Outbox(Struct, omit_defaults=True):
    """What one destination has yet to be sent, and how sending to it has gone."""

    waiting: Summary = field(default_factory=Summary)
    sending: Summary = field(default_factory=Summary)  # kept until the destination has taken it
    claim: str | None = None  # names the try that is under way
    held_since: datetime | None = None  # with `held_until`, the time in which no try begins
    held_until: datetime | None = None
    sent: int = 0  # messages
    sent_at: datetime | None = None
    failed: int = 0  # tries
    failed_in_a_row: int = 0
    error: str | None = None  # of the last try
    removed_at: datetime | None = None  # from `alert_to`, after which it gets no new alerts

    @property
    def unsent(self) -> int:
        """The number of alerts that the destination has not taken."""
        return self.waiting.total + self.sending.total

    def add(self, new: Summary, now: datetime) -> None:
        """Take in new alerts."""
        if not (self.unsent or self._is_held(now)):
            self._hold(now, GATHER)
        self.waiting = self.waiting.plus(new)

    def is_due(self, now: datetime, *, hurry: bool = False) -> bool:
        """Return whether to try now. With `hurry`, only a try that is under way stops another."""
        return self.unsent > 0 and (not self._is_held(now) or (hurry and not self.claim))

    def begin(self, claim: str, now: datetime) -> Summary:
        """Start a try, and return what it sends: all that no try is known to have delivered."""
        self.sending, self.waiting, self.claim = self.sending.plus(self.waiting), Summary(), claim
        self._hold(now, CLAIM)
        return self.sending

    def end(self, claim: str, error: str | None, now: datetime, interval: timedelta) -> None:
        """Record how a try has ended, unless another has taken its place."""
        if claim != self.claim:
            return
        self.claim, self.error = None, error
        if error is None:
            self.sending, self.sent, self.sent_at = Summary(), self.sent + 1, now
            self.failed_in_a_row = 0
            self._hold(now, interval)
        else:
            self._hold(now, min(_FIRST_RETRY * 2 ** min(self.failed_in_a_row, 10), _LONGEST_RETRY))
            self.failed, self.failed_in_a_row = self.failed + 1, self.failed_in_a_row + 1

    def restart(self, interval: timedelta) -> None:
        """Adapt to a new `serve`, whose settings may mend a failure or shorten the interval."""
        self.removed_at = None
        if self.held_since and self.held_until and not self.claim:
            longest = timedelta() if self.error else interval
            self.held_until = min(self.held_until, self.held_since + longest)

    def has_expired(self, now: datetime) -> bool:
        """Return whether its destination was removed, and nothing is to be kept for it."""
        return bool(self.removed_at and (not self.unsent or now >= self.removed_at + KEPT))

    def _hold(self, now: datetime, length: timedelta) -> None:
        self.held_since, self.held_until = now, now + length

    def _is_held(self, now: datetime) -> bool:
        # Hosts' clocks differ a little, but one that was set far back must not silence alerts.
        since, until = self.held_since, self.held_until
        return bool(since and until and since - CLAIM <= now < until)


def load_error_key(error: FileProblem) -> str:
    """Identify a load error. Its line, and any time, id or address in it, may change freely."""
    words = re.findall(r"\w+", error.problem.message[:MAX_DETAIL])
    parts = (
        error.source,
        error.problem.file,
        *(word for word in words if not re.search(r"\d", word)),
    )
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]
