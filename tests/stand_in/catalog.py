"""Open a scene by its name."""

import pkgutil

_SCENES = {
    "busy": "stand_in.busy:Busy",
    "rover": "stand_in.tasks:Rover",
    "recall": "stand_in.tasks:Recall",
    "arm": "stand_in.tasks:Arm",
    "haul": "stand_in.haul:Haul",
    "spot": "stand_in.tasks:Spot",
}
_OFFICIAL = "official:"
_GAMES_IN_AN_AREA = 16  # of a Playfield game
SCENES_HELP = f"{', '.join(_SCENES)}, {_OFFICIAL}NAME, a Playfield game, gym:ID, or MODULE:CALLABLE(**params)"


def open_scene(name, count=None, areas=1, parameters=None):
    """`count` is the number of games in each area."""
    parameters = parameters or {}
    if name in _SCENES or name.startswith(_OFFICIAL):
        if name in _SCENES:
            kind = pkgutil.resolve_name(_SCENES[name])
        else:
            kind = pkgutil.resolve_name("stand_in.official:example")(name.removeprefix(_OFFICIAL))
        return kind((count or kind.count) * areas, **parameters)
    if ":" in name and not name.startswith("gym:"):
        return pkgutil.resolve_name(name)(**parameters, **({"count": count * areas} if count else {}))
    from playfield.envs.catalog import open_environment

    return open_environment(name, (count or _GAMES_IN_AN_AREA) * areas, parameters)
