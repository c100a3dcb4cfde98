"""A history: the real engine, store and commands, with a scripted clock and scripted attempts.

Each public method of `History` is a step. A step that finds nothing to act on does nothing, so
any step can be left out of a history. Most only change the world; `settle` and `one_pass` let
the leader see it. Every check is made after every pass.
"""

import logging
import re
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import partial
from unittest import mock

from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from dag_parser.spec import task_requests
from dag_parser.spec.attempt import EmittedEvent, Result, Wait, WaitEvent, WaitMemo, json_text
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.triggers import PollResult
from scheduler.actions import backfills, dags, datasets, leader, repair, runs, stored_values, why
from scheduler.actions.access import identity, writebacks
from scheduler.actions.access.caller import as_local_user
from scheduler.actions.ingest import pipeline
from scheduler.actions.installation import Installation
from scheduler.actions.intervals import TypedRange
from scheduler.actions.operations import maintenance
from scheduler.errors import UserError
from scheduler.executors.embedded import EmbeddedExecutor
from scheduler.explain import explainer
from scheduler.loop.engine import Engine
from scheduler.loop.state import CommandScope
from scheduler.rules import requests
from scheduler.rules.backfills import Options
from scheduler.store.leadership import inbox
from scheduler.store.leadership.late_fence import late_fence
from tests.histories import forecasts, invariants, memory, workload
from tests.histories.evidence import Breach, Call, Evidence, Reader, require
from tests.histories.supervisor import ScriptedSupervisor
from tests.histories.workload import BROKEN, DATES, GONE, JSON, STEADY, TEXTS
from tests.support.rig import SetClock

MAX_PASSES = 200  # with nothing new from outside
# No value excuses these. Containment would make a failed task of such a bug, and so hide it.
_BUGS = "AssertionError", "AttributeError", "IndexError", "KeyError", "NameError", "TypeError"


class _Posted(Exception):
    """Ends a command once its request is in the inbox."""


class _Errors(logging.Handler):
    def __init__(self):
        super().__init__(logging.ERROR)
        self.said = []

    def emit(self, record):
        self.said.append(self.format(record))


def _doing(error):
    found = re.search("The scheduler failed (while [a-z' ]+)", error)
    return found[1] if found else "others"


@contextmanager
def begun(reused):
    """An empty history. As the block ends, it must come to rest."""
    with reused.emptied(), as_local_user(), ExitStack() as stack:
        history = History(reused, stack)
        yield history
        history.finish()


