"""The leader's duties for tasks and their processes. Start with `dispatch`, and then `attempts`."""
