"""What ties a kind's spec to its SDK class and its poll function."""

import inspect
from typing import get_args

import pytest

from dag_parser.runtime.polling.registry import poll_functions
from dag_parser.sdk.triggers import TriggerArguments, class_of
from dag_parser.spec.trigger_base import declared_options
from dag_parser.spec.triggers import ADDABLE_KINDS, AnyPolled, FileWatchSpec


@pytest.mark.parametrize("kind", sorted(ADDABLE_KINDS.keys() - {"cron"}))  # whose are flattened
def test_each_option_is_an_argument_of_the_sdk_class(kind):
    spec = ADDABLE_KINDS[kind]
    arguments = {*inspect.signature(class_of(spec)).parameters, *TriggerArguments.__annotations__}
    assert declared_options(spec).keys() <= arguments


def test_kinds_agree_on_the_flags_that_update_shares():
    by_name, by_flag = {}, {}
    for spec in ADDABLE_KINDS.values():
        for name, option in declared_options(spec).items():
            parsing = name, option.flags, option.takes, option.many
            assert by_name.setdefault(name, parsing) == parsing
            for flag in option.flags.replace("/", " ").split():
                assert by_flag.setdefault(flag, parsing) == parsing


def test_each_polled_kind_has_a_poll_function():
    assert {*get_args(AnyPolled)} <= poll_functions(None).keys()


@pytest.mark.parametrize(
    ("name", "flags", "takes", "many"),
    [
        ("recursive", "--recursive/--no-recursive", "switch", False),
        ("ignore", "--ignore", "text", True),
        ("max_wait", "--max-wait", "duration", False),
        ("max_waiting", "--max-waiting", "number", False),
        ("label", "--label", "text", False),
    ],
)
def test_a_field_gives_its_option_a_flag_and_a_type(name, flags, takes, many):
    option = declared_options(FileWatchSpec)[name]
    assert (option.flags, option.takes, option.many) == (flags, takes, many)
