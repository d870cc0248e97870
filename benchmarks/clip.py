"""Make the README's clip: the pretrained racer in the test track's hairpins."""

import itertools
from pathlib import Path

from playfield.envs.catalog import open_environment
from playfield.formats.video import write_video
from playfield.run.evaluation import film
from playfield.run.players import load_player

CLIP = Path(__file__).resolve().parents[1] / "docs/images/racer.webp"
STRIDE, FRAMES = 2, (150, 330)

if __name__ == "__main__":
    with open_environment("racer", parameters={"track": "test"}) as game:
        frames = film(game, load_player("pretrained:racer").actors(game, 0), 0, size=(560, 316), stride=STRIDE)
        write_video(CLIP, itertools.islice(frames, *FRAMES), fps=game.steps_per_second / STRIDE)
