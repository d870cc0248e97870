"""The viewer as tests drive it: a show with no clock, or a server on a thread."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from playfield.viewer.programme import CHOSEN, Entry, Programme, default_model
from playfield.viewer.requests import Request
from playfield.viewer.show import Show, Venue


class Tab:
    """A show whose time passes only when it is told to."""

    def __init__(self, env=None, mode="watch", model=None, side=None, log=None, run=None, **parameters):
        entry = Entry("chosen", model or default_model(env), env, parameters=parameters, run=run)
        self.messages = []
        self.show = Show(Venue(Programme(entry, None), log=log), self.messages.append)
        self.ask(choice={"entry": CHOSEN, "mode": mode, "side": side})

    def ask(self, **request):
        self.show.handle(Request.model_validate(request))

    def wait(self, seconds):
        for _ in range(round(seconds * 100)):
            self.show.advance(0.01 + 1e-9)

    def hold(self, *keys, seconds):
        self.ask(keys=list(keys))
        self.wait(seconds)

    def told(self, kind):
        return next(message[kind] for message in reversed(self.messages) if kind in message)

    @property
    def table(self):
        return self.show.staging.table

    @property
    def state(self):
        return self.table.batch.buffers.states[:1].copy()[0]

    @property
    def about(self):
        return self.show.frame()[0]


@contextmanager
def served(command, *arguments, **options):
    """Yields the page's address."""
    stop, urls = threading.Event(), queue.SimpleQueue()
    options = {"port": 0, **options, "open_browser": False, "on_ready": urls.put, "stop": stop}
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(command, *arguments, **options)
        running.add_done_callback(lambda _: urls.put(None))
        try:
            yield urls.get() or running.result()
        finally:
            stop.set()
            running.result()
