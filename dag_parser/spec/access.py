"""Who a DAG's runs act as, what they may use, and where they deliver."""

import re
from typing import Literal

from msgspec import Struct

from dag_parser.spec.errors import DefinitionError

NOT_AS_YOU = "An unattended run acts as system:scheduler, not as you, and that holds no grants."


class WritebackTarget(Struct, frozen=True, omit_defaults=True):
    """Where one task of a writeback delivers. It is never templated, so it can be armed."""

    task_id: str
    kind: Literal["table", "http"]
    connection_id: str | None = None
    place: str | None = None  # a table, or a URL or a path
    how: str = ""  # a mode with its key columns, or a method
    secret: str | None = None  # the name of the one that it sends as a bearer token

    def __str__(self) -> str:
        via = f" through {self.connection_id}" if self.connection_id else ""
        return f"{self.how} {self.place or '(nowhere)'}{via}"


class AccessSpec(Struct, frozen=True, omit_defaults=True):
    """A DAG's identity, the secrets that it uses, and whether and where it writes back."""

    runs_as: str | None = None
    secrets: tuple[str, ...] = ()
    writeback: bool = False
    targets: tuple[WritebackTarget, ...] = ()
    requires_grant: str | None = None


def principal_name(what: str, value: object) -> str:
    """Return a checked name in lower case. It has no colon, which marks dagbeat's own names."""
    name = value.strip().lower() if isinstance(value, str) else ""
    if not re.fullmatch(r"\w[\w.@-]{0,99}", name):
        raise DefinitionError(
            f"{what} must be a principal's name: up to 100 letters, digits, and any of _ . @ -"
        )
    return name


def unattended_problem(access: AccessSpec, runs_as: str | None, acknowledged: bool) -> str | None:
    """Return why a schedule or a trigger may not start a DAG. `runs_as` is the trigger's own."""
    if access.writeback and not acknowledged:
        return (
            "it would deliver a writeback with nobody watching. If that is what you mean, say "
            "acknowledged=True."
        )
    if (access.writeback or access.secrets) and not (runs_as or access.runs_as):
        need = "delivers a writeback" if access.writeback else f"uses {', '.join(access.secrets)}"
        return f"it {need}, and has no identity. {NOT_AS_YOU} Name a principal with runs_as=."
    return None
