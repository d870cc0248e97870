"""The built-in games, those that installed packages register, and their presets. Listing them imports none."""

import logging
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

ENTRY_POINTS = "playfield.games"


class Listing(NamedTuple):
    entry_point: str  # module:class
    gymnasium_id: str | None  # None if it takes several players, or isn't built in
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


def all_games() -> dict[str, Listing]:
    """The built-in games, then the installed ones."""
    return GAMES | {name: each.listing for name, each in _installed().items()}


def presets() -> dict[str, Path]:
    """Each preset's config file, by name. Its first line is a comment that says what it does."""
    beside = {name: path for name, each in _installed().items() if (path := each.module.with_suffix(".yaml")).is_file()}
    return _by_name("presets/*.yaml", beside)


def pretrained() -> dict[str, list[Path]]:
    """The models that ship with a preset, by its name: `PRESET.safetensors`, or one `PRESET.BEHAVIOR...` for each."""
    models: dict[str, list[Path]] = {}
    for name, path in _by_name("pretrained/*.safetensors").items():
        models.setdefault(name.partition(".")[0], []).append(path)
    return models


def posters() -> dict[str, Path]:
    """A picture of each game, by its name."""
    return _by_name("*.webp")


def _by_name(pattern: str, others: dict[str, Path] | None = None) -> dict[str, Path]:
    """Files in the games' folders. An installed game's can't take the name of a built-in one's."""
    built_in = {path.stem: path for path in Path(__file__).parent.glob(f"*/{pattern}")}
    shipped = {path.stem: path for each in _installed().values() for path in each.module.parent.glob(pattern)}
    taken = {name.partition(".")[0] for name in built_in}
    free = {name: path for name, path in ((others or {}) | shipped).items() if name.partition(".")[0] not in taken}
    return dict(sorted((free | built_in).items()))


class _Installed(NamedTuple):
    listing: Listing
    module: Path  # without its suffix


@cache
def _installed() -> dict[str, _Installed]:
    from importlib.metadata import distributions

    found: dict[str, _Installed] = {}
    for package in distributions():
        if ENTRY_POINTS not in (package.read_text("entry_points.txt") or ""):
            continue
        try:
            for entry in package.entry_points.select(group=ENTRY_POINTS):
                if entry.name not in GAMES:
                    summary = package.metadata.json.get("summary") or f"From {package.name}"
                    listing = Listing(entry.value, None, str(summary))
                    found.setdefault(entry.name, _Installed(listing, _place_of(entry.module)))
        except (AssertionError, AttributeError, ImportError, TypeError, ValueError) as error:
            logging.getLogger("playfield").warning(f"Leaving out games of the package {package.name}: {error}")
    return found


def _place_of(module: str) -> Path:
    """Only the outermost package is looked for, since looking for an inner one would import it."""
    outermost, *inner = module.split(".")
    if not (spec := find_spec(outermost)):
        raise ImportError(f"there is no module {outermost}.")
    if not spec.submodule_search_locations:
        return Path(spec.origin or "").with_suffix("")
    place = Path(next(iter(spec.submodule_search_locations)), *inner)
    return place / "__init__" if place.is_dir() else place
