"""What DAGs are searched and linked by. It is inside their heads, where SQL has no index."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from threading import Lock

from sqlalchemy import Connection

from scheduler.store import browsing
from scheduler.store.browsing import Card


def matches(words: str, text: str) -> bool:
    folded = text.casefold()
    return all(word in folded for word in words.casefold().split())


class Directory:
    def __init__(self, cards: Iterable[tuple[Card, bool]]) -> None:
        self.cards: list[Card] = []
        self.tags: Counter[str] = Counter()
        self.writers: defaultdict[str, list[str]] = defaultdict(list)
        self.readers: defaultdict[str, list[str]] = defaultdict(list)
        self._touches: dict[str, tuple[str, ...]] = {}
        for card, is_live in sorted(cards, key=lambda pair: pair[0].dag_id.casefold()):
            self.cards.append(card)
            if is_live:
                self._enter(card)

    def _enter(self, card: Card) -> None:
        for tag in card.tags:
            self.tags[tag] += 1
        reads = (*card.inlets, *(card.datasets.condition.uris() if card.datasets else ()))
        for uris, dags in ((card.outlets, self.writers), (reads, self.readers)):
            for uri in dict.fromkeys(uris):
                dags[uri].append(card.dag_id)
        self._touches[card.dag_id] = (*reads, *card.outlets)

    def search(self, words: str, tag: str) -> list[str]:
        cards = [card for card in self.cards if tag in card.tags] if tag else self.cards
        if words:
            cards = [
                card
                for card in cards
                if matches(words, f"{card.dag_id} {card.description or ''} {' '.join(card.tags)}")
            ]
        return [card.dag_id for card in cards]

    def dags_of(self, uri: str) -> list[str]:
        return [*self.writers.get(uri, ()), *self.readers.get(uri, ())]

    @cached_property
    def uris(self) -> dict[str, None]:
        """Connected datasets come together, so that a page of them makes a graph."""
        found: dict[str, None] = {}
        seen: set[str] = set()
        for first in sorted({*self.writers, *self.readers}):
            queue = [first]
            for uri in queue:
                if uri not in found:
                    found[uri] = None
                    new = [dag_id for dag_id in self.dags_of(uri) if dag_id not in seen]
                    seen.update(new)
                    queue += (other for dag_id in new for other in self._touches[dag_id])
        return found


class Directories:
    """Keeps the directory until a DAG changes."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._fingerprint: tuple[int, ...] = ()
        self._directory = Directory(())

    def current(self, conn: Connection) -> Directory:
        with self._lock:
            if (fingerprint := browsing.fingerprint(conn)) != self._fingerprint:
                self._directory, self._fingerprint = Directory(browsing.cards(conn)), fingerprint
            return self._directory
