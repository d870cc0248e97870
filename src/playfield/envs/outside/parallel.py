"""Copies of a PettingZoo parallel environment, whose agents may leave early and join late."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from playfield.envs.outside.codec import Codec
from playfield.envs.outside.seating import Seat, seat_agents
from playfield.envs.outside.shards import Shard, checked, started
from playfield.envs.outside.sources import Source
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Decisions, Endings, Step


class _Reports:
    """A behavior's decisions, or its endings, gathered one by one into rows that every step reuses."""

    def __init__(self, codec: Codec, capacity: int) -> None:
        self.sensed = codec.observations.blank(capacity)
        self._write = codec.observations.writer(self.sensed)
        self.who: list[tuple[int, Hashable]] = []  # each row's copy in the shard, and agent
        self._labels: list[tuple[int, int, int]] = []
        self._rewards: list[float] = []

    def clear(self) -> None:
        self.who, self._labels, self._rewards = [], [], []

    def add(self, who: tuple[int, Hashable], labels: tuple[int, int, int], observation: Any, reward: float) -> None:
        self._write(len(self.who), observation)
        self.who.append(who)
        self._labels.append(labels)
        self._rewards.append(reward)

    def fields(self, has_groups: bool) -> dict[str, Any]:
        agents, teams, groups = np.array(self._labels, np.int64).reshape(-1, 3).T.copy()
        return {
            "agents": agents,
            "observations": tuple(values[: len(agents)] for values in self.sensed),
            "rewards": np.array(self._rewards, np.float32),
            "teams": teams,
            "groups": groups if has_groups else None,
        }


class _Troupe:
    """One behavior's news."""

    def __init__(self, codec: Codec, seats: Sequence[Seat], copies: int) -> None:
        self.codec, self._capacity = codec, len(seats) * copies
        self.deciding, self.ending = _Reports(codec, self._capacity), _Reports(codec, self._capacity)
        self.fates: list[tuple[bool, float]] = []  # of those ending: whether truncated, and the outcome
        self._has_groups, self._masks = any(seat.group for seat in seats), np.ones((0, 0), np.bool_)

    def clear(self) -> None:
        self.deciding.clear()
        self.ending.clear()
        self.fates, self._masks[:] = [], True

    def forbid(self, mask: Any) -> None:
        """For the decision that was added last."""
        if not self._masks.size:
            self._masks = np.ones((self._capacity, self.codec.actions.choices), np.bool_)
        self._masks[len(self.deciding.who) - 1] = self.codec.actions.allowed(mask)

    def news(self) -> Step:
        masks, endings = self._masks[: len(self.deciding.who)] if self._masks.size else None, None
        if self.fates:
            truncated, outcomes = np.array(self.fates, np.float32).T.copy()
            endings = Endings(**self.ending.fields(self._has_groups), truncated=truncated > 0, outcomes=outcomes)
        return checked(Step(Decisions(**self.deciding.fields(self._has_groups), masks=masks), endings), self.codec)


