"""The DAGs and the values that histories are made of."""

from datetime import UTC, datetime, timedelta, timezone
from textwrap import dedent

START = datetime(2026, 1, 1, 0, 10, tzinfo=UTC)
STEADY = "steady"  # it is in every history, and no step harms it

HEADER = """\
from datetime import datetime, timedelta
from dag_parser.dynamic.dag_context import *
from dag_parser.dynamic.triggers import *

def op(task_id="t", **kwargs):
    return PythonOperator(task_id=task_id, python_callable=print, **kwargs)

def mapped(task_id, over, **kwargs):
    partial = PythonOperator.partial(task_id=task_id, python_callable=print, **kwargs)
    return partial.expand(op_args=over.output)

a, b, c = Dataset("a"), Dataset("b"), Dataset("c")
told = {"on_success_callback": print, "on_failure_callback": print}
"""
BROKEN, GONE = "broken", "gone"  # in place of a version: the file fails to load, or is deleted
OVERLAPS = "skip", "queue", "wait", "cancel", "parallel"


def _versions(template, *choices):
    return [dedent(template).format(*each) for each in choices]


# By DAG, the versions that its file is edited to.
VERSIONS = {
    STEADY: [
        'with DAG("steady", schedule="*/30 * * * *", start_date="2026-01-01", max_active_runs=2):'
        " op()"
    ],
    "feed": _versions(
        'with DAG("feed", schedule="@hourly", start_date="2025-12-31 23:00", {}): {}',
        ("max_active_runs=2", 'op("get", retries=1, retry_delay=60) >> op("put", outlets=[a])'),
        ("max_active_runs=1", 'op("put", outlets=[a, b], rerun_if_interrupted=False)'),
        (
            "fail_fast=True, max_active_runs=2, **told",
            '[op("get"), op("other", retries=1, retry_delay=0)] >> op("put", outlets=[a])',
        ),
    ),
    "latest": _versions(
        """
        with DAG("latest", schedule="*/20 * * * *", start_date="2026-01-01", max_active_runs=1, {}):
            op(outlets=[b], {})
        """,
        ('catchup="off"', "retries=1, retry_delay=30, on_retry_callback=print"),
        ('catchup="once", max_consecutive_failed_dag_runs=2', ""),
        ('catchup="once", wait_for=a, wait_timeout=300', ""),
    ),
    "ledger": _versions(
        """
        with DAG("ledger", schedule="@hourly", start_date="2025-12-31 22:00", max_active_runs={},
                 triggers=[Change([a], overlap="skip"), Webhook(overlap="skip")]):
            {}
        """,
        (2, "op(depends_on_past=True)"),
        (1, 'op("first") >> op(depends_on_past=True, retries=1, retry_delay=0)'),
        (3, 'op(depends_on_past=True, wait_for_downstream=True) >> op("last")'),
    ),
    "each": _versions(
        'with DAG("each", schedule={{"datasets": [a], "group_by": "event"}}): {}',
        ("op(outlets=[c])",),
        ('EmptyOperator(task_id="t", outlets=[c])',),
    ),
    "periods": _versions(
        """
        with DAG("periods", schedule={{"datasets": {}, "group_by": "hour"}}, {}):
            op("read", inlets=[b.lookback("1h")]) >> op(outlets=[c], {})
        """,
        ("[a]", "max_active_runs=1", ""),
        ("a | b", 'timezone="Asia/Kolkata"', "depends_on_past=True"),
        ("[a]", 'repair_within="3h"', "retries=1, retry_delay=0"),
    ),
    "both": _versions(
        'with DAG("both", schedule={}, max_active_runs={}): op({})',
        ("a & b", 1, ""),
        ("a | b", 2, "retries=1, retry_delay=10"),
    ),
    "change": _versions(
        """
        with DAG("change", max_active_runs=2, triggers=[Change([a], overlap="{}", {})]):
            op()
        """,
        *((overlap, "") for overlap in OVERLAPS),
        ("queue", "debounce=20"),
        ("wait", 'predicate="artifact.n * 2 > 1", max_waiting=1'),
    ),
    "alert": _versions(
        """
        threshold = Threshold("artifact.n != 0", datasets=[a], acknowledged=True, cooldown={},
                              input_mappings={{"n": "artifact.n"}})
        with DAG("alert", writeback=True, runs_as="bot", triggers=[threshold],
                 params={{"n": Param(1, type="number", multipleOf=0.01)}}):
            HttpWriteback(task_id="t", url="http://127.0.0.1:9/never-called", payload={{}})
        """,
        (0,),
        (120,),
    ),
    "follower": _versions(
        """
        with DAG("follower", triggers=[OnDag("feed", status="any", pass_outputs=True, {})]):
            op()
        """,
        ("",),
        ('overlap="cancel", backfills=True',),
        ('overlap="queue"',),
    ),
    "ticker": _versions(
        """
        cron = Cron("*/15 * * * *", overlap="{0}", catchup="{1}")
        with DAG("ticker", max_active_runs=2, triggers=[cron, Webhook(overlap="{0}")]):
            op()
        """,
        *zip(OVERLAPS, ("off", "once", "all", "off", "once"), strict=True),
    ),
    "polled": [
        'with DAG("polled", triggers=[Condition("true", poll_interval="20m", every_true=True)]):'
        " op()"
    ],
    "pooled": _versions(
        """
        with DAG("pooled", schedule="@hourly", start_date="2026-01-01", {}):
            [op("x", pool="db"), op("y", pool="db", {}), op("z", max_active_tis_per_dag=1)]
        """,
        ("", "pool_slots=2, priority_weight=5"),
        ("max_active_tasks=2", "retries=1, retry_delay=0"),
    ),
    "fan": _versions(
        'with DAG("fan", schedule="@hourly", start_date="2026-01-01"): {}',
        ('mapped("each", op("list"), pool="db") >> op("sum", trigger_rule="none_failed")',),
        ('mapped("each", op("list"), max_active_tis_per_dag=1, retries=1, outlets=[a])',),
        ('op("list") >> op("each")',),
    ),
    "guarded": _versions(
        """
        with DAG("guarded", schedule="@hourly", start_date="2026-01-01", max_active_runs=1, {}):
            up = op("up")
            up >> op("work", {}) >> op("down").as_teardown(setups=up)
        """,
        ("dagrun_timeout=timedelta(minutes=10), **told", "**told"),
        ("on_sla_miss_callback=print", "sla=timedelta(minutes=4), retries=1, retry_delay=20"),
        ('on_sla_miss_callback=print, deadlines=SucceededBy("00:30")', 'pool="db"'),
    ),
    "child": _versions(
        'with DAG("child", schedule=None, max_active_runs=1, {}): op()',
        ("",),
        ('params={"n": Param(1, type="number", multipleOf=0.01)}',),
    ),
    "pulled": _versions(
        'with DAG("pulled", schedule=None, {}): op(inlets=[{}])',
        ('demand=Tide("40m")', "b"),
        ("", "a"),
    ),
    "moved": _versions(
        'with DAG("moved", max_active_runs=2, {}): op()',
        ('schedule="@hourly", start_date="2025-12-31 23:00"',),
        ('schedule=timedelta(minutes=25), start_date="2026-01-01", timezone="Asia/Kathmandu"',),
        ('schedule="@once", start_date="2026-01-01"',),
        ('schedule=[b], end_date="2026-01-01 00:40"',),
    ),
    "extreme": _versions(
        'with DAG("extreme", {}): op({})',
        (
            'schedule="@hourly", start_date=datetime.min, end_date=datetime.max, catchup="once"',
            "retries=2, retry_delay=timedelta(days=3650)",
        ),
        ('schedule="@daily", start_date=datetime.max', "priority_weight=2**31 - 1"),
    ),
}

