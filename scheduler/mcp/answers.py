"""Makes the API's answers short enough for an agent, and says what was left out."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from dag_parser.spec.masking import for_display
from scheduler.actions.access.caller import current_caller
from scheduler.mcp import cutting

Answer = dict[str, Any]
Arguments = Mapping[str, Any]
Shape = Callable[[Answer, Arguments], Answer]

MAX_CHARACTERS = 12_000  # of an answer, before its `cut`
_TAIL_CHARACTERS = 11_000
_MAX_NOTES, _NOTE_CHARACTERS = 10, 3_000


def bounded(answer: Answer, arguments: Arguments, *, can_repeat: bool) -> str:
    """Return the text of an answer, or of the `part` of it that the arguments name."""
    notes = answer.pop("cut", [])
    answer = without_credentials(answer)  # before a cut can part a value from its name
    if "part" in arguments:
        value, pointer, start = cutting.find(answer, arguments["part"])
        value, cuts = cutting.fitted(value, MAX_CHARACTERS, pointer, start)
        shown, notes = {"value": value}, []
    else:
        shown, cuts = cutting.fitted(answer, MAX_CHARACTERS)
        if "items" in shown:
            if len(shown["items"]) < len(answer["items"]):
                shown["next_offset"] = arguments.get("offset", 0) + len(shown["items"])
                cuts = [cut for cut in cuts if cut.pointer != "/items"]
            if following := shown["next_offset"]:
                notes.append(f"There are more items. Call again with offset={following}.")
    listed, _ = cutting.fitted(
        [_note(cut, can_repeat) for cut in cuts[:_MAX_NOTES]], _NOTE_CHARACTERS
    )
    if unlisted := len(cuts) - len(listed):
        listed.append(f"{unlisted} later values were cut too.")
    notes += listed
    return cutting.as_text({**shown, "cut": notes} if notes else shown)


def without_credentials(value: Any) -> Any:
    """Hide credentials inside texts too, such as a command's `--password x` or a URL's `token=x`.

    The API hides only whole values and a URL's password, but what an agent reads leaves the site.
    """
    if isinstance(value, dict):
        return {without_credentials(k): without_credentials(v) for k, v in value.items()}
    if isinstance(value, list):
        return [without_credentials(item) for item in value]
    return for_display(value, (), is_prose=True) if isinstance(value, str) else value


def _note(cut: cutting.Cut, can_repeat: bool) -> str:
    rest = f"For the rest, call again with part={cut.part}"
    if not can_repeat:
        rest = "The change was made, so do not repeat it. The read-only tools show the rest."
    return f"{cut.pointer} stops at {cut.end} of {cut.length}. {rest}"


def whole(answer: Answer, arguments: Arguments) -> Answer:
    """Leave an answer as the API gave it."""
    return answer


def rows(fields: str = "", of: str = "items") -> Shape:
    """Keep these fields, or all, of each row of a list, but for those that are null or empty."""

    def shape(answer: Answer, arguments: Arguments) -> Answer:
        kept = ({name: row[name] for name in fields.split() or row} for row in answer[of])
        short = [{k: v for k, v in row.items() if v not in (None, [], {})} for row in kept]
        return answer | {of: short}

    return shape


def status(answer: Answer, arguments: Arguments) -> Answer:
    """Add who is asking."""
    caller = current_caller()
    return {"you": {"name": caller.name, "level": caller.level, "acts_as": caller.acts_as}} | answer


def run_without_tasks(answer: Answer, arguments: Arguments) -> Answer:
    """Replace a run's tasks with how many are in each state."""
    counts = Counter(task["state"] for task in answer.pop("tasks"))
    return {k: v for k, v in answer.items() if v not in (None, [])} | {"task_counts": counts}


def run_with_tasks(answer: Answer, arguments: Arguments) -> Answer:
    """List a run's tasks without their tries, and only those in any `task_state` that is given."""
    states = arguments.get("task_state")
    tasks = [task for task in answer["tasks"] if not states or task["state"] in states]
    fields = "task_id map_index state try_number started_at ended_at error waits_for"
    return run_without_tasks(answer, arguments) | rows(fields, "tasks")({"tasks": tasks}, arguments)


def log(answer: Answer, arguments: Arguments) -> Answer:
    """Say which bytes of the log are shown, and how to read those before and after them."""
    offset, limit, size = arguments["offset"], arguments["limit"], answer["size"]
    start = max(0, size + offset) if offset < 0 else min(offset, size)
    if offset < 0:  # if escapes make the text too long, its end is what matters
        text = answer["text"]
        answer["text"] = cutting.fitted(text[::-1], _TAIL_CHARACTERS)[0][::-1]
        start = min(size, start + len(text.encode()) - len(answer["text"].encode()))
    notes = []
    if start:
        before = max(0, start - limit)
        earlier = f"offset={before} and limit={max(start - before, 4)}"
        notes.append(f"This starts at byte {start} of {size}. For what is before, give {earlier}.")
    if answer["next_offset"] < size:
        notes.append(f"The log goes on. For what follows, give offset={answer['next_offset']}.")
    return answer | {"cut": notes}


def forecast(answer: Answer, arguments: Arguments) -> Answer:
    """Shorten the simulated runs, and say how to see past the last."""
    fields = "dag_id run_type logical_date started_at ended_at state"
    early = "It stopped early, at `end`. To see further, raise `limit` or give `dag_ids`."
    return rows(fields, "runs")(answer, arguments) | {"cut": [early] if answer["cut_off"] else []}


def repair_plan(answer: Answer, arguments: Arguments) -> Answer:
    """Say how to see more of what a repair leaves alone, which is paged beside what it runs."""
    following = answer["left_alone"]["next_offset"]
    more = f"More is left alone. Call again with offset={following}."
    return answer | {
        "left_alone": answer["left_alone"]["items"],
        "cut": [more] if following else [],
    }
