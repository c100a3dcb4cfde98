"""The base class and field markers with which actions declare the shapes of their results.

A result is a plain dict whose shape is a `TypedDict`, declared beside its action. A command prints
it for `--json`, and an API route names it as its return type, so the class's name and docstring
appear in the OpenAPI document. The markers are hooks that only pydantic calls: commands neither
import pydantic nor mask anything.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, NotRequired, TypeVar, cast

from typing_extensions import TypedDict  # pydantic rejects typing's before Python 3.12


class Result(TypedDict):
    """The base of every result's shape."""


# Clients must accept further fields, so that adding one breaks none of them.
Result.__pydantic_config__ = {"extra": "allow"}  # type: ignore[attr-defined]

T = TypeVar("T")
R = TypeVar("R", bound=Result)


def from_attributes(shape: type[R], source: object, /, **given: object) -> R:
    """Build a result from the `given` fields, and the source's attributes of the other names."""
    optional = shape.__optional_keys__ - given.keys()  # type: ignore[attr-defined]
    names = (name for name in shape.__annotations__ if name not in optional)
    return shape(**{n: given[n] if n in given else getattr(source, n) for n in names})


def with_remarks(result: R, remarks: Iterable[str]) -> R:
    """Log the remarks as warnings, and add them to the result's `remarks` if there are any."""
    for remark in (listed := list(remarks)):
        logging.getLogger("dagbeat").warning("%s", remark)
    return cast(R, {**result, "remarks": listed}) if listed else result


def masked(value: Any, name: str = "") -> Any:
    """Hide what looks like a credential in a value, unless the caller may see credentials."""
    from dag_parser.spec.masking import redacted
    from scheduler.actions.access.caller import current_caller

    return value if current_caller().sees_credentials else redacted(value, name)


@dataclass(frozen=True)
class Doc:
    """A field's description in the OpenAPI document: `size: Annotated[int, Doc("In bytes.")]`."""

    text: str

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return handler(schema) | {"description": self.text}


class _Mask:
    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(masked, handler(source))


class _Unlist:
    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic.json_schema import SkipJsonSchema

        return handler.generate_schema(SkipJsonSchema[Any])  # type: ignore[misc]


class _Loosen:
    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return handler.generate_schema(dict[str, Any])


# A user's own value, which the API passes through `masked`.
Masked = Annotated[T, _Mask()]
# A field that is sent, but that the OpenAPI document does not promise.
Unlisted = Annotated[T, _Unlist()]
# A nested shape that the OpenAPI document calls an object, without promising its fields.
Loose = Annotated[T, _Loosen()]


class Remarks(Result):
    """The base of a result to which `with_remarks` may add warnings about what was asked for."""

    remarks: NotRequired[Masked[list[str]]]
