"""The leader: the one process that decides, in passes that are each one transaction.

Start with `engine`, which lists the duties of a pass in order. `passes` wires the duties together,
`state` has what they share, and `transaction` is their way to the database. The folders hold the
duties by subject.
"""
