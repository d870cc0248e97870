"""Some of an environment's copies, stepped in turn by one process."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from playfield.envs.outside.codec import MASK, Codec
from playfield.envs.outside.sources import Source
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array, Decisions, Endings, Step


class Shard(ABC):
    """Copies `first` and up, of `count` in all. A behavior's agent `p * count + i` is its player p in copy i.

    Agents report copy by copy, so shards' steps joined in order are what one shard would give. A copy that ends is
    reset within the step.
    """

    codecs: dict[str, Codec]
    goes_on = False  # as `Environment.goes_on`

    def __init__(self, source: Source, envs: Sequence[Any], first: int, count: int) -> None:
        self.envs, self._source, self._first, self._count = envs, source, first, count
        self.is_drawn, self.skipped = False, list[Array]()  # the pictures of the frames that the last step skipped
        self._on_trial = False

    @abstractmethod
    def reset(self, seeds: Sequence[int], on_trial: bool) -> dict[str, Step]:
        """With a seed for each of all the copies. `on_trial`, each plays one episode."""

    @abstractmethod
    def step(self, actions: Mapping[str, Actions], cut: Collection[int]) -> dict[str, Step]:
        """`cut` are copies to truncate."""

    def teams(self, behavior: str) -> list[int]:
        return [0]

    def flatten(self, behavior: str) -> None:
        self.codecs[behavior] = self.codecs[behavior].flattened()

    def picture(self) -> Array:
        return picture_of(self.envs[0], self._source.name)

    def film(self, env: Any, frame: int) -> None:
        """Before each of a step's frames."""
        if self.is_drawn and env is self.envs[0]:
            self.skipped = [*self.skipped, self.picture()] if frame else []

    def close(self) -> None:
        for env in self.envs:
            if not self._source.is_lent:
                env.close()


class GymnasiumShard(Shard):
    def __init__(self, source: Source, envs: Sequence[Any], first: int, count: int) -> None:
        super().__init__(source, envs, first, count)
        self._behavior = source.behavior(envs[0])
        self.codecs = {self._behavior: Codec(envs[0].observation_space, envs[0].action_space, source.name, source.flat)}
        self._steppers = envs if source.frame_skip == 1 else [_Skipper(env, source.frame_skip, self) for env in envs]

    def reset(self, seeds: Sequence[int], on_trial: bool) -> dict[str, Step]:
        self._codec, size = self.codecs[self._behavior], len(self.envs)
        self._on_trial, self._playing = on_trial, list(range(size))
        self._decisions = Decisions(
            agents=self._first + np.arange(size),
            observations=self._codec.observations.blank(size),
            rewards=np.zeros(size, np.float32),
        )
        self._write = self._codec.observations.writer(self._decisions.observations)
        for row, env in enumerate(self.envs):
            observation, info = started(env, seeds[self._first + row], self._source.name)
            self._codec.observations.require_shapes(observation)
            self._write(row, observation)
            self._mask(row, observation, info)
        return self._news()

    def step(self, actions: Mapping[str, Actions], cut: Collection[int]) -> dict[str, Step]:
        if not self._playing:
            return self._news()
        decisions, envs, write, ended = self._decisions, self._steppers, self._write, dict[int, bool]()
        rewards, is_masked = decisions.rewards, decisions.masks is not None or self._codec.observes_mask
        for row, action in zip(self._playing, self._codec.actions.decode_each(actions[self._behavior]), strict=True):
            observation, rewards[row], terminated, truncated, info = envs[row].step(action)
            write(row, observation)
            if terminated or truncated:
                ended[row] = not terminated
            elif is_masked or (info and MASK in info):
                self._mask(row, observation, info)
        if cut:
            ended = {row: ended.get(row, True) for row in self._playing if row in ended or self._first + row in cut}
        return self._news(self._end(ended) if ended else None)

    def _end(self, truncated: Mapping[int, bool]) -> Endings:
        decisions, rows = self._decisions, np.array(list(truncated))
        endings = Endings(
            agents=self._first + rows,
            observations=tuple(values[rows] for values in decisions.observations),
            rewards=decisions.rewards[rows],
            truncated=np.array(list(truncated.values())),
        )
        if self._on_trial:
            self._playing = [row for row in self._playing if row not in truncated]
            return endings
        for row in truncated:
            observation, info = self.envs[row].reset()
            self._write(row, observation)
            self._mask(row, observation, info)
        return endings

    def _news(self, endings: Endings | None = None) -> dict[str, Step]:
        decisions = self._decisions
        if len(self._playing) < len(self.envs):
            decisions = decisions.take(np.array(self._playing, np.int64))
        return {self._behavior: checked(Step(decisions, endings), self._codec)}

    def _mask(self, row: int, observation: Any, info: Mapping[str, Any]) -> None:
        decisions, mask = self._decisions, self._codec.mask_in(observation, info or {})
        if decisions.masks is None and mask is not None:
            decisions.masks = np.ones((len(decisions), self._codec.actions.choices), np.bool_)
        if decisions.masks is not None:
            decisions.masks[row] = True if mask is None else self._codec.actions.allowed(mask)


class _Skipper(NamedTuple):
    """Repeats each action, until the episode ends."""

    env: gymnasium.Env[Any, Any]
    frames: int
    shard: Shard

    def step(self, action: Any) -> tuple[Any, ...]:
        total = 0.0
        for frame in range(self.frames):
            self.shard.film(self.env, frame)
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += float(reward)
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


def started(env: Any, seed: int, name: str) -> tuple[Any, Any]:
    result = env.reset(seed=seed)
    if not (isinstance(result, tuple) and len(result) == 2):
        raise PlayfieldError(f"The reset of {name} must return two things: what is observed, and an info dict.")
    return result


def checked(step: Step, codec: Codec) -> Step:
    """A simulation that has blown up may end on any values, since nothing is estimated from them."""
    codec.observations.require_finite(step.decisions.observations)
    if step.endings and not all(np.isfinite(values).all() for values in step.endings.observations):
        codec.observations.require_finite([values[step.endings.truncated] for values in step.endings.observations])
        for values in step.endings.observations:
            values[~np.isfinite(values)] = 0
    return step


def picture_of(env: Any, name: str) -> Array:
    try:
        picture = env.render()
    except gymnasium.error.DependencyNotInstalled as error:
        raise PlayfieldError(f"Can't draw {name}: {error}") from error
    except NotImplementedError:
        picture = None
    if isinstance(picture, tuple | list) and picture:  # a vector environment's
        picture = picture[0]
    if np.ndim(picture) != 3:
        raise PlayfieldError(f"{name} can't be drawn: it gives no picture. It needs render_mode='rgb_array'.")
    return np.array(picture)  # a copy, as it may reuse its own
