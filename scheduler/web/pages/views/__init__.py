"""A module for each page, with its route and its SQL. Start with `visit`, then `dags/`.

Nothing here writes, and a view loads only one page of each of its lists.
"""
