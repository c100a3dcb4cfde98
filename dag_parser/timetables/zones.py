"""Time zones by name."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache, lru_cache

from dag_parser.spec.errors import DefinitionError, did_you_mean

_OFFSET = re.compile(r"(?:utc|gmt)?([+-])([01]?[0-9]|2[0-3])(?::?([0-5][0-9]))?")


@lru_cache(maxsize=1024)
def zone_named(name: str) -> tzinfo:
    """Return the zone with this name or offset, in any case, or raise `DefinitionError`."""
    canonical = canonical_zone(name)
    if canonical == "UTC":
        return UTC
    if canonical[0] in "+-":
        sign, hours, minutes = canonical[0], canonical[1:3], canonical[4:]
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))

    from zoneinfo import ZoneInfo

    return ZoneInfo(canonical)


def canonical_zone(name: str) -> str:
    """Return the spelling to store: the tz database's own, or a fixed offset as `+05:30`."""
    key = _key(name)
    if key in ("utc", "z"):
        return "UTC"
    if match := _OFFSET.fullmatch(key):
        sign, hours, minutes = match[1], int(match[2]), int(match[3] or 0)
        return f"{sign}{hours:02}:{minutes:02}" if hours or minutes else "UTC"
    if key in _zones_by_key():
        return _zones_by_key()[key]
    raise DefinitionError(
        f"There is no time zone named {name!r}.{_suggestion(name)} "
        "Use a name such as 'Europe/Paris' or 'UTC', or an offset such as '+05:30'."
    )


def _key(name: str) -> str:
    return "".join(name.lower().replace("_", " ").split())


@cache
def _zones_by_key() -> dict[str, str]:
    # `zoneinfo.available_timezones` opens every file on the system's path, and admits names such
    # as "localtime" that mean something else on the next machine.
    from pkgutil import get_data

    names = (get_data("tzdata", "zones") or b"").decode().split()
    return {_key(name): name for name in names}


def _suggestion(name: str) -> str:
    zones = _zones_by_key()
    city = _key(name).rpartition("/")[2]
    same_city = [zone for key, zone in zones.items() if key.endswith(f"/{city}")]
    return f" Did you mean {min(same_city)!r}?" if same_city else did_you_mean(name, zones.values())
