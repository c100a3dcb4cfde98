"""Describes the public surface as facts, which `test_surface.py` compares with `surface.json`.

`python -m tests.released.surface` prints the facts of the code as it stands. With `--record` it
writes them to `surface.json`, as a release should. Recording never drops an old import path.

A fact has a name and a value. A value that is a list may gain items, and any other must stay.
"""

import dataclasses
import inspect
import json
import pickle
import pkgutil
import sys
import tempfile
from datetime import time, timedelta
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import is_typeddict

import click
import msgspec.inspect as mi
from msgspec import NODEFAULT

import dag_parser.dynamic as sdk
from dag_parser.parsing.records import ParseRecord
from dag_parser.sdk.deferral.base_trigger import trigger_class
from dag_parser.sdk.xcom import serialization
from dag_parser.spec.attempt import Assignment, Result, Wait, WaitEvent, WaitMemo
from dag_parser.spec.code import DiskLayout
from dag_parser.spec.dag import DagSpec
from dag_parser.spec.task import NestedItem
from scheduler.actions.installation import Installation
from scheduler.actions.leader import ListenerStatus
from scheduler.actions.operations.metrics import Counters
from scheduler.cli import main
from scheduler.clock import Clock
from scheduler.executors.celery.messages import Payload, RemoteRequest
from scheduler.executors.supervisor.protocol import Reply
from scheduler.loop.runs.clearing import ForcedEnd
from scheduler.rules.backfills import Plan
from scheduler.rules.demand.graph import DemandState
from scheduler.rules.histogram import Histogram
from scheduler.rules.requests import Answer, AnyRequest
from scheduler.store.containment.trigger_positions import TriggerPosition
from scheduler.store.db.database import Database, parse_url
from scheduler.store.leadership.stalls import Status
from scheduler.web.app import application

RECORDED = Path(__file__).with_name("surface.json")
EXPORTS = {name: getattr(sdk, name) for name in sorted(sdk.__all__)}

# What is stored whole. The Structs inside these are reached by field and tag, not by class name.
STORED = {
    "assignment": Assignment,
    "backfill_plan": Plan,
    "dag": DagSpec,
    "demand": DemandState,
    "file_record": ParseRecord,
    "layout": DiskLayout,
    "leader_status": Status,
    "listener": ListenerStatus,
    "missed_position": TriggerPosition,
    "nested_item": NestedItem,
    "pass_times": Histogram,
    "remote_job": Payload,
    "remote_query": RemoteRequest,
    "remote_reply": Reply,
    "request": AnyRequest,
    "request_answer": Answer,
    "result": Result,
    "run_ending": ForcedEnd,
    "totals": Counters,
    "wait": Wait,
    "wait_memo": WaitMemo,
    "wait_report": WaitEvent,
}


def literal(value):
    """A default as text that names no class of ours, since those may be renamed."""
    if isinstance(value, Enum):
        return literal(value.value)
    if isinstance(value, tuple | list | set | frozenset):
        items = [literal(item) for item in value]
        return f"[{', '.join(sorted(items) if isinstance(value, set | frozenset) else items)}]"
    is_plain = value is None or isinstance(value, str | bytes | int | float | dict)
    return repr(value) if is_plain or isinstance(value, time | timedelta) else "<object>"


# The SDK


def signature(function, *, skip=0):
    """Each parameter with its default, and with its position if it can be passed by position."""
    try:
        parameters = list(inspect.signature(function).parameters.values())[skip:]
    except ValueError:  # a class whose constructor is Python's own
        return []
    described, required = [], 0
    for position, each in enumerate(parameters):
        text = {
            each.POSITIONAL_ONLY: f"{position}:",
            each.POSITIONAL_OR_KEYWORD: f"{position}:{each.name}",
            each.KEYWORD_ONLY: each.name,
            each.VAR_POSITIONAL: "*",
            each.VAR_KEYWORD: "**",
        }[each.kind]
        has_default = each.default is not each.empty
        described.append(f"{text}={literal(each.default)}" if has_default else text)
        required += not has_default and text[0] != "*"
    return [*described, f"{required} required"]


def methods(kind):
    """The public methods and properties that the class has from our code, inherited or not."""
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("dag_parser.")]
    members = {name: member for base in ours for name, member in vars(base).items()}
    for name, member in members.items():
        if name.startswith("_"):
            continue
        if isinstance(member, staticmethod | classmethod):
            yield name, signature(getattr(kind, name))
        elif inspect.isfunction(member):
            yield name, signature(member, skip=1)
        elif hasattr(member, "__get__") and not inspect.ismemberdescriptor(member):
            yield name, "property"
        elif callable(member) and type(member).__module__.startswith("dag_parser."):
            yield name, "decorator"  # such as `task.branch`


