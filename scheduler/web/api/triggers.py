"""The routes of triggers. Each kind's request body is made from the options of its spec."""

from functools import reduce
from itertools import starmap
from operator import or_
from types import GenericAlias
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Depends
from pydantic import Field, create_model

from dag_parser.sdk.triggers import class_of
from dag_parser.spec.trigger_base import TriggerSpec, declared_options
from dag_parser.spec.triggers import ADDABLE_KINDS
from scheduler.actions.operations import set_aside
from scheduler.actions.runs import Firing
from scheduler.actions.triggers import manage
from scheduler.actions.triggers.dry_run import DryRun, dry_run
from scheduler.actions.triggers.manage import Status, Trigger, TriggerWithToken
from scheduler.errors import UserError
from scheduler.store.triggers import TriggerRow
from scheduler.web.api.dependencies import (
    OPERATE,
    READ,
    Dag,
    DagFilter,
    InstallationDep,
    or_not_found,
)
from scheduler.web.api.fields import Duration, LongText, PathSegment, RequestModel, Text
from scheduler.web.api.paging import Page, Paged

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


if TYPE_CHECKING:  # mypy cannot follow a union that is built at run time

    class Settings(RequestModel):
        """The request body of a trigger of any kind."""

        kind: str

else:
    Settings = Annotated[
        reduce(or_, starmap(_request_model, ADDABLE_KINDS.items())), Field(discriminator="kind")
    ]


def _trigger(installation: InstallationDep, trigger_id: PathSegment) -> TriggerRow:
    with or_not_found():
        return manage.require(installation, trigger_id)


Stored = Annotated[TriggerRow, Depends(_trigger)]


def _given(settings: RequestModel) -> dict[str, Any]:
    return {name: value for name, value in settings if value is not None and name != "kind"}


def _with_path(trigger: Trigger) -> Trigger:
    """Give the trigger a `path`, which in the API is null unless it is a webhook."""
    return {**trigger, "path": trigger.get("path")}


@router.get("/status", dependencies=READ)
def status(installation: InstallationDep) -> Status:
    """Say whether a scheduler is running, and which triggers have problems."""
    return manage.status(installation)


@router.get("/triggers", dependencies=READ)
def list_triggers(installation: InstallationDep, dag_id: DagFilter, page: Paged) -> Page[Trigger]:
    """List the declared and the added triggers."""
    return page.of([_with_path(trigger) for trigger in manage.listing(installation, dag_id)])


@router.post("/dags/{dag_id}/triggers", dependencies=OPERATE, status_code=201)
def add_trigger(
    installation: InstallationDep, dag: Dag, body: Settings, disabled: bool = False
) -> TriggerWithToken:
    """Add a trigger to a DAG. It survives ingest."""
    arguments = _given(body)
    for name, option in declared_options(ADDABLE_KINDS[body.kind]).items():
        if option.required and name not in arguments:
            raise UserError(f"A {body.kind} trigger needs `{name}`.")
    added = manage.add(installation, dag, body.kind, arguments, disabled=disabled)
    return {**_with_path(added), "token": added.get("token")}


@router.get(_TRIGGER, dependencies=READ)
def show_trigger(installation: InstallationDep, trigger: Stored) -> Trigger:
    """Show a trigger's settings and state."""
    return _with_path(manage.details(installation, trigger.id))


@router.patch(_TRIGGER, dependencies=OPERATE)
def update_trigger(installation: InstallationDep, trigger: Stored, body: Settings) -> Trigger:
    """Change the settings that are given. `kind` must be the trigger's own."""
    if body.kind != (kind := trigger.spec.kind):
        raise UserError(f"{trigger.id} is a {kind} trigger. For another kind, add one.")
    for name in sorted(body.model_fields_set - {"kind"} - _given(body).keys()):
        raise UserError(f"`{name}` cannot be unset. Give it a value, or add the trigger anew.")
    return _with_path(manage.update(installation, trigger, _given(body)))


@router.delete(_TRIGGER, dependencies=OPERATE, status_code=204)
def remove_trigger(installation: InstallationDep, trigger_id: PathSegment) -> None:
    """Remove an added trigger, and cancel its runs that have yet to begin."""
    if not set_aside.remove_unreadable_trigger(installation, trigger_id):
        manage.remove(installation, _trigger(installation, trigger_id))


@router.post(f"{_TRIGGER}/enable", dependencies=OPERATE)
def enable_trigger(installation: InstallationDep, trigger: Stored) -> Trigger:
    """Turn a trigger on."""
    return _with_path(manage.switch(installation, trigger, on=True))


@router.post(f"{_TRIGGER}/disable", dependencies=OPERATE)
def disable_trigger(installation: InstallationDep, trigger: Stored) -> Trigger:
    """Turn a trigger off. Firings that it has accepted still run."""
    return _with_path(manage.switch(installation, trigger, on=False))


@router.post(f"{_TRIGGER}/rotate-token", dependencies=OPERATE)
def rotate_token(installation: InstallationDep, trigger: Stored) -> TriggerWithToken:
    """Give a webhook a new token. Any earlier one stops working at once."""
    return manage.rotate_token(installation, trigger)


@router.get(f"{_TRIGGER}/history", dependencies=READ)
def trigger_history(
    installation: InstallationDep, trigger: Stored, page: Paged, problems: bool = False
) -> Page[Firing]:
    """List the trigger's firings and their outcomes, newest first."""
    return page.newest_first(
        lambda n: manage.firings(installation, trigger.id, problems=problems, limit=n)
    )


@router.get(f"{_TRIGGER}/dry-run", dependencies=READ)
def try_trigger(installation: InstallationDep, trigger: Stored) -> DryRun:
    """Say whether the trigger would fire now, and what mends it if not."""
    return dry_run(installation, trigger)
