import copy
import pickle
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector

from playfield import PlayfieldError
from playfield.games import GAMES

RACER, HUMMINGBIRD = "playfield/Racer-v0", "playfield/Hummingbird-v0"
MODES = [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP]
AHEAD, STILL = [10, 5], [5, 5]


def parked_pair(**options):
    """Two cars that run out of time in their third step, unless they drive."""
    envs = gymnasium.make_vec(RACER, 2, track="straight", timeout=0.06, checkpoint_reach=0.1, **options)
    envs.reset(seed=0)
    return envs


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("parameters", [{}, {"layout": "unity", "obstacles": 3}])
def test_the_racer_passes_gymnasiums_checks(parameters):
    check_env(gymnasium.make(RACER, **parameters).unwrapped, skip_render_check=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("parameters", "size"), [({}, 10), ({"layout": "unity"}, 46), ({"stack": 3}, 30)])
def test_the_hummingbird_passes_gymnasiums_checks(parameters, size):
    env = gymnasium.make(HUMMINGBIRD, **parameters).unwrapped
    check_env(env, skip_render_check=True)
    assert (env.observation_space.shape, env.action_space) == ((size,), gymnasium.spaces.Box(-1, 1, (5,)))


def test_a_batch_of_hummingbirds_is_truncated_with_its_nectar():
    envs = gymnasium.make_vec(HUMMINGBIRD, 3, layout="unity", episode_ticks=10)
    envs.reset(seed=0)
    envs.step(np.zeros((3, 5)))
    observations, _, terminated, truncated, info = envs.step(np.zeros((3, 5)))
    assert observations in envs.observation_space
    assert (terminated.tolist(), truncated.tolist(), info["nectar"].tolist()) == ([False] * 3, [True] * 3, [0] * 3)


def test_a_single_game_ends_with_its_measures():
    env = gymnasium.make(RACER, track="straight", spawn_angle=0)
    observations, terminated, total = [env.reset(seed=0)[0]], False, 0
    while not terminated:
        observation, reward, terminated, truncated, info = env.step(AHEAD)
        observations.append(observation)
        total += reward
        assert not truncated
    assert info == {"finished": True, "checkpoints": 40}
    assert total == pytest.approx(39 * 5 + 100 - 0.05 * (len(observations) - 1))
    np.testing.assert_array_equal(observations[-1][:-81], observations[-2][81:])
    assert not np.array_equal(env.reset()[0], observations[0])


def test_next_step_autoreset_shows_the_final_observation_and_then_spends_a_step():
    envs = parked_pair()
    steps = [envs.step([STILL, STILL]) for _ in range(4)]
    observations, rewards, terminated, truncated, infos = zip(*steps, strict=True)
    assert envs.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
    assert [each[0] for each in rewards] == pytest.approx([-0.05, -0.05, -20.05, 0])
    assert [each[0] for each in terminated] == [False, False, True, False]
    assert not np.any(truncated)
    assert [each[0].reshape(5, 81).any(axis=1).sum() for each in observations] == [2, 3, 4, 1]
    assert [bool(info) for info in infos] == [False, False, True, False]
    assert infos[2]["_finished"].all()


def test_same_step_autoreset_plays_the_same_episodes_with_the_final_observation_in_the_info():
    late, at_once = (gymnasium.make_vec(RACER, 2, timeout=1, autoreset_mode=mode) for mode in MODES)
    np.testing.assert_array_equal(late.reset(seed=3)[0], at_once.reset(seed=3)[0])
    for _ in range(51):
        final, *_ = late.step([AHEAD, STILL])
        first, _, terminated, _, info = at_once.step([AHEAD, STILL])
    assert terminated.tolist() == info["_final_obs"].tolist() == [False, True]
    assert info["final_obs"][0] is None
    assert info["final_info"]["checkpoints"].tolist() == [0, 1]
    np.testing.assert_array_equal(info["final_obs"][1], final[1])
    np.testing.assert_array_equal(first[1], late.step([AHEAD, STILL])[0][1])


@pytest.mark.parametrize("mode", MODES)
def test_gymnasiums_vector_wrappers_count_episodes_correctly(mode):
    envs = vector.RecordEpisodeStatistics(parked_pair(autoreset_mode=mode))
    envs = vector.ClipReward(vector.NormalizeReward(envs), -1, 1)
    if mode == AutoresetMode.NEXT_STEP:  # Gymnasium's observation wrappers support no other
        envs = vector.NormalizeObservation(envs)
    envs = vector.DictInfoToList(envs)
    envs.reset(seed=0)
    infos = [envs.step(np.array([STILL, STILL]))[4][1] for _ in range(7)]
    episodes = [(info["episode"]["l"], info["episode"]["r"]) for info in infos if "episode" in info]
    assert episodes == [(3, pytest.approx(-20.15))] * 2


