"""What the examples share: a small warehouse, and made-up orders to put in it."""

import os
import random
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

DATA = Path(os.environ.get("DAGBEAT_HOME", ".dagbeat")).absolute() / "example-data"
ORDERS = "shop://warehouse/orders"
REGIONS = ("north", "south", "east", "west")


def orders_of(day):
    """The same orders each time that a day is asked for, as a real source would give."""
    dice = random.Random(day)
    return [
        (day, dice.choice(REGIONS), dice.randint(500, 20_000)) for _ in range(dice.randint(40, 60))
    ]


@contextmanager
def warehouse():
    DATA.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(DATA / "warehouse.db", timeout=60)) as db, db:
        db.execute("BEGIN IMMEDIATE")
        db.execute("CREATE TABLE IF NOT EXISTS orders (day TEXT, region TEXT, cents INTEGER)")
        db.execute("CREATE INDEX IF NOT EXISTS orders_by_day ON orders (day)")
        yield db


def write_report(name, lines):
    DATA.mkdir(parents=True, exist_ok=True)
    text = "\n".join(lines) + "\n"
    (DATA / name).write_text(text)
    print(text, end="")
