"""Turns the ticks of clocks into firings. Start with `clocks`, which moves every cursor.

`dag_schedule` is a DAG's own schedule, and `triggers.cron` the other user of a clock.
"""
