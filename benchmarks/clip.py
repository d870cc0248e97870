"""Make the README's clip: the pretrained racer in the test track's hairpins."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from judge import playfield_driver

from playfield.envs.catalog import load_game
from playfield.formats.video import write_video
from playfield.kit.batch import GameBatch

CLIP = Path(__file__).resolve().parents[1] / "docs/images/racer.webp"
STEPS = range(300, 660, 2)


def frames() -> Iterator[np.ndarray]:
    batch, drive = GameBatch(load_game("racer", {"track": "test"}), 100), playfield_driver("pretrained:racer")
    batch.reset(0)
    for step in range(STEPS.stop):
        if step in STEPS:
            yield batch.picture(0, 560, 316)
        batch.buffers.actions[0] = drive(batch)
        batch.step()


if __name__ == "__main__":
    write_video(CLIP, frames(), fps=50 / STEPS.step)
