"""The built-in games and their presets. Listing them imports none."""

from pathlib import Path
from typing import NamedTuple


class Listing(NamedTuple):
    entry_point: str  # module:class
    gymnasium_id: str
    summary: str


GAMES = {
    "racer": Listing(
        "playfield.games.racer.game:Racer", "playfield/Racer-v0", "Drive through 40 checkpoints, seeing by rays"
    ),
}


def presets() -> dict[str, Path]:
    """Each preset's config file, by name. Its first line is a comment that says what it does."""
    return _by_name("*/presets/*.yaml")


def pretrained() -> dict[str, Path]:
    """The model that ships with a preset, by the preset's name."""
    return _by_name("*/pretrained/*.safetensors")


def _by_name(pattern: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob(pattern), key=lambda path: path.stem)}
