"""Teach agents to play games in seconds on a laptop.

    run = playfield.train("racer", seed=1)
    playfield.evaluate(run, video="lap.mp4")
    agent = playfield.load(run)

Each command of the `playfield` program is a function here. Bad input raises `PlayfieldError`.
"""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium

from playfield.games import GAMES
from playfield.spec.errors import PlayfieldError

if TYPE_CHECKING:
    from playfield.envs.pettingzoo_games import parallel_env
    from playfield.envs.stable_baselines import sb3_env
    from playfield.formats.side_channels import IncomingMessage, OutgoingMessage, SideChannel
    from playfield.kit.compiling import uncompiled
    from playfield.run.agents import Agent, load
    from playfield.run.callbacks import Event
    from playfield.run.checking import Checked, check
    from playfield.run.cloning import ClonedRun, clone
    from playfield.run.creating import new_game
    from playfield.run.demos import DemoInfo, convert_demo, demo_info, merge_demos, record_demo, trim_demo
    from playfield.run.evaluation import Evaluation, evaluate
    from playfield.run.exporting import export
    from playfield.run.listing import list_all
    from playfield.run.progress import Progress
    from playfield.run.reports.findings import Report, report
    from playfield.run.results import Curve, TrainedRun, curves
    from playfield.run.scores import Score
    from playfield.run.seeds import train_seeds
    from playfield.run.sweeps.sweeping import Sweep, sweep
    from playfield.run.tournaments import Tournament, tournament
    from playfield.run.training import train
    from playfield.viewer.launching import Recorded, play, watch

__all__ = [
    "Agent",
    "Checked",
    "ClonedRun",
    "Curve",
    "DemoInfo",
    "Evaluation",
    "Event",
    "IncomingMessage",
    "OutgoingMessage",
    "PlayfieldError",
    "Progress",
    "Recorded",
    "Report",
    "Score",
    "SideChannel",
    "Sweep",
    "Tournament",
    "TrainedRun",
    "check",
    "clone",
    "convert_demo",
    "curves",
    "demo_info",
    "evaluate",
    "export",
    "list_all",
    "load",
    "merge_demos",
    "new_game",
    "parallel_env",
    "play",
    "record_demo",
    "report",
    "sb3_env",
    "sweep",
    "tournament",
    "train",
    "train_seeds",
    "trim_demo",
    "uncompiled",
    "watch",
]
__version__ = "0.1.0"

_NAMES = {
    "envs.pettingzoo_games": ["parallel_env"],
    "envs.stable_baselines": ["sb3_env"],
    "formats.side_channels": ["IncomingMessage", "OutgoingMessage", "SideChannel"],
    "kit.compiling": ["uncompiled"],
    "run.agents": ["Agent", "load"],
    "run.callbacks": ["Event"],
    "run.checking": ["Checked", "check"],
    "run.cloning": ["ClonedRun", "clone"],
    "run.creating": ["new_game"],
    "run.demos": ["DemoInfo", "convert_demo", "demo_info", "merge_demos", "record_demo", "trim_demo"],
    "run.evaluation": ["Evaluation", "evaluate"],
    "run.exporting": ["export"],
    "run.listing": ["list_all"],
    "run.progress": ["Progress"],
    "run.reports.findings": ["Report", "report"],
    "run.results": ["Curve", "TrainedRun", "curves"],
    "run.scores": ["Score"],
    "run.seeds": ["train_seeds"],
    "run.sweeps.sweeping": ["Sweep", "sweep"],
    "run.tournaments": ["Tournament", "tournament"],
    "run.training": ["train"],
    "viewer.launching": ["Recorded", "play", "watch"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}

_ENTRY_POINTS: dict[str, Any] = {
    "entry_point": "playfield.envs.gymnasium_games:GameEnv",
    "vector_entry_point": "playfield.envs.gymnasium_games:GameVectorEnv",
}
for _name, _game in GAMES.items():
    if _game.gymnasium_id:
        gymnasium.register(_game.gymnasium_id, kwargs={"game": _name}, **_ENTRY_POINTS)
gymnasium.register("playfield/Game-v0", **_ENTRY_POINTS)
gymnasium.register("playfield/Unity-v0", entry_point="playfield.envs.unity.gymnasium_scene:UnityEnv")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:  # which would otherwise accept any name

    def __getattr__(name: str) -> Any:
        """The public names, imported on first use, since most need PyTorch and playing a game doesn't."""
        if name not in _MODULES:
            raise AttributeError(f"module 'playfield' has no attribute '{name}'")
        return getattr(importlib.import_module(f"playfield.{_MODULES[name]}"), name)
