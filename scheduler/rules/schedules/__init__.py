"""Decisions about clocks. Start with `schedule`, which has the ticks, and then `ticks`."""