class History:
    def __init__(self, reused, stack):
        self._reused, self._database = reused, reused.database
        self.clock = SetClock(workload.START)
        self._installation = Installation(self._database, self.clock, reused.home)
        self._reader, self._errors = Reader(self._database), _Errors()
        self._connect()
        stack.callback(self._reader.close)
        stack.callback(self._disconnect)
        stack.enter_context(mock.patch.object(leader, "ask", self._post))
        log = logging.getLogger("dagbeat")
        stack.enter_context(mock.patch.multiple(log, handlers=[self._errors], propagate=False))
        self.supervisor = ScriptedSupervisor()
        self._executor = EmbeddedExecutor(self.supervisor, reused.home / "logs")
        rows = self._reader.rows()
        self.evidence = Evidence(self._reader.spec, rows, rows, 3, self.clock.now())
        self.evidence.attempts, self.evidence.live = self.supervisor.attempts, self.supervisor.live
        self.counts = Counter()
        self._edits = {}  # by request, the run that it edits
        self._calls = {}  # by request, the number and the key of a webhook call
        self._key_suffix = ""
        self._files, self._suffixes = {}, {}  # by DAG, its file's version and how its id ends there
        self._is_quiet = False  # nothing has happened since the leader became idle
        self._touched = {}  # the DAGs that `why` has not been asked about since they changed
        self._lead()

    # The DAG folder

    def install(self, slots=3, slow=False, **versions):
        """Ingest the first DAGs, and set up what they need."""
        self.evidence.slots, self.supervisor.is_slow = slots, slow
        self._ingest({STEADY: 0} | versions)
        stored_values.set_pools(self._installation, {"db": stored_values.Described(2)})
        if "alert" in versions:
            identity.add(self._installation, "bot", None)
            grants = ["dataset:a", "writeback:alert"]
            identity.change_grants(self._installation, "bot", grants, give=True)
            with suppress(UserError):
                writebacks.arm(self._installation, self._dag("alert"))
        self.evidence.interrupted_triggers.clear()
        self.evidence.take(self._reader.rows())
        self._lead()

    def edit(self, dag_id, version):
        self._ingest({dag_id: version}, rehearsed=True)

    def rename(self, dag_id, suffix=""):
        """With no suffix, the file goes back to its first id, and lists no other."""
        if dag_id in self._files:
            self._suffixes[dag_id] = suffix
            self._ingest({dag_id: self._files[dag_id]}, rehearsed=True)

    def _ingest(self, versions, rehearsed=False):
        folder = self._reused.folder
        self._files |= versions
        for dag_id, version in versions.items():
            if version == GONE:
                (folder / f"{dag_id}.py").unlink(missing_ok=True)
            else:
                text = workload.source(dag_id, version, self._suffixes.get(dag_id))
                (folder / f"{dag_id}.py").write_text(text)
        if rehearsed:
            foretold = pipeline.dry_run(self._database, folder)
        report = pipeline.ingest(self._database, self.clock, folder)
        if rehearsed:
            forecasts.check_ingest(foretold.report, report)
        elif BROKEN not in versions.values():
            assert not report.errors, report.errors
        self.counts["renames"] += len(report.renamed)
        assert not {*map(workload.first_id, report.added)} & {
            *map(workload.first_id, report.retired)
        }
        self.evidence.reloading.update(versions)
        self.evidence.interrupted_triggers.update(versions)
        self._forget_keys()
        self._is_quiet = False

    # Time and passes

    def wait(self, seconds):
        self.clock.instant += timedelta(seconds=seconds)
        self._is_quiet = False

    def tick(self, seconds, dag_id):
        """Let time pass, and hold what `why` then foretells against the next passes."""
        self._serve()
        self.wait(seconds)
        if dag_id not in self.evidence.after.dags:
            return
        answers, known = self._why(dag_id), set(self.evidence.all_runs)
        self.settle()
        new = (run for number, run in self.evidence.all_runs.items() if number not in known)
        made = [run for run in new if run.dag_id == dag_id]
        folded = any(
            (row.dag_id, row.outcome) == (dag_id, "folded")
            for row in self.evidence.all_history.values()
        )
        if not (folded or self.evidence.is_stopping or self.evidence.is_set_aside(dag_id)):
            forecasts.check_ticks(answers, made)

    def one_pass(self):
        self._engine.poll()
        known = len(self.supervisor.attempts)
        self._run_pass()
        self._check(known)

    def settle(self):
        """Run passes until nothing more is due."""
        for _ in range(MAX_PASSES):
            if self._is_quiet:
                return
            self.one_pass()
        raise Breach("the_leader_comes_to_rest", f"it is busy after {MAX_PASSES} passes")

    def work(self):
        """Let every attempt that runs now succeed, and tell the leader."""
        for attempt in [*self.supervisor.live.values()]:
            if attempt.ticket is None:
                self._end(attempt, "interrupted" if attempt.is_stopped else "success")
        self.settle()

    def finish(self):
        if not self._serves:
            self.restart()
        self._work_off()
        self.evidence.is_final = True
        require(invariants.CHECKS, self.evidence)
        for dag_id in sorted({run.dag_id for run in self._unfinished()}):
            self._check_why(dag_id)

    def _work_off(self):
        self.settle()
        for _ in range(MAX_PASSES):
            if not any(each.kind != "triggerer" for each in self.supervisor.live.values()):
                return
            self.work()
        raise Breach("the_leader_comes_to_rest", "it starts attempts without end")

    # Leaders

    def restart(self):
        """The scheduler is killed. Its attempts go on, and the next one adopts them."""
        self._lose_orders()
        self._lead()

    def lose_attempts(self):
        """The scheduler is killed together with its supervisor and its attempts."""
        self._lose_orders()
        e = self.evidence
        e.unrecorded.update(self.supervisor.live)
        e.lost |= e.unrecorded
        self.supervisor.die()
        self._executor = EmbeddedExecutor(self.supervisor, self._reused.home / "logs")
        self._lead()

    def command_leads(self):
        """With the scheduler killed, a command answers the inbox. Then a scheduler starts."""
        self._lose_orders()
        self._lead(slots=0, scope=CommandScope())
        self._engine.poll()
        known = len(self.supervisor.attempts)
        self._engine.answer_inbox(self._conn)
        self._check(known)
        self._lead()

    def command_executes(self, dag_id, nth=0):
        """Until the next restart, a command leads for one run, as `dags trigger --wait` does."""
        if run := self._run(dag_id, nth):
            self._lose_orders()
            self._lead(scope=CommandScope({run.id}))

    def drain(self):
        """Until the next restart, the leader starts nothing."""
        self._engine.draining, self._serves, self._is_quiet = True, False, False

    def fail_commit(self):
        self._fail("commit")

    def lose_commit_reply(self):
        self._fail("commit", commits=True)

    def fail_statement(self, nth):
        self._fail("before_cursor_execute", nth)

    def _connect(self):
        self._conn = self._database.engine.connect()
        self._late = late_fence(self._reused.lead, self._conn)

    def _disconnect(self):
        if self._late:
            self._conn.invalidate()  # or its successor would end it while it lay in the pool
        self._conn.close()

    def _run_pass(self):
        """As in `serve`, a pass that no request has woken checks the lead last."""
        is_woken = False
        if self._late:
            with self._database.read() as conn:
                is_woken = bool(inbox.unanswered(conn)[0])
        self._engine.run_pass(self._conn, None if is_woken else self._late)

    def _lead(self, slots=None, scope=None):
        self._slots = self.evidence.slots if slots is None else slots
        self._engine = Engine(
            self._reused.lead, self.clock, self._executor, self._slots, scope, explainer
        )
        self._serves, self._is_quiet = scope is None, False

    def _lose_orders(self):
        """A leader that dies takes with it the attempts that it has recorded and not started."""
        recorded = {row.token for row in self.evidence.after.attempts.values()}
        self.evidence.lost |= recorded - self.supervisor.attempts.keys()

    def _fail(self, moment, nth=0, commits=False):
        """A pass in which the database goes away."""
        seen = Counter()

        def go_away(conn, *_):
            seen["calls"] += 1
            if seen["calls"] > nth:
                if commits:
                    conn.connection.commit()
                raise OperationalError(None, None, OSError("gone"), connection_invalidated=True)

        self._engine.poll()
        known = len(self.supervisor.attempts)
        event.listen(self._conn, moment, go_away)
        with suppress(OperationalError):
            self._run_pass()
        self._conn.connection.rollback()  # as the server does for a lost connection
        self._disconnect()
        self._connect()
        # A pass that overrules a recorded attempt before its start gives up the process at once.
        recorded = {row.token for row in self.evidence.after.attempts.values()}
        self.evidence.lost |= recorded - {*self.supervisor.attempts, *self.supervisor.reserved}
        self._check(known)

    # Attempts

    def end(self, dag_id, state="success", nth=0, value="plain", text="plain", items=2):
        """`value` goes into its XCom and its events, and `text` into its error or an XCom's key."""
        if attempt := self._attempt(dag_id, nth, value, text):
            self._end(attempt, state, value, text, items)

    def sleep(self, dag_id, nth=0, seconds=None, until=None, text="plain"):
        """An attempt gives up its slot for so many seconds, or until a date."""
        if attempt := self._attempt(dag_id, nth, until, text, kind="task"):
            memo = json_text(WaitMemo(delay=seconds))
            self._wait(attempt, Wait(until and DATES[until], memo=memo, reason=TEXTS[text]))

    def defer(self, dag_id, nth=0):
        if attempt := self._attempt(dag_id, nth, kind="task"):
            self._wait(attempt, Wait(self.clock.now() + timedelta(hours=1), trigger="a trigger"))

    def await_child(self, dag_id):
        """An attempt that has started a run waits for its end."""
        for attempt in [*self.supervisor.live.values()]:
            child = attempt.answer
            is_parent = attempt.ticket is None and isinstance(child, task_requests.RunView)
            if is_parent and (attempt.dag_id, attempt.kind) == (dag_id, "task"):
                self._wait(attempt, Wait(run=(child.dag_id, child.number)))

    def start_child(self, dag_id, child, nth=0, date=None, value="plain", name=None):
        """With a `name`, a run that has it already is cleared."""
        if attempt := self._attempt(dag_id, nth, date, value, name):
            self.evidence.awkward |= {child} if dag_id in self.evidence.awkward else set()
            question = task_requests.TriggerRun(
                dag_id=child,
                conf=JSON[value],
                logical_date=date and DATES[date],
                run_id=name and TEXTS[name],
                reset=True,
            )
            self._ask(attempt, question)

    def ask(self, dag_id, about, nth=0, text="plain", date="plain"):
        words, number = TEXTS[text], 1 if text == "plain" else 2**63
        question = {
            "xcom": task_requests.PullXComs(words, map_indexes=(-1, number)),
            "variable": task_requests.GetVariable(words),
            "new variable": task_requests.SetVariable(words, words),
            "runs": task_requests.FindRuns(
                dag_id=dag_id, dated=(DATES[date],) * 2, with_tasks=True
            ),
            "dag": task_requests.GetDag(dag_id),
            "consumed events": task_requests.ConsumedEvents(),
            "trigger events": task_requests.TriggerEvents(),
            "dataset events": task_requests.DatasetEvents("a" if text == "plain" else words),
        }[about]
        if attempt := self._attempt(dag_id, nth, text, date):
            self._ask(attempt, question)

    def _attempt(self, dag_id, nth, *values, kind=None):
        own = [
            each
            for each in self.supervisor.live.values()
            if each.dag_id == dag_id and each.ticket is None and kind in (None, each.kind)
        ]
        if own:
            self._note_values(dag_id, *values)
        return own[nth % len(own)] if own else None

    def _note_values(self, dag_id, *names):
        if {*names} - {None, "plain"}:
            self.evidence.awkward.add(dag_id)
            self.counts["awkward values"] += 1

    def _ask(self, attempt, question):
        self.supervisor.ask(attempt, question)
        self._is_quiet = False

    def _wait(self, attempt, wait):
        if not self._expands(attempt):
            self._report(attempt, Result("waiting", wait=wait))

    def _expands(self, attempt):
        about = attempt.assignment
        spec = self.evidence.task_spec(attempt.code.version_id, about.task_id)
        return spec.mapped and about.map_index < 0

    def _end(self, attempt, state, value="plain", text="plain", items=2):
        if state != "success":
            self._report(attempt, Result(state, TEXTS[text]))
        elif attempt.kind == "triggerer":
            self._fire_deferred(attempt)
        elif attempt.kind == "poll":
            finding = PollResult(events=('{"type": "condition", "condition": "true"}',))
            self._report(attempt, Result(state, finding=finding))
        elif attempt.kind == "callback":
            self._report(attempt, Result(state, xcoms={TEXTS[text]: JSON[value]}))
        elif self._expands(attempt):
            self._report(attempt, Result(state, items=(f"[{JSON[value]}]",) * items))
        else:
            spec = self.evidence.task_spec(attempt.code.version_id, attempt.assignment.task_id)
            events = tuple(EmittedEvent(uri, JSON[value]) for uri in spec.outlets)
            xcoms = {"return_value": JSON[value], TEXTS[text]: "1"}
            self._report(attempt, Result(state, xcoms=xcoms, events=events))

    def _fire_deferred(self, triggerer):
        """It fires whatever its last answer told it to start, and ends if that was nothing."""
        orders = triggerer.answer
        if isinstance(orders, task_requests.TriggererUpdate) and not orders.start:
            self._report(triggerer, Result("success"))
        else:
            fired = dict.fromkeys(getattr(orders, "start", ()), json_text(WaitEvent(payload="1")))
            self._ask(triggerer, task_requests.ExchangeTriggers((), fired))

    def _report(self, attempt, result):
        self.supervisor.end(attempt, result)
        self.evidence.unrecorded.add(attempt.token)
        self._is_quiet = False

    # Commands

    def trigger(self, dag_id, date=None, value="plain"):
        self._note_values(dag_id, date, value)
        with self._command():
            at = date and DATES[date].isoformat()
            runs.trigger(self._installation, self._dag(dag_id), JSON[value], at)

    def emit(self, uri="a", value="plain", key=None):
        self._note_values("", value, key)
        with self._command():
            datasets.emit(self._installation, uri, JSON[value], key and TEXTS[key])

    def write(self, uri="a", hours=1, ago=0):
        """Emit an event for some hours that ended so many hours ago."""
        end = self.clock.now().replace(minute=0, second=0) - timedelta(hours=ago)
        span = (end - timedelta(hours=hours)).isoformat(), end.isoformat()
        with self._command():
            datasets.emit(self._installation, uri, JSON["plain"], None, *span)

    def pause(self, dag_id, paused=True):
        with self._command():
            dags.set_paused(self._installation, self._dag(dag_id), paused)

    def skip(self, dag_id, minutes=0):
        through = self.clock.now() + timedelta(minutes=minutes)
        skipped = self.evidence.skipped_through
        skipped[dag_id] = max(through, skipped.get(dag_id, through))
        with self._command():
            dags.skip(self._installation, self._dag(dag_id), through.isoformat())

    def clear(self, dag_id, nth=0, task=None, **options):
        self._edit(partial(requests.Clear, **options), dag_id, nth, task)

    def mark(self, dag_id, state, nth=0, task=None, text="plain"):
        self._note_values(dag_id, text)
        self._edit(partial(requests.Mark, state=state, note=TEXTS[text]), dag_id, nth, task)

    def cancel(self, dag_id, nth=0, teardown=True):
        self._edit(partial(requests.Cancel, teardown=teardown), dag_id, nth, None)

    def set_pool(self, slots):
        with self._command():
            if slots is None:
                stored_values.remove(self._installation, "pool", "db")
            else:
                stored_values.set_pools(self._installation, {"db": stored_values.Described(slots)})

    def want(self, dag_id, verb):
        if dag_id in self.evidence.after.dags:
            self._store(requests.ChangeDemand(dag_id, verb))

    def switch(self, dag_id, on, nth=0):
        if own := self._triggers(dag_id):
            self.evidence.interrupted_triggers.add(dag_id)
            self._store(requests.SwitchTrigger(dag_id, own[nth % len(own)], None if on else "off"))

    def call(self, dag_id, value="plain", key=None):
        """A call of the DAG's webhook, which the listener has let in."""
        self._note_values(dag_id, value, key)
        for trigger_id in self._triggers(dag_id, "webhook"):
            self.counts["webhook calls"] += 1
            number = self.counts["webhook calls"]
            payload = f'{{"call": {number}, "value": {JSON[value]}}}'
            sent = key and TEXTS[key] + self._key_suffix
            request = requests.WebhookCalled(dag_id, trigger_id, payload, sent)
            self._calls[self._store(request)] = number, request.key and (trigger_id, key)

    def dry_run(self, dag_id, nth=0):
        """Ask what a trigger would do, and then fire it."""
        self._serve()
        if not (own := self._triggers(dag_id, "webhook", "change", "threshold")):
            return
        trigger = self.evidence.after.triggers[own[nth % len(own)]]
        fire = partial(self.call, dag_id) if trigger.kind == "webhook" else self.emit
        if trigger.kind != "webhook":  # its dry run goes by the newest event
            fire()
            self.settle()
        head = self.evidence.spec(self.evidence.after.dags[dag_id].version_id).head
        forecast = forecasts.would_fire(self._installation, trigger.id)
        known, was_stopping = set(self.evidence.all_history), self.evidence.is_stopping
        fire()
        self.settle()
        if not (was_stopping or any(getattr(each, "debounce", 0) for each in head.triggers)):
            forecasts.check_firing(forecast, self._entries(trigger.id, known))
            self.counts["dry runs compared"] += 1

    def backfill(self, dag_id, hours=2, previewed=False, **options):
        """Of the last hours. If `previewed`, it runs to its end, and must do as foretold."""
        if previewed:
            self._serve()
            self._work_off()
        now, known = self.clock.now(), set(self.evidence.all_history)
        under_way = self._reader.query("SELECT id FROM backfills WHERE ended_at IS NULL")
        preview = None
        with self._command():
            chosen = Options(self._present_id(dag_id), now - timedelta(hours=hours), now, **options)
            plan = backfills.propose(self._installation, self._dag(dag_id), chosen).plan
            if previewed and not (under_way or self._unfinished()):
                preview = list(backfills.preview(self._installation, plan))
                [(last,)] = self._reader.query("SELECT max(id) FROM backfills")
            backfills.start(self._installation, plan)
        if preview is not None:
            self._work_off()
            query = f"SELECT id, state FROM backfills WHERE id > {last or 0}"
            for number, state in self._reader.query(query):
                entries = self._entries(f"backfill-{number}", known)
                forecasts.check_backfill(preview, entries, has_succeeded=state == "success")
                self.counts["dry runs compared"] += 1

    def repair(self, *, dag_id=None, missing=False):
        with self._command():
            names, typed = [self._present_id(dag_id)] if dag_id else [], TypedRange(since="2h")
            if plan := repair.propose(self._installation, names, typed, missing=missing).plan:
                self.counts["repairs"] += 1
                backfills.start(self._installation, plan)

    def cancel_backfill(self, number=1):
        with self._command():
            backfills.cancel(self._installation, number)

    def prune(self, minutes=0):
        self._serve()
        older_than, before = timedelta(minutes=minutes), self.evidence.after
        foretold = maintenance.prune(self._installation, older_than, dry_run=True)["runs"]
        under_way = self._reader.query("SELECT id FROM backfills WHERE ended_at IS NULL")
        with mock.patch.object(leader, "ask", self._post_and_wait):
            maintenance.prune(self._installation, older_than)
        self.evidence.after = after = self._reader.rows()
        self._forget_keys()
        gone = len(before.runs.keys() - after.runs.keys())
        specs = [self.evidence.spec(dag.version_id) for dag in after.dags.values()]
        looks_at_past = any(task.depends_on_past for spec in specs for task in spec.tasks)
        forecasts.check_prune(foretold, gone, some_are_needed=under_way or looks_at_past)
        self.counts["dry runs compared"] += 1

    def why_at(self, dag_id, date):
        """`why --at` must answer for any date, or refuse it."""
        with suppress(UserError):
            name, at = self._present_id(dag_id), DATES[date].isoformat()
            assert why.explain(self._installation, name, at=at)["reasons"]

    @contextmanager
    def _command(self):
        self._is_quiet = False
        with suppress(_Posted, UserError, DefinitionError):
            yield

    def _post(self, _, request):
        """In place of `leader.ask`, which would wait."""
        self._store(request)
        raise _Posted

    def _store(self, request):
        with self._database.write() as conn:
            number = inbox.post(self._database, conn, request, self.clock.now(), awaited=True)
        if isinstance(request, requests.Clear | requests.Mark):
            self._edits[number] = request.run
        self._is_quiet = False
        return number

    def _post_and_wait(self, _, request):
        number = self._store(request)
        self.settle()
        with self._database.read() as conn:
            return inbox.answer_to(conn, number).value

    def _edit(self, make, dag_id, nth, task):
        if not (run := self._run(dag_id, nth)):
            return
        version = run.version_id or self.evidence.after.dags[dag_id].version_id
        names = [spec.task_id for spec in self.evidence.spec(version).tasks]
        with self._command():
            row = runs.reload(self._installation, run.id)
            if task is not None:
                make = partial(make, task_ids=(names[task % len(names)],))
            runs.edit(self._installation, self._dag(dag_id), row, make)

    def _serve(self):
        if not self._serves:
            self.restart()
        self.settle()

    def _dag(self, dag_id):
        return dags.require(self._installation, self._present_id(dag_id))

    def _present_id(self, dag_id):
        stored = self._reader.query("SELECT dag_id FROM dags") if self._suffixes else ()
        return next((name for (name,) in stored if workload.first_id(name) == dag_id), dag_id)

    def _run(self, dag_id, nth):
        """Counted from the newest."""
        own = sorted(run for run in self.evidence.after.runs.values() if run.dag_id == dag_id)
        return own[-1 - nth % len(own)] if own else None

    def _unfinished(self):
        return [run for run in self.evidence.after.runs.values() if not run.ended_at]

    def _triggers(self, dag_id, *kinds):
        own = (row for row in self.evidence.after.triggers.values() if row.dag_id == dag_id)
        return sorted(row.id for row in own if row.kind in kinds or not kinds)

    def _entries(self, trigger_id, known):
        new = (row for id_, row in sorted(self.evidence.all_history.items()) if id_ not in known)
        return [row for row in new if row.trigger_id == trigger_id]

    # After each pass

    def _check(self, known_attempts):
        e, engine = self.evidence, self._engine
        self.counts["passes"] += 1
        self._is_quiet = engine.seconds_to_next_pass() != 0 and not engine.poll()
        e.take(self._reader.rows())
        e.now, e.is_idle = self.clock.now(), self._is_quiet and self._serves
        e.started = [*self.supervisor.attempts.values()][known_attempts:]
        e.edited = {*self._edits.values()}
        e.edited |= {run.id for run in e.after.runs.values() if run.run_id in TEXTS.values()}
        self.counts["attempts"] += len(e.started)
        self._check_errors()
        if e.is_idle and self._calls:
            self._read_calls()
        require(invariants.CHECKS, e)
        if engine.memory is not None:
            # A new leader repairs at once what this one waits with, or was told to cancel.
            repairs = any(
                dag.stored.head.repair_within for dag in engine.memory.state.dags.values()
            )
            is_idle = e.is_idle and not repairs
            memory.compare(engine, self._executor, self._slots, self._conn, is_idle=is_idle)
        changed = [row for table in ("dags", "runs", "history") for _, row in e.changed(table)]
        changed += [e.after.runs[task.run] for _, task in e.changed("tasks")]
        self._touched |= dict.fromkeys(row.dag_id for row in changed if row.dag_id != STEADY)
        if self._touched:  # one DAG a pass, since `why` costs more than the pass does
            self._check_why(next(iter(self._touched)))
        if self._is_quiet:
            self._edits.clear()
            e.unrecorded.clear()
        if e.is_idle:
            e.reloading.clear()
            e.recent = [e.after]

    def _check_errors(self):
        said, self._errors.said = self._errors.said, []
        for error in said:
            self.counts[f"failures contained, {_doing(error)}"] += 1
            if not self.evidence.awkward or any(bug in error for bug in _BUGS):
                raise Breach("only_awkward_values_fail_a_step", error)

    def _why(self, dag_id):
        name = self._present_id(dag_id)
        with self._database.read() as conn:
            return forecasts.Answers(conn, self.clock.now(), name)

    def _check_why(self, dag_id):
        self._touched.pop(dag_id, None)
        self.counts["answers of why"] += 1
        require(forecasts.CHECKS, self.evidence, self._why(dag_id))

    def _read_calls(self):
        with self._database.read() as conn:
            answers = inbox.answers_to(conn, self._calls)
        bodies = self._reader.query("SELECT run, body FROM trigger_events")
        for request, (number, key) in self._calls.items():
            heard = [run for run, body in bodies if f'{{"call": {number},' in body[:100]]
            promised = answers[request].value and answers[request].value[1]
            self.evidence.calls.append(Call(key or number, promised, heard))
        self._calls.clear()

    def _forget_keys(self):
        """Pruning or an edit may forget idempotency keys, so later calls use others."""
        self._key_suffix += "."
        self._calls.clear()
        self.evidence.calls.clear()
