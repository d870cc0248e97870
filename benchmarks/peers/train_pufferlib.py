"""Train the racer with PufferLib's PuffeRL, as a native PufferEnv."""

import sys
from typing import Any

import numpy as np
import pufferlib
import pufferlib.models
from pufferlib import pufferl
from torch import nn

from peers.adapter import Racers
from peers.job import Job


class RacerEnv(pufferlib.PufferEnv):
    def __init__(self, racers: Racers, games: int) -> None:
        self.racers, self.num_agents = racers, games
        self.single_observation_space, self.single_action_space = racers.observation_space, racers.action_space
        super().__init__()

    def reset(self, seed: int = 0) -> tuple[np.ndarray, list[Any]]:
        self.observations = self.racers.reset(seed)
        return self.observations, []

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, list[Any]]:
        self.observations, self.rewards, self.terminals = self.racers.step(actions)
        return self.observations, self.rewards, self.terminals, self.truncations, []

    def close(self) -> None:
        pass


def main() -> None:
    job = Job.begin()
    settings, racers = job.settings, Racers(job.settings)
    env = RacerEnv(racers, settings["games"])
    policy = pufferlib.models.Default(env, settings["width"])
    policy.encoder = job.build_body(*racers.observation_space.shape)
    actor = nn.Sequential(*policy.encoder, policy.decoder)

    del sys.argv[1:]  # load_config reads the command line
    config = pufferl.load_config("default")["train"]
    config |= {key: value for key, value in settings.items() if key in config}
    config |= {"env": "racer", "device": "cpu", "use_rnn": False, "seed": job.seed}
    config |= {"total_timesteps": settings["steps"], "checkpoint_interval": sys.maxsize}
    trainer = pufferl.PuffeRL(config, env, policy)
    trainer.config["total_timesteps"] = job.max_steps  # its cosine schedule is already made, and is periodic
    try:
        while trainer.global_step < job.max_steps and not job.out_of_time():
            trainer.evaluate()
            trainer.train()
            job.save_if_due(trainer.global_step, actor, racers.mean, racers.scale)
    finally:
        trainer.close()  # stops a thread that would keep the process alive


if __name__ == "__main__":
    main()
