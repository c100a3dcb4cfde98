"""Tasks that wait for a person, with the real engine and real task processes."""

from datetime import timedelta
from unittest import mock

import pytest

from dag_parser.sdk.xcom import serialization
from scheduler.actions import approvals, leader
from scheduler.actions.access import identity
from scheduler.actions.access.caller import CALLER, Forbidden
from scheduler.errors import UserError
from scheduler.rules.access.callers import Caller
from tests.support.rig import at

DAG = """
    def tell(context):
        link = HITLOperator.generate_link_to_ui_from_context(context=context, base_url="http://h")
        with open(HERE + "/told", "a") as file:
            print(context["task"].subject, link, file=file)

    with DAG("d", schedule=None):
        rules = {"n": Param(type="integer", minimum=1), "note": "none"}
        HITLEntryOperator(task_id="entry", subject="{{ ds }}?", params=rules, notifiers=tell)
        ann = {"id": "1", "name": "ann"}
        ApprovalOperator(task_id="gate", subject="?", assigned_users=ann) >> op("gated")
        ApprovalOperator(task_id="strict", subject="?", fail_on_reject=True)
        HITLBranchOperator(
            task_id="branch", subject="?", options=["Left", "right"],
            options_mapping={"Left": "left"}, defaults="Left", response_timeout=60,
        ) >> [op("left"), op("right")]
        HITLOperator(task_id="late", subject="?", options=["x"], execution_timeout=30)
        many = HITLOperator.partial(task_id="many", options=["a", "b"], multiple=True)
        many.expand(subject=["s"])
"""


def test_answers_timeouts_and_refusals(live, tmp_path):
    def answer(task_id, *options, index=-1, by="key:ann", **params):
        token = CALLER.set(Caller(by, "operate"))
        try:
            with mock.patch.object(leader, "ask", lambda _, request: asked.append(request)):
                about = live.installation, live.dag(), live.run_row(), (task_id, index)
                approvals.answer(*about, options, params, as_typed=True)
        finally:
            CALLER.reset(token)
        live.ask(asked[-1])

    asked = []
    live.start(DAG)
    live.restart()
    waiting = {row["task_id"]: row for row in approvals.listing(live.installation, "d", None)}
    assert waiting.keys() == {"entry", "gate", "strict", "branch", "late", "many"}
    assert waiting["branch"]["timeout_at"] == at("2026-01-01 00:01") and not live.engine.slots
    assert waiting["entry"]["command"].endswith("entry OK --param n=VALUE --param note=VALUE")
    for arguments, named, problem in [
        (["entry"], {}, "'n' needs a value"),
        (["entry"], {"n": "0"}, "less than the minimum"),
        (["entry"], {"n": "1", "nope": "1"}, "no param 'nope'"),
        (["gate", "maybe"], {}, "Choose among: Approve, Reject"),
        (["gate", "Approve", "Reject"], {}, "takes one option"),
        (["gated"], {}, "not waiting for an answer"),
        (["many", "a"], {}, "is mapped"),
    ]:
        with pytest.raises(UserError, match=problem):
            answer(*arguments, **named)
    with pytest.raises(Forbidden, match="not to key:bob"):
        answer("gate", "Approve", by="key:bob")

    answer("entry", n="2", note="007")
    answer("many", "b", "a", index=0)
    answer("strict", "Reject")
    answer("gate", " reject")
    for again in (lambda: answer("gate", "Approve"), lambda: live.ask(asked[-1])):
        with pytest.raises(UserError, match="already been answered by key:ann"):
            again()
    live.settle(timedelta(minutes=1))
    live.until(lambda: live.states() == ["failed"])
    assert [task for task, state in live.tasks().items() if state == "skipped"] == [
        "gated",
        "right",
    ]
    assert live.errors() == {
        "strict": "Rejected by key:ann.",
        "late": "Timed out: nobody answered in time.",
    }
    values = {row.task_id: serialization.decode(row.value) for row in live.table("xcoms")}
    assert values["entry"] == {
        "chosen_options": ["OK"],
        "params_input": {"n": 2, "note": "007"},
        "responded_at": at("2026-01-01"),
        "responded_by_user": {"id": "key:ann", "name": "key:ann"},
    }
    assert (values["branch"], values["many"]["chosen_options"]) == (["left"], ["b", "a"])
    marks = [(mark["action"], mark["by"], mark["note"]) for mark in live.show()["marks"]]
    assert marks[1] == ("answer [0]", "key:ann", "b, a")
    audit = identity.audit(live.installation, identity.PRINCIPAL_ACTIONS, "d", None)
    assert [row["by"] for row in audit] == ["key:ann"] * 4
    assert audit[1]["detail"].endswith("task many, answer [0]: b, a")
    (told,) = (tmp_path / "told").read_text().splitlines()
    assert told.startswith("2026-01-01? http://h/task?dag=d&run=manual")
