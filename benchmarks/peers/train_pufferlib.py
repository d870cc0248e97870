"""Train a game with PufferLib's PuffeRL, as a native PufferEnv."""

import sys
from typing import Any

import numpy as np
import pufferlib
import pufferlib.models
import pufferlib.pytorch
from pufferlib import pufferl
from torch import Tensor, nn

from peers.adapter import Games
from peers.job import Job


class GameEnv(pufferlib.PufferEnv):
    """PuffeRL ignores `truncations`, so a time limit is a terminal step, as in its own games."""

    def __init__(self, games: Games) -> None:
        self.games, self.num_agents = games, games.count
        self.single_observation_space, self.single_action_space = games.observation_space, games.action_space
        super().__init__()

    def reset(self, seed: int = 0) -> tuple[np.ndarray, list[Any]]:
        self.observations = self.games.reset(seed)
        return self.observations, []

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, list[Any]]:
        self.observations, self.rewards, self.terminals = self.games.step(actions)
        return self.observations, self.rewards, self.terminals, self.truncations, []

    def close(self) -> None:
        pass


class Policy(pufferlib.models.Default):
    """PufferLib's heads, on one body or on one each."""

    def __init__(self, env: GameEnv, job: Job) -> None:
        super().__init__(env, job.settings["width"])
        (inputs,) = env.single_observation_space.shape
        self.encoder = job.build_body(inputs)
        self.critic = job.build_body(inputs) if job.settings.get("separate_critic") else None
        for layer in [*self.encoder[::2], *(self.critic or [])[::2]] if job.settings.get("orthogonal_init") else ():
            pufferlib.pytorch.layer_init(layer)
        self.value.weight.data *= job.settings.get("value_gain", 1.0)  # a smaller one doesn't drown sparse rewards

    def forward_eval(self, observations: Tensor, state: Any = None) -> tuple[Any, Tensor]:
        logits, values = super().forward_eval(observations, state)
        return logits, values if self.critic is None else self.value(self.critic(observations))


def main() -> None:
    job = Job.begin()
    settings, games = job.settings, job.open_games()
    env = GameEnv(games)
    policy = Policy(env, job)
    actor = nn.Sequential(*policy.encoder, policy.decoder_mean if policy.is_continuous else policy.decoder)
    log_std = nn.init.constant_(policy.decoder_logstd, settings["log_std"]) if policy.is_continuous else None

    del sys.argv[1:]  # load_config reads the command line
    config = pufferl.load_config("default")["train"]
    config |= {key: value for key, value in settings.items() if key in config}
    config |= {"env": job.game, "device": "cpu", "use_rnn": False, "seed": job.seed}
    config |= {"total_timesteps": settings["steps"], "checkpoint_interval": sys.maxsize}
    trainer = pufferl.PuffeRL(config, env, policy)
    trainer.config["total_timesteps"] = job.max_steps  # its cosine schedule is already made, and is periodic
    try:
        while trainer.global_step < job.max_steps and not job.out_of_time():
            trainer.evaluate()
            trainer.train()
            job.save_if_due(trainer.global_step, actor, log_std, games)
    finally:
        trainer.close()  # stops a thread that would keep the process alive


if __name__ == "__main__":
    main()
