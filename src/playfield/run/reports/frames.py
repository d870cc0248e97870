"""What a network is shown: the game's frames, the same after `sensing`, and an auto-encoder's reconstructions."""

import io
import itertools
import warnings
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from playfield.envs.catalog import open_environment
from playfield.envs.sensing import SensedEnvironment
from playfield.formats.sheets import frame_sheet
from playfield.learn.collector import Collector
from playfield.run.players import Player
from playfield.run.reports.clips import SECONDS
from playfield.run.reports.groups import Run
from playfield.run.reports.setting import Setting
from playfield.run.stored import evenly
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

_SHOWN = 8
_DAMAGE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError, Image.DecompressionBombWarning)


class Sheet(NamedTuple):
    run: Run
    behavior: str
    png: bytes
    is_reconstructed: bool


def stored_frames(run: Run) -> list[Sheet]:
    """The picture that the auto-encoder stage left for each image sensor."""
    return [
        Sheet(run, name, _read_png(path), is_reconstructed=True)
        for name in run.config.behaviors
        for path in itertools.takewhile(Path.exists, (run.folder.reconstructions(name, i) for i in itertools.count()))
    ]


def played_frames(run: Run, player: Player, setting: Setting, seed: int) -> list[Sheet]:
    """From the seconds that the clips show. There are none if the images reach the network as they are."""
    if not player.sensing.changes_images:
        return []
    seen: defaultdict[tuple[str, int], list[tuple[Array, Array]]] = defaultdict(list)  # by behavior and sensor
    with open_environment(setting.env, 1, setting.held_out(1), player.sensing) as game:
        assert isinstance(game, SensedEnvironment)
        collector = Collector(game, player.actors(game, seed))
        collector.reset(seed)
        steps = range(max(round(SECONDS * game.steps_per_second), 1))
        shown = evenly(steps, _SHOWN)
        for number in steps:
            for name, step in collector.steps.items():
                pairs = zip(game.unfiltered[name].decisions.observations, step.decisions.observations, strict=True)
                for index, (before, after) in enumerate(pairs):
                    if number in shown and step.decisions and game.behaviors[name].sensors[index].kind == "image":
                        seen[name, index].append((before[0].copy(), after[0].copy()))
            collector.step()
    sheets = []
    for (name, index), frames in seen.items():
        sensor = game.behaviors[name].sensors[index]
        rows = dict(zip(("Game", "Input"), map(np.array, zip(*frames, strict=True)), strict=True))
        sheets.append(Sheet(run, name, frame_sheet(rows, sensor.shape[2] // sensor.stack), is_reconstructed=False))
    return sheets


def _read_png(path: Path) -> bytes:
    """Decoded and written afresh, so that the page gets a whole picture and nothing else of the file."""
    try:
        with (
            warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
            Image.open(path, formats=["png"]) as picture,
        ):
            pixels = np.asarray(picture.convert("RGB"))
    except _DAMAGE as error:
        raise PlayfieldError(f"{path} is damaged, or can't be read.") from error
    Image.fromarray(pixels).save(content := io.BytesIO(), "png")
    return content.getvalue()
