"""The config for an environment that comes with none. It follows from the spaces, the time limit and the speed."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from playfield.envs.catalog import UNITY, is_compiled, load_game
from playfield.spec.behavior import BehaviorSpec, Sensor

Settings = dict[str, Any]


class Pace(NamedTuple):
    """The dearer a step is, the fewer are taken and the more is learnt from each."""

    games: int
    steps_per_input: int  # for each value that an agent observes
    steps: tuple[int, int]  # the fewest and the most
    buffer_size: tuple[int, int]
    num_epoch: int


_COMPILED = Pace(512, 500_000, (4_000_000, 10_000_000), (16384, 16384), 1)
_INTERPRETED = Pace(16, 50_000, (200_000, 1_000_000), (1024, 4096), 4)
_SLOW = Pace(8, 20_000, (100_000, 400_000), (1024, 2048), 8)
_SLOW_SECONDS = 2e-3  # far above the physics engines' steps, so that noise in the timing seldom decides
_UPDATES = 192  # in a run, as far as the buffer's limits allow

_EVOLUTION = {
    "trainer_type": "evolution",
    "max_steps": 2_000_000,
    "summary_freq": 100_000,
    "checkpoint_interval": 200_000,
    "hyperparameters": {"population": 32, "episodes": 2, "sigma": 0.3},
    "network_settings": {"normalize": True, "hidden_layers": [16], "activation": "tanh", "action_range": 1.0},
}


def default_config(env: str, evolves: bool = False, parameters: Mapping[str, Any] | None = None) -> Settings:
    if env == UNITY:  # nothing is known until it runs
        return {"game": {"env": env}, "default_settings": _EVOLUTION if evolves else _ppo({}, _INTERPRETED, None, 1)}
    game: Settings = {"env": env, "held_out": {"validation": {"episodes": 20}}, "test": {"episodes": 100}}
    if evolves:
        return {"game": game, "default_settings": _EVOLUTION}
    behaviors: Mapping[str, BehaviorSpec]
    time_limit: int | None
    if is_compiled(env):
        loaded = load_game(env, parameters or {})
        behaviors, time_limit, pace, agents = loaded.behaviors(), loaded.max_episode_steps, _COMPILED, 1
        game["held_out"]["validation"]["episodes"] = 100
    else:
        from playfield.envs.outside.probing import probe

        found = probe(env, parameters)
        behaviors, time_limit, agents = found.behaviors, found.time_limit, found.agents
        pace = _SLOW if found.seconds / max(agents, 1) > _SLOW_SECONDS else _INTERPRETED
        pace = pace._replace(games=found.own_count or pace.games)
    settings = _ppo(behaviors, pace, time_limit, agents)
    game |= {"count": pace.games, "held_out_interval": settings["max_steps"] // 5}
    return {"game": game, "default_settings": settings}


def _ppo(behaviors: Mapping[str, BehaviorSpec], pace: Pace, time_limit: int | None, agents: int) -> Settings:
    """`agents` are a game's."""
    specs = behaviors.values()
    inputs = max((sum(sensor.size for sensor in spec.sensors) for spec in specs), default=0)
    images = [sensor for spec in specs for sensor in spec.sensors if sensor.kind == "image"]
    is_continuous = any(spec.actions.continuous for spec in specs)
    steps = _within(inputs * pace.steps_per_input, *pace.steps)
    buffer_size = _within(2 ** int(math.log2(steps / _UPDATES)), *pace.buffer_size)
    buffer_size = max(buffer_size, 16 * pace.games * agents)  # or each agent's piece is too short to judge
    buffer_size = max(buffer_size, 2048 * is_continuous)  # with less, some seeds settle too soon
    # It looks a fifth of the longest episode ahead. Motor control needs less, and learns faster with less.
    horizon = _within((time_limit or 500) // 5, 30, 64 if is_continuous or pace is _COMPILED else 200)

    own: Settings = {"buffer_size": buffer_size, "batch_size": max(buffer_size // 8, 256), "num_epoch": pace.num_epoch}
    own |= {"lambd": max(0.95, round(1 - 6 / horizon, 3)), "max_grad_norm": 1.0, "epsilon_schedule": "constant"}
    own |= {"scale_rewards": True, "joint_ratio": True}
    if is_continuous and not images and pace is not _COMPILED:  # on so few samples, Muon learnt to walk more slowly
        own |= {"learning_rate": 0.002, "batch_size": buffer_size // 4, "num_epoch": pace.num_epoch * 3 // 2}
    else:
        own |= {"optimizer": "muon", "momentum": 0.8, "learning_rate": 0.01 if pace is _COMPILED else 0.003}
    network: Settings = {"normalize": True, "hidden_units": 64 if inputs <= 32 else 128}
    network |= {"action_range": 1.0, "initial_std": 0.8}
    # An unbounded critic makes unfamiliar states look worse where rewards are negative, and the agent stops moving.
    network["activation"] = "tanh"
    if images:
        own |= {"learning_rate": 0.002, "batch_size": min(own["batch_size"], 1024), "shared_critic": True}
        network |= {"vis_encode_type": _encoder_for(images), "center_pixels": True, "num_layers": 1}
    return {
        "max_steps": steps,
        "time_horizon": 128,
        "summary_freq": steps // 40,
        "checkpoint_interval": steps // 5,
        "hyperparameters": own,
        "network_settings": network,
        "reward_signals": {"extrinsic": {"gamma": round(1 - 1 / horizon, 4)}},
    }


def _encoder_for(images: list[Sensor]) -> str:
    side = min(min(image.shape[:2]) for image in images)
    return "simple" if side >= 20 else "match3" if side >= 5 else "fully_connected"


def _within(value: int, lowest: int, highest: int) -> int:
    return min(max(value, lowest), highest)
