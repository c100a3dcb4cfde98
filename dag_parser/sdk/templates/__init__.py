"""Jinja templates in the fields of tasks and notifiers: finding, checking and rendering them.

Start with `templater`, whose methods call `rendering`. Jinja is imported only when it is needed.
"""
