"""The destinations, the folding, the timing and the wording of alerts."""

from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from dag_parser.sdk.integrations.smtp_client import compose
from scheduler.errors import UserError
from scheduler.rules.alerts import destinations, messages
from scheduler.rules.alerts.outbox import MAX_DETAIL, Alert, Outbox, Summary

NOW, INTERVAL = datetime(2026, 1, 1, tzinfo=UTC), timedelta(minutes=5)


def failures(*dag_ids, detail="boom"):
    return Summary.of(Alert("run_failed", NOW, detail, each, "r", "t") for each in dag_ids)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (" , ", []),
        ("\ufeffOps@x.io,\r\n MAILTO:ops@x.io,", [("email", "smtp_default", "Ops@x.io")]),
        ("smtp:relay:a+b@x.io", [("email", "relay", "a+b@x.io")]),
        ("Slack slack:Ops", [("slack", "slack_default", None), ("slack", "Ops", None)]),
        ("https://hooks.slack.com/a", [("slack", None, "https://hooks.slack.com/a")]),
        ("slack:https://chat.io/a", [("slack", None, "https://chat.io/a")]),
        ("HTTP://u:p@[::1]:8/a url:b", [("url", None, "HTTP://u:p@[::1]:8/a"), ("url", "b", None)]),
    ],
)
def test_destinations_as_they_are_typed(typed, expected):
    assert [(d.kind, d.conn_id, d.target) for d in destinations.parse(typed)] == expected


@pytest.mark.parametrize(
    "typed",
    [
        *(
            "ops",
            "ops@",
            "a@x.io;b@x.io",
            "slak",
            "slack:",
            "slack:#ops",
            "slack:T0/B0/hush",
            "url",
        ),
        *("hooks.slack.com/hush", "https:/x.io/hush", "https://x.io:port/hush", "https:///hush"),
        *("https://x.io/\0", "https://x.io/" + "hush" * 500, "a@x.io " * 21),
    ],
    ids=lambda typed: repr(typed[:30]),
)
def test_a_mistake_is_refused_without_repeating_a_url(typed):
    with pytest.raises(UserError, match="alert_to") as refused:
        destinations.parse(typed)
    assert "hush" not in str(refused.value)


def test_a_thousand_failures_are_all_named_in_one_message():
    names = [f"pipeline_{n}" for n in range(1000)]
    text = messages.for_slack(failures(*names), "https://x.io")["text"]
    assert text.startswith(f"[dagbeat] 1,000 runs failed: {', '.join(names[:3])} and 997 more\n")
    assert f"All 1,000: {', '.join(names)}\n" in text
    with_another_kind = failures(*names).plus(Summary.of([Alert("set_aside", NOW, "", "d")]))
    assert messages.as_text(with_another_kind, None).endswith(", ".join(names))


def test_a_summary_is_bounded_and_one_dag_or_kind_crowds_out_no_other():
    summary = failures(*["noisy"] * 50).plus(failures("quiet"))
    assert [alert.dag_id for alert in summary.examples] == ["noisy"] * 9 + ["quiet"]
    for page in range(3):
        names = (f"{page}{n:0>240}" for n in range(1000))
        summary = summary.plus(failures(*names, detail="x" * MAX_DETAIL))
    summary = summary.plus(Summary.of([Alert("load_error", NOW, "no", source="s", file="f.py")]))
    assert summary.counts == {"run_failed": 3051, "load_error": 1}
    assert len(msgspec.json.encode(summary)) < 300_000
    text = messages.for_slack(summary, "https://x.io")["text"]
    assert len(text) < 40_000 and "path=f.py" in text and "All 3,051: noisy (50), quiet" in text


@pytest.mark.parametrize(
    "name", ["a\r\nBcc: x@x.io", "=?utf-8?q?=0ABcc:_x?=", "é\u2028\x1b", "=?" * 99]
)
def test_a_name_stays_text_in_a_header(name):
    subject = messages.subject(failures(name))
    assert compose({"Subject": subject}, "", "utf-8", (), "mixed")["Subject"] == subject


def test_when_an_outbox_is_due():
    def seconds_until_due():
        return next(n for n in range(999) if outbox.is_due(NOW + timedelta(seconds=n)))

    outbox, waits = Outbox(), []
    assert not outbox.is_due(NOW, hurry=True)
    for error in [*["down"] * 8, None]:
        outbox.add(failures("d"), NOW)
        waits.append(seconds_until_due())
        assert outbox.begin("mine", NOW).total == len(waits)
        outbox.end("another's", None, NOW, INTERVAL)
        outbox.end("mine", error, NOW, INTERVAL)
    assert (waits, outbox.unsent) == ([2, 5, 10, 20, 40, 80, 160, 300, 300], 0)
    outbox.add(failures("d"), NOW)
    assert seconds_until_due() == 300
    assert outbox.is_due(NOW - timedelta(days=1))  # the clock has been set back
    outbox.restart(timedelta(seconds=30))
    assert seconds_until_due() == 30
