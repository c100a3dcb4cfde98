"""The least of pytest that lets the providers' examples load."""

from types import SimpleNamespace

mark = SimpleNamespace(skipif=lambda *_, **__: None)


def skip(reason, **_):
    raise RuntimeError(f"The example skips itself: {reason}")
