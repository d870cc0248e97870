"""Short clips of a run's early, middle and late checkpoints."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from playfield.envs.catalog import open_environment
from playfield.formats.models import load_model
from playfield.formats.video import small_mp4
from playfield.run.evaluation import film
from playfield.run.players import Player
from playfield.run.reports.setting import Setting
from playfield.run.stored import Checkpoint, evenly

SECONDS, MOST_FPS, BYTES_PER_SECOND = 10, 25, 40_000
SIZE = 480, 270
_STAGES = {1: ["Only checkpoint"], 2: ["Early", "Late"], 3: ["Early", "Middle", "Late"]}


class Clip(NamedTuple):
    stage: str
    steps: dict[str, int]  # by behavior
    mp4: bytes


def film_checkpoints(kept: Mapping[str, Sequence[Checkpoint]], setting: Setting, seed: int) -> list[Clip]:
    """Each plays from the same start of a held-out level."""
    stages = _STAGES[min(3, *map(len, kept.values()))]
    casts = zip(*(evenly(own, len(stages)) if len(stages) > 1 else own[-1:] for own in kept.values()), strict=True)
    clips = []
    for stage, cast in zip(stages, casts, strict=True):
        player = Player(str(cast[0].path), {each.behavior: load_model(each.path) for each in cast})
        with open_environment(setting.env, 1, setting.held_out(1), player.sensing, drawn=True) as game:
            stride = math.ceil(game.frames_per_second / MOST_FPS)
            frames = film(game, player.actors(game, seed), seed, SECONDS, SIZE, stride)
            mp4 = small_mp4(frames, game.frames_per_second / stride, BYTES_PER_SECOND)
        clips.append(Clip(stage, {each.behavior: each.steps for each in cast}, mp4))
    return clips
