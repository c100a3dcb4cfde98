"""How a kind of trigger declares the options of `dagbeat triggers add` and of the API."""

from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, get_args, get_origin

_TAKES = {str: "text", int: "number", bool: "switch", float: "duration"}


class Option(NamedTuple):
    """An option that sets the spec's field which it annotates, through the SDK's argument `name`.

    Only `help` is needed where the field's name and type say the rest. `takes` is a `Literal` of
    choices, or one of:

    - "text", "number", "switch" and "duration", for fields of str, int, bool and float.
    - "delay": a duration that may be zero.
    - "path": text, which the command makes absolute.
    - "code": text that may be long.
    - "texts": one text, or a list.
    - "inputs" and "expressions": names, each with a JSON value or with an expression.
    """

    help: str
    takes: Any = None
    name: str = ""
    flags: str = ""  # by default from the name: `--poll-interval`, or `--recursive/--no-recursive`
    metavar: str | None = None
    many: bool = False  # whether it takes a list, as it does for a field that is a tuple
    required: bool = False
    api_help: str | None = None  # its description in the OpenAPI document


def declared_options(spec: type) -> dict[str, Option]:
    """Return a spec's options by name, with their defaults filled in. Its own come first."""
    options: dict[str, Option] = {}
    for base in spec.__mro__:
        for field, annotation in getattr(base, "__annotations__", {}).items():
            for option in _field_options(field, annotation):
                options.setdefault(option.name, option)
    return options


def _field_options(field: str, annotation: Any) -> Iterator[Option]:
    if get_origin(annotation) is not Annotated:
        return
    type_, *options = get_args(annotation)
    if isinstance(type_, UnionType):
        type_ = next(each for each in get_args(type_) if each is not NoneType)
    if is_tuple := get_origin(type_) is tuple:
        type_ = get_args(type_)[0]
    for option in options:
        name, takes = option.name or field, option.takes or _TAKES.get(type_, type_)
        flag = name.replace("_", "-")
        flags = option.flags or (f"--{flag}/--no-{flag}" if takes == "switch" else f"--{flag}")
        many = option.many or (is_tuple and not option.takes)
        yield option._replace(name=name, takes=takes, flags=flags, many=many)