def sdk_facts(*, inherited):
    """Without `inherited`, leaves out the methods that an exported base has in the same form."""
    for path in ("dag_parser.dynamic.dag_context", "dag_parser.dynamic.operators"):
        module = import_module(path)
        yield path, [name for name in EXPORTS if getattr(module, name, None) is EXPORTS[name]]
    classes = {n: v for n, v in EXPORTS.items() if isinstance(v, type) and not is_typeddict(v)}
    for name, value in EXPORTS.items():
        if is_typeddict(value):
            yield name, sorted(value.__annotations__)
        elif isinstance(value, type) and issubclass(value, Enum):
            yield name, [f"{key}={literal(member)}" for key, member in value.__members__.items()]
        else:
            yield name, signature(value) if callable(value) else []
        kind = value if isinstance(value, type) else type(value)
        bases = {n: b for n, b in classes.items() if b is not kind and b in kind.__mro__}
        if bases:
            yield f"{name} derives from", list(bases)
        known = [] if inherited else [each for base in bases.values() for each in methods(base)]
        yield from ((f"{name}.{m}", form) for m, form in methods(kind) if (m, form) not in known)


# Commands


def command_facts(command, path, parent=None):
    with click.Context(command, parent) as ctx:
        options = [each for each in command.params if isinstance(each, click.Option)]
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        yield path, [flag for each in options for flag in (*each.opts, *each.secondary_opts)]
        for option in options:
            if option.expose_value or parent is None:  # every command repeats the root's options
                yield f"{path} {max(option.opts, key=len)}", parameter(option, ctx)
        for position, argument in enumerate(arguments, 1):
            yield f"{path} <{position}>", parameter(argument, ctx)
        for name in command.list_commands(ctx) if isinstance(command, click.Group) else ():
            yield from command_facts(command.get_command(ctx, name), f"{path} {name}", ctx)


def parameter(param, ctx):
    kind = param.type.to_info_dict()
    traits = {
        "type": kind["name"],
        **{key: kind.get(key) for key in ("min", "max", "case_sensitive", "exists")},
        "nargs": param.nargs,
        "default": param.get_default(ctx),
        "env": param.envvar,
    }
    switches = ("required", "multiple", "is_flag", "count")
    described = [f"{key}={literal(value)}" for key, value in traits.items() if value is not None]
    described += [each for each in switches if getattr(param, each, False)]
    described += [] if param.required else ["optional"]
    described += [f"choice={literal(choice)}" for choice in kind.get("choices", ())]
    return [each for each in described if not each.endswith(("=<object>", "nargs=1"))]


# The API


def without_prose(node, *, is_names=False):
    """`is_names` says that the keys are the names of fields, one of which may be `description`."""
    if isinstance(node, list):
        return sorted(map(without_prose, node), key=lambda item: json.dumps(item, sort_keys=True))
    if not isinstance(node, dict):
        return node
    return {
        key: without_prose(value, is_names=key == "properties" and not is_names)
        for key, value in sorted(node.items())
        if is_names or key not in ("description", "summary", "title", "examples")
    }


def api_facts():
    with tempfile.TemporaryDirectory() as home:
        database = Database(parse_url(f"sqlite:///{home}/unused.db"))
        document = application(Installation(database, Clock(), Path(home))).openapi()
    document = without_prose(document)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            for each in operation.pop("parameters", ()):
                yield f"{route} {each.pop('in')} {each.pop('name')}", each
            yield (
                f"{route} responses",
                [
                    " ".join([status, *(f"{k} {json.dumps(v)}" for k, v in response.items())])
                    .replace('"', "")
                    .replace("#/components/schemas/", "")
                    for status, response in operation.pop("responses").items()
                ],
            )
            yield route, operation
    yield "security", document["components"]["securitySchemes"]
    for name, schema in document["components"]["schemas"].items():
        required = schema.pop("required", ())
        for field, shape in schema.pop("properties", {}).items():
            yield f"{name}.{field}", shape | {"required": field in required}
        yield name, schema


# Stored JSON


