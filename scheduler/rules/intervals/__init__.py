"""Decides which data intervals are fresh, stale, failed or missing, and plans their repair.

Start with `staleness`. These rules read the past through `records.Records`, which the store
implements, so that they load only the part of it that they need.
"""
