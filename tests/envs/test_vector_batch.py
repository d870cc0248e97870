"""The compiled vector environments, held to what Gymnasium's own does with single games."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector
from lamps import Lamps
from pettingzoo.test import parallel_api_test

import playfield

GAME, COUNT = "playfield/Game-v0", 5
SHORT = {"racer": {"timeout": 0.1, "track": "random", "levels": 3}, "lamps": {}}
SHORT_CHASE = {"time_limit": 0.5, "wall_length": 1, "runner_radius": 1.5}

WALK = """
from playfield.kit.game import ENDED, PLAYING, Game, Player
from playfield.kit.random import uniform
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor


class Walk(Game):
    players = (Player("Walker"),)
    fields = [("x", "f4")]
    measures = ("x",)

    def behaviors(self):
        return {"Walker": BehaviorSpec((Sensor("x", (1,), low=-2, high=2),), ActionSpec(1))}

    @staticmethod
    def reset(state, world):
        state.x = uniform(state, -0.5, 0.5)

    @staticmethod
    def step(state, world, actions, rewards):
        state.x += actions[0, 0]
        return ENDED if abs(state.x) > 1 else PLAYING

    @staticmethod
    def observe(state, world, player, frame):
        frame[0] = state.x
"""


def assert_same(ours, oracle):
    if isinstance(oracle, dict):
        assert ours.keys() == oracle.keys()
        ours, oracle = [ours[key] for key in oracle], list(oracle.values())
    if isinstance(oracle, tuple | list) or getattr(oracle, "dtype", None) == np.dtype(object):
        for own, wanted in zip(ours, oracle, strict=True):
            assert_same(own, wanted)
    else:
        np.testing.assert_array_equal(ours, oracle)


def with_oracle(game, mode, **parameters):
    ours = gymnasium.make_vec(GAME, COUNT, game=game, autoreset_mode=mode, **parameters)
    return ours, gymnasium.make_vec(GAME, COUNT, "sync", {"autoreset_mode": mode}, game=game, **parameters)


def play_alike(ours, oracle, steps=30):
    """With partial resets along the way. Returns how many episodes ended."""
    random, endings = np.random.default_rng(0), 0
    ours.action_space.seed(0)

    def reset(seed=None, **options):
        assert_same(*(each.reset(seed=seed, options=dict(options)) for each in (ours, oracle)))

    reset(7)
    for step in range(steps):
        actions = ours.action_space.sample()
        assert_same(result := ours.step(actions), oracle.step(actions))
        endings += (ended := result[2] | result[3]).sum()
        if step % 7 == 6:
            seed = [None, 2**63 + 5, [3, None, 3, None, 1]][step // 7 % 3]
            reset(seed, reset_mask=(random.random(COUNT) < 0.5) | (np.arange(COUNT) == step % COUNT))
        if ours.metadata["autoreset_mode"] == AutoresetMode.DISABLED and ended.any():
            reset(reset_mask=ended)
    reset()
    return endings


@pytest.mark.usefixtures("lamps")
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("game", SHORT)
def test_the_batch_plays_exactly_what_single_games_in_a_sync_vector_env_do(game, mode):
    assert play_alike(*with_oracle(game, mode, **SHORT[game])) >= COUNT


def test_wrappers_see_no_difference():
    def wrapped(envs):
        envs = vector.NormalizeObservation(vector.FlattenObservation(envs))
        return vector.DictInfoToList(vector.DtypeObservation(envs, np.float64))

    ours, oracle = map(wrapped, with_oracle("racer", AutoresetMode.NEXT_STEP, **SHORT["racer"]))
    assert_same(ours.reset(seed=1), oracle.reset(seed=1))
    for _ in range(12):
        actions = ours.action_space.sample()
        assert_same(ours.step(actions), oracle.step(actions))


def test_with_autoreset_disabled_an_ended_game_must_be_reset_and_its_episodes_are_counted():
    envs = gymnasium.make_vec(GAME, 2, game="racer", autoreset_mode="Disabled", timeout=0.06, checkpoint_reach=0.1)
    envs, still = vector.RecordEpisodeStatistics(envs), np.full((2, 2), 5)
    envs.reset(seed=0)
    envs.step(still)
    envs.reset(options={"reset_mask": np.array([False, True])})
    envs.step(still)
    assert envs.step(still)[4]["episode"]["l"].tolist() == [3, 0]
    with pytest.raises(gymnasium.error.ResetNeeded, match=r"games \[0\] have ended"):
        envs.step(still)
    envs.reset(options={"reset_mask": np.array([True, False])})
    assert envs.step(still)[4]["episode"]["l"].tolist() == [0, 3]


def test_threads_make_no_difference_and_no_step_overwrites_an_earlier_one():
    results = []
    for threads in 1, 3:
        envs = gymnasium.make_vec(GAME, 1500, game="racer", threads=threads)
        results.append([envs.reset(seed=0), *(envs.step(np.full((1500, 2), 7)) for _ in range(4))])
    assert_same(*results)
    frames = [observations.reshape(1500, 5, -1).any(axis=2).sum(axis=1) for observations, *_ in results[1]]
    assert [set(each) for each in frames] == [{1}, {2}, {3}, {4}, {5}]


def test_a_new_generator_decides_the_next_episode():
    env, starts = gymnasium.make(GAME, game="racer"), []
    for seed in 1, 1, 2:
        env.unwrapped.np_random = np.random.default_rng(seed)
        starts.append(env.reset()[0].tolist())
    assert starts[0] == starts[1] != starts[2]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_several_players_are_rows_in_gymnasium_and_agents_in_pettingzoo_and_both_play_as_single_games_do(mode):
    rows = gymnasium.make_vec(GAME, 2 * COUNT, game="chase", autoreset_mode=mode, **SHORT_CHASE)
    agents = playfield.parallel_env("chase", num_envs=COUNT, autoreset_mode=mode, **SHORT_CHASE)
    single, names, endings = playfield.parallel_env("chase", **SHORT_CHASE), agents.possible_agents, 0

    def as_rows(values):
        first = values[names[0]]
        if isinstance(first, dict):
            return {key: as_rows({name: values[name][key] for name in names}) for key in first}
        return np.concatenate([values[name] for name in names])

    def of_last_game(values):
        return {name: values[name][-1] for name in names}

    assert_same(rows.reset(seed=3), tuple(map(as_rows, first := agents.reset(seed=3))))
    assert_same(of_last_game(first[0]), single.reset(seed=3 + COUNT - 1)[0])
    for _ in range(14):
        actions = {name: agents.action_space(name).sample() for name in names}
        assert_same(rows.step(as_rows(actions)), tuple(map(as_rows, result := agents.step(actions))))
        if not single.agents:
            assert_same(of_last_game(result[0]), single.reset()[0])
            continue
        seen, *rest, infos = single.step(of_last_game(actions))
        assert_same(list(map(of_last_game, result[1:4])), rest)
        if not single.agents:
            endings, ours = endings + 1, {name: each.get("final_info", each) for name, each in result[4].items()}
            assert_same({name: {key: ours[name][key][-1] for key in infos[name]} for name in names}, infos)
            if mode == "SameStep":
                assert_same({name: result[4][name]["final_obs"][-1] for name in names}, seen)
                seen = single.reset()[0]
        assert_same(of_last_game(result[0]), seen)
    assert endings >= 2
    assert agents.single_action_space(names[0]) == rows.single_action_space == single.action_space(names[0])


def test_resetting_one_players_row_resets_its_game():
    envs = gymnasium.make_vec(GAME, 4, game="chase", **SHORT_CHASE)
    before = envs.reset(seed=0)[0]
    after = envs.reset(options={"reset_mask": np.array([False, False, True, False])})[0]
    assert (before == after).all(axis=1).tolist() == [False, True, False, True]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_a_users_file_opens_through_every_interface(tmp_path):
    (path := tmp_path / "walk.py").write_text(WALK, encoding="utf-8")
    check_env(gymnasium.make(GAME, game=path).unwrapped, skip_render_check=True)
    assert play_alike(*with_oracle(str(path), AutoresetMode.SAME_STEP)) >= COUNT
    parallel_api_test(playfield.parallel_env(path), 20)
    assert playfield.parallel_env(path, num_envs=3).reset(seed=0)[0]["walker_0"].shape == (3, 1)


@pytest.mark.slow
def test_a_users_class_opens_with_its_parameters():
    seen, _ = gymnasium.make_vec(GAME, 4, game=Lamps, players=2).reset(seed=0)
    assert (seen["image"][:, 0, 0, 1].tolist(), seen["vector"][:, 1].tolist()) == ([0, 0, 100, 100], [0, 0, 1, 1])
