"""The fields that params get, and the values that their text stands for."""

import json
from contextvars import copy_context

import pytest

from dag_parser.dynamic import DAG, Param
from dag_parser.spec.errors import Argument
from scheduler.actions.access.caller import CALLER
from scheduler.errors import UserError
from scheduler.rules.access.callers import Caller
from scheduler.web.api import typed_values
from scheduler.web.errors import message_of
from scheduler.web.pages import forms

NOTHING = object()


def field_for(rules, name="p"):
    return forms.fields(json.dumps({"properties": {name: rules}}))[0]


def sent(field, text):
    typed = {"field": "conf", "key": field.name, "kind": field.kind, "if_empty": field.if_empty}
    body = typed_values.merged({"typed_values": [typed | {"text": text}]})
    return body.get("conf", {}).get(field.name, NOTHING)


@pytest.mark.parametrize(
    ("rules", "control", "kind", "emptied"),
    [
        ({"default": 3}, "text", "number", 3),
        ({"default": 2**70, "type": "integer"}, "text", "integer", 2**70),
        ({"default": 9, "type": ["integer", "null"]}, "text", "integer", None),
        ({"default": "1.10"}, "text", "text", ""),
        ({"default": " "}, "text", "text", ""),
        ({"default": "", "type": ["string", "null"]}, "text", "text", ""),
        ({"default": "\na\nb"}, "textarea", "text", ""),
        ({"default": "\r\n"}, "textarea", "json", "\r\n"),
        ({"default": False}, "select", "json", False),
        ({"default": "b", "enum": ["a", "b"]}, "select", "json", "b"),
        ({"default": ["a"]}, "textarea", "json", ["a"]),
        ({"default": None}, "text", "any", None),
        ({"default": None, "x-type": ["string"]}, "text", "text", None),
        ({"default": 5, "x-type": ["string"]}, "textarea", "json", 5),
        ({"type": ["string", "null"], "format": "date"}, "date", "text", None),
        ({"x-type": ["string", "null"]}, "text", "text", NOTHING),
        ({"x-type": ["boolean"]}, "select", "json", NOTHING),
        ({"type": "object"}, "textarea", "json", NOTHING),
        ({}, "text", "any", NOTHING),
    ],
)
def test_a_field_gives_the_default_that_it_shows(rules, control, kind, emptied):
    field = field_for(rules)
    assert (field.control, field.kind, sent(field, "")) == (control, kind, emptied)
    assert repr(sent(field, field.text)) == repr(rules.get("default", emptied))


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("password", {"default": "hunter2", "type": ["string", "null"]}),
        ("pin_secret", {"default": 1234}),
        ("url", {"default": "postgres://ann:hunter2@db/shop"}),
        ("login", {"default": {"user": "ann", "password": "hunter2"}}),
    ],
)
def test_a_masked_default_is_neither_shown_nor_sent(name, rules):
    context = copy_context()
    context.run(CALLER.set, Caller("key:ann", "operate"))
    field = context.run(field_for, rules, name)
    assert (field.text, sent(field, field.text)) == ("", NOTHING)
    assert field.placeholder == "Its default, which is not shown"


def test_a_masked_choice_is_not_offered():
    context = copy_context()
    context.run(CALLER.set, Caller("key:ann", "operate"))
    field = context.run(field_for, {"enum": ["postgres://ann:hunter2@db/shop", "local"]})
    assert (field.choices, field.placeholder) == ([('"local"', "local")], "Not given")


def test_a_default_that_json_would_change_is_not_sent():
    params = {"ids": (1, 2), "names": {1: "a"}, "ruled": Param((1,), type="array"), "list": [1]}
    fields = forms.fields(DAG("d", params=params).spec().params)
    assert [sent(field, field.text) for field in fields] == [NOTHING, NOTHING, NOTHING, [1]]


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("text", " False ", " False "),
        ("integer", " +007 ", 7),
        ("integer", "1e3", 1000),
        ("number", "12345678901234567890123", 12345678901234567890123),
        ("number", ".5", 0.5),
        ("json", '{"id": 12345678901234567890123}', {"id": 12345678901234567890123}),
        ("any", "False", False),
        ("any", "None", None),
        ("any", "1.10", "1.10"),
        ("any", "007", "007"),
        ("any", "1.5", 1.5),
        ("any", '"true"', "true"),
        ("any", "[1]", [1]),
        ("any", "NaN", "NaN"),
    ],
)
def test_text_is_read_by_the_kind_of_its_field(kind, text, value):
    assert repr(typed_values.read(kind, text, Argument("p"))) == repr(value)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ([("integer", "1.5", "p")], "“P” takes a whole number, such as 12, and '1.5' is not one."),
        ([("integer", "1e30", "p")], "“P” takes a whole number"),
        ([("number", "1,5", "p")], "“P” takes a number"),
        ([("number", "inf", "p")], "“P” takes a number"),
        ([("json", "[a]", "p")], "“P” is not JSON"),
        ([("json", "[" * 100_000, "p")], "“P” is nested"),
        ([("object", "[1]", None)], "“Other conf” is not a JSON object"),
        ([("text", "a", "p"), ("object", '{"p": "b"}', None)], "“P” has a field of its own."),
        ([("colour", "a", "p")], "`typed_values` is not as a form sends it"),
    ],
)
def test_text_that_cannot_be_read_is_refused_by_its_label(typed, message):
    entries = [{"field": "conf", "kind": kind, "text": text, "key": k} for kind, text, k in typed]
    with pytest.raises(UserError) as raised:
        typed_values.merged({"typed_values": entries})
    labels = {"p": "P", "conf": "Other conf"}
    assert forms.labelled(message_of(raised.value), labels).startswith(message)


def test_an_approvals_param_is_required_if_null_is_its_default_and_not_allowed():
    rules = {"a": {"type": "integer"}, "b": {"enum": [1]}, "c": {"type": ["null"]}, "d": {}}
    params = {name: each | {"default": None} for name, each in rules.items()}
    fields = forms.fields_to_answer(params, {})
    assert [field.name for field in fields if field.required] == ["a", "b"]
