"""Which answers fit a task that waits for a person."""

import pytest

from dag_parser.spec.attempt import ApprovalPrompt
from scheduler.errors import UserError
from scheduler.rules.tasks.approvals import checked_params, chosen_options, is_assigned

ONE = ApprovalPrompt("Go?", ("Approve", "Reject"), assigned_users=("ann",))
MANY = ApprovalPrompt("Which?", ("eu", "EU", "us"), multiple=True)
FORM = ApprovalPrompt("How many?", ("OK",), params='{"n": {"type": "integer", "default": 1}}')


@pytest.mark.parametrize(
    ("prompt", "typed", "expected"),
    [
        (ONE, [" approve "], ("Approve",)),
        (ONE, ["Reject", "reject"], ("Reject",)),
        (MANY, ["US", "EU"], ("us", "EU")),
        (FORM, [], ("OK",)),
    ],
)
def test_options(prompt, typed, expected):
    assert chosen_options(prompt, typed) == expected


@pytest.mark.parametrize(("given", "expected"), [({}, {"n": 1}), ({"n": 5}, {"n": 5})])
def test_params(given, expected):
    assert checked_params(FORM, given) == expected


@pytest.mark.parametrize(
    ("check", "prompt", "given", "message"),
    [
        (chosen_options, ONE, [], "Choose an option"),
        (chosen_options, ONE, ["maybe"], "is not an option"),
        (chosen_options, ONE, ["Approve", "Reject"], "takes one option"),
        (chosen_options, MANY, ["Eu"], "is not an option"),
        (checked_params, FORM, {"m": 1}, "has no param 'm'"),
        (checked_params, FORM, {"n": "five"}, "'n' is invalid"),
    ],
)
def test_refusals(check, prompt, given, message):
    with pytest.raises(UserError, match=message):
        check(prompt, given)


@pytest.mark.parametrize(("caller", "expected"), [("ann", True), ("key:ann", True), ("bo", False)])
def test_who_is_assigned(caller, expected):
    assert is_assigned(ONE, caller) is expected
