"""Time drawing on one core, in CPU time: a textured room as an agent's observation, and each game's picture."""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from reporting import OUT, package_versions, print_table, write_json

from playfield.envs.catalog import load_game
from playfield.kit import depth
from playfield.kit.art import Art
from playfield.kit.batch import GameBatch
from playfield.kit.compiling import compiled
from playfield.kit.poses import posed
from playfield.kit.scene import Scene, clear, new_scene
from playfield.kit.solids import WHITE, cuboid, fog, perspective, quad, sky

GAMES = ("racer", "hummingbird", "chase")
SIDES = (84, 168)
VIEWS = 500
PICTURES, STEPS_BETWEEN = 40, 10
CELLS, CELL = 5, 5.0  # the room is this many cells of this size each way


def bricks(colour: tuple[int, int, int]) -> np.ndarray:
    rows, columns = np.indices((64, 64))
    mortar = (rows % 16 < 2) | ((columns + rows // 16 * 16) % 32 < 2)
    return (np.where(mortar, 0.5, 1.0) * np.random.default_rng(0).uniform(0.8, 1.0, (64, 64)))[..., None] * colour


ART = Art()
WALL, FLOOR, CRATE = (ART.texture(bricks, colour) for colour in [(240, 150, 120), (190, 200, 215), (240, 210, 110)])


def draw_room(scene: Scene, view: int) -> None:
    """156 solids, with no help from the game in skipping those out of sight. The camera walks round, turning."""
    angle, half = 2 * math.pi * view / VIEWS, CELLS * CELL / 2
    perspective(scene, posed((7 * math.sin(angle), 3.5, 7 * math.cos(angle)), 7 * angle, 0.25), math.radians(70), 0.1)
    sky(scene, 0x101018, 0x101018)
    fog(scene, 10.0, 60.0)
    for cell in range(CELLS * CELLS):
        x, z = (cell % CELLS + 0.5) * CELL - half, (cell // CELLS + 0.5) * CELL - half
        quad(scene, (x, 0.0, z), (CELL, 0.0, 0.0), (0.0, 0.0, CELL), WHITE, FLOOR, CELL)
        quad(scene, (x, 2 * CELL, z), (CELL, 0.0, 0.0), (0.0, 0.0, -CELL), WHITE, FLOOR, CELL)
        cuboid(scene, (x + 1.0, 0.6, z - 1.0), (1.2, 1.2, 1.2), WHITE, 1.0 * cell, CRATE, 0.0)
    for wall in range(4):
        yaw = wall * math.pi / 2
        _, right, _, out = posed((0.0, 0.0, 0.0), yaw, 0.0)
        for cell in range(CELLS):
            aside = (cell + 0.5) * CELL - half
            x, z = out[0] * half + right[0] * aside, out[2] * half + right[2] * aside
            for y in (CELL / 2, 1.5 * CELL):
                quad(scene, (x, y, z), (right[0] * CELL, 0.0, right[2] * CELL), (0.0, CELL, 0.0), WHITE, WALL, CELL)
            cuboid(scene, (x, CELL, z), (0.8, 2 * CELL, 0.8), WHITE, yaw, FLOOR, CELL)
            cuboid(scene, (x, 0.25, z), (CELL, 0.5, 0.4), WHITE, yaw, FLOOR, CELL)
    cuboid(scene, (0.0, 1.0, 0.0), (3.0, 2.0, 3.0), WHITE, 0.0, WALL, CELL)


def observe_room(scene: Scene, canvas: depth.Canvas, frames: np.ndarray) -> None:
    for view in range(VIEWS):
        clear(scene, frames.shape[2], frames.shape[1])
        draw_room(scene, view)
        depth.rasterise(scene, canvas, frames[view % len(frames)])


def measure_room(side: int, repeats: int) -> dict[str, Any]:
    scene, frames, observe = new_scene(), np.empty((8, side, side, 3), np.uint8), compiled(observe_room)
    canvas = depth.new_canvas(scene, ART.pack(), side)
    observe(scene, canvas, frames)
    seconds = statistics.median(_seconds(lambda: observe(scene, canvas, frames)) for _ in range(repeats)) / VIEWS
    return {"side": side, "solids": int(scene.solid_count), "us": seconds * 1e6, "ns_a_pixel": seconds * 1e9 / side**2}


def measure_game(name: str) -> dict[str, Any]:
    batch = GameBatch(load_game(name, {}), 1)
    batch.reset(0)
    first, times = _seconds(lambda: batch.picture(0)), []
    for _ in range(PICTURES):
        for _ in range(STEPS_BETWEEN):
            batch.buffers.actions[:] = batch.scripted_actions()
            batch.step()
        times.append(_seconds(lambda: batch.picture(0)) * 1e3)
    return {"game": name, "median_ms": statistics.median(times), "slowest_ms": max(times), "first_seconds": first}


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _print(header: tuple[str, ...], rows: list[dict[str, Any]]) -> None:
    print_table(header, [[f"{cell:.1f}" if isinstance(cell, float) else cell for cell in row.values()] for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--what", choices=["room", "games"], help="both by default")
    parser.add_argument("--repeats", type=int, default=15, help="the room's figures are the median of this many walks")
    parser.add_argument("--json", type=Path, default=OUT / "drawing.json", help="where the details go")
    options = parser.parse_args()
    results: dict[str, Any] = {"versions": package_versions()}
    if options.what != "games":
        results["room"] = [measure_room(side, options.repeats) for side in SIDES]
        _print(("Room, pixels a side", "Solids", "Microseconds a frame", "Nanoseconds a pixel"), results["room"])
    if options.what != "room":
        results["games"] = [measure_game(name) for name in GAMES]
        _print(("Game, 960 x 540", "Median, ms", "Slowest, ms", "First picture, s"), results["games"])
    write_json(options.json, results)


if __name__ == "__main__":
    main()
