"""The route that streams the log of a try, as JSON, as lines of JSON, or as text."""

import codecs
import json
from collections.abc import Iterable, Iterator
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query, Response
from fastapi.responses import StreamingResponse

from scheduler.actions.airflow import api_reads
from scheduler.actions.logs import CHUNK_BYTES, LogReader
from scheduler.web.airflow_api.inputs import TASK, Offset, Run
from scheduler.web.airflow_api.task_instances import Instance
from scheduler.web.api.dependencies import READ, InstallationDep

router = APIRouter()

_JSON, _NDJSON, _TEXT = "application/json", "application/x-ndjson", "text/plain"
_FORMS = {_JSON: _JSON, _NDJSON: _NDJSON, _TEXT: _TEXT, "*/*": _JSON, "application/*": _JSON}


@router.get(TASK + "/logs/{try_number}", dependencies=READ)
def get_log(
    installation: InstallationDep,
    run: Run,
    found: Instance,
    try_number: Offset,
    full_content: Annotated[bool, Query(description="The log is whole either way.")] = False,
    token: Annotated[int, Query(ge=0, description="A `continuation_token`.")] = 0,
    accept: Annotated[str, Header()] = "*/*",
) -> Response:
    """Return all of a try's log from `token` on. Until the try ends, there is another token."""
    asked = (each.partition(";")[0].strip().lower() for each in (accept or "*/*").split(","))
    if not (form := next((_FORMS[each] for each in asked if each in _FORMS), None)):
        raise HTTPException(406, f"A log is served as {_JSON}, {_NDJSON} or {_TEXT}.")
    # The try is read before its log, so that its end is never reported too early.
    row, attempt = found.row, api_reads.tries_of(installation, found).get(try_number)
    if attempt is None and try_number != row.try_number:
        raise HTTPException(404, f"Task {row.task_id!r} has no try {try_number}.")
    log = LogReader(installation, run, row.task_id, row.map_index, try_number)
    start, end, more = min(token, log.size), log.size, None
    if attempt and not attempt.ended_at:
        end = _end_of_last_line(log, start)
        more = str(end)
    batches: Iterable[list[str]] = _lines(log, start, end)
    if attempt is None:
        batches = [[f"Nothing has run for this task, whose state is {row.state}."]]
    elif not (log.exists or more):
        batches = [[f"No log of this try is here. It ran on {attempt.host}."]]
    headers = {"Airflow-Continuation-Token": more} if more else None
    return StreamingResponse(_encoded(batches, form, more), headers=headers, media_type=form)


def _end_of_last_line(log: LogReader, start: int) -> int:
    """Return where the line that is still being written begins, unless it is very long."""
    tail = max(start, log.size - CHUNK_BYTES)
    return tail + log.read(tail, log.size - tail).rfind(b"\n") + 1


def _lines(log: LogReader, start: int, end: int) -> Iterator[list[str]]:
    """Yield the lines between two offsets, many at a time. A very long one is split."""
    decoder, rest = codecs.getincrementaldecoder("utf-8")("replace"), ""
    for offset in range(start, end, CHUNK_BYTES):
        data, is_last = (
            log.read(offset, min(CHUNK_BYTES, end - offset)),
            offset + CHUNK_BYTES >= end,
        )
        *lines, rest = (rest + decoder.decode(data, final=is_last)).split("\n")
        if rest and (is_last or len(rest) > CHUNK_BYTES):
            lines, rest = [*lines, rest], ""
        if lines:
            yield lines


def _encoded(batches: Iterable[list[str]], form: str, token: str | None) -> Iterator[str]:
    """Yield the body. It needs no masking, since a log is masked as it is written."""
    if form == _JSON:
        yield '{"content":['
    for number, lines in enumerate(batches):
        entries = lines if form == _TEXT else [json.dumps({"event": line}) for line in lines]
        yield "," * bool(number) + ",".join(entries) if form == _JSON else "\n".join([*entries, ""])
    if form == _JSON:
        yield f'],"continuation_token":{json.dumps(token)}}}'
