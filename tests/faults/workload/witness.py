"""What every task under test does: leave evidence that owes nothing to the scheduler.

It works in the scheduler's current folder. Each attempt takes the next turn, and is held for as
long as its turn is greater than the size of the file `gate`.
"""

import fcntl
import json
import os
import signal
import sys
import time

# A killed process runs no more code, but keeps its locks until the kernel has cleared it away.
DYING_SECONDS = 2
BEAT_SECONDS = 0.04


def _append(name, data):
    with open(name, "ab", buffering=0) as file:
        file.write(data)
        return file.tell()


def _locked(file):
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def testify(dag_id, run_id, task_id, try_number, date, *, sources=(), straggler=False):
    attempt = [dag_id, run_id, task_id, int(try_number)]

    def stamp(kind, **more):
        _append("stamps", json.dumps({"kind": kind, "attempt": attempt, **more}).encode() + b"\n")

    turn, host = _append("turns", b"."), os.uname().nodename
    place = {"serve": int(os.environ["FAULT_SERVE"]), "host": host, "group": os.getpgid(0)}
    stamp("start", turn=turn, date=date, at=time.time(), **place)
    with open(f"locks/{host} {dag_id} {run_id} {task_id}", "w") as lock:
        deadline = time.monotonic() + DYING_SECONDS
        while not _locked(lock):
            if time.monotonic() > deadline:
                stamp("locked out")
                break
            time.sleep(BEAT_SECONDS)
        if straggler and not os.fork():
            os.close(1)
            while True:  # with the lock, until the scheduler ends the whole group
                signal.pause()
        print("output for the log " * 500)
        while turn > os.stat("gate").st_size:
            stamp("beat")
            time.sleep(BEAT_SECONDS)
        stamp("end", sources=list(sources))


def work(dag, run_id, task_id, try_number, ts, triggering_dataset_events):
    events = triggering_dataset_events.values() if run_id.startswith("dataset") else ()
    sources = [event.source_run_id for some in events for event in some]
    testify(dag.dag_id, run_id, task_id, try_number, ts, sources=sources)


AS_SCRIPT = (
    f"'{sys.executable}' -I -S '{__file__}' "
    "{{ dag.dag_id }} {{ run_id }} {{ task_id }} {{ try_number }} {{ ts }}; exit $?"
)

if __name__ == "__main__":
    testify(*sys.argv[1:], straggler=True)
