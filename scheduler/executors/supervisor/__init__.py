"""Starts, watches and ends the processes of attempts on one machine.

Start with `protocol`, and then `supervisor`. A worker runs this code in its own process, and a
scheduler in a separate one. Nothing here may import the store.
"""
