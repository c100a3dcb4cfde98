"""The fork server: the process that has imported the SDK, and from which tasks are forked.

Its argument is the descriptor of its channel. With `--attempt` before that, it forks nothing and
runs one attempt itself. With `--fresh`, it starts each child as such an interpreter.
"""

import gc
import os
import sys

from dag_parser.runtime.log_files import output
from dag_parser.spec.variables import PRIVATE_VARIABLES


def main() -> None:
    """Import and warm up the SDK, and then fork on request until the supervisor goes away."""
    gc.disable()  # until the imports are over, which leave little garbage
    output.replace_streams()
    for name in PRIVATE_VARIABLES:
        os.environ.pop(name, None)

    # Only now, since these import `logging` and take hold of the streams.
    from dag_parser.runtime.fork_server.channel import Channel
    from dag_parser.runtime.fork_server.child import run_child, spawn_attempt
    from dag_parser.runtime.fork_server.exit_handlers import forget_exit_handlers
    from dag_parser.runtime.fork_server.fork_loop import fork_on_request
    from dag_parser.runtime.fork_server.messages import FRESH, ONE_ATTEMPT, Loaded
    from dag_parser.runtime.fork_server.multiprocessing_spawn import watch_for_spawning
    from dag_parser.runtime.fork_server.warm_up import preload

    channel = Channel(int(sys.argv.pop()))
    output.guard_against_truncation()
    watch_for_spawning()
    if sys.argv[-1] == ONE_ATTEMPT:
        sys.argv.pop()
        if os.getsid(0) != os.getpid():
            os.setsid()
        gc.enable()
        run_child(channel)
    preload(channel)
    forget_exit_handlers()
    # Or a child's first collection would copy every page. One now would leave holes in many pages,
    # which each child would then fill and so copy.
    gc.freeze()
    gc.enable()
    try:
        channel.send(Loaded())
        request = fork_on_request(channel, spawn_attempt if sys.argv[-1] == FRESH else None)
    except ConnectionError:
        return
    run_child(channel, request)


if __name__ == "__main__":
    main()
