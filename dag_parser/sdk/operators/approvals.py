"""Tasks that wait for a person's answer: Airflow's human-in-the-loop operators."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn, TypedDict, Unpack
from urllib.parse import urlencode

import msgspec

from dag_parser.sdk.context import Context
from dag_parser.sdk.deferral import clock
from dag_parser.sdk.deferral.exceptions import Waiting
from dag_parser.sdk.deferral.packing import MAX_PACKED_BYTES, pack
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.operators.branching import BranchMixIn, SkipMixin
from dag_parser.sdk.params import Param, defaults_of
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.spec.attempt import ApprovalPrompt, ApprovalResponse, WaitMemo
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.spec.json_values import to_json
from dag_parser.spec.masking import masked

Notifier = Callable[[Context], object]
Event = Mapping[str, Any]


class HITLUser(TypedDict):
    """A person who may answer, or who has answered."""

    id: str
    name: str


class HITLTriggerEventError(TaskFailure):
    """Raised when a task that asked a person got no answer."""


class HITLTimeoutError(HITLTriggerEventError):
    """Nobody answered within `response_timeout`, and the task has no `defaults`."""


class HITLRejectException(TaskFailure):
    """The answer was "Reject", and the task has `fail_on_reject`."""


class HITLOperator(BaseOperator):
    """Waits, without a slot, until a person chooses among `options` and fills in `params`.

    `subject` and `body` say what is asked, and `multiple` allows several choices. `notifiers` are
    called as the wait begins. `assigned_users` limits who may answer. After `response_timeout`,
    `defaults` are chosen, or else the try fails. The task returns `chosen_options`,
    `params_input`, `responded_at` and `responded_by_user`.
    For example: `HITLOperator(task_id="pick", subject="Region?", options=["eu", "us"])`.
    """

    template_fields: Sequence[str] = ("subject", "body")
    _text_fields_ = ("subject", "body")

    def __init__(
        self,
        *,
        subject: str,
        options: Sequence[str],
        body: str | None = None,
        defaults: str | Sequence[str] | None = None,
        multiple: bool = False,
        notifiers: Notifier | Iterable[Notifier] | None = None,
        assigned_users: HITLUser | str | Iterable[HITLUser | str] | None = None,
        response_timeout: Duration | None = None,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        # The params' rules are for the answer, so they must not apply to the run's conf.
        self._inputs_ = checks.named_values("params", kwargs.get("params"))
        kwargs["params"] = defaults_of(self._inputs_)
        super().__init__(**kwargs)
        self.subject, self.body = subject, body
        self.options = list(checks.names("options", options))
        self.defaults = None if defaults is None else list(checks.names("defaults", defaults))
        self.multiple = checks.flag("multiple", multiple)
        self.notifiers = [notifiers] if callable(notifiers) else list(notifiers or ())
        is_one = isinstance(assigned_users, str | dict)
        users: Any = [assigned_users] if is_one else assigned_users
        self.assigned_users = [_user(each) for each in users] if users else None
        self.response_timeout = checks.optional(checks.duration)(
            "response_timeout", response_timeout
        )
        if self.execution_timeout and not self.response_timeout:  # as before Airflow had both
            self.response_timeout, self.execution_timeout = self.execution_timeout, None
        self.hitl_summary_extra: dict[str, Any] = {}
        self._check_()

    def _check_(self) -> None:
        if not self.options:
            raise DefinitionError("options is empty. List what a person can choose.")
        self._check_options_("defaults", self.defaults or ())
        if len(self.defaults or ()) > 1 and not self.multiple:
            raise DefinitionError("There are several defaults. Keep one, or pass multiple=True.")
        for notifier in self.notifiers:
            if not callable(notifier):
                raise checks.wrong("Each of notifiers", notifier, "a notifier or a function")

    def _check_options_(self, what: str, named: Iterable[str]) -> None:
        for name in named:
            if name not in self.options:
                hint = did_you_mean(name, self.options)
                raise DefinitionError(f"{name!r} in {what} is not one of the options.{hint}")

    @property
    def hitl_summary(self) -> dict[str, Any]:
        """The request, and the answer once there is one, for callbacks and listeners."""
        names = "subject", "body", "options", "defaults", "multiple", "assigned_users"
        return {name: getattr(self, name) for name in names} | self.hitl_summary_extra

    def execute(self, context: Context) -> NoReturn:
        """Call the notifiers, and give up the slot until someone answers or the time runs out."""
        if clock.own_assignment(self) is None:
            raise DefinitionError(f"{self!r} can wait for an answer only as a task of a DAG.")
        prompt = self._prompt_()
        for notifier in self.notifiers:
            notifier(context)
        limit = self.response_timeout.total_seconds() if self.response_timeout else None
        memo = WaitMemo(delay=limit, method="execute_complete", kwargs=pack({}, "The kwargs"))
        raise Waiting(f"Waiting for an answer: {prompt.subject}", memo, prompt=prompt)

    def _prompt_(self) -> ApprovalPrompt:
        values = defaults_of(self._inputs_)
        rules = {name: p.schema for name, p in self._inputs_.items() if isinstance(p, Param)}
        params = {name: rules.get(name, {}) | {"default": value} for name, value in values.items()}
        users = (user[key] for user in self.assigned_users or () for key in ("id", "name"))
        prompt = ApprovalPrompt(
            subject=masked(checks.text("subject", str(self.subject))),
            options=tuple(self.options),
            body=None if self.body is None else masked(checks.text("body", str(self.body))),
            defaults=tuple(self.defaults) if self.defaults else None,
            multiple=self.multiple,
            params=to_json(params, "params", MAX_PACKED_BYTES),
            assigned_users=tuple(dict.fromkeys(users)),
        )
        if (size := len(msgspec.json.encode(prompt))) > MAX_PACKED_BYTES:
            raise DefinitionError(
                f"The request takes {size:,} bytes, and the limit is {MAX_PACKED_BYTES:,}. "
                "Put a link in its body instead."
            )
        return prompt

    def execute_complete(self, context: Context, event: Event) -> Any:
        """Resume after the wait and return the answer, or raise `HITLTimeoutError` if none came."""
        if "error" in event:
            self.hitl_summary_extra["error_type"] = event["error_type"]
            raise HITLTimeoutError(event["error"])
        answer = {name: value for name, value in event.items() if name != "timedout"}
        self.hitl_summary_extra |= answer | {"responded_at": answer["responded_at"].isoformat()}
        who = "the timeout" if event["timedout"] else answer["responded_by_user"]["name"]
        print(f"Chosen by {who}: {', '.join(answer['chosen_options'])}.")
        return answer

    def generate_link_to_ui(
        self,
        *,
        task_instance: Any,
        base_url: str | None = None,
        options: str | Sequence[str] | None = None,
        params_input: Mapping[str, Any] | None = None,
    ) -> str:
        """Return the address of the task's page, with this answer filled into its form."""
        chosen, values = checks.names("options", options), dict(params_input or {})
        self._check_options_("options", chosen)
        for name in values.keys() - self._inputs_.keys():
            raise DefinitionError(f"{name!r} in params_input is not one of the task's params.")
        ti, link = task_instance, str(task_instance.log_url)
        if base_url is None and "://" not in link:
            return link
        base = (base_url or link.partition("/task?")[0]).rstrip("/")
        query = {"dag": ti.dag_id, "run": ti.run_id, "task": ti.task_id, "index": ti.map_index}
        query |= {"option": chosen, "params": json.dumps(values, default=str) if values else ()}
        return f"{base}/task?{urlencode(query, doseq=True)}"

    @staticmethod
    def generate_link_to_ui_from_context(*, context: Context, **arguments: Any) -> str:
        """Call `generate_link_to_ui` for the context's task, as a notifier may need to."""
        if not isinstance(task := context["task"], HITLOperator):
            raise DefinitionError(f"{task!r} asks nobody, so it has no page to answer on.")
        return task.generate_link_to_ui(task_instance=context["ti"], **arguments)


