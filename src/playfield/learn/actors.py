"""Actors that only play: a policy, an environment's scripted player, and chance."""

from collections.abc import Sequence

import numpy as np
import torch

from playfield.envs.environment import Environment
from playfield.kit.threads import map_slices
from playfield.learn.collector import Actor
from playfield.learn.optimizer import rows_per_thread
from playfield.nets.actions import draw_noise
from playfield.nets.policy import Policy
from playfield.spec.behavior import ActionSpec, Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array, Decisions


class PolicyActor(Actor):
    def __init__(self, policy: Policy, seed: int, deterministic: bool = False, threads: int = 1) -> None:
        self._policy, self._deterministic, self._threads = policy, deterministic, threads
        self._random = np.random.default_rng(seed)
        self._rows_per_thread = rows_per_thread(policy.design.weight_count())

    def act(self, decisions: Decisions) -> Actions:
        policy, device = self._policy, self._policy.device
        require_finite(decisions.observations, decisions.agents, policy.design.spec.sensors)
        noise = draw_noise(policy.design.spec.actions, len(decisions), self._random).to(device)

        @torch.inference_mode()
        def choose(rows: slice) -> Array:
            masks = None if decisions.masks is None else torch.from_numpy(decisions.masks[rows]).to(device)
            distribution, _ = policy(policy.prepare([values[rows] for values in decisions.observations]), masks)
            chosen = distribution.mode() if self._deterministic else distribution.sample(noise[:, rows])
            return chosen.numpy(force=True).T

        return policy.to_actions(
            np.concatenate(map_slices(choose, len(decisions), self._threads, self._rows_per_thread))
        )


class ScriptedActor(Actor):
    def __init__(self, env: Environment, behavior: str) -> None:
        self._env, self._behavior = env, behavior

    def act(self, decisions: Decisions) -> Actions:
        return self._env.scripted_actions(self._behavior)


class RandomActor(Actor):
    def __init__(self, spec: ActionSpec, seed: int) -> None:
        self._spec, self._random = spec, np.random.default_rng(seed)

    def act(self, decisions: Decisions) -> Actions:
        count, branches = len(decisions), self._spec.branches
        lots = self._random.random((count, sum(branches))) + (0 if decisions.masks is None else decisions.masks)
        choices = [branch.argmax(1) for branch in np.split(lots, np.cumsum(branches, dtype=int), axis=1)[:-1]]
        continuous = self._random.uniform(-1, 1, (count, self._spec.continuous)).astype(np.float32)
        return Actions(continuous, np.array(choices, np.int64).reshape(-1, count).T)


def require_finite(observations: Sequence[Array], agents: Array, sensors: Sequence[Sensor]) -> None:
    for values, sensor in zip(observations, sensors, strict=True):
        if not (finite := np.isfinite(values)).all():
            row, *place = np.argwhere(~finite)[0].tolist()
            raise PlayfieldError(f"Agent {agents[row]} observed {values[row, *place]} at {place} of '{sensor.name}'.")
