"""The leader's handling of declared and added triggers, with a module for each kind.

Start with `registry`, which loads the triggers and passes each to its kind. `base` has what a kind
can implement, and `firings` turns a firing into a run. `polled` serves every polled kind.
"""
