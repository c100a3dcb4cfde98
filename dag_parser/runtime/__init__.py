"""The code that runs inside a task's process. Start with `dispatch`, then `attempts`.

`fork_server` starts these processes, and `snapshots` gives them their run's version of the code.
Each `__init__` here imports nothing, since the scheduler uses a few of the modules too.
"""
