"""Numbers of bytes, as people type and read them."""

import re
import reprlib

from dag_parser.spec.errors import DefinitionError

_SIZE = re.compile(
    r"(?P<number>\d{1,3}(,\d{3}){1,6}(\.\d*)?|\d[\d_]{0,24}\.?\d*(e\+?\d\d?)?|\.\d+)\s*"
    r"((?P<prefix>[kmgt])(?P<rest>|i|ib|b|(ilo|ega|iga|era|ibi|ebi)bytes?)|b|bytes?)?",
    re.ASCII,
)
_UNLIMITED = ("none", "unlimited", "off")
_UNITS = ("KiB", "MiB", "GiB", "TiB")
_LARGEST = 1024 * 2**40


def size_limit(name: str, value: object, least: int) -> int:
    """Return a limit in bytes, from a number or a text such as "2GiB". Zero means no limit.

    KB, MB, GB and TB are powers of 1,000. KiB, Ki and K, and so on, are powers of 1,024.
    """
    size = _parsed(" ".join(value.lower().split())) if isinstance(value, str) else value
    shown = reprlib.repr(value)
    if isinstance(size, bool) or not isinstance(size, int | float) or not 0 <= size <= _LARGEST:
        raise DefinitionError(
            f"{name} must be a size such as '512MiB' or '2GB', or 0 for no limit, not {shown}."
        )
    if 0 < size < least:
        raise DefinitionError(
            f"{name} must be at least {format_size(least)}, and {shown} is {size:,.0f} bytes. "
            "Give a larger size, with its unit, such as '512MiB'."
        )
    return int(size)


def _parsed(text: str) -> float | None:
    if text in _UNLIMITED:
        return 0
    if not (found := _SIZE.fullmatch(text)):
        return None
    number = float(re.sub("[,_]", "", found["number"]))
    if not found["prefix"]:
        return number
    base = 1000.0 if found["rest"].startswith(("b", "ilo", "ega", "iga", "era")) else 1024.0
    return number * base ** ("kmgt".index(found["prefix"]) + 1)


def format_size(size: int) -> str:
    """Return a size for people to read, such as "300 bytes", "16 MiB" or "1.86 GiB"."""
    power = min((size.bit_length() - 1) // 10, len(_UNITS))
    if power < 1:
        return f"{size:,} bytes"
    number = size / 1024**power
    return f"{round(number, 2 if number < 10 else 1):g} {_UNITS[power - 1]}"
