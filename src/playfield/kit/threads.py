"""Share a batch between threads.

These threads sleep when idle. OpenMP's spin instead, which makes them slower than one thread on a busy laptop.
"""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context

MAX_THREADS = 64
_pool = ThreadPoolExecutor(MAX_THREADS, "playfield")  # starts a thread only when none is idle
_sharers = ContextVar("sharers", default=1)  # how many calls are running beside each other, around this one


def map_slices[Result](work: Callable[[slice], Result], count: int, threads: int, smallest: int = 1) -> list[Result]:
    """Call `work` on even slices of `range(count)` at once: at most `threads`, none shorter than `smallest`.

    Calls from within `work` share the threads between them.
    """
    parts = min(threads // _sharers.get(), count // smallest)
    if parts <= 1:
        return [work(slice(0, count))]
    edges = [count * part // parts for part in range(parts + 1)]
    first, *others = itertools.starmap(slice, itertools.pairwise(edges))
    token = _sharers.set(_sharers.get() * parts)
    futures = [_pool.submit(copy_context().run, work, part) for part in others]
    try:
        return [work(first), *(future.result() for future in futures)]
    except BaseException:
        wait(futures)  # they write into the caller's arrays
        raise
    finally:
        _sharers.reset(token)
