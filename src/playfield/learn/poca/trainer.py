"""POCA for one behavior: PPO's play and policy updates, with a critic that sees whole groups."""

from playfield.config.schema import PPOSettings
from playfield.learn.critics import Critic
from playfield.learn.poca.critic import GroupCritic
from playfield.learn.ppo import PPO
from playfield.nets.policy import Policy


class POCA(PPO):
    def _new_critic(self, policy: Policy, threads: int) -> Critic:
        assert isinstance(self.settings.hyperparameters, PPOSettings)
        return GroupCritic(policy, self.settings.hyperparameters, list(self.signals), self._random, threads)
