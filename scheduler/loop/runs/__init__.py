"""The leader's duties for DAG runs. Start with `starts`, and then `advancing` and `lifecycle`."""
