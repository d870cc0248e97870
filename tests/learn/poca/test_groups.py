"""Who counts as whose mate, and what each is credited with."""

import numpy as np
import pytest
from probes import collector_for

from playfield.envs.environment import Environment
from playfield.learn.poca.critic import GroupCritic
from playfield.learn.updates import ClippedUpdate
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Decisions, Endings, Step

GROUPS = 0, -(2**63), 2**63 - 1, 7, -3


class Scripted(Environment):
    """Each step is a list of reports: (agent, group, observation, reward, group reward, fate)."""

    name = "scripted"

    def __init__(self, steps):
        self.behaviors = {"Crew": BehaviorSpec((Sensor("number", (1,)),), ActionSpec(1, (3,)))}
        self.steps = iter(steps)

    def reset(self, seed):
        return self.step({})

    def step(self, actions):
        reports = next(self.steps)
        ending, deciding = ([each for each in reports if bool(each[5]) == ends] for ends in (True, False))
        truncated = np.array([each[5] == "cut" for each in ending], bool)
        return {"Crew": Step(Decisions(**self.columns(deciding)), Endings(**self.columns(ending), truncated=truncated))}

    @staticmethod
    def columns(reports):
        kinds = np.int64, np.int64, np.float32, np.float32, np.float32
        agents, groups, seen, rewards, shared = (
            np.array([r[i] for r in reports], kind) for i, kind in enumerate(kinds)
        )
        own = {"agents": agents, "observations": (seen[:, None],), "rewards": rewards}
        return own | {"groups": groups, "group_rewards": shared}


def schedule(seed, length):
    """Agents that come, go, restart at once and change groups, and groups that fall silent or end as one."""
    random, group_of, numbers = np.random.default_rng(seed), {}, iter(range(1, 10**6))
    eagerness = (1.0, 0.6, 0.25)[seed % 3]

    def report(agent, fate=""):
        return agent, group_of[agent], next(numbers), int(random.integers(9)), int(random.integers(9)), fate

    for _ in range(length):
        reports, heard = [], [group for group in GROUPS if random.random() < 0.7]
        fates = {group: random.choice(["", "ended", "cut"], p=[0.8, 0.1, 0.1]) for group in heard}
        for agent in random.permutation(14).tolist():
            if group_of.get(agent) in heard:
                if fate := random.choice([fates[group_of[agent]], "ended", "cut"], p=[0.85, 0.11, 0.04]):
                    reports.append(report(agent, fate))
                    del group_of[agent]
                elif random.random() < eagerness:
                    if random.random() < 0.02:
                        group_of[agent] = heard[0]
                    reports.append(report(agent))
            if agent not in group_of and heard and random.random() < 0.4:
                group_of[agent] = heard[random.integers(len(heard))]
                reports.append(report(agent))
        yield reports


class Oracle:
    """Follows the reports one by one. A decision is known by its observation."""

    def __init__(self):
        self.standing, self.departed, self.transitions = {}, [], {}

    def hear(self, reports):
        closed = [(self.standing[each[0]], each) for each in reports if each[0] in self.standing]
        closed = list({id(own): (own, each) for own, each in reversed(closed)}.values())  # not a restart's first
        for own, (_, _, _, reward, _, _) in closed:
            for other in [*self.standing.values(), *self.departed]:
                other["reward"] += reward * (other["group"] == own["group"])
        for own, (agent, _, _, _, shared, _) in closed:
            own["shared"], self.transitions[own["seen"]] = {shared}, own
            del self.standing[agent]
        for other in self.departed:  # any of the mates' reports will do
            other["shared"] = {each[4] for own, each in closed if own["group"] == other["group"]} or other["shared"]
        self.departed += [own for own, each in closed if each[5]]

        going_on = {each[0]: own for own, each in closed if not each[5]}
        for agent, group, seen, _, _, fate in reports:
            if not fate:
                group = group or ("alone", seen)
                is_new = agent not in going_on or going_on[agent]["group"] != group
                self.standing[agent] = {"seen": seen, "group": group, "reward": 0, "is_new": is_new, "is_fresh": True}
        for agent, own in self.standing.items():
            own.setdefault("lineup", self.lineup(own["group"]))
            if agent in going_on:
                going_on[agent] |= {"next": own["lineup"], "terminal": False}
        self.departed = [own for own in self.departed if not self.settle(own, closed)]
        for own in self.standing.values():
            own["is_new"] = own["is_fresh"] = False

    def lineup(self, group):
        return {own["seen"] for own in self.standing.values() if own["group"] == group}

    def settle(self, own, closed):
        mates = [other for other in self.standing.values() if other["group"] == own["group"]]
        veterans = {other["seen"] for other in mates if not other["is_new"]}
        fates = {each[2]: each[5] for other, each in closed if other["group"] == own["group"] and each[5]}
        if cut := {seen for seen, fate in fates.items() if fate == "cut"}:
            own |= {"next": veterans | cut, "terminal": False}
        elif veterans:
            own |= {"next": self.lineup(own["group"]), "terminal": False}
            return any(other["is_fresh"] for other in mates)
        elif fates:
            own |= {"next": set(fates), "terminal": True}
        return True


