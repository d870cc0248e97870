"""Actors that only play: a policy, an environment's scripted player, and chance."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import torch

from playfield.envs.environment import Environment
from playfield.kit.threads import map_slices
from playfield.learn.collector import Actor
from playfield.learn.memories import Memories
from playfield.learn.optimizer import DivergenceError, rows_per_thread
from playfield.nets.memory import Recall
from playfield.nets.policy import Inputs, Policy
from playfield.nets.sampling import draw_noise
from playfield.spec.behavior import ActionSpec, Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, AgentBatch, Array, Decisions, Step, random_actions


class PolicyActor(Actor):
    def __init__(
        self, policy: Policy, seed: int | np.random.Generator, deterministic: bool = False, threads: int = 1
    ) -> None:
        self._policy, self._threads, self._random = policy, threads, np.random.default_rng(seed)
        self._deterministic = deterministic
        self.memories = Memories(1, policy.design.memory_size) if policy.design.memory_size else None

    @classmethod
    def on_show(cls, policy: Policy, seed: int, deterministic: bool = False, threads: int = 1) -> Self:
        """Outside training, where the policy's own `deterministic` counts too."""
        return cls(policy, seed, deterministic or policy.design.network.deterministic, threads)

    def observe(self, step: Step) -> None:
        if self.memories and step.endings:
            self.memories.forget(step.endings.agents)

    def act(self, decisions: Decisions) -> Actions:
        policy, spec = self._policy, self._policy.design.spec
        if not self._deterministic:
            chosen = np.empty((len(decisions), 2, spec.actions.parts), np.float32)
            noise = draw_noise(spec.actions, len(decisions), self._random)
            choose_actions(policy, decisions, noise, self._threads, chosen, self.memories)
            return policy.to_actions(chosen[:, 0])
        require_finite(decisions, spec.sensors)

        @torch.no_grad()
        def likeliest(rows: slice, recall: Recall | None) -> Array:
            masks = None if decisions.masks is None else torch.from_numpy(decisions.masks[rows]).to(policy.device)
            distribution, _ = policy(policy.prepare([values[rows] for values in decisions.observations]), masks, recall)
            return distribution.mode().numpy(force=True)

        return policy.to_actions(_on_threads(likeliest, policy, decisions, self.memories, self._threads).T)


class ScriptedActor(Actor):
    def __init__(self, env: Environment, behavior: str, teaching: bool = False) -> None:
        self._env, self._behavior, self._teaching = env, behavior, teaching

    def act(self, decisions: Decisions) -> Actions:
        return self._env.scripted_actions(self._behavior, self._teaching)


class RandomActor(Actor):
    def __init__(self, spec: ActionSpec, seed: int) -> None:
        self._spec, self._random = spec, np.random.default_rng(seed)

    def act(self, decisions: Decisions) -> Actions:
        return random_actions(decisions, self._spec, self._random)


def choose_actions(
    policy: Policy,
    decisions: Decisions,
    noise: Array,
    threads: int,
    chosen: Array,
    memories: Memories | None = None,
    inputs: Inputs | None = None,
) -> Array:
    """`Policy.sample` on several threads. The observations are prepared into `inputs`, if that is given."""
    spec, masks = policy.design.spec, decisions.masks

    def choose(rows: slice, recall: Recall | None) -> Array:
        observations = [values[rows] for values in decisions.observations]
        prepared = policy.prepare(observations, inputs and [column[rows] for column in inputs])
        values = policy.sample(prepared, None if masks is None else masks[rows], noise[rows], chosen[rows], recall)
        if values is None:  # far cheaper than looking at every observation every time
            require_finite(decisions, spec.sensors)
            raise DivergenceError("The network's outputs aren't finite. If it is training, try a lower learning_rate.")
        return values

    return _on_threads(choose, policy, decisions, memories, threads)


def _on_threads(
    run: Callable[[slice, Recall | None], Array],
    policy: Policy,
    decisions: Decisions,
    memories: Memories | None,
    threads: int,
) -> Array:
    """Share out the decisions, move their agents' memories on a step, and join the results, each [outputs, rows]."""
    states = memories.of(decisions.agents) if memories else None

    def work(rows: slice) -> Array:
        return run(rows, None if states is None else Recall.one_step(states[:, rows]))

    results = map_slices(work, len(decisions), threads, rows_per_thread(policy.design.multiplications))
    if memories and states is not None:
        memories.keep(decisions.agents, states)
    return np.concatenate(results, 1)


def require_finite(batch: AgentBatch, sensors: Sequence[Sensor]) -> None:
    for values, sensor in zip(batch.observations, sensors, strict=True):
        if values.dtype != np.uint8 and not (finite := np.isfinite(values)).all():
            row, *place = np.argwhere(~finite)[0].tolist()
            agent, value = batch.agents[row], values[row, *place]
            raise PlayfieldError(f"Agent {agent} observed {value} at {place} of '{sensor.name}'.")
