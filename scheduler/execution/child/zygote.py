"""The process that has imported the SDK, and from which all others are forked.

Its one argument is the descriptor of its channel.
"""

import gc
import os
import sys

from dag_parser.loading import lone_fork
from dag_parser.spec.stored import KEY_VARIABLE
from scheduler.execution.child import output

# Enough for the interpreter to specialise an attempt's code here, and not in every child.
_WARM_UPS = 20


def main() -> None:
    gc.disable()  # until the imports are over, which leave little garbage
    lone_fork.import_with_optional_repairs()
    output.replace_streams()
    os.environ.pop(KEY_VARIABLE, None)

    # Only now, since these import `logging` and take hold of the streams.
    from dag_parser.running import preload
    from scheduler.execution.child.channel import Channel
    from scheduler.execution.child.forking import fork_on_request
    from scheduler.execution.child.rehearsal import Rehearsal
    from scheduler.execution.child.roles import take_role

    channel = Channel(int(sys.argv.pop()))
    preload()
    rehearsal = Rehearsal()
    for _ in range(_WARM_UPS):
        rehearsal.run(channel)
    gc.collect()
    gc.freeze()  # or a child's first collection would copy every page
    gc.enable()
    try:
        fork_on_request(channel)
    except ConnectionError:
        return
    try:
        take_role(channel, rehearsal)
    finally:
        os._exit(0)  # exit handlers and threads that users' code left must not hold this up


if __name__ == "__main__":
    main()
