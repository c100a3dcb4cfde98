"""The types of the fields and parameters that requests carry, with their limits."""

from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from dag_parser.spec.limits import MAX_ID_LENGTH, MAX_URI_BYTES, MAX_VALUE_BYTES
from dag_parser.timetables import parse_duration
from scheduler.actions import user_input
from scheduler.errors import UserError
from scheduler.web.api import typed_values

MAX_COUNT = 1_000_000


_STORABLE = AfterValidator(lambda text: user_input.storable(text, "A value"))
Text = Annotated[str, Field(max_length=MAX_URI_BYTES), _STORABLE]
LongText = Annotated[str, Field(max_length=MAX_VALUE_BYTES), _STORABLE]
Time = Annotated[Text, Field(examples=["2026-03-01", "2026-03-01T06:00:00Z"])]
Duration = Annotated[Text | float, Field(examples=["5m", 90])]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]
RowId = Annotated[int, Field(ge=1, le=2**53)]
MapIndex = Annotated[int, Field(ge=-1, le=MAX_COUNT)]
PathSegment = Annotated[Text, AfterValidator(unquote)]  # the guard leaves it quoted
Name = Annotated[
    PathSegment, AfterValidator(lambda text: user_input.name(text, "The name", MAX_ID_LENGTH))
]


def seconds(duration: str | float, what: str) -> float:
    """Return a positive duration in seconds. `what` names the value in errors."""
    if (length := parse_duration(str(duration)).total_seconds()) <= 0:
        raise UserError(f"{what} must be longer than zero.")
    return length


class RequestModel(BaseModel):
    """The base of every request's body, which refuses unknown fields."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _read_typed_values(cls, body: Any) -> Any:
        is_from_form = isinstance(body, dict) and "typed_values" in body
        return typed_values.merged(body) if is_from_form else body
