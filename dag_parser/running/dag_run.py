"""The run, as a task sees it."""

from collections.abc import Iterator, Mapping
from datetime import datetime, tzinfo
from typing import Any

from dag_parser.spec.attempt import RunInfo

_TEXTS = ("dag_id", "run_id", "run_type")
_DATES = {
    "logical_date": "logical_date",
    "execution_date": "logical_date",
    "data_interval_start": "data_interval_start",
    "data_interval_end": "data_interval_end",
    "start_date": "started_at",
}
_KEYS = ("conf", *_TEXTS, *_DATES)


def as_pendulum(instant: datetime, zone: tzinfo) -> datetime:
    import pendulum

    return pendulum.instance(instant.astimezone(zone))


class DagRun(Mapping[str, Any]):
    """Read by attribute or by key: `dag_run.conf`, `dag_run.get("conf")`."""

    def __init__(self, run: RunInfo, conf: dict[str, Any], zone: tzinfo) -> None:
        self.conf = conf
        self._run = run
        self._zone = zone

    def __getattr__(self, name: str) -> Any:
        if name in _TEXTS:
            return getattr(self._run, name)
        if name in _DATES:
            return as_pendulum(getattr(self._run, _DATES[name]), self._zone)
        raise AttributeError(f"dag_run has no {name!r}. It has {', '.join(_KEYS)}.")

    def __getitem__(self, key: str) -> Any:
        if key not in _KEYS:
            raise KeyError(key)
        return getattr(self, key)

    def __iter__(self) -> Iterator[str]:
        return iter(_KEYS)

    def __len__(self) -> int:
        return len(_KEYS)

    def __repr__(self) -> str:
        return f"<DagRun {self._run.dag_id} {self._run.run_id}>"
