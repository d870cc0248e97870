"""Teach agents to play games in seconds on a laptop."""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium

from playfield.games import GAMES
from playfield.spec.errors import PlayfieldError

if TYPE_CHECKING:
    from playfield.run.cloning import clone
    from playfield.run.demos import demo_info, merge_demos, record_demo, trim_demo
    from playfield.run.evaluation import evaluate
    from playfield.run.exporting import export
    from playfield.run.listing import list_all
    from playfield.run.training import train

__all__ = [
    "PlayfieldError",
    "clone",
    "demo_info",
    "evaluate",
    "export",
    "list_all",
    "merge_demos",
    "record_demo",
    "train",
    "trim_demo",
]
__version__ = "0.1.0"

_MODULES = {
    "clone": "cloning",
    "evaluate": "evaluation",
    "export": "exporting",
    "list_all": "listing",
    "train": "training",
    **dict.fromkeys(["demo_info", "merge_demos", "record_demo", "trim_demo"], "demos"),
}

for _name, _game in GAMES.items():
    gymnasium.register(
        _game.gymnasium_id,
        entry_point="playfield.envs.gymnasium_games:GameEnv",
        vector_entry_point="playfield.envs.gymnasium_games:GameVectorEnv",
        kwargs={"game": _name},
    )


def __getattr__(name: str) -> Any:
    """The public functions, imported on first use, since most need PyTorch and playing a game doesn't."""
    if name not in _MODULES:
        raise AttributeError(f"module 'playfield' has no attribute '{name}'")
    return getattr(importlib.import_module(f"playfield.run.{_MODULES[name]}"), name)
