"""Teach agents to play games in seconds on a laptop."""

import gymnasium

from playfield.games import GAMES

__version__ = "0.1.0"

for _name, _game in GAMES.items():
    gymnasium.register(
        _game.gymnasium_id,
        entry_point="playfield.envs.gymnasium_games:GameEnv",
        vector_entry_point="playfield.envs.gymnasium_games:GameVectorEnv",
        kwargs={"game": _name},
    )
