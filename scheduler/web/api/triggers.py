"""Triggers. Each kind's request body is made from the options that its spec declares."""

from datetime import datetime
from functools import reduce
from itertools import starmap
from operator import or_
from types import GenericAlias
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Depends
from pydantic import Field, create_model

from dag_parser.sdk.triggers import class_of
from dag_parser.spec.trigger_options import declared_options
from dag_parser.spec.triggers import ADDABLE_KINDS, Overlap, TriggerSpec
from scheduler.actions import set_aside
from scheduler.actions.triggers import manage
from scheduler.actions.triggers.dry_run import dry_run
from scheduler.errors import UserError
from scheduler.store.triggers import TriggerRow
from scheduler.web.api.common import (
    OPERATE,
    READ,
    Dag,
    DagFilter,
    Duration,
    InstallationDep,
    LongText,
    Masked,
    Out,
    Page,
    Paged,
    PathSegment,
    RequestModel,
    Text,
    or_not_found,
)
from scheduler.web.api.runs import Firing

router = APIRouter(tags=["triggers"])

_TRIGGER = "/triggers/{trigger_id}"
_SCHEMA_NAMES = {"Change": "OnChange"}  # where the SDK's name is that of another schema
_TYPES: dict[str, Any] = {
    "text": Text,
    "texts": Text | list[Text],
    "code": LongText,
    "switch": bool,
    "number": int,
    "duration": Duration,
    "delay": Duration,
    "path": Text,
    "inputs": dict[Text, Any],
    "expressions": dict[Text, Text],
}


def _request_model(kind: str, spec: type[TriggerSpec]) -> type[RequestModel]:
    fields: dict[str, Any] = {"kind": (Literal[kind], ...)}
    for name, option in declared_options(spec).items():
        item = _TYPES.get(option.takes, option.takes)
        type_ = GenericAlias(list, item) if option.many else item
        fields[name] = type_ | None, Field(default=None, description=option.api_help)
    name = class_of(spec).__name__
    return create_model(_SCHEMA_NAMES.get(name, name), __base__=RequestModel, **fields)


if TYPE_CHECKING:

    class Settings(RequestModel):
        kind: str

else:
    Settings = Annotated[
        reduce(or_, starmap(_request_model, ADDABLE_KINDS.items())), Field(discriminator="kind")
    ]


class Trigger(Out):
    id: str
    kind: str
    dag_id: str
    label: str | None
    on: Masked[str]
    declared: bool
    enabled: bool
    off_reason: str | None
    overlap: Overlap
    runs_as: str | None
    inputs: Masked[dict[str, Any]]
    next_fire_times: list[datetime]
    problem: Masked[str | None]
    settings: Masked[dict[str, Any]]
    path: str | None = None


class TriggerWithToken(Trigger):
    token: str | None = Field(default=None, description="Of a webhook, and only this once.")


class DryRun(Out):
    id: str
    dag_id: str
    evaluated: bool
    matched: bool | None
    would_fire: bool
    reason: Masked[str | None]
    conf: Masked[dict[str, Any]]
    runs_as: str
    required_grants: list[dict[str, Any]]
    missing_grants: list[dict[str, Any]]
    remedies: list[str]
    undetermined: list[str]


class Status(Out):
    running: bool
    scheduler: str | None
    listener: str | None
    enabled: int
    disabled: int
    problems: Masked[list[dict[str, Any]]]


def _trigger(installation: InstallationDep, trigger_id: PathSegment) -> TriggerRow:
    with or_not_found():
        return manage.require(installation, trigger_id)


Stored = Annotated[TriggerRow, Depends(_trigger)]


def _given(settings: RequestModel) -> dict[str, Any]:
    return {name: value for name, value in settings if value is not None and name != "kind"}


@router.get("/status", dependencies=READ, response_model=Status)
def status(installation: InstallationDep) -> object:
    """Whether a scheduler is running, and what ails the triggers."""
    return manage.status(installation)


@router.get("/triggers", dependencies=READ, response_model=Page[Trigger])
def list_triggers(installation: InstallationDep, dag_id: DagFilter, page: Paged) -> object:
    return page.of(manage.listing(installation, dag_id))


@router.post(
    "/dags/{dag_id}/triggers",
    dependencies=OPERATE,
    response_model=TriggerWithToken,
    status_code=201,
)
def add_trigger(
    installation: InstallationDep, dag: Dag, body: Settings, disabled: bool = False
) -> object:
    arguments = _given(body)
    for name, option in declared_options(ADDABLE_KINDS[body.kind]).items():
        if option.required and name not in arguments:
            raise UserError(f"A {body.kind} trigger needs `{name}`.")
    return manage.add(installation, dag, body.kind, arguments, disabled=disabled)


@router.get(_TRIGGER, dependencies=READ, response_model=Trigger)
def show_trigger(installation: InstallationDep, trigger: Stored) -> object:
    return manage.details(installation, trigger.id)


@router.patch(_TRIGGER, dependencies=OPERATE, response_model=Trigger)
def update_trigger(installation: InstallationDep, trigger: Stored, body: Settings) -> object:
    """Change the settings that are given. `kind` must be the trigger's own."""
    if body.kind != trigger.spec.kind:
        raise UserError(
            f"{trigger.id} is a {trigger.spec.kind} trigger. For another kind, add one."
        )
    for name in sorted(body.model_fields_set - {"kind"} - _given(body).keys()):
        raise UserError(f"`{name}` cannot be unset. Give it a value, or add the trigger anew.")
    return manage.update(installation, trigger, _given(body))


@router.delete(_TRIGGER, dependencies=OPERATE, status_code=204)
def remove_trigger(installation: InstallationDep, trigger_id: PathSegment) -> None:
    if not set_aside.remove_unreadable_trigger(installation, trigger_id):
        manage.remove(installation, _trigger(installation, trigger_id))


@router.post(f"{_TRIGGER}/enable", dependencies=OPERATE, response_model=Trigger)
def enable_trigger(installation: InstallationDep, trigger: Stored) -> object:
    return manage.switch(installation, trigger, on=True)


@router.post(f"{_TRIGGER}/disable", dependencies=OPERATE, response_model=Trigger)
def disable_trigger(installation: InstallationDep, trigger: Stored) -> object:
    return manage.switch(installation, trigger, on=False)


@router.post(f"{_TRIGGER}/rotate-token", dependencies=OPERATE, response_model=TriggerWithToken)
def rotate_token(installation: InstallationDep, trigger: Stored) -> object:
    return manage.rotate_token(installation, trigger)


@router.get(f"{_TRIGGER}/history", dependencies=READ, response_model=Page[Firing])
def trigger_history(
    installation: InstallationDep, trigger: Stored, page: Paged, problems: bool = False
) -> object:
    return page.newest_first(
        lambda n: manage.firings(installation, trigger.id, problems=problems, limit=n)
    )


@router.get(f"{_TRIGGER}/dry-run", dependencies=READ, response_model=DryRun)
def try_trigger(installation: InstallationDep, trigger: Stored) -> object:
    """Whether the trigger would fire now, and what mends it if not."""
    return dry_run(installation, trigger)
