"""Shims for Airflow's metrics and hook lineage, which discard what providers report.

Airflow does the same until StatsD or a lineage reader is set up.
"""

import time
from contextlib import ContextDecorator
from typing import Any, NamedTuple, Self


class Timer(ContextDecorator):
    """Measures a block, in milliseconds."""

    duration: float | None = None

    def start(self) -> Self:
        """Begin measuring, and return this timer."""
        self._began = time.perf_counter()
        return self

    def stop(self, send: bool = True) -> None:
        """Set `duration` to the milliseconds since `start`. Nothing is sent."""
        self.duration = (time.perf_counter() - self._began) * 1000

    __enter__ = start

    def __exit__(self, *exception: object) -> None:
        self.stop()


def _discard(*arguments: object, **options: object) -> None:
    pass


class Stats:
    """A metrics client that sends nothing."""

    incr = decr = gauge = timing = staticmethod(_discard)

    @staticmethod
    def timer(*arguments: object, **options: object) -> Timer:
        """Return a `Timer`, which really measures, since callers may read its `duration`."""
        return Timer()


class HookLineage(NamedTuple):
    """The datasets that hooks have read and written, which is always none."""

    inputs: tuple[Any, ...] = ()
    outputs: tuple[Any, ...] = ()
    extra: tuple[Any, ...] = ()


class HookLineageCollector:
    """A lineage collector that keeps nothing."""

    add_input_asset = add_output_asset = add_extra = staticmethod(_discard)
    add_input_dataset = add_output_dataset = create_asset = create_dataset = staticmethod(_discard)
    collected_assets = collected_datasets = HookLineage()
    has_collected = False
    _extra = ()  # without it, the common.compat provider replaces these methods with its own


get_hook_lineage_collector = HookLineageCollector
