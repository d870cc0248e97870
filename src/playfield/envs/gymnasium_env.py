"""Any registered Gymnasium environment as an Environment."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from playfield.envs.environment import Environment, Steps
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array, Decisions, Endings, Step


class GymnasiumEnvironment(Environment):
    """Copies stepped in turn, as one behavior named after the id.

    They are reset here and not by a vector wrapper, whose default is to spend a step on it that is no transition.
    """

    def __init__(
        self, env_id: str, count: int, parameters: Mapping[str, Any], drawn: bool = False, frame_skip: int = 1
    ) -> None:
        self.name, self.frame_skip, self._drawn = f"gym:{env_id}", frame_skip, drawn
        self._copies = [_make(env_id, {**parameters, "render_mode": "rgb_array"} if drawn else parameters)]
        first = self._copies[0]
        self._copies += [_make(env_id, parameters) for _ in range(count - 1)]
        self._behavior = env_id.rpartition(":")[2].rpartition("/")[2]
        self._sensor, self._encode = _read_observation_space(first.observation_space, self.name)
        self._actions, self._decode = _read_action_space(first.action_space, self.name)
        self.behaviors = {self._behavior: BehaviorSpec((self._sensor,), self._actions)}
        self.steps_per_second = (first.metadata.get("render_fps") or self.steps_per_second) / frame_skip
        self._skipped: list[Array] = []
        self._on_trial, self._cut = False, set[int]()
        self._waiting, self._playing = np.arange(count), np.ones(count, np.bool_)
        self._decisions = Decisions(
            agents=np.arange(count),
            observations=(np.zeros((count, *self._sensor.shape), self._sensor.dtype),),
            rewards=np.zeros(count, np.float32),
        )

    def reset(self, seed: int) -> Steps:
        steps = self.start_trials(seed, np.arange(len(self._copies)))
        self._on_trial = False
        return steps

    def start_trials(self, seed: int, starts: Array) -> Steps:
        seeds = np.random.SeedSequence(seed).generate_state(starts.max() + 1)[starts]
        for agent, env in enumerate(self._copies):
            self._show(agent, *env.reset(seed=int(seeds[agent])))
        self._on_trial, self._playing[:], self._cut = True, True, set()
        return {self._behavior: Step(self._next_decisions())}

    def cut_short(self, agents: Array) -> None:
        self._cut.update(agents.tolist())

    def step(self, actions: Mapping[str, Actions]) -> Steps:
        rewards, ended, cut = self._decisions.rewards, [], self._cut
        self._skipped, self._cut = [], set()
        for agent, action in zip(self._waiting.tolist(), self._decode(actions[self._behavior]), strict=True):
            env, reward = self._copies[agent], 0.0
            for frame in range(self.frame_skip):
                if frame and self._drawn and agent == 0:
                    self._skipped.append(self.render())
                observation, earned, terminated, truncated, info = env.step(action)
                reward += earned  # type: ignore[operator]
                if terminated or truncated:
                    break
            rewards[agent] = reward
            if terminated or truncated or agent in cut:
                # A copy, since `reset` may write into the same array.
                ended.append((agent, np.array(self._encode(observation), self._sensor.dtype), not terminated))
                if self._on_trial:
                    self._playing[agent] = False
                    continue
                observation, info = env.reset()
            self._show(agent, observation, info)
        endings = None
        if ended:
            agents, finals, cut_short = map(np.array, zip(*ended, strict=True))
            endings = Endings(agents=agents, observations=(finals,), rewards=rewards[agents], truncated=cut_short)
        return {self._behavior: Step(self._next_decisions(), endings)}

    def render(self, width: int = 960, height: int = 540) -> Array:
        try:
            picture = self._copies[0].render()
        except gymnasium.error.DependencyNotInstalled as error:
            raise PlayfieldError(f"Can't draw {self.name}: {error}") from error
        return super().render() if picture is None else np.array(picture)  # a copy, as it may reuse its own

    def render_skipped(self, width: int = 960, height: int = 540) -> list[Array]:
        return self._skipped

    def close(self) -> None:
        for env in self._copies:
            env.close()

    def _next_decisions(self) -> Decisions:
        self._waiting = self._playing.nonzero()[0]
        return self._decisions if len(self._waiting) == len(self._copies) else self._decisions.take(self._waiting)

    def _show(self, agent: int, observation: Any, info: Mapping[str, Any]) -> None:
        decisions = self._decisions
        decisions.observations[0][agent] = self._encode(observation)
        if self._actions.branches and "action_mask" in info:
            if decisions.masks is None:
                decisions.masks = np.ones((len(decisions), sum(self._actions.branches)), np.bool_)
            decisions.masks[agent] = np.hstack(info["action_mask"])
        elif decisions.masks is not None:
            decisions.masks[agent] = True


def _make(env_id: str, parameters: Mapping[str, Any]) -> gymnasium.Env[Any, Any]:
    try:
        return gymnasium.make(env_id, disable_env_checker=True, **parameters)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError, KeyError) as error:
        raise PlayfieldError(f"Gymnasium can't make {env_id}: {error}") from error


def _read_observation_space(space: spaces.Space[Any], name: str) -> tuple[Sensor, Callable[[Any], Any]]:
    """The sensor, and a function from an observation to its values."""
    if isinstance(space, spaces.Box):
        if space.dtype == np.uint8 and len(space.shape) == 3:
            return Sensor("observation", space.shape, "image"), np.asarray
        return Sensor("observation", (spaces.flatdim(space),)), np.ravel
    if not space.is_np_flattenable:
        raise PlayfieldError(f"{name} observes {space}, which has no fixed size.")
    return Sensor("observation", (spaces.flatdim(space),)), lambda observation: spaces.flatten(space, observation)


def _read_action_space(space: spaces.Space[Any], name: str) -> tuple[ActionSpec, Callable[[Actions], Any]]:
    """The actions, and a function from a batch of ours to a sequence of Gymnasium's."""
    if isinstance(space, spaces.Discrete):
        return ActionSpec(branches=(int(space.n),)), lambda actions: (actions.discrete[:, 0] + space.start).tolist()
    if isinstance(space, spaces.MultiDiscrete):
        spec = ActionSpec(branches=tuple(space.nvec.ravel().tolist()))
        return spec, lambda actions: (actions.discrete.reshape(-1, *space.shape) + space.start).astype(space.dtype)
    if isinstance(space, spaces.Box) and space.is_bounded() and np.issubdtype(space.dtype, np.floating):

        def stretch(actions: Actions) -> Array:
            share = (actions.continuous.reshape(-1, *space.shape) + 1) / 2
            return np.clip(space.low + share * (space.high - space.low), space.low, space.high).astype(space.dtype)

        return ActionSpec(continuous=spaces.flatdim(space)), stretch
    raise PlayfieldError(
        f"{name} acts in {space}. Playfield plays Discrete, MultiDiscrete and bounded float Box spaces."
    )
