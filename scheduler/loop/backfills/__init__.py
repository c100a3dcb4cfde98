"""The leader's duties for backfills. Start with `lanes`, which starts their runs."""
