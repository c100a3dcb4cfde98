"""The process that has imported the SDK, and from which all others are forked.

Its one argument is the descriptor of its channel.
"""

import gc
import os
import sys

from dag_parser.fork_server import output
from dag_parser.loading import lone_fork
from dag_parser.spec.stored import KEY_VARIABLE

# Enough for the interpreter to specialise an attempt's code here, and not in every child.
_WARM_UPS = 20


def main() -> None:
    gc.disable()  # until the imports are over, which leave little garbage
    lone_fork.import_with_optional_repairs()
    output.replace_streams()
    os.environ.pop(KEY_VARIABLE, None)

    # Only now, since these import `logging` and take hold of the streams.
    from dag_parser.fork_server.channel import Channel
    from dag_parser.fork_server.forking import fork_on_request
    from dag_parser.fork_server.messages import Loaded
    from dag_parser.fork_server.roles import take_role
    from dag_parser.fork_server.warm_up import WarmUp
    from dag_parser.running import preload

    channel = Channel(int(sys.argv.pop()))
    preload()
    output.guard_against_truncation()
    warm_up = WarmUp()
    for _ in range(_WARM_UPS):
        warm_up.run(channel)
    gc.collect()
    gc.freeze()  # or a child's first collection would copy every page
    gc.enable()
    try:
        channel.send(Loaded(forkable=True))
        fork_on_request(channel)
    except ConnectionError:
        return
    try:
        take_role(channel, warm_up)
    finally:
        os._exit(0)  # exit handlers and threads that users' code left must not hold this up


if __name__ == "__main__":
    main()