@pytest.mark.parametrize("seed", range(9))
def test_mates_rewards_and_endings_match_a_plain_account(seed, monkeypatch):
    steps, oracle, checked = list(schedule(seed, 400)), Oracle(), []

    def check(update, rollout, _):
        groups, links, seen = update.critic._groups, rollout.links, rollout.inputs[0][:, 0].numpy()

        def lineup(row):
            return sorted(seen[groups.lineups.take(groups.lineup_of[[row]]).items].tolist())

        for row in rollout.transition_rows():
            expected = oracle.transitions.pop(seen[row])
            assert lineup(row) == sorted(expected["lineup"])
            assert lineup(links["following"][row]) == sorted(expected["next"])
            assert groups.terminal[row] == expected["terminal"]
            assert links["reward"][row] + links["group_reward"][row] - expected["reward"] in expected["shared"]
            checked.append(len(expected["lineup"]))
        assert not oracle.transitions
        oracle.departed = []
        return {}

    monkeypatch.setattr(ClippedUpdate, "run", check)
    oracle.hear(steps[0])
    collector = collector_for(Scripted(steps), "trainer_type=poca", "hyperparameters.buffer_size=40")
    trainer = collector.actors["Crew"]
    for number, reports in enumerate(steps[1:], 1):
        if number % 97 == 0:
            trainer.abandon_episodes(collector.steps["Crew"])
            oracle.standing, oracle.departed = {}, []
        oracle.hear(reports)
        collector.reset(0) if number % 97 == 0 else collector.step()
    assert len(checked) > 700
    assert set(checked) >= {1, 2, 3, 4, 5}
    assert len(trainer._rollout.links) < 200  # witnesses don't pile up


def test_worked_returns_and_advantages(monkeypatch):
    """Here a lineup's value is the sum of its observations, and a baseline is the agent's own observation."""

    def estimate(critic, rollout):
        seen, groups = rollout.inputs[0][: rollout.size, 0].numpy(), critic._groups
        values = [seen[groups.lineups.take(np.array([number])).items].sum() for number in groups.lineup_of]
        critic._values = np.array([values, seen], np.float32)[:, :, None]
        return critic._values[0]

    def targets(update, rollout, rows, real=ClippedUpdate._targets):
        found.append(real(update, rollout, rows)[0])
        return found[0], {}

    found = []
    monkeypatch.setattr(GroupCritic, "estimate", estimate)
    monkeypatch.setattr(ClippedUpdate, "_targets", targets)
    steps = [
        [(0, 5, 1, 0, 0, ""), (1, 5, 2, 0, 0, "")],
        [(0, 5, 100, 1, 4, "ended"), (1, 5, 8, 2, 4, "")],  # one leaves
        [(1, 5, 16, 3, 0, "")],
        [(1, 5, 100, 0, 20, "ended")],
    ]
    settings = "hyperparameters.buffer_size=4", "hyperparameters.lambd=0.5", "reward_signals.extrinsic.gamma=0.5"
    collector = collector_for(Scripted(steps), "trainer_type=poca", *settings)
    for _ in range(3):
        collector.step()
    # The one that stays: 20, then 3 + (16 + 20) / 4 = 12, then 1 + 2 + 4 + (8 + 12) / 4 = 12. The other: 7 + 8 / 2.
    (batch,), returns = found, np.array([11, 12, 12, 20])
    assert batch.returns[batch.rows, 0].tolist() == returns.tolist()
    advantages = returns - [1, 2, 8, 16]
    assert batch.advantages[batch.rows] == pytest.approx((advantages - advantages.mean()) / advantages.std())


@pytest.mark.parametrize("staggered", [False, True])
def test_the_critics_minibatches_have_the_policys_size_and_keep_mates_together(staggered, monkeypatch):
    def losses(critic, rollout, returns, share_of, part, real=GroupCritic._losses):
        rows, groups = share_of(part)[0], critic._groups
        batches.append((rows, np.unique(groups.lineups.take(groups.lineup_of[rows]).items)))
        return real(critic, rollout, returns, share_of, part)

    batches = []
    monkeypatch.setattr(GroupCritic, "_losses", losses)
    steps = [
        [(agent, agent // 4 + 1, 0, 0, 0, "") for agent in range(16) if not staggered or agent % 4 == step % 4]
        for step in range(300)
    ]
    settings = "hyperparameters={buffer_size: 1024, batch_size: 64, num_epoch: 1}"
    collector = collector_for(Scripted(steps), "trainer_type=poca", settings)
    while not batches:
        collector.step()
    assert [len(rows) for rows, _ in batches] == [64] * 16
    assert len(np.unique([rows for rows, _ in batches])) == 1024
    # Shuffled one by one, 64 rows would need about 230 to be embedded.
    assert max(len(embedded) for _, embedded in batches) <= (128 if staggered else 64)
