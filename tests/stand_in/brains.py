"""Between one behavior's batches and the messages of its teams."""

from collections import Counter

import numpy as np

from playfield.formats.messages import Envelope
from playfield.spec.steps import Actions
from stand_in.scene import Scene
from stand_in.sensors import SensorWriter


class Refusal(Exception):
    """The trainer sent what it must not. Unity would often play on; this is stricter, so that tests notice."""


def version(text):
    return tuple(int(part) for part in text.partition("-")[0].split("."))


class Brain:
    """`decisions` and `rewards` count what was sent, for each `Name?team=N`."""

    def __init__(self, behavior, scene, options):
        self._behavior, self._actions = behavior, scene.behaviors[behavior].actions
        rivals = [behavior] if isinstance(scene, Scene) else [*scene.behaviors]  # each counts its agents from 0
        self._id_stride, self._id_offset = len(rivals), rivals.index(behavior)
        self._teams = scene.teams(behavior)
        channels_first = version(options.package) >= (3,)
        self._writers = [
            SensorWriter(each, options.images, channels_first) for each in scene.behaviors[behavior].sensors
        ]
        self._blank = Envelope().output.report.behaviors.add().agents.each.add()
        self._blank.observations.extend(writer.description for writer in self._writers)
        self._is_old = version(options.protocol) < (1, 3)
        self._known, self._waiting, self._masks = [], {}, None
        self.decisions, self.rewards = Counter(), Counter()

    def report(self, step, output):
        """Add this step, which may be None, to the message. Returns whether there was any news."""
        self._waiting, self._masks = {}, step and step.decisions.masks
        batches = [batch for batch in reversed(step or ()) if batch]  # the endings come first
        lists = {team: self._list(team, output) for team in self._known}
        ended = set(step.endings.agents.tolist()) if step and step.endings else ()
        for batch in batches:
            is_ending = batch is step.endings
            for team, rows in self._rows_by_team(batch).items():
                if team not in lists:
                    lists[team] = self._list(team, output)
                    self._introduce(team, output)
                own = batch if len(rows) == len(batch) else batch.take(rows)
                self.rewards[self._name(team)] += self._write(own, lists[team], is_ending, () if is_ending else ended)
                if not is_ending:
                    self._waiting[self._name(team)] = rows
                    self.decisions[self._name(team)] += len(rows)
        return bool(batches)

    def take_actions(self, orders):
        """Takes its teams' entries out of `orders`. None if nobody was waiting."""
        if not self._waiting:
            return None
        spec = self._actions
        table = np.empty((sum(map(len, self._waiting.values())), spec.parts), np.float32)
        for name, rows in self._waiting.items():
            each = orders.pop(name, ())
            if len(each) != len(rows):
                raise Refusal(f"{name} asked for {len(rows)} actions and got {len(each)}")
            table[rows] = [self._values(action, name) for action in each]
        actions = Actions(table[:, : spec.continuous], table[:, spec.continuous :].astype(np.int64))
        self._check(actions)
        return actions

    def _values(self, action, name):
        values = action.old_actions[:] if self._is_old else action.continuous[:] + action.discrete[:]
        if len(values) != self._actions.parts or not (
            self._is_old or len(action.continuous) == self._actions.continuous
        ):
            raise Refusal(f"{name} has the actions {self._actions}, and got {values}")
        return values

    def _check(self, actions):
        branches = self._actions.branches
        if self._actions.continuous and not np.isfinite(actions.continuous).all():
            raise Refusal(f"{self._behavior} got an action that isn't a number")
        if branches and ((actions.discrete < 0) | (actions.discrete >= branches)).any():
            raise Refusal(f"{self._behavior} got a choice that its branches {list(branches)} don't have")
        if branches and self._masks is not None:
            columns = actions.discrete + np.cumsum((0, *branches[:-1]))
            if not np.take_along_axis(self._masks, columns, 1).all():
                raise Refusal(f"{self._behavior} got a forbidden choice")

    def _id_of(self, agent):
        """Unity's ids are unique in the player, have gaps, and may be negative."""
        number = agent * self._id_stride + self._id_offset
        return -7 * number if number % 2 else 7 * number

    def _name(self, team):
        return self._behavior if "?team=" in self._behavior else f"{self._behavior}?team={team}"

    def _rows_by_team(self, batch):
        if len(self._teams) == 1:
            return {self._teams[0]: np.arange(len(batch))}
        return {team: rows for team in self._teams if len(rows := np.flatnonzero(batch.teams == team))}

    def _list(self, team, output):
        agents = output.report.behaviors.add(name=self._name(team)).agents
        agents.SetInParent()
        return agents.each

    def _introduce(self, team, output):
        self._known.append(team)
        spec, brain = self._actions, output.introduction.brains.add(brain_name=self._name(team), is_training=True)
        if not (spec.continuous and spec.branches):
            brain.old_action_sizes[:] = spec.branches or [spec.continuous]
            brain.old_actions_are_continuous = int(not spec.branches)
        if not self._is_old:
            brain.action_spec.continuous, brain.action_spec.branch_count = spec.continuous, len(spec.branches)
            brain.action_spec.branches[:] = spec.branches

    def _write(self, batch, entries, is_ending, restarted):
        """Returns the sum of the rewards."""
        agents, infos, total = batch.agents.tolist(), [], 0.0
        groups, shared = (
            [0] * len(batch) if each is None else each.tolist() for each in (batch.groups, batch.group_rewards)
        )
        for agent, reward, group, group_reward in zip(agents, batch.rewards.tolist(), groups, shared, strict=True):
            infos.append(info := entries.add())
            info.CopyFrom(self._blank)
            info.id, info.group = self._id_of(agent), group
            if agent not in restarted:  # a compiled game leaves the ending's reward there
                info.reward, info.group_reward = reward, group_reward
                total += reward + group_reward
        for index, (writer, values) in enumerate(zip(self._writers, batch.observations, strict=True)):
            for info, data in zip(infos, writer.encode(values), strict=True):
                setattr(info.observations[index], "pngs" if writer.is_png else "floats", data)
        if is_ending:
            for info, truncated in zip(infos, batch.truncated.tolist(), strict=True):
                info.done, info.max_step_reached = True, truncated
        elif batch.masks is not None:
            for info, forbidden in zip(infos, (~batch.masks).tolist(), strict=True):
                info.forbidden.extend(forbidden)
        return total
