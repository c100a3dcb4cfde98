"""`Variable`, `Connection` and `Secret`: values that are kept outside DAG files.

Start with `lookup`, which says where each value comes from.
"""
