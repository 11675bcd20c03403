"""Holding back Ctrl-C and its kin until work reaches a point where it can stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Gives a list of the signals that have come. Their Python handlers run when the block ends."""
    arrived: list[int] = []

    def note(number: int, _frame: FrameType | None) -> None:
        arrived.append(number)

    # Handlers run only in the main thread, so no other can be cut short by one.
    in_main_thread = threading.current_thread() is threading.main_thread()
    handled = [
        each for each in ENDING_SIGNALS if in_main_thread and callable(signal.getsignal(each))
    ]
    handlers = {each: signal.signal(each, note) for each in handled}
    try:
        yield arrived
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        for number in arrived:
            signal.raise_signal(number)
