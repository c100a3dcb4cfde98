"""Runs callbacks, in a process apart from the attempt's. Start with `callback_job`."""
