"""Train a Gymnasium environment with Stable-Baselines3's PPO as rl-baselines3-zoo does, less its evaluations."""

from types import SimpleNamespace

from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from peers.job import Job
from peers.wrapper import ObservationWrapper


class Checkpoints(BaseCallback):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        policy, normalizer = self.model.policy, self.model.get_vec_normalize_env()
        wrapper = ObservationWrapper("standardised" if normalizer else "raw", 0, 1, False, False, 0.0)
        if normalizer:
            wrapper.mean, wrapper.variance = normalizer.obs_rms.mean, normalizer.obs_rms.var
        if self.num_timesteps:
            actor = nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
            log_std = getattr(policy, "log_std", None)
            self.job.save_if_due(self.num_timesteps, actor, log_std, SimpleNamespace(wrapper=wrapper))


def main() -> None:
    job = Job.begin()
    settings = job.settings
    env = make_vec_env(job.game.removeprefix("gym:"), settings["n_envs"], job.seed)
    if settings["normalize"]:
        env = VecNormalize(env, gamma=settings["ppo"]["gamma"])
    PPO("MlpPolicy", env, seed=job.seed, device="cpu", **settings["ppo"]).learn(job.max_steps, Checkpoints(job))


if __name__ == "__main__":
    main()
