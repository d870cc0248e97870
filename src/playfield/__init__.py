"""Teach agents to play games in seconds on a laptop."""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium

from playfield.games import GAMES
from playfield.spec.errors import PlayfieldError

if TYPE_CHECKING:
    from playfield.run.evaluation import evaluate
    from playfield.run.listing import list_all
    from playfield.run.training import train

__all__ = ["PlayfieldError", "evaluate", "list_all", "train"]
__version__ = "0.1.0"

_PUBLIC = {
    "evaluate": "playfield.run.evaluation",
    "list_all": "playfield.run.listing",
    "train": "playfield.run.training",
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
    if name not in _PUBLIC:
        raise AttributeError(f"module 'playfield' has no attribute '{name}'")
    return getattr(importlib.import_module(_PUBLIC[name]), name)