def stored_facts(node, path, parents=()):
    """The tags, fields, defaults and enum values below a type, each named by its path in JSON."""
    if isinstance(node, mi.StructType | mi.NamedTupleType | mi.DataclassType):
        if node.cls in parents:
            return
        if getattr(node, "tag", None) is not None:
            path = f"{path}[{node.tag_field}={node.tag}]"
        by_position = isinstance(node, mi.NamedTupleType) or getattr(node, "array_like", False)
        fields = [f"{sum(field.required for field in node.fields)} required"]
        for position, field in enumerate(node.fields):
            name = str(position) if by_position else field.encode_name
            text = f"{position}:{field.encode_name}" if by_position else name
            fields.append(
                text if field.default is NODEFAULT else f"{text}={literal(field.default)}"
            )
            yield from stored_facts(field.type, f"{path}.{name}", (*parents, node.cls))
        yield path, fields
    elif isinstance(node, mi.EnumType | mi.LiteralType):
        values = node.cls if isinstance(node, mi.EnumType) else node.values
        yield f"{path} values", sorted(map(literal, values))
    else:
        inner = [getattr(node, part, None) for part in ("type", "item_type", "value_type")]
        for each in (*inner, *getattr(node, "types", ()), *getattr(node, "item_types", ())):
            if each is not None:
                yield from stored_facts(each, path, parents)


# Import paths


def public_modules():
    for name in ("dynamic", "airflow_names"):
        package = import_module(f"dag_parser.{name}")
        yield package.__name__
        below = pkgutil.walk_packages(getattr(package, "__path__", []), f"{package.__name__}.")
        yield from (module.name for module in below)


def module_facts(recorded):
    """The modules that import, each with the SDK's names that it holds."""
    for path in sorted({*recorded, *public_modules()}):
        try:
            module = import_module(path)
        except ImportError:
            continue
        defined = [n for n, v in EXPORTS.items() if getattr(v, "__module__", None) == path]
        names = sorted({*recorded.get(path, ()), *defined})
        yield path, [n for n in names if n in EXPORTS and getattr(module, n, None) is EXPORTS[n]]
    # Importing a submodule binds its name in its package, where `dag` must stay the decorator.
    yield "still exported", [name for name in EXPORTS if getattr(sdk, name) is EXPORTS[name]]


def storable_classes():
    """The exported classes, and the other triggers and enums that a DAG file can reach."""
    yield from (value for value in EXPORTS.values() if isinstance(value, type))
    for path in public_modules():
        for name, value in vars(import_module(path)).items():
            if isinstance(value, type) and value.__module__ == path and name[0] != "_":
                is_airflows = path.startswith("dag_parser.airflow_names")
                if issubclass(value, sdk.BaseTrigger) or (is_airflows and issubclass(value, Enum)):
                    yield value


def readers_of(path):
    """Which of the readers of stored values find the class by this path."""
    module, _, name = path.partition(":")
    kind = pickle.loads(f"c{module}\n{name}\n.".encode())
    yield "pickle"
    if issubclass(kind, sdk.BaseTrigger) and trigger_class(module, name) is kind:
        yield "deferral"
    if issubclass(kind, Enum):
        tag, content = "enum_name", next(iter(kind)).name
    elif issubclass(kind, tuple):
        tag, content = "namedtuple", []
    elif dataclasses.is_dataclass(kind):
        tag, content = "dataclass", {}
    else:
        return
    text = json.dumps({"__type__": tag, "value": [module, name, content]})
    if type(serialization.decode(text)) is kind:
        yield "xcom"


def class_facts(recorded):
    current = (f"{kind.__module__}:{kind.__qualname__}" for kind in storable_classes())
    for path in sorted({*recorded, *current}):
        readers = []
        try:
            for reader in readers_of(path):
                readers.append(reader)
        except Exception as error:
            readers.append(f"raises {error!r}")
        yield path, readers


def facts(recorded, *, inherited=True):
    stored = (stored_facts(mi.type_info(kind), name) for name, kind in STORED.items())
    return {
        "sdk": dict(sdk_facts(inherited=inherited)),
        "commands": dict(command_facts(main, "dagbeat")),
        "api": dict(api_facts()),
        "stored": dict(fact for each in stored for fact in each),
        "classes": dict(class_facts(recorded.get("classes", {}))),
        "modules": dict(module_facts(recorded.get("modules", {}))),
    }


def record(recorded):
    sections = []
    for section, current in facts(recorded, inherited=False).items():
        if section in ("classes", "modules"):
            current |= recorded.get(section, {})
        lines = (f"{json.dumps(name)}: {json.dumps(current[name])}" for name in sorted(current))
        sections.append(f'"{section}": {{\n' + ",\n".join(lines) + "\n}")
    RECORDED.write_text("{\n" + ",\n".join(sections) + "\n}\n")


if __name__ == "__main__":
    before = json.loads(RECORDED.read_text()) if RECORDED.exists() else {}
    if sys.argv[1:] == ["--record"]:
        record(before)
    else:
        json.dump(facts(before), sys.stdout)
