"""The config for an environment that comes with none."""

from typing import Any

from playfield.envs.catalog import UNITY

_PPO = {
    "max_steps": 300_000,
    "time_horizon": 64,
    "summary_freq": 10_000,
    "checkpoint_interval": 50_000,
    "hyperparameters": {
        "buffer_size": 2048,
        "batch_size": 512,
        "num_epoch": 5,
        "learning_rate": 3e-3,
        "beta": 0.005,
        "epsilon_schedule": "constant",
        "max_grad_norm": 1.0,
        "scale_rewards": True,
        "joint_ratio": True,
    },
    "network_settings": {"normalize": True, "hidden_units": 64, "action_range": 1.0, "initial_std": 1.0},
    "reward_signals": {"extrinsic": {"gamma": 0.98}},
}
_EVOLUTION = {
    "trainer_type": "evolution",
    "max_steps": 2_000_000,
    "summary_freq": 100_000,
    "checkpoint_interval": 200_000,
    "hyperparameters": {"population": 32, "episodes": 2, "sigma": 0.3},
    "network_settings": {"normalize": True, "hidden_layers": [16], "activation": "tanh", "action_range": 1.0},
}


def default_config(env: str, evolves: bool = False) -> dict[str, Any]:
    exams = {"count": 32, "held_out": {"validation": {"episodes": 20}}, "test": {"episodes": 100}}
    return {"game": {"env": env} | ({} if env == UNITY else exams), "default_settings": _EVOLUTION if evolves else _PPO}