# DAGs that affect each other. A history has one or two of these.
GROUPS = [
    ("feed", "each"),
    ("feed", "periods"),
    ("feed", "periods", "pulled"),
    ("feed", "follower"),
    ("feed", "latest", "both"),
    ("feed", "ledger"),
    ("feed", "pulled"),
    ("latest", "pulled"),
    ("ledger",),
    ("change",),
    ("change", "alert"),
    ("feed", "alert"),
    ("feed", "change"),
    ("ticker", "child"),
    ("ticker",),
    ("pooled", "fan"),
    ("pooled", "guarded"),
    ("fan", "each"),
    ("guarded", "child"),
    ("moved", "child"),
    ("extreme", "polled"),
]

# The first tick and the minutes between ticks, written out apart from the scheduler.
_MIDNIGHT = START.replace(minute=0)
SCHEDULES = {
    STEADY: (_MIDNIGHT, 30),
    "feed": (_MIDNIGHT - timedelta(hours=1), 60),
    "latest": (_MIDNIGHT, 20),
    "ledger": (_MIDNIGHT - timedelta(hours=2), 60),
    "pooled": (_MIDNIGHT, 60),
    "fan": (_MIDNIGHT, 60),
    "guarded": (_MIDNIGHT, 60),
}
CRON_TRIGGERS = {"ticker": (START + timedelta(minutes=5), 15)}
CONSUMERS = {"each": {"a"}, "both": {"a", "b"}}

# Steps name their values, which keeps a printed history short. "plain" is the only harmless one.
JSON = {
    "plain": '{"n": 1}',
    "nan": '{"n": NaN}',
    "infinite": '{"n": -Infinity}',
    "huge": '{"n": 1' + "0" * 5000 + "}",
    "past_a_float": '{"n": 1' + "0" * 400 + "}",
    "past_64_bits": f'{{"n": {2**64}}}',
    "nul": r'{"n": "\u0000", "\u0000": 1}',
    "surrogate": r'{"n": "\ud800"}',
    "long": '{"n": "' + "x" * 100_000 + '"}',
}
TEXTS = {
    "plain": "plain",
    "nul": "a\0b",
    "empty": "",
    "unusual": "€ \N{FIRE} %s {x} '\"\\\n",
    "long": "".join(f"{n**3:x}" for n in range(3000)),  # Postgres cannot compress it into an index
}
DATES = {
    "plain": START - timedelta(minutes=40),
    "first": datetime.min.replace(tzinfo=UTC),
    "last": datetime.max.replace(tzinfo=UTC),
    "before_first": datetime.min.replace(tzinfo=timezone(timedelta(hours=14))),
    "after_last": datetime.max.replace(tzinfo=timezone(timedelta(hours=-12))),
    "early": datetime(1900, 1, 1, tzinfo=UTC),
    "late": datetime(8999, 12, 31, 23, 59, 59, 999_999, tzinfo=UTC),
}


def source(dag_id, version, suffix=""):
    text = f"DAG({dag_id!r}" if version == BROKEN else VERSIONS[dag_id][version]
    if suffix:
        text = text.replace(f'DAG("{dag_id}"', f'DAG("{dag_id}~{suffix}", previous_ids="{dag_id}"')
    return f"{HEADER}{text}\n"


def first_id(dag_id):
    """Steps and checks know a DAG by this, however it is renamed."""
    return dag_id and dag_id.partition("~")[0]


def ticks(first, minutes, through):
    period = timedelta(minutes=minutes)
    return [first + n * period for n in range((through - first) // period + 1)]
