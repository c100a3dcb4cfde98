"""How tasks are arranged in a DAG: edges, groups, and setups with their teardowns.

Start with `edges`, which implements `>>`. `task_graph` stores the edges.
"""
