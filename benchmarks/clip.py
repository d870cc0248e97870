"""Make the README's clip and the gallery's posters, from the pretrained agents."""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

import playfield.games
from playfield.formats.video import write_video
from playfield.games import GAMES
from playfield.run.players import load_player
from playfield.viewer.programme import Entry, default_model
from playfield.viewer.requests import Choice
from playfield.viewer.staging import Staging

IMAGES = Path(__file__).resolve().parents[1] / "docs/images"
FPS, CLIP_SIZE = 25, (560, 316)


class Shot(NamedTuple):
    """Times are seconds into the episode."""

    parameters: dict[str, Any]
    seed: int
    poster_at: float
    clip: tuple[float, float] | None = None


SHOTS = {
    "racer": Shot({"track": "test"}, 0, 8.0, (6.0, 13.2)),
    "hummingbird": Shot({}, 0, 3.0),
    "chase": Shot({}, 0, 2.0),
    "car-racing": Shot({}, 0, 4.0),
    "tower": Shot({"starting_floor": 10}, 0, 0.3),
}


def frames(game: str, start: float) -> Iterator[Image.Image]:
    shot, model = SHOTS[game], default_model(game)
    staging = Staging(Entry(game, model, game, parameters=shot.parameters), Choice(entry=game), load_player(model))
    staging.begin(shot.seed)
    staging.advance(start)
    while True:
        yield Image.fromarray(staging.table.picture(0, game == "racer", None))
        staging.advance(1 / FPS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+", choices=GAMES)
    for game in parser.parse_args().games:
        shot, folder = SHOTS[game], Path(playfield.games.__file__).with_name(game.replace("-", "_"))
        next(frames(game, shot.poster_at)).resize((768, 432)).save(folder / f"{game}.webp", quality=75)
        if shot.clip:
            played = itertools.islice(frames(game, shot.clip[0]), round((shot.clip[1] - shot.clip[0]) * FPS))
            write_video(IMAGES / f"{game}.webp", (np.asarray(each.resize(CLIP_SIZE)) for each in played), FPS)


if __name__ == "__main__":
    main()
