"""What DAGs are searched by. It is inside their heads, where SQL has no index."""

from collections import Counter

from sqlalchemy import Connection

from scheduler.web.pages.views import queries


def matches(words: str, text: str) -> bool:
    folded = text.casefold()
    return all(word in folded for word in words.casefold().split())


class Directory:
    def __init__(self, conn: Connection) -> None:
        cards = queries.cards(conn)
        self.cards = sorted((card for card, _ in cards), key=lambda card: card.dag_id.casefold())
        self.tags = Counter(tag for card, is_live in cards if is_live for tag in card.tags)

    def search(self, words: str, tag: str) -> list[str]:
        cards = [card for card in self.cards if tag in card.tags] if tag else self.cards
        if words:
            cards = [
                card
                for card in cards
                if matches(words, f"{card.dag_id} {card.description or ''} {' '.join(card.tags)}")
            ]
        return [card.dag_id for card in cards]
