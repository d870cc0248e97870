"""A Gymnasium vector environment, in any of its three autoreset modes."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from playfield.envs.environment import Environment, Steps
from playfield.envs.outside.codec import MASK, Codec
from playfield.envs.outside.opened import OutsideEnvironment
from playfield.envs.outside.parts import row_of
from playfield.envs.outside.shards import checked, picture_of, started
from playfield.envs.outside.sources import Source, copied
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array, Decisions, Endings, Step, random_actions


class VectorEnvironment(OutsideEnvironment):
    """Under next-step autoreset a game that has ended asks for no decision, so its reset is never a transition.

    Asked for one game, it shows only its first. `singles` opens the same games one by one, which trials need.
    """

    has_trials = False

    def __init__(
        self,
        source: Source,
        envs: VectorEnv[Any, Any, Any],
        count: int,
        singles: Callable[[], Environment] | None = None,
    ) -> None:
        if source.frame_skip > 1:
            raise PlayfieldError(
                f"frame_skip needs single environments, and {source.name} is a vector of them. Give a function that "
                "makes one, or skip frames in a wrapper round each."
            )
        self._envs, self._behavior, self._open_singles = envs, source.behavior(envs), singles
        codec = Codec(envs.single_observation_space, envs.single_action_space, source.name, source.flat)
        super().__init__(source, {self._behavior: codec}, envs)
        mode = getattr(envs.unwrapped, "autoreset_mode", None) or envs.metadata.get("autoreset_mode")
        self._mode = AutoresetMode(mode or AutoresetMode.NEXT_STEP)
        self.own_count = 1 if count == 1 else envs.num_envs
        self._shown = np.arange(envs.num_envs) < self.own_count
        self._actions, self._rows = codec.actions.blank(envs.num_envs), np.zeros(0, np.int64)
        self._singles: Environment | None = None
        self._on_trial = False

    def reset(self, seed: int) -> Steps:
        self._on_trial = False
        if self._source.instance is not None:
            self._take_instance()
        return self._attempt(self._begin, int(np.random.SeedSequence(seed).generate_state(1)[0] >> 1))

    def start_trials(self, seed: int, starts: Array) -> Steps:
        if self._open_singles is None:
            raise PlayfieldError(f"{self.name} can't start several games alike. Give a function that makes one game.")
        self._singles, self._on_trial = self._singles or self._open_singles(), True
        self._singles.show_as(self._behavior, self.behaviors[self._behavior])
        return self._singles.start_trials(seed, starts)

    def cut_short(self, agents: Array) -> None:
        if self._singles and self._on_trial:
            return self._singles.cut_short(agents)
        return super().cut_short(agents)

    def step(self, actions: Mapping[str, Actions]) -> Steps:
        if self._singles and self._on_trial:
            return self._singles.step(actions)
        self._actions.continuous[self._rows], self._actions.discrete[self._rows] = actions[self._behavior]
        return self._attempt(self._advance)

    def render(self, width: int = 960, height: int = 540) -> Array:
        return self._attempt(picture_of, self._envs, self.name)

    def close(self) -> None:
        super().close()
        if self._singles:
            self._singles.close()
        if self._envs is not self._source.instance:
            self._attempt(self._envs.close)

    def _take_instance(self) -> None:
        """While training plays the user's object, an exam gets a new copy, with its wrappers' latest statistics."""
        instance: Any = self._source.instance
        if self._envs is not instance:
            self._envs.close()
        if self._is_instance_busy() and not self._source.is_lent:
            self._envs = copied(instance)
        else:
            self._envs = instance
            self._borrow_instance()

    def _begin(self, seed: int) -> Steps:
        decisions = self._read(*started(self._envs, seed, self.name), np.zeros(len(self._shown), np.float32))
        return self._news(decisions, self._shown)

    def _advance(self) -> Steps:
        decisions, endings, asking = self._play()
        if not asking.any():  # all are resetting
            self._steer_hidden(decisions)
            decisions, _, asking = self._play()
        return self._news(decisions, asking, endings)

    def _play(self) -> tuple[Decisions, Endings | None, Array]:
        """One step of every game. Also returns which of the decisions are to be asked for."""
        codec = self.codecs[self._behavior]
        observations, rewards, terminated, truncated, info = self._envs.step(codec.actions.decode(self._actions))
        decisions = self._read(observations, info, np.asarray(rewards, np.float32))
        if not np.count_nonzero(ended := np.logical_or(terminated, truncated)):
            return decisions, None, self._shown
        rows = np.flatnonzero(ended & self._shown)
        if self._mode == AutoresetMode.SAME_STEP:
            finals = codec.observations.encode_rows(info["final_obs"], rows)
        else:
            finals = tuple(values[rows] for values in decisions.observations)
        cut = np.logical_not(terminated)[rows]
        endings = Endings(agents=rows, observations=finals, rewards=decisions.rewards[rows], truncated=cut)
        if self._mode == AutoresetMode.DISABLED:
            _overwrite(
                decisions, self._read(*self._envs.reset(options={"reset_mask": ended}), decisions.rewards), ended
            )
        return (
            decisions,
            endings or None,
            self._shown & ~ended if self._mode == AutoresetMode.NEXT_STEP else self._shown,
        )

    def _read(self, observations: Any, info: Mapping[str, Any], rewards: Array) -> Decisions:
        codec, agents, masks = self.codecs[self._behavior], np.arange(len(rewards)), None
        if (given := codec.mask_in(observations, info)) is not None:
            masks = np.ones((len(agents), codec.actions.choices), np.bool_)
            rows = agents if codec.observes_mask else agents[info.get(f"_{MASK}", slice(None))]
            if isinstance(given, np.ndarray) and given.shape == masks.shape:
                masks[rows] = given[rows]
            else:
                for row in rows.tolist():
                    masks[row] = codec.actions.allowed(row_of(given, row))
        return Decisions(
            agents=agents, observations=codec.observations.encode(observations), rewards=rewards, masks=masks
        )

    def _steer_hidden(self, decisions: Decisions) -> None:
        """The games that aren't shown must obey their masks too."""
        if decisions.masks is not None and not self._shown[-1]:
            self._actions = random_actions(decisions, self.behaviors[self._behavior].actions, np.random.default_rng(0))

    def _news(self, decisions: Decisions, asking: Array, endings: Endings | None = None) -> Steps:
        self._rows = rows = asking.nonzero()[0]
        self._steer_hidden(decisions)
        if len(rows) < len(asking):
            seen, masks = tuple(values[rows] for values in decisions.observations), decisions.masks
            masks = None if masks is None else masks[rows]
            decisions = Decisions(agents=rows, observations=seen, rewards=decisions.rewards[rows], masks=masks)
        return {self._behavior: checked(Step(decisions, endings), self.codecs[self._behavior])}


def _overwrite(decisions: Decisions, fresh: Decisions, rows: Array) -> None:
    for values, new in zip(decisions.observations, fresh.observations, strict=True):
        values[rows] = new[rows]
    if decisions.masks is None and fresh.masks is not None:
        decisions.masks = np.ones_like(fresh.masks)
    if decisions.masks is not None:
        decisions.masks[rows] = True if fresh.masks is None else fresh.masks[rows]
