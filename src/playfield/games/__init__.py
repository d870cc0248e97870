"""The built-in games and their presets. Listing them imports none."""

from pathlib import Path
from typing import NamedTuple


class Listing(NamedTuple):
    entry_point: str  # module:class
    gymnasium_id: str | None  # None if it takes several players
    summary: str


GAMES = {
    "racer": Listing(
        "playfield.games.racer.game:Racer", "playfield/Racer-v0", "Drive through 40 checkpoints, seeing by rays"
    ),
    "hummingbird": Listing(
        "playfield.games.hummingbird.game:Hummingbird", "playfield/Hummingbird-v0", "Fly to flowers and drink, in 3D"
    ),
    "chase": Listing("playfield.games.chase.game:Chase", None, "An attacker runs for a goal, and a defender after it"),
    "car-racing": Listing(
        "playfield.games.car_racing.game:CarRacing", "playfield/CarRacing-v0", "Drive a lap, seeing 96 x 96 pixels"
    ),
    "tower": Listing(
        "playfield.games.tower.game:Tower", "playfield/Tower-v0", "Climb 100 floors against the clock, in 3D"
    ),
}


def presets() -> dict[str, Path]:
    """Each preset's config file, by name. Its first line is a comment that says what it does."""
    return _by_name("*/presets/*.yaml")


def pretrained() -> dict[str, list[Path]]:
    """The models that ship with a preset, by its name: `PRESET.safetensors`, or one `PRESET.BEHAVIOR...` for each."""
    models: dict[str, list[Path]] = {}
    for name, path in _by_name("*/pretrained/*.safetensors").items():
        models.setdefault(name.partition(".")[0], []).append(path)
    return models


def posters() -> dict[str, Path]:
    """A picture of each game, by its name."""
    return _by_name("*/*.webp")


def _by_name(pattern: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob(pattern), key=lambda path: path.stem)}
