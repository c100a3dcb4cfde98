"""Partitions: the label of the slice of data that a run is about."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

CONF_KEY = "partition"
OTHER_CONF_KEY = "partition_key"  # counts when the conf lacks the first


class PartitionSpec(Struct, frozen=True, omit_defaults=True):
    format: str | None = None  # for `strftime`; without one, the run's conf names one of `keys`
    keys: tuple[str, ...] = ()


def label(
    partitions: Sequence[PartitionSpec], local_date: datetime, conf: Mapping[str, Any]
) -> str | None:
    chosen = conf.get(CONF_KEY, conf.get(OTHER_CONF_KEY))
    parts = (
        local_date.strftime(part.format) if part.format else chosen
        for part in partitions
        if part.format or chosen in part.keys
    )
    return "/".join(map(str, parts)) or None
