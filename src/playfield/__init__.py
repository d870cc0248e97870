"""Teach agents to play games in seconds on a laptop."""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium

from playfield.games import GAMES
from playfield.spec.errors import PlayfieldError

if TYPE_CHECKING:
    from playfield.envs.pettingzoo_games import parallel_env
    from playfield.formats.side_channels import IncomingMessage, OutgoingMessage, SideChannel
    from playfield.run.checking import check
    from playfield.run.cloning import clone
    from playfield.run.demos import demo_info, merge_demos, record_demo, trim_demo
    from playfield.run.evaluation import evaluate
    from playfield.run.exporting import export
    from playfield.run.listing import list_all
    from playfield.run.reports.findings import report
    from playfield.run.tournaments import tournament
    from playfield.run.training import train
    from playfield.viewer.launching import play, watch

__all__ = [
    "IncomingMessage",
    "OutgoingMessage",
    "PlayfieldError",
    "SideChannel",
    "check",
    "clone",
    "demo_info",
    "evaluate",
    "export",
    "list_all",
    "merge_demos",
    "parallel_env",
    "play",
    "record_demo",
    "report",
    "tournament",
    "train",
    "trim_demo",
    "watch",
]
__version__ = "0.1.0"

_MODULES = {
    "check": "run.checking",
    "clone": "run.cloning",
    "evaluate": "run.evaluation",
    "export": "run.exporting",
    "list_all": "run.listing",
    "parallel_env": "envs.pettingzoo_games",
    "report": "run.reports.findings",
    "tournament": "run.tournaments",
    "train": "run.training",
    **dict.fromkeys(["demo_info", "merge_demos", "record_demo", "trim_demo"], "run.demos"),
    **dict.fromkeys(["IncomingMessage", "OutgoingMessage", "SideChannel"], "formats.side_channels"),
    **dict.fromkeys(["play", "watch"], "viewer.launching"),
}

for _name, _game in GAMES.items():
    if _game.gymnasium_id:
        gymnasium.register(
            _game.gymnasium_id,
            entry_point="playfield.envs.gymnasium_games:GameEnv",
            vector_entry_point="playfield.envs.gymnasium_games:GameVectorEnv",
            kwargs={"game": _name},
        )
gymnasium.register("playfield/Unity-v0", entry_point="playfield.envs.unity.gymnasium_scene:UnityEnv")


def __getattr__(name: str) -> Any:
    """The public functions, imported on first use, since most need PyTorch and playing a game doesn't."""
    if name not in _MODULES:
        raise AttributeError(f"module 'playfield' has no attribute '{name}'")
    return getattr(importlib.import_module(f"playfield.{_MODULES[name]}"), name)