class ParallelShard(Shard):
    def __init__(self, source: Source, envs: Sequence[Any], first: int, count: int) -> None:
        super().__init__(source, envs, first, count)
        self._seats, self.codecs = seat_agents(envs[0], source)
        self._labels = [  # each copy's agents' numbers, teams and groups
            {
                agent: (seat.player * count + copy, seat.team, seat.group and seat.group + copy * len(self._seats))
                for agent, seat in self._seats.items()
            }
            for copy in range(first, first + len(envs))
        ]
        self._seen: list[Any] = [{} for _ in envs]  # each copy's last observations
        self._returns: list[dict[Hashable, float]] = [{} for _ in envs]  # of every agent, in the episode so far

    def teams(self, behavior: str) -> list[int]:
        return sorted({seat.team for seat in self._seats.values() if seat.behavior == behavior})

    def reset(self, seeds: Sequence[int], on_trial: bool) -> dict[str, Step]:
        self._on_trial = on_trial
        self._troupes = {
            name: _Troupe(codec, [seat for seat in self._seats.values() if seat.behavior == name], len(self.envs))
            for name, codec in self.codecs.items()
        }
        for copy, env in enumerate(self.envs):
            observations, infos = started(env, seeds[self._first + copy], self._source.name)
            for agent in self._seats.keys() & set(env.agents):
                self.codecs[self._seats[agent].behavior].observations.require_shapes(observations[agent])
            self._begin(copy, observations, infos)
        return {name: troupe.news() for name, troupe in self._troupes.items()}

    def step(self, actions: Mapping[str, Actions], cut: Collection[int]) -> dict[str, Step]:
        moves: dict[int, dict[Hashable, Any]] = defaultdict(dict)
        for name, troupe in self._troupes.items():
            if who := troupe.deciding.who:
                for (copy, agent), action in zip(who, troupe.codec.actions.decode_each(actions[name]), strict=True):
                    moves[copy][agent] = action
            troupe.clear()
        for copy in sorted(moves):
            self._play(copy, moves[copy], self._first + copy in cut)
        return {name: troupe.news() for name, troupe in self._troupes.items()}

    def _play(self, copy: int, moves: dict[Hashable, Any], is_cut: bool) -> None:
        env, returns, earned = self.envs[copy], self._returns[copy], defaultdict[Hashable, float](float)
        for frame in range(self._source.frame_skip):
            self.film(env, frame)
            observations, rewards, terminations, truncations, infos = env.step(dict(moves))
            for agent, reward in rewards.items():
                earned[agent] += float(reward)
            staying = [each for each in env.agents if not (terminations.get(each) or truncations.get(each) or is_cut)]
            if moves.keys() != set(staying):
                break
        for agent, reward in earned.items():
            returns[agent] = returns.get(agent, 0.0) + reward
        for agent in [agent for agent in moves if agent not in staying]:
            seat, info = self._seats[agent], infos.get(agent) or {}
            troupe, was_cut = self._troupes[seat.behavior], bool(truncations.get(agent) or is_cut)
            final = observations.get(agent, self._seen[copy][agent])  # some give none to an agent that has left
            troupe.ending.add((copy, agent), self._labels[copy][agent], final, earned[agent])
            outcome = info["outcome"] if isinstance(info.get("outcome"), int | float) else self._lead(seat, returns)
            troupe.fates.append((was_cut and not terminations.get(agent), outcome))
        if copy == 0:
            self.goes_on = bool(staying)
        if staying:
            self._ask(copy, staying, observations, earned, infos)
        elif not self._on_trial:
            self._begin(copy, *env.reset())

    def _begin(self, copy: int, observations: Mapping[Hashable, Any], infos: Mapping[Hashable, Any]) -> None:
        if not (agents := self.envs[copy].agents):
            raise PlayfieldError(f"{self._source.name} has no agents after its reset.")
        self._returns[copy] = {}
        self._ask(copy, agents, observations, {}, infos)

    def _ask(self, copy: int, agents: Sequence[Hashable], observations: Any, earned: Any, infos: Any) -> None:
        self._seen[copy] = dict(observations)
        for agent in agents:
            if agent not in self._seats or agent not in observations:
                lack = "an observation" if agent in self._seats else "a place in possible_agents"
                raise PlayfieldError(f"{self._source.name} has {agent} among its agents, without {lack}.")
            troupe, observation = self._troupes[self._seats[agent].behavior], observations[agent]
            troupe.deciding.add((copy, agent), self._labels[copy][agent], observation, earned.get(agent, 0.0))
            if (mask := troupe.codec.mask_in(observation, infos.get(agent) or {})) is not None:
                troupe.forbid(mask)

    def _lead(self, seat: Seat, returns: Mapping[Hashable, float]) -> float:
        """1 if its team's agents have earned more on average than any other's, and -1 if less than another's."""
        totals = defaultdict(list)
        for agent, each in self._seats.items():
            totals[each.team].append(returns.get(agent, 0.0))
        means = {team: sum(each) / len(each) for team, each in totals.items()}
        own = means.pop(seat.team)
        return float(np.sign(own - max(means.values(), default=own)))
