"""The config for an environment that comes with none. It follows from the spaces, the time limit and the speed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from playfield.envs.catalog import UNITY, is_compiled, load_game
from playfield.spec.behavior import BehaviorSpec, Sensor

Settings = dict[str, Any]


class Pace(NamedTuple):
    """The dearer a step is, the fewer are taken and the more is learnt from each."""

    games: int
    buffer_size: int
    batch_size: int
    num_epoch: int
    learning_rate: float
    steps_per_input: int  # for each value that an agent observes
    steps: range


_COMPILED = Pace(512, 8192, 2048, 2, 0.008, 500_000, range(4_000_000, 10_000_000))
_INTERPRETED = Pace(16, 2048, 256, 4, 0.003, 50_000, range(200_000, 1_500_000))
_SLOW = Pace(8, 1024, 128, 8, 0.002, 20_000, range(100_000, 500_000))
_SLOW_SECONDS = 2e-3  # far above the physics engines' steps, so that noise in the timing seldom decides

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
        return {"game": {"env": env}, "default_settings": _EVOLUTION if evolves else _ppo({}, _INTERPRETED, None)}
    game: Settings = {"env": env, "held_out": {"validation": {"episodes": 20}}, "test": {"episodes": 100}}
    if evolves:
        return {"game": game, "default_settings": _EVOLUTION}
    behaviors: Mapping[str, BehaviorSpec]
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
    pace = pace._replace(buffer_size=max(pace.buffer_size, 16 * pace.games * agents))
    settings = _ppo(behaviors, pace, time_limit)
    game |= {"count": pace.games, "held_out_interval": settings["max_steps"] // 5}
    return {"game": game, "default_settings": settings}


def _ppo(behaviors: Mapping[str, BehaviorSpec], pace: Pace, time_limit: int | None) -> Settings:
    sensors = [sensor for spec in behaviors.values() for sensor in spec.sensors]
    images = [sensor for sensor in sensors if sensor.kind == "image"]
    inputs = max((sum(sensor.size for sensor in spec.sensors) for spec in behaviors.values()), default=0)
    steps = min(max(inputs * pace.steps_per_input, pace.steps.start), pace.steps.stop)
    hyperparameters = {key: getattr(pace, key) for key in ("buffer_size", "batch_size", "num_epoch", "learning_rate")}
    hyperparameters |= {"optimizer": "muon", "momentum": 0.8, "max_grad_norm": 1.0, "epsilon_schedule": "constant"}
    hyperparameters |= {"scale_rewards": True, "joint_ratio": True}
    hyperparameters["beta"] = 0.005 if any(spec.actions.branches for spec in behaviors.values()) else 0.0
    network = {"normalize": True, "hidden_units": 64 if inputs <= 32 else 128, "action_range": 1.0, "initial_std": 0.6}
    # An unbounded critic makes unfamiliar states look worse where rewards are negative, and the agent stops moving.
    network["activation"] = "tanh"
    if images:
        hyperparameters["shared_critic"] = True
        network |= {"vis_encode_type": _encoder_for(images), "center_pixels": True, "num_layers": 1}
    return {
        "max_steps": steps,
        "time_horizon": 128,
        "summary_freq": steps // 40,
        "checkpoint_interval": steps // 5,
        "hyperparameters": hyperparameters,
        "network_settings": network,
        "reward_signals": {"extrinsic": {"gamma": _discount(time_limit)}},
    }


def _encoder_for(images: list[Sensor]) -> str:
    side = min(min(image.shape[:2]) for image in images)
    return "simple" if side >= 20 else "match3" if side >= 5 else "fully_connected"


def _discount(time_limit: int | None) -> float:
    """It looks a fifth of the longest episode ahead."""
    return round(1 - 1 / min(max((time_limit or 500) / 5, 30), 200), 4)