def _user(given: object) -> HITLUser:
    match given:
        case str() as name:
            return {"id": name.strip(), "name": name.strip()}
        case {"id": id_, "name": name}:
            return {"id": str(id_), "name": str(name)}
    raise checks.wrong("Each of assigned_users", given, "a name, or a dict with an id and a name")


def answer_event(prompt: ApprovalPrompt, response: ApprovalResponse | None) -> dict[str, Any]:
    """Return the event that the task resumes with. No response means that time has run out."""
    if response is None and prompt.defaults is None:
        return {"error": "Timed out: nobody answered in time.", "error_type": "timeout"}
    defaults = {name: rules["default"] for name, rules in json.loads(prompt.params).items()}
    return {
        "chosen_options": list(response.options if response else prompt.defaults or ()),
        "params_input": json.loads(response.params) if response else defaults,
        "responded_at": response.at if response else clock.now(),
        "responded_by_user": response and {"id": response.by, "name": response.by},
        "timedout": response is None,
    }


class ApprovalOperator(HITLOperator, SkipMixin):
    """Asks for "Approve" or "Reject", as in `ApprovalOperator(task_id="ok", subject="Publish?")`.

    A rejection skips its direct downstream tasks or, with `ignore_downstream_trigger_rules`, all
    tasks below it, except teardowns. With `fail_on_reject`, it fails this task instead. The other
    arguments are those of `HITLOperator`.
    """

    APPROVE, REJECT = "Approve", "Reject"

    def __init__(
        self,
        *,
        ignore_downstream_trigger_rules: bool = False,
        fail_on_reject: bool = False,
        **kwargs: Any,
    ) -> None:
        for name in kwargs.keys() & {"options", "multiple"}:
            raise DefinitionError(f"ApprovalOperator takes no {name}. Use HITLOperator for that.")
        super().__init__(options=[self.APPROVE, self.REJECT], multiple=False, **kwargs)
        self.ignore_downstream_trigger_rules = checks.flag(
            "ignore_downstream_trigger_rules", ignore_downstream_trigger_rules
        )
        self.fail_on_reject = checks.flag("fail_on_reject", fail_on_reject)

    def execute_complete(self, context: Context, event: Event) -> Any:
        """Return the answer. After a rejection, skip the downstream tasks or fail this one."""
        answer = super().execute_complete(context, event)
        self.hitl_summary_extra["approved"] = approved = answer["chosen_options"] == [self.APPROVE]
        if not approved and self.fail_on_reject:
            who = (answer["responded_by_user"] or {}).get("name", "the timeout")
            raise HITLRejectException(f"Rejected by {who}.")
        if not approved:
            everything = self.ignore_downstream_trigger_rules
            below = self.get_flat_relatives() if everything else self.downstream_list
            self.skip(tasks=[task for task in below if not task.is_teardown])
        return answer


class HITLBranchOperator(HITLOperator, BranchMixIn):
    """Follows the tasks that a person chooses, by task id or by key of `options_mapping`."""

    def __init__(self, *, options_mapping: Mapping[str, str] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options_mapping = checks.named_values("options_mapping", options_mapping)
        self._check_options_("options_mapping", self.options_mapping)
        for task_id in self.options_mapping.values():
            checks.identifier("Each value of options_mapping", task_id)

    def execute_complete(self, context: Context, event: Event) -> Any:
        """Follow the chosen tasks, skip the others, and return the ids that are followed."""
        chosen = super().execute_complete(context, event)["chosen_options"]
        return self.do_branch(context, [self.options_mapping.get(each, each) for each in chosen])


class HITLEntryOperator(HITLOperator):
    """Asks a person for the values of its `params`. Unless given options, it offers only "OK"."""

    OK = "OK"

    def __init__(self, **kwargs: Any) -> None:
        if "options" not in kwargs:
            kwargs = {"options": [self.OK], "defaults": [self.OK]} | kwargs
        super().__init__(**kwargs)
