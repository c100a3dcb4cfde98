"""A small SQLite warehouse, with a table for each source and task, and what the tasks compute."""

import sqlite3
from zlib import crc32

from tests.repairs.graphs import SOURCES


class Warehouse:
    """Each table has at most one row for each slot of time."""

    def __init__(self, graph):
        self._graph, self._conn = graph, sqlite3.connect(":memory:")
        own = [dag.table(task.name) for dag in graph.dags.values() for task in dag.tasks]
        self.names = [*SOURCES, *own]
        for name in self.names:
            self._conn.execute(f"CREATE TABLE {name} (slot INTEGER PRIMARY KEY, value INTEGER)")

    def close(self):
        self._conn.close()

    def rows(self, table, start=0, end=2**31):
        query = f"SELECT slot, value FROM {table} WHERE slot >= ? AND slot < ? ORDER BY slot"
        return dict(self._conn.execute(query, (start, end)))

    def replace(self, table, spans, rows):
        """Put these rows in place of those in the spans. Return whether that changed anything."""
        before = {slot: value for span in spans for slot, value in self.rows(table, *span).items()}
        self._conn.executemany(f"DELETE FROM {table} WHERE slot >= ? AND slot < ?", spans)
        self._conn.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows.items())
        return before != rows

    def compute(self, dag, task, spans):
        """Return a task's rows for these spans. Each changes if any row that it reads does."""
        inputs = {uri: dag.lookbacks[uri] for uri in dag.reads(task)}
        inputs |= {dag.table(name): 0 for name in task.above}
        rows = {}
        for start, end in spans:
            read = {name: self.rows(name, start - back, end) for name, back in inputs.items()}
            if dag.kind == "events":  # its runs divide time in any way, so it goes slot by slot
                for slot in range(start, end):
                    own = [read[name].get(slot - n) for name in read for n in (0, inputs[name])]
                    rows |= {slot: _digest(own)} if any(own) else {}
                continue
            past = task.depends_on_past and self.rows(dag.table(task.name), 0, start)
            value = _digest([read, past and max(past.items())])
            if not (dag.withholds and not task.depends_on_past and value % 3 == 0):
                rows |= dict.fromkeys(range(start, end), value)
        return rows

    def rebuilt(self, spans_of):
        """Return a warehouse that is made from the sources alone, running each interval once."""
        new = Warehouse(self._graph)
        for name in SOURCES:
            new.replace(name, [], self.rows(name))
        for dag in self._graph.dags.values():
            for span in spans_of(dag):
                for task in dag.tasks:
                    new.replace(dag.table(task.name), [span], new.compute(dag, task, [span]))
        return new


def _digest(value):
    return crc32(repr(value).encode()) + 1
