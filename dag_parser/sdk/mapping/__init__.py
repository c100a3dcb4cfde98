"""Dynamic task mapping: one task or group that runs once for each element of a list.

Start with `partial`, which implements `partial()` and `expand()`. `expansion` makes the item that
is stored with each instance, and `stored_elements` and `digests` store one element of it.
"""
