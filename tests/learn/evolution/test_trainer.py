import numpy as np
import pytest

from playfield.config.reading import load_config
from playfield.envs.environment import Environment
from playfield.learn.actors import PolicyActor
from playfield.learn.evolution import generations
from playfield.run.trainers import build_arena
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Decisions, Endings, Step


class Course(Environment):
    """Trials of `length` steps, in which agents see their level's number, near 50, and the step.

    `pay(step, actions)` gives the rewards. `played` holds each generation's levels, and each game's first actions.
    """

    name = "course"

    def __init__(self, pay=lambda step, actions: actions[:, 0], length=3, actions=None):
        self.behaviors = {"Runner": BehaviorSpec((Sensor("sight", (2,)),), actions or ActionSpec(2))}
        self.pay, self.length, self.levels = pay, length, []

    def reset(self, seed):
        raise NotImplementedError

    def start_trials(self, seed, starts):
        self.levels.append(np.random.default_rng(seed).normal(50, 1, len(starts))[starts])
        self.playing, self.age, self.cut, self.actions = np.arange(len(starts)), 0, [], [[] for _ in starts]
        return {"Runner": Step(Decisions(**self.report(np.zeros(len(starts)))))}

    def cut_short(self, agents):
        self.cut = agents

    def step(self, actions):
        chosen, self.age = actions["Runner"].continuous, self.age + 1
        for game, action in zip(self.playing, chosen, strict=True):
            self.actions[game].append(action)
        report = self.report(np.broadcast_to(self.pay(self.age, chosen), len(chosen)))
        over = np.isin(self.playing, self.cut) | (self.age == self.length)
        self.playing = self.playing[~over]
        return {"Runner": Step(Decisions(**report).take(~over), Endings(**report, truncated=over).take(over))}

    def report(self, rewards):
        seen = np.c_[self.levels[-1][self.playing], np.full(len(self.playing), self.age)]
        return {"agents": self.playing, "observations": (np.float32(seen),), "rewards": np.float32(rewards)}


def evolving(env, *settings, **own):
    behavior = {
        "trainer_type": "evolution",
        "hyperparameters": {"algorithm": "genetic", "population": 8, "episodes": 3, "sigma": 0.05, **own},
        "network_settings": {"hidden_layers": [3], "activation": "linear", "action_range": 100},
    }
    arena, trainers = build_arena(
        load_config({"default_settings": behavior}, ["env_settings.seed=1", *settings]), env, {}
    )
    return arena, trainers["Runner"]


def generation(arena):
    """Its episodes, by game."""
    while not (episodes := arena.step()["Runner"]):
        pass
    return sorted(episodes, key=lambda episode: episode.agent)


def test_every_individual_plays_the_same_levels_and_the_next_generation_others():
    arena, _ = evolving(env := Course())
    generation(arena), generation(arena)
    levels = np.reshape(env.levels, (2, 8, 3))
    assert (levels == levels[:, :1]).all()
    assert len(np.unique(levels)) == 6


@pytest.mark.parametrize("cost", [0, 30, [0, 70]])
def test_fitness_is_the_mean_reward_less_the_cost_of_changing_actions(cost):
    arena, trainer = evolving(env := Course(), action_change_cost=cost)
    for number in range(2):
        episodes, actions = generation(arena), np.reshape(env.actions, (8, 3, 3, 2))
        fitness = (actions[..., 0].sum(2) - (np.abs(np.diff(actions, axis=2)) * cost).sum((2, 3))).mean(1)
        figures = [72 * (number + 1), fitness.max(), np.median(fitness), fitness.mean(), fitness.min(), 3 * 3 + 4 * 2]
        assert trainer.history[number] == pytest.approx(figures, abs=1e-5)
        assert [episode.reward for episode in episodes] == pytest.approx(actions[..., 0].sum(2).ravel(), abs=1e-5)


@pytest.mark.parametrize("normalize", [False, True])
def test_the_saved_policy_acts_as_the_fittest_individual_did(normalize):
    arena, trainer = evolving(env := Course(), f"network_settings.normalize={normalize}", architecture_rate=0.5)
    for _ in range(3):
        generation(arena)
        actions = np.reshape(env.actions, (8, 3, 3, 2))
        seen = np.float32([[env.levels[-1][0], step] for step in range(3)])
        decisions = Decisions(agents=np.arange(3), observations=(seen,), rewards=np.zeros(3))
        fittest = actions[actions[..., 0].sum((1, 2)).argmax(), 0]
        np.testing.assert_allclose(PolicyActor.on_show(trainer.policy, 0).act(decisions).continuous, fittest, atol=1e-5)
    assert [each.mean[0].item() for each in trainer.policy.normalizers] == pytest.approx([49] * normalize, abs=2)


@pytest.mark.parametrize(("paid", "length"), [((), 4), ((3,), 7), ((3, 6), 10), ((4,), 4), (range(99), 12)])
def test_an_episode_ends_patience_steps_after_its_last_positive_reward(paid, length):
    arena, _ = evolving(Course(lambda step, _: 1 if step in paid else -(step % 2), length=12), patience=4)
    assert [{episode.length for episode in generation(arena)} for _ in range(2)] == [{length}] * 2


def test_a_budget_of_multiplications_lets_smaller_networks_play_longer_and_win():
    arena, trainer = evolving(Course(lambda *_: 1, length=99), operation_budget=120, architecture_rate=1, population=30)
    lengths = [episode.length for episode in generation(arena)]
    assert lengths[0] == 120 // (2 * 3 + 3 * 2)  # the ancestor
    assert {120 // 4, 120 // 8, 120 // 16} <= set(lengths)  # no hidden layer, a unit fewer, a unit more
    assert trainer.policy.design.network.widths == []


def test_a_budget_too_small_for_one_step_still_allows_one():
    assert {episode.length for episode in generation(evolving(Course(), operation_budget=1)[0])} == {1}


@pytest.mark.parametrize(("setting", "count"), [("max_steps=100", 2), ("hyperparameters.generations=3", 3)])
def test_it_finishes_with_a_whole_generation(setting, count):
    arena, trainer = evolving(Course(), setting)
    while not trainer.finished:
        arena.step()
    assert (trainer.generation, trainer.steps) == (count, 72 * count)


def test_an_episode_that_never_ends_is_an_error(monkeypatch):
    monkeypatch.setattr(generations, "MAX_EPISODE_STEPS", 5)
    with pytest.raises(PlayfieldError, match="An episode of course hasn't ended"):
        generation(evolving(Course(length=9))[0])


@pytest.mark.parametrize(
    ("actions", "own", "message"),
    [
        (ActionSpec(2), {"action_change_cost": [1, 2, 3]}, "one for each of 2 continuous actions"),
        (ActionSpec(2), {"encoder_sigma": 0.1}, "encoder_sigma needs an image sensor"),
    ],
)
def test_a_setting_that_could_do_nothing_is_refused(actions, own, message):
    with pytest.raises(PlayfieldError, match=message):
        evolving(Course(actions=actions), **own)
