"""Turn Ctrl+C into a request to stop, so that a run is saved between two steps and not in the middle of one."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def deferred_interrupts() -> Iterator[Callable[[], bool]]:
    """Yields a function that says whether a stop was asked for. Asking twice stops at once."""
    asked = threading.Event()

    def on_signal(number: int, _: object) -> None:
        if asked.is_set() and number in (signal.SIGINT, signal.SIGTERM):  # a terminal that closes hangs up twice
            raise KeyboardInterrupt
        asked.set()

    can_listen = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # not under nohup
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, on_signal) for number in numbers if can_listen}
    try:
        yield asked.is_set
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
