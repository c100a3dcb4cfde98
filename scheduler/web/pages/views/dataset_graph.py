"""Which DAGs write and read each dataset."""

from collections import defaultdict
from functools import cached_property
from typing import cast

import msgspec
from sqlalchemy import Connection, select

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.datasets import DatasetScheduleSpec
from dag_parser.spec.schedule import DataWait
from dag_parser.spec.triggers import AnyTrigger
from scheduler.rules.datasets.lineage import listeners
from scheduler.store.db import schema as s
from scheduler.store.db import tolerant_reads


class _Clock(msgspec.Struct):
    wait: DataWait | None = None


class _DatasetSettings(msgspec.Struct):
    """The part of a DAG's settings that names datasets, which is quicker to decode than all."""

    dag_id: str
    inlets: tuple[str, ...] = ()
    outlets: tuple[str, ...] = ()
    datasets: DatasetScheduleSpec | None = None
    clock: _Clock | None = None


_settings, _specs = msgspec.json.Decoder(_DatasetSettings), msgspec.json.Decoder(AnyTrigger)


def dataset_triggers(conn: Connection) -> list[tuple[str, AnyTrigger]]:
    """Return the triggers that act on datasets' events, each with the DAG that it fires."""
    own = s.triggers.c
    waits = (own.kind == "cron") & own.spec.contains('"wait":')
    query = select(own.dag_id, own.spec).where(own.kind.in_(("change", "threshold")) | waits)
    rows = conn.execute(query.order_by(own.id))
    return [(id_, spec) for id_, text in rows if (spec := tolerant_reads.decoded(_specs, text))]


class DatasetGraph:
    """The live DAGs that write and read each dataset. A DAG reads its inlets too."""

    def __init__(self, conn: Connection) -> None:
        texts = conn.scalars(select(s.dags.c.head).where(s.dags.c.retired_at.is_(None))).all()
        dags = {dag.dag_id: dag for dag in tolerant_reads.each(_settings, texts)}
        reads = {dag_id: [*dag.inlets] for dag_id, dag in dags.items()}
        triggers = (each for each in dataset_triggers(conn) if each[0] in dags)
        for dag_id, uri in listeners(cast(dict[str, DagSettings], dags), triggers):
            reads[dag_id].append(uri)
        self.writers: defaultdict[str, list[str]] = defaultdict(list)
        self.readers: defaultdict[str, list[str]] = defaultdict(list)
        for dag_id in sorted(dags, key=str.casefold):
            for uris, side in ((dags[dag_id].outlets, self.writers), (reads[dag_id], self.readers)):
                for uri in dict.fromkeys(uris):
                    side[uri].append(dag_id)
        self._uris_of = {dag_id: (*reads[dag_id], *dag.outlets) for dag_id, dag in dags.items()}

    def dags_of(self, uri: str) -> list[str]:
        """Return the ids of the dataset's writers and then its readers. A DAG may be both."""
        return [*self.writers.get(uri, ()), *self.readers.get(uri, ())]

    @cached_property
    def uris(self) -> dict[str, None]:
        """Every dataset, with connected ones together, so that a page of them makes a graph."""
        ordered: dict[str, None] = {}
        seen: set[str] = set()
        for first in sorted({*self.writers, *self.readers}):
            queue = [first]
            for uri in queue:
                if uri not in ordered:
                    ordered[uri] = None
                    new = [dag_id for dag_id in self.dags_of(uri) if dag_id not in seen]
                    seen.update(new)
                    queue += (other for dag_id in new for other in self._uris_of[dag_id])
        return ordered
