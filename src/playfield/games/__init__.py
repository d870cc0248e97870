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
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*/presets/*.yaml"), key=lambda p: p.stem)}
