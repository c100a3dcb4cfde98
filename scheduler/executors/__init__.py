"""Starts attempts and reports how they end, on this host or on others.

Start with `protocol`, the one interface that the engine knows. `local` and `celery` implement it,
`combined` uses both at once, and `embedded` serves `dags test` and `simulate`. Wherever an attempt
runs, a `supervisor` manages its process.
"""
