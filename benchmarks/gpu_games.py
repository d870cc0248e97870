"""Compile the games' own `reset`, `step` and `observe` for an NVIDIA GPU with numba-cuda, check them and time them.

Each GPU thread runs the kit's own loop for one instance. No game's source is changed. Cameras are left out, so a game
that is played from pixels moves and draws nothing. It needs `pip install numba-cuda[cu13]`, or `[cu12]`.
"""

import argparse
import os
import re
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from numba import cuda
from numba.cuda.extending import intrinsic
from numba.cuda.typing.typeof import typeof
from reporting import OUT, print_table, write_json

from playfield.envs.catalog import load_game
from playfield.kit import loops
from playfield.kit.batch import GameBatch
from playfield.kit.compiling import compiled
from playfield.kit.game import Game, World

GAMES = "racer", "hummingbird", "chase", "car-racing", "tower"
_BLOCK, _PLAYED, _TOLERANCE, _SECONDS, _STEPS_A_LAUNCH = 64, 200, 1e-3, 0.3, 50
_HOPPER = 9, 0


@intrinsic
def unchanged(typing_context: Any, kind: Any) -> Any:
    """In place of `borrowed`. An ordinary function can't return a tuple that holds a record."""
    return kind(kind), lambda context, builder, signature, arguments: arguments[0]


def kernel_for(game: Game) -> Any:
    own = {"reset_game": game.reset, "step_game": game.step, "observe_game": game.observe}
    advance = compiled(loops.advance, borrowed=unchanged, **own)  # numba-cuda compiles it again, from its source

    @cuda.jit
    def kernel(buffers: loops.Buffers, rules: Any, levels: Any, steps: int) -> None:
        instance = cuda.grid(1)
        for _ in range(steps if instance < len(buffers.states) else 0):
            advance(buffers, World(rules[0], levels), instance, instance + 1, True)

    return kernel


def on_device(value: Any, send: Callable[[np.ndarray], Any] = cuda.to_device) -> Any:
    if isinstance(value, tuple):
        items = [on_device(each, send) for each in value]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    if isinstance(value, np.ndarray):
        return send(value)
    return bool(value) if isinstance(value, np.bool_ | None) else value


def arguments_of(batch: GameBatch) -> tuple[Any, ...]:
    return batch.buffers, np.full(1, batch.world.rules, batch.world.rules.dtype), batch.world.levels


def played(game: Game, count: int, steps: int) -> GameBatch:
    """By the scripted player, whose next actions are waiting."""
    batch = GameBatch(game, count, os.cpu_count() or 1)
    batch.cameras = None
    batch.reset(101)
    for _ in range(steps):
        batch.buffers.actions[:] = batch.scripted_actions()
        batch.step()
    return batch


def agreement(game: Game, kernel: Any) -> float:
    """The share of steps, from the CPU's own states, after which observations, rewards and status are the CPU's.

    The first of them is a reset.
    """
    batch, same = played(game, 1024, 0), []
    batch.buffers.statuses[:] = loops.RESTART
    _, *world = on_device(arguments_of(batch))
    for step in range(_PLAYED):
        batch.buffers.actions[:] = batch.scripted_actions()
        if step % 10:
            batch.step()
            continue
        found, expected = on_device(batch.buffers), batch.buffers
        kernel[-(-batch.count // _BLOCK), _BLOCK](found, *world, 1)
        batch.step()
        errors = np.abs(found.observations.copy_to_host() - expected.observations).max((0, 2), initial=0)
        errors = np.maximum(errors, np.abs(found.rewards.copy_to_host() - expected.rewards).max(0))
        luck = found.states.copy_to_host()["random"] == expected.states["random"]
        same.append((errors < _TOLERANCE) & luck & (found.statuses.copy_to_host() == expected.statuses))
    return float(np.mean(same))


def calls_per_second(work: Callable[[], object], wait: Callable[[], None] = lambda: None) -> float:
    calls, start = 0, time.perf_counter()
    while time.perf_counter() - start < _SECONDS:
        work()
        wait()
        calls += 1
    return calls / (time.perf_counter() - start)


def speeds(game: Game, kernel: Any, count: int) -> dict[str, float]:
    """Steps a second, repeating the last actions. The GPU's observations stay there, and few launches are paid for."""
    batch = played(game, count, 20)
    arguments = on_device(arguments_of(batch))
    launch = kernel[-(-count // _BLOCK), _BLOCK]
    on_gpu = _STEPS_A_LAUNCH * calls_per_second(lambda: launch(*arguments, _STEPS_A_LAUNCH), cuda.synchronize)
    return {"games": count, "gpu": count * on_gpu, "cpu": count * calls_per_second(batch.step)}


def compile_ptx(kernel: Any, arguments: tuple[Any, ...]) -> None:
    """For an H100, with no GPU at hand. numba-cuda would ask the driver for one, to compile the functions called."""
    with mock.patch("numba.cuda.dispatcher.get_current_device", return_value=mock.Mock(compute_capability=_HOPPER)):
        types = tuple(map(typeof, on_device(arguments, send=np.asarray)))
        cuda.compile_ptx(kernel.py_func, types, cc=_HOPPER, abi="numba", device=False)


def measure(name: str, counts: list[int], only_compile: bool) -> dict[str, Any]:
    game = load_game(name, {})
    kernel, arguments, start = kernel_for(game), (*arguments_of(GameBatch(game, _BLOCK)), 0), time.perf_counter()
    try:
        if only_compile:
            compile_ptx(kernel, arguments)
            return {"compile_seconds": time.perf_counter() - start}
        kernel[1, _BLOCK](*on_device(arguments))
    except Exception as error:  # which kind depends on the stage that fails
        lines = [line.strip() for line in re.sub(r"\x1b\[[0-9;]*m", "", str(error)).splitlines()]
        cause = next((line for line in lines if line and not line.startswith("Failed in")), "")
        return {"error": f"{type(error).__name__}: {cause}", "details": lines}
    seconds = time.perf_counter() - start
    return {
        "compile_seconds": seconds,
        "agreement": agreement(game, kernel),
        "speeds": [speeds(game, kernel, count) for count in counts],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", nargs="*", default=GAMES, help="all the built-in ones by default")
    parser.add_argument("--counts", type=int, nargs="+", default=[512, 4096, 65536], help="instances to time")
    parser.add_argument("--only-compile", action="store_true", help="to PTX, which needs no GPU")
    parser.add_argument("--json", type=Path, default=OUT / "gpu_games.json", help="where the details go")
    options, rows = parser.parse_args(), []
    cuda.config.CUDA_ENABLE_NRT = True  # without it no function may make an array, or return a view of one
    warnings.filterwarnings("ignore", "Grid size")  # small batches are timed on purpose
    results = {name: measure(name, options.counts, options.only_compile) for name in options.games}
    for name, result in results.items():
        print(f"{name}: {result.get('error') or 'compiles'}")
        for each in result.get("speeds", ()):
            figures = (f"{each[key]:,.0f}" for key in ("games", "gpu", "cpu"))
            rows.append((name, f"{result['compile_seconds']:.0f}", f"{result['agreement']:.2%}", *figures))
    if rows:
        print_table(("Game", "Seconds to compile", "Steps as on the CPU", "Games", "GPU, steps a second", "CPU"), rows)
    write_json(
        options.json, {"gpu": None if options.only_compile else str(cuda.get_current_device().name), "games": results}
    )


if __name__ == "__main__":
    main()
