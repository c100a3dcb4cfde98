"""The process that has imported the SDK, and from which all others are forked.

Its one argument is the descriptor of its channel.
"""

import gc
import os
import sys

from dag_parser.running import preload
from scheduler.execution.child import output
from scheduler.execution.child.channel import Channel
from scheduler.execution.child.forking import fork_on_request
from scheduler.execution.child.roles import take_role


def main() -> None:
    channel = Channel(int(sys.argv.pop()))
    output.replace_streams()
    preload()
    gc.collect()
    gc.freeze()  # or a child's first collection would copy every page
    try:
        fork_on_request(channel)
    except ConnectionError:
        return
    try:
        take_role(channel)
    finally:
        os._exit(0)  # exit handlers and threads that users' code left must not hold this up


if __name__ == "__main__":
    main()
