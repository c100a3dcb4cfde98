"""Words a summary of alerts as an e-mail, a Slack message or JSON."""

from collections.abc import Iterator
from datetime import UTC
from html import escape
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from scheduler.rules.alerts.outbox import MAX_EXAMPLES, Alert, AlertKind, Summary
from scheduler.rules.reasons import command, instance_label, short_list

_LONGEST_SUBJECT, _LONGEST_DETAIL = 150, 400
_ROOM_FOR_NAMES = 20_000  # characters. Slack cuts a message at 40,000
_NAMED_IN_SUBJECT = 3

_WORDS: dict[AlertKind, tuple[str, str]] = {
    "ingest_failed": ("ingest failed", "ingests failed"),
    "set_aside": ("part of a DAG was set aside", "parts of DAGs were set aside"),
    "paused": ("DAG was paused", "DAGs were paused"),
    "load_error": ("file fails to load", "files fail to load"),
    "deadline_missed": ("deadline was missed", "deadlines were missed"),
    "run_failed": ("run failed", "runs failed"),
    "test": ("test alert", "test alerts"),
}


class _Line(NamedTuple):
    text: str
    url: str | None = None  # which the text labels


def _one_line(text: str, longest: int | None = None) -> str:
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return f"{line[: longest - 1]}…" if longest and len(line) > longest else line


def _counted(kind: AlertKind, count: int) -> str:
    return f"{count:,} {_WORDS[kind][count != 1]}"


def subject(summary: Summary) -> str:
    """Return one short line that counts the alerts and names the first DAGs."""
    kinds = [kind for kind in _WORDS if kind in summary.counts]
    counts = ", ".join(_counted(kind, summary.counts[kind]) for kind in kinds)
    names = list(dict.fromkeys(name for kind in kinds for name in summary.names[kind] if name))
    # A summary that has left names out does not know how many.
    is_whole = all(sum(summary.names[kind].values()) == summary.counts[kind] for kind in kinds)
    first = ", ".join(names[:_NAMED_IN_SUBJECT])
    named = short_list(names, _NAMED_IN_SUBJECT) if is_whole else f"{first} and more"
    line = _one_line(f"[dagbeat] {counts}" + (f": {named}" if names else ""), _LONGEST_SUBJECT)
    return line.replace("=?", "= ?")  # which would begin an encoded word in a mail header


def link(alert: Alert, base_url: str | None) -> str | None:
    """Return the address of the task's log, or else of the run's, the DAG's or the file's page."""
    query: dict[str, object] = {}
    page = ""
    if alert.file:
        page, query = "file", {"source": alert.source, "path": alert.file}
    elif alert.dag_id:
        page, query = "dag", {"dag": alert.dag_id}
    if alert.run_id:
        page, query["run"] = "run", alert.run_id
    if alert.task_id:
        page, query["task"] = "task", alert.task_id
        query |= {"index": alert.map_index} if alert.map_index >= 0 else {}
        query |= {"attempt": alert.try_number} if alert.try_number else {}
    return base_url and f"{base_url}/{page}?{urlencode(query, quote_via=quote)}".removesuffix("?")


def _in_full(alert: Alert, base_url: str | None) -> Iterator[_Line]:
    parts = [alert.name, alert.run_id and f"run {alert.run_id}"]
    parts.append(alert.task_id and f"task {instance_label(alert.task_id, alert.map_index)}")
    parts.append(f"{alert.at.astimezone(UTC):%Y-%m-%d %H:%M} UTC")
    yield _Line(_one_line(", ".join(filter(None, parts))))
    if alert.detail:
        yield _Line(_one_line(alert.detail, _LONGEST_DETAIL))
    if url := link(alert, base_url):
        yield _Line("Log" if alert.task_id else "Page", url)
    elif alert.task_id:
        index = ("--map-index", alert.map_index) if alert.map_index >= 0 else ()
        words = alert.dag_id, alert.run_id, alert.task_id, *index
        yield _Line(_one_line(f"Log: {command('logs', *words)}"))


def _paragraphs(summary: Summary, base_url: str | None) -> Iterator[list[_Line]]:
    room = _ROOM_FOR_NAMES // max(1, sum(n > MAX_EXAMPLES for n in summary.counts.values()))
    for kind in (kind for kind in _WORDS if kind in summary.counts):
        count, examples = summary.counts[kind], [e for e in summary.examples if e.kind == kind]
        if len(summary.counts) > 1:
            yield [_Line(f"{_counted(kind, count)}:")]
        yield from (list(_in_full(alert, base_url)) for alert in examples)
        if count > len(examples):
            lines = [_Line(f"All {count:,}: {_names(summary.names[kind], count, room)}")]
            if base_url and kind == "run_failed":
                lines.append(_Line("Failed runs", f"{base_url}/runs?state=failed"))
            yield lines


def _names(names: dict[str, int], total: int, room: int) -> str:
    """List the names with the most alerts first, as many as there is room for."""
    listed = []
    for name, count in sorted(names.items(), key=lambda each: -each[1]):
        text = _one_line(name) + (f" ({count:,})" if count > 1 else "")
        if (room := room - len(escape(text)) - 2) < 0:
            break
        listed.append(text)
        total -= count
    return ", ".join(listed) + (f" and {total:,} more" if total else "")


def as_text(summary: Summary, base_url: str | None) -> str:
    """Return the whole message as plain text."""
    paragraphs = (
        "\n".join(f"{text}: {url}" if url else text for text, url in lines)
        for lines in _paragraphs(summary, base_url)
    )
    return "\n\n".join([subject(summary), *paragraphs])


def as_html(summary: Summary, base_url: str | None) -> str:
    """Return the body of an e-mail."""

    def shown(line: _Line) -> str:
        text = escape(line.text)
        return f'<a href="{escape(line.url)}">{text}</a>' if line.url else text

    paragraphs = ("<br>\n".join(map(shown, lines)) for lines in _paragraphs(summary, base_url))
    return "\n".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)


def for_slack(summary: Summary, base_url: str | None) -> dict[str, Any]:
    """Return the body for a Slack webhook, in which no text is read as a mention or as markup."""
    text = escape(as_text(summary, base_url), quote=False)
    return {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}


def as_json(summary: Summary, base_url: str | None) -> dict[str, Any]:
    """Return the body for a URL."""
    alerts = [
        {name: getattr(alert, name) for name in Alert.__struct_fields__}
        | {"at": alert.at.isoformat(), "url": link(alert, base_url)}
        for alert in summary.examples
    ]
    words = {"summary": subject(summary), "text": as_text(summary, base_url)}
    return words | {"counts": summary.counts, "names": summary.names, "alerts": alerts}
