"""A TCP relay on loopback that delays what passes through it, as a network between zones does."""

import multiprocessing
import queue
import socket
import threading
import time
from contextlib import contextmanager, suppress


def _pump(source, target, seconds):
    """Each piece leaves that long after it came, however many are on their way."""
    pieces = queue.SimpleQueue()

    def deliver():
        with suppress(OSError):
            while (piece := pieces.get())[1]:
                time.sleep(max(0, piece[0] - time.monotonic()))
                target.sendall(piece[1])
            target.shutdown(socket.SHUT_WR)

    threading.Thread(target=deliver, daemon=True).start()
    with suppress(OSError):
        while data := source.recv(2**16):
            pieces.put((time.monotonic() + seconds, data))
    pieces.put((0, b""))


def _relay(listening, port, round_trip):
    while True:
        ends = listening.accept()[0], socket.create_connection(("127.0.0.1", port))
        for source, target in (ends, ends[::-1]):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            arguments = source, target, round_trip / 2
            threading.Thread(target=_pump, args=arguments, daemon=True).start()


@contextmanager
def delayed(port, round_trip):
    """Yields a port that leads to `port`, with `round_trip` seconds added to each round trip."""
    with socket.create_server(("127.0.0.1", 0)) as listening:
        relay = multiprocessing.get_context("fork").Process(
            target=_relay, args=(listening, port, round_trip), daemon=True
        )
        relay.start()
        try:
            yield listening.getsockname()[1]
        finally:
            relay.kill()
            relay.join()
