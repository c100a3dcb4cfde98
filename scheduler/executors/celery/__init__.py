"""Runs attempts on other hosts: on Celery workers, or under an earlier leader's supervisor.

Start with `executor`. The leader and its workers exchange `messages` through Postgres, and the
`broker` carries only tokens. A worker's main loop is in `scheduler.worker`.
"""
