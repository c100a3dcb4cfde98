"""Airflow 3's partition timetables: a clock whose runs cover partitions, and their consumers."""

from collections.abc import Mapping, Sequence
from datetime import timedelta, tzinfo

from msgspec.structs import replace

from dag_parser.sdk.datasets import AssetAlias, DatasetCondition, DatasetTerm, datasets_in
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.collector import warn
from dag_parser.sdk.schedules.partition_mappers import (
    DEFAULT_KEY_FORMAT,
    IdentityMapper,
    mapping_of,
    refuse_subclass,
)
from dag_parser.sdk.schedules.timetables import CronTriggerTimetable, DagSchedule
from dag_parser.spec.datasets import DatasetScheduleSpec
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_RUN_OFFSET
from dag_parser.spec.partitioning import PartitionedInput, Partitioning
from dag_parser.spec.schedule import ClockSpec, PartitionTicks
from dag_parser.timetables.partitions import period_of


class CronPartitionTimetable(CronTriggerTimetable):
    """Runs at each tick of a cron, for the partition that is dated `run_offset` ticks later.

    The partition's date is the run's logical date, and `key_format` makes its key of that.
    """

    def __init__(
        self,
        cron: str,
        *,
        timezone: str | tzinfo,
        run_offset: int | None = None,
        run_immediately: bool | timedelta = False,
        key_format: str = DEFAULT_KEY_FORMAT,
    ) -> None:
        refuse_subclass(self, __name__)
        super().__init__(cron, timezone=timezone, run_immediately=run_immediately)
        ticks, offset = self._timetable, run_offset or 0
        if len(ticks.crons) != 1:
            raise checks.wrong("cron", cron, "a cron such as '0 * * * *'")
        if not isinstance(offset, int) or abs(offset) > MAX_RUN_OFFSET:
            wanted = f"a whole number from -{MAX_RUN_OFFSET} to {MAX_RUN_OFFSET}"
            raise checks.wrong("run_offset", run_offset, wanted)
        self._partitions = PartitionTicks(offset, period_of(ticks.crons[0]))
        key_format, zone = checks.one_line("key_format", key_format), ticks.zone or "UTC"
        self.partitioning = Partitioning(key_format, zone, self._partitions.period, ticks)

    def clock(self, setup: DagSchedule) -> ClockSpec:
        return replace(super().clock(setup), partitions=self._partitions)


class PartitionedAssetTimetable:
    """Runs once for each partition of its `assets`, or for each period that a mapper gives."""

    def __init__(
        self,
        assets: DatasetTerm | Sequence[DatasetTerm],
        partition_mapper_config: Mapping[DatasetTerm, object] | None = None,
        default_partition_mapper: object = None,
    ) -> None:
        refuse_subclass(self, __name__)
        self.assets = assets
        terms = assets if isinstance(assets, list | tuple) else [assets]
        condition = assets if isinstance(assets, DatasetCondition) else None
        spec = (condition or DatasetCondition("all", terms)).spec()
        if any(isinstance(each, AssetAlias) for each in datasets_in(terms)):
            raise DefinitionError("An AssetAlias has no partitions. Name the assets themselves.")
        default = mapping_of(default_partition_mapper or IdentityMapper())
        chosen = {
            address: mapping_of(mapper)
            for term, mapper in (partition_mapper_config or {}).items()
            for each in datasets_in([term])
            for address in each.addresses
        }
        mappings = {
            each.uri: chosen.get(each.name, chosen.get(each.uri, default))
            for each in datasets_in(terms)
        }
        named = {address for each in datasets_in(terms) for address in each.addresses}
        for each in datasets_in(partition_mapper_config or {}):
            if named.isdisjoint(each.addresses):
                warn(
                    f"partition_mapper_config has {each.name!r}, which is not among the assets, "
                    "so its mapper has no effect. Name it as `assets` does, or remove it."
                )
        outputs = {(own.period, own.zone, own.key_format) for own in mappings.values() if own}
        if len(outputs) > 1:
            raise DefinitionError(
                f"The partition mappers of {spec} give different keys. Give them all the same "
                "period, timezone and output_format."
            )
        self.schedule, self.partitioning = DatasetScheduleSpec(spec, "interval"), Partitioning()
        for period, zone, key_format in outputs:
            inputs = tuple(
                PartitionedInput(uri, own.input_period, own.input_format)
                if own
                else PartitionedInput(uri, period, key_format)
                for uri, own in sorted(mappings.items())
            )
            self.schedule = DatasetScheduleSpec(spec, period)
            self.partitioning = Partitioning(key_format, zone, period, inputs=inputs)
