import threading
from collections import defaultdict

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from outsiders import Walk

import playfield
from playfield.envs.outside.names import adopt, is_same, open_outside, title_of
from playfield.envs.outside.probing import probe
from playfield.envs.outside.vectors import VectorEnvironment
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, random_actions


class Scripted(Walk):
    """Its episodes depend on its number alone, whoever seeds it."""

    def __init__(self, number):
        super().__init__()
        self.np_random = np.random.default_rng(number)

    def reset(self, *, seed=None, options=None):
        return super().reset()


def stories(env, steps=60):
    """What each agent was told, in order, when it plays by what it sees."""
    told, (step,) = defaultdict(list), env.reset(0).values()
    (behavior,) = env.behaviors
    for _ in range(steps):
        decisions, endings = step
        for row, agent in enumerate(endings.agents.tolist() if endings else ()):
            told[agent].append((endings.observations[0][row].tolist(), endings.rewards[row], endings.truncated[row]))
        masks = np.ones((len(decisions), 3), bool) if decisions.masks is None else decisions.masks
        for agent, seen, reward, mask in zip(
            decisions.agents, decisions.observations[0], decisions.rewards, masks, strict=True
        ):
            told[agent].append((seen.tolist(), None if seen[0] else reward, mask.tolist()))
        step = env.step({behavior: Actions(np.sin(decisions.observations[0][:, -2:]), masks.argmax(1)[:, None])})[
            behavior
        ]
    return {agent: story[:40] for agent, story in told.items()}


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("count", [1, 3])
def test_a_vector_tells_each_agent_what_a_single_environment_would(mode, count):
    numbers = iter(range(count))
    expected = stories(open_outside(adopt(lambda: Scripted(next(numbers))), count, {}))
    envs = SyncVectorEnv([lambda number=number: Scripted(number) for number in range(3)], autoreset_mode=mode)
    assert stories(open_outside(adopt(envs), count, {})) == expected
    assert {entry[2] for story in expected.values() for entry in story if np.ndim(entry[2]) == 0} == {True, False}


def test_an_ids_own_vector_is_used_and_its_transitions_are_the_single_environments():
    env, single = (
        open_outside("gym:CartPole-v1", 16, {"max_episode_steps": 12}),
        gymnasium.make("CartPole-v1").unwrapped,
    )
    assert isinstance(env, VectorEnvironment)
    single.reset()
    step, random, ends = env.reset(0)["CartPole-v1"], np.random.default_rng(0), []
    for _ in range(30):
        before, actions = step.decisions, random_actions(step.decisions, env.behaviors["CartPole-v1"].actions, random)
        step = env.step({"CartPole-v1": actions})["CartPole-v1"]
        ends += step.endings.truncated.tolist() if step.endings else []
        after = {
            a: seen for batch in step if batch for a, seen in zip(batch.agents, batch.observations[0], strict=True)
        }
        for agent, seen, (action,) in zip(before.agents, before.observations[0], actions.discrete, strict=True):
            single.state, single.steps_beyond_terminated = seen.astype(float), None
            np.testing.assert_allclose(after[agent], single.step(action)[0], atol=1e-5)
    assert set(ends) == {True, False}
    starts = env.start_trials(0, np.arange(16) // 2)["CartPole-v1"].decisions.observations[0]
    assert len(np.unique(starts, axis=0)) == 8


def test_an_instance_is_copied_with_its_wrappers_and_its_changes():
    env = gymnasium.wrappers.TransformReward(gymnasium.make("LunarLander-v3"), lambda _: 7.0)
    env.unwrapped.gravity = -1.0
    with open_outside(adopt(env), 2, {}) as copies:
        copies.reset(0)
        step = copies.step({"LunarLander-v3": Actions(np.zeros((2, 0)), np.zeros((2, 1), int))})["LunarLander-v3"]
        assert step.decisions.rewards.tolist() == [7, 7]
        assert [each.unwrapped.gravity for each in copies._shard.envs] == [-1, -1]


def locked(env):
    env.unwrapped.lock = threading.Lock()
    return env


@pytest.mark.parametrize(
    ("thing", "count", "losses"),
    [(locked(Walk()), 1, 1), (locked(SyncVectorEnv([Walk] * 3)), 3, 1), (SyncVectorEnv([Walk] * 3), 3, 0)],
)
def test_an_exam_takes_episodes_from_training_only_if_there_can_be_no_copy(thing, count, losses):
    with open_outside(adopt(thing), 8, {}) as training, open_outside(adopt(thing), 5, {}) as exam:
        for env in (training, exam):
            assert len(env.reset(0)["Walk"].decisions) == env.own_count == count
        assert (training.losses, exam.losses) == (losses, 0)
    assert probe(adopt(thing)).own_count == count
    assert not getattr(thing, "closed", False)


@pytest.mark.slow
@pytest.mark.parametrize("thing", [locked(Walk()), locked(SyncVectorEnv([Walk] * 3)), SyncVectorEnv([Walk] * 3), Walk])
def test_objects_train_with_exams_and_a_test(thing, tmp_path):
    settings = ["checkpoint_interval=256", "hyperparameters.buffer_size=128", "hyperparameters.batch_size=64"]
    run = playfield.train(env=thing, max_steps=600, settings=settings, results_dir=tmp_path)
    assert len(run.test.behaviors["Walk"].episodes) == run.config.game.test.episodes


def test_each_object_has_a_name_of_its_own():
    first, second = Walk(), Walk()
    assert adopt(first) == adopt(first) != adopt(second)
    assert is_same(adopt(first), adopt(second))
    assert title_of(adopt(second)) == "Walk"


SHARED = Walk()


@pytest.mark.parametrize(
    ("thing", "options", "message"),
    [
        (3, {}, "is of type int"),
        (lambda: None, {}, "makes is of type NoneType"),
        (lambda: SHARED, {}, "must make a new environment in each call"),
        (Walk(), {"parameters": {"mishap": 1}}, "already been made, so it can't take mishap"),
        (SyncVectorEnv([Walk]), {"frame_skip": 2}, "frame_skip needs single environments"),
    ],
)
def test_objects_that_cannot_be_played_are_explained(thing, options, message):
    with pytest.raises(PlayfieldError, match=message):
        open_outside(adopt(thing), 2, **{"parameters": {}} | options)


def test_a_probe_knows_the_time_limit_and_the_spaces():
    found = probe("gym:Pendulum-v1", {"max_episode_steps": 2})
    assert (found.time_limit, found.agents, found.own_count) == (2, 1, None)
    assert found.behaviors["Pendulum-v1"].actions.continuous == 1
    assert (probe("gym:CartPole-v1").time_limit, probe("pettingzoo:outsiders").agents) == (500, 3)
