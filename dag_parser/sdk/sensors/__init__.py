"""Sensors, which are tasks that wait for a condition, and related triggers. Start at `base`."""