@pytest.mark.parametrize("copied", [True, False])
def test_observations_are_copies_unless_asked(copied):
    envs = parked_pair(copy=copied)
    first, second = (envs.step([AHEAD, AHEAD])[0] for _ in range(2))
    assert second in envs.observation_space
    assert np.shares_memory(first, second) != copied


@pytest.mark.parametrize("actions", [[AHEAD], AHEAD, *([AHEAD, [5, bad]] for bad in (11, -1, 0.5, np.nan))])
def test_actions_outside_the_space_are_refused(actions):
    with pytest.raises(ValueError, match="MultiDiscrete"):
        parked_pair().step(actions)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, None, "1"])
def test_actions_that_are_not_finite_numbers_are_refused_and_change_nothing(bad):
    good = [1, 0.5, 0, -1, 1]
    for make, shaped in [(gymnasium.make, lambda action: action), (gymnasium.make_vec, lambda action: [action])]:
        env, untroubled = make(HUMMINGBIRD), make(HUMMINGBIRD)
        env.reset(seed=0)
        untroubled.reset(seed=0)
        with pytest.raises(ValueError, match="must be finite numbers"):
            env.step(shaped([0, bad, 0, 0, 0]))
        np.testing.assert_array_equal(env.step(shaped(good))[0], untroubled.step(shaped(good))[0])


@pytest.mark.filterwarnings("error")
def test_continuous_actions_are_clipped():
    env, seen = gymnasium.make(HUMMINGBIRD), []
    for action in [1e300, -1e300, 0.5, 2, -2], [1, -1, 0.5, 1, -1], [1, -1, 1, 1, -1]:
        env.reset(seed=0)
        seen.append(env.step(action)[0].tolist())
    assert seen[0] == seen[1] != seen[2]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_a_game_plays_on_by_itself(duplicate):
    env = gymnasium.make(HUMMINGBIRD)
    env.reset(seed=0)
    twin = duplicate(env)
    np.testing.assert_array_equal(twin.step(np.ones(5))[0], env.step(np.ones(5))[0])


def test_a_copy_of_a_batch_plays_on_by_itself():
    envs = gymnasium.make_vec(HUMMINGBIRD, 2)
    envs.reset(seed=0)
    envs.step(np.zeros((2, 5)))
    twin = copy.deepcopy(envs)
    np.testing.assert_equal(twin.step(np.ones((2, 5))), envs.step(np.ones((2, 5))))


def test_misuse_is_explained():
    with pytest.raises(ValueError, match="parallel_env"):
        gymnasium.make(HUMMINGBIRD, match=True)
    with pytest.raises(gymnasium.error.ResetNeeded):
        gymnasium.make_vec(RACER, 1).step([AHEAD])
    with pytest.raises(ValueError, match="reset_mask must be 2 booleans"):
        parked_pair().reset(options={"reset_mask": np.array([1, 0])})
    with pytest.raises(ValueError, match="one for each of the 2 games"):
        parked_pair().reset(seed=[1, 2, 3])
    with pytest.raises(gymnasium.error.ResetNeeded, match="all the games once"):
        gymnasium.make_vec(RACER, 2).reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(ValueError, match="multiple of 2"):
        gymnasium.make_vec(HUMMINGBIRD, 3, match=True)
    with pytest.raises(ValueError, match="num_envs"):
        gymnasium.make_vec(RACER, 0)
    with pytest.raises(PlayfieldError, match="Did you mean 'obstacles'"):
        gymnasium.make(RACER, obstacle=1)


def test_the_documented_examples_run():
    page = (Path(__file__).parents[2] / "docs/gymnasium.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [listing.gymnasium_id for listing in GAMES.values() if listing.gymnasium_id])
def test_every_game_passes_the_whole_checker_with_its_defaults(name):
    check_env(gymnasium.make(name, render_mode="rgb_array").unwrapped)


def test_the_tower_passes_the_checker_and_its_frame_skip_sums_the_steps():
    env = gymnasium.make("playfield/Tower-v0", size=32, frame_skip=4, flat_actions=True)
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0)
    seen = env.step(np.array([0]))[0]
    assert (seen["image"].shape, env.metadata["render_fps"]) == ((32, 32, 3), 2.5)
    assert seen["vector"] == pytest.approx([596 / 600, 0])
