"""`playfield watch` and `playfield play`: check the request, serve the page, and open it."""

import asyncio
import logging
import os
import threading
import webbrowser
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from playfield.config.reading import plain_parameters
from playfield.envs.catalog import game_class, is_compiled, is_environment, is_own, name_of, portable
from playfield.formats.demo_log import DemoLog
from playfield.formats.outputs import check_output_path
from playfield.run.choosing import model_and_game
from playfield.run.demos import PathLike, claim_demo
from playfield.run.folder import RunFolder
from playfield.run.hardware import one_torch_thread
from playfield.run.interrupts import deferred_interrupts
from playfield.run.players import load_player
from playfield.run.progress import showing_messages
from playfield.spec.errors import PlayfieldError
from playfield.viewer.programme import CHOSEN, Entry, Programme, default_model
from playfield.viewer.requests import Choice
from playfield.viewer.server import HOST, listen, serving
from playfield.viewer.show import Venue
from playfield.viewer.staging import Staging

PORT = 8642
Listener = Callable[[str], object]


class Recorded(NamedTuple):
    path: Path
    episodes: int


def watch(
    model: object = None,
    *,
    env: object = None,
    against: PathLike | None = None,
    behavior: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    deterministic: bool = False,
    seed: int = 0,
    results_dir: PathLike = "results",
    port: int = PORT,
    open_browser: bool = True,
    on_ready: Listener = lambda url: None,
    stop: threading.Event | None = None,
) -> None:
    """Show any MODEL, a game's own agent, or with neither a gallery of the games and the runs, until Ctrl+C or `stop`.

    `on_ready` hears the page's address.
    """
    if model is None and env is None:
        if against or behavior or parameters or deterministic:
            raise PlayfieldError("Name a MODEL or a game to watch with those options. The gallery takes none.")
        venue = Venue(Programme(None, Path(results_dir)), seed=seed)
    else:
        game = None if env is None else name_of(env)
        title = name_of(model) if model is not None else game or ""
        name = default_model(title) if model is None else _model_named(title, results_dir)
        game = game or (title if is_own(title) or (is_environment(title) and not _run_of(name)) else None)
        rival = _model_named(against, results_dir) if against else None
        entry = Entry(portable(title), name, game, rival, plain_parameters(parameters), _run_of(name), deterministic)
        opening = Choice(entry=CHOSEN, side=behavior)
        if not entry.run or entry.run.read_log("training_status"):  # otherwise the page waits for a checkpoint
            Staging(entry, opening, load_player(name)).close()
        venue = Venue(Programme(entry, None), opening, seed=seed)
    _serve(venue, port, open_browser, on_ready, stop)


def play(
    game: object,
    *,
    against: PathLike | None = None,
    behavior: str | None = None,
    record: PathLike | None = None,
    force: bool = False,
    parameters: Mapping[str, Any] | None = None,
    seed: int = 0,
    results_dir: PathLike = "results",
    port: int = PORT,
    open_browser: bool = True,
    on_ready: Listener = lambda url: None,
    stop: threading.Event | None = None,
) -> Recorded | None:
    """Play by keyboard, as `behavior`, until Ctrl+C or `stop`. Returns the recording, if it has an episode."""
    name = name_of(game)
    if not is_environment(name) or is_compiled(name):
        game_class(name)
    path = None if record is None else claim_demo(record, force)
    if path:
        check_output_path(path, "recording", [".demo"])
    model = _model_named(against, results_dir) if against else default_model(name)
    entry = Entry(portable(name), model, name, parameters=plain_parameters(parameters), run=_run_of(model))
    opening = Choice(entry=CHOSEN, mode="versus" if against else "play", side=behavior)
    with closing(Staging(entry, opening, load_player(model))) as staging:
        env = staging.table.env
        log = DemoLog(path, staging.behavior, env.behaviors[staging.home], replace=force) if path else None
    try:
        _serve(
            Venue(Programme(entry, None), opening, log, env.steps_per_second, seed), port, open_browser, on_ready, stop
        )
    finally:
        if log:
            log.close()
    return Recorded(log.path, log.episodes) if log and log.episodes else None


def _model_named(name: PathLike, results_dir: PathLike) -> str:
    """A run's id becomes its path, and the name of a game that no run has becomes that game's own agent."""
    name = os.fspath(name)
    if is_own(name):
        return model_and_game(name, None, Path(results_dir))[0]
    if name in ("scripted", "random") or _run_of(name):
        return name
    if _run_of(inside := os.fspath(Path(results_dir, name))):
        return inside
    return default_model(name) if is_environment(name) else name


def _run_of(model: str) -> RunFolder | None:
    return run if (run := RunFolder(Path(model))).is_run() else None


def _serve(venue: Venue, port: int, open_browser: bool, on_ready: Listener, stop: threading.Event | None) -> None:
    async def until_stopped(interrupted: Callable[[], bool]) -> None:
        async with serving(venue, listener):
            url = f"http://{HOST}:{listener.getsockname()[1]}/"
            logging.getLogger("playfield").info(f"Playfield is at {url} until you press Ctrl+C.")
            on_ready(url)
            if open_browser:  # some browsers don't return until they close
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            while not (interrupted() or (stop and stop.is_set())):
                await asyncio.sleep(0.1)

    # The server has a thread of its own, since a notebook's already runs a loop.
    with (
        showing_messages(),
        listen(port) as listener,
        one_torch_thread(),
        deferred_interrupts() as interrupted,
        ThreadPoolExecutor(1, "playfield server") as pool,
    ):
        served = pool.submit(asyncio.run, until_stopped(interrupted))
        while not wait([served], timeout=0.1).done:  # on Windows an endless wait is deaf to Ctrl+C
            pass
        served.result()
