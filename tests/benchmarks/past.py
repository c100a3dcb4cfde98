"""Years of finished runs, written straight into dagbeat's tables."""

from tests.benchmarks.deployment import Failure

_RUNS = """
INSERT INTO runs (dag_id, run_id, run_type, state, clock, tick, logical_date, data_interval_start,
                  data_interval_end, conf, version_id, snapshot, created_at, started_at, ended_at)
SELECT dag_id, 'scheduled__' || to_char(tick, 'YYYY-MM-DD"T"HH24:MI:SS"+00:00"'), 'scheduled',
       'success', 'schedule', tick, tick, tick - interval '1 hour', tick, '{}', version_id,
       snapshot, tick, tick, tick + interval '1 minute'
FROM generate_series(1, %s::int) AS n
CROSS JOIN LATERAL (SELECT timestamptz '2025-01-01 00:00Z' - n * interval '1 hour') AS t(tick)
JOIN unnest(%s::text[]) WITH ORDINALITY AS owners(dag_id, turn) ON turn = 1 + mod(n, %s::int)
JOIN dags USING (dag_id)
JOIN sources ON sources.name = dags.source
ORDER BY tick
"""
_TASKS = """
INSERT INTO tasks (run, task_id, map_index, state, try_number, dormant, failures, interruptions,
                   started_at, ended_at)
SELECT id, 't' || n, -1, 'success', 1, false, 0, 0, started_at, ended_at
FROM runs, generate_series(0, %s::int - 1) AS n
"""
_ATTEMPTS = """
INSERT INTO attempts (run, task_id, map_index, try_number, token, state, host, pid, born,
                      started_at, ended_at)
SELECT run, task_id, map_index, 1, md5(run || task_id), 'success', 'retired-host', 4000, 0,
       started_at, ended_at
FROM tasks
"""
_HISTORY = """
INSERT INTO history (dag_id, trigger_id, at, outcome, run_id, count, first_tick, last_tick)
SELECT dag_id, clock, tick, 'started', run_id, 1, tick, tick FROM runs ORDER BY id
"""


def load(system, owners, runs, tasks_per_run):
    """The DAGs in `owners` take the runs in turn. They must be ingested, and never have run."""
    system.sql(_RUNS, runs, owners, len(owners))
    system.sql(_TASKS, tasks_per_run)
    system.sql(_ATTEMPTS)
    system.sql(_HISTORY)
    if (rows := system.sql("SELECT count(*) FROM attempts")[0][0]) != runs * tasks_per_run:
        raise Failure(f"Loaded {rows:,} task rows of {runs * tasks_per_run:,}.")
    # Postgres would have done both long ago, and must not do them during the measurement.
    system.sql("VACUUM ANALYZE runs, tasks, attempts, history")
    system.sql("CHECKPOINT")
