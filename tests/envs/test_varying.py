"""Parameters that each instance of a compiled game draws for itself."""

import numpy as np
import pytest
from dials import HEIGHT, HEIGHT_AT_RESET, LENGTH, LUCK, MASS, Dials, DialsParameters, between, sampler

from playfield import PlayfieldError
from playfield.envs.catalog import open_environment
from playfield.envs.compiled import CompiledEnvironment
from playfield.envs.varying import combinations


def dials(count=1, threads=1, given=None, **values):
    env = CompiledEnvironment("dials", Dials(DialsParameters(**given or {})), count, threads)
    env.set_parameters(values, lambda name: f"line of {name}")
    return env


def shown(steps):
    return steps["Dial"].decisions.observations[0].copy()


def episodes(env, count=4):
    """What each instance shows at each step."""
    return np.array([shown(env.reset(5)), *(shown(env.step({})) for _ in range(count * LENGTH - 1))])


def draws(name, value, **options):
    return shown(dials(20_000, **{name: value}, **options).reset(0))[:, {"height": HEIGHT, "mass": MASS}[name]]


def shares(values):
    return np.bincount(values.astype(int)) / len(values)


def test_each_whole_number_of_a_range_is_as_likely_as_the_others():
    assert shares(draws("height", between(0, 9))) == pytest.approx([0.1] * 10, abs=0.01)
    ranges = sampler("multirangeuniform", intervals=[[0, 2], [5, 5]])
    assert shares(draws("height", ranges)) == pytest.approx([0.25, 0.25, 0.25, 0, 0, 0.25], abs=0.01)


def test_intervals_are_drawn_from_by_their_length():
    ranges = sampler("multirangeuniform", intervals=[[1, 2], [4, 7]])
    assert shares(draws("mass", ranges)) == pytest.approx([0, 0.25, 0, 0, 0.25, 0.25, 0.25], abs=0.01)
    points = sampler("multirangeuniform", intervals=[[1, 1], [3, 3]])
    assert shares(draws("mass", points)) == pytest.approx([0, 0.5, 0, 0.5], abs=0.01)
    assert set(draws("mass", sampler("constant", value=2.5))) == {2.5}


def test_a_gaussian_is_rounded_to_the_nearest_and_clipped_to_what_the_game_allows():
    masses = draws("mass", sampler("gaussian", mean=5, st_dev=0.5))
    assert (masses.mean(), masses.std()) == pytest.approx((5, 0.5), abs=0.01)
    masses = draws("mass", sampler("gaussian", mean=5, st_dev=5))
    assert 0 < masses.min() < 0.001
    assert (masses == 10).mean() == pytest.approx(0.159, abs=0.01)
    heights = draws("height", sampler("gaussian", mean=1, st_dev=1), given={"ceiling": 2})
    assert shares(heights) == pytest.approx([0.309, 0.383, 0.309], abs=0.01)


def test_samplers_are_independent_unless_they_share_a_seed():
    def correlation(seed):
        seen = shown(dials(5000, height=between(0, 20, seed=0), mass=between(1, 9, seed=seed)).reset(0))
        return np.corrcoef(seen.T)[HEIGHT]

    assert correlation(seed=0)[MASS] > 0.99
    assert abs(correlation(seed=1)[[MASS, LUCK]]).max() < 0.05


def test_a_draw_lasts_one_episode_whatever_the_batch_and_leaves_the_games_own_luck_alone():
    seen = episodes(dials(64, threads=2, height=between(0, 20)))
    heights = seen[..., HEIGHT].reshape(4, LENGTH, 64)
    assert (heights == heights[:, :1]).all()
    assert (heights[0] != heights[1]).mean() > 0.8
    assert (seen[..., HEIGHT] == seen[..., HEIGHT_AT_RESET]).all()
    assert (episodes(dials(3, height=between(0, 20))) == seen[:, :3]).all()
    assert (episodes(dials(64))[..., LUCK] == seen[..., LUCK]).all()
    varied, fixed = dials(3, height=between(0, 20)), dials(3)
    episodes(varied), episodes(fixed)
    assert varied.batch.advance.machine_code is fixed.batch.advance.machine_code is not None


def test_a_new_value_waits_for_the_next_episode_in_all_of_the_games_functions():
    env = dials(2, height=3, mass=2)
    env.reset(0)
    env.set_parameters({"height": 7})
    for _ in range(LENGTH - 1):
        assert shown(env.step({}))[0, HEIGHT] == env.scripted_actions("Dial").discrete[0, 0] == 3
    decisions, endings = env.step({})["Dial"]
    assert (endings.rewards[0], endings.observations[0][0, HEIGHT], endings.observations[1][0, 0, 0, 0]) == (3, 3, 30)
    assert (decisions.observations[0][0, :2].tolist(), decisions.observations[1][0, 0, 0, 0]) == ([7, 2], 70)
    pictures = env.render_ending(4, 4), *env.render_skipped(4, 4), env.render(4, 4)
    assert [picture[0, 0, 0] for picture in pictures] == [30, 30, 70]


def test_trials_that_start_alike_draw_alike():
    masses = shown(dials(6, mass=between(1, 9)).start_trials(0, np.arange(6) % 2))[:, MASS]
    assert masses[0] != masses[1]
    assert masses.tolist() == masses[:2].tolist() * 3


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"mass": 2, "height": between(0, 21)}, "line of height: height must be at most 20, not 21"),
        ({"height": between(0, 2.5)}, "line of height: height must be a whole number, not 2.5"),
        ({"mass": between(0, 1)}, "line of mass: mass must be more than 0"),
        ({"mass": sampler("gaussian", mean=11)}, "line of mass: mass must be at most 10"),
        ({"pairs": between(0, 4)}, "line of pairs: pairs must be a multiple of 2, not 1"),
        ({"mass": 2, "ceiling": between(5, 9), "height": between(0, 6)}, "line of height: height can't be above"),
        ({"hight": between(0, 1)}, "line of hight: unknown key 'hight'. Did you mean 'height'"),
        ({"levels": between(1, 9)}, "line of levels: levels can't vary in dials: it says which levels"),
        ({"mood": between(0, 1)}, "mood can't vary in dials: it isn't a number"),
        ({"choices": between(2, 3)}, "choices can't vary in dials: it changes the game's sensors or actions"),
        ({"mass": 2, "slope": between(1, 2)}, "line of slope: slope can't vary in dials: .* level data"),
        ({"zoom": between(1, 2)}, "zoom can't vary in dials: it changes the game's lens"),
        ({"tempo": sampler("gaussian", mean=50)}, "tempo can't vary in dials: it changes the game's steps_per_second"),
    ],
)
def test_what_the_game_cant_take_is_refused(values, message):
    with pytest.raises(PlayfieldError, match=message):
        dials(**values)


def test_gymnasium_refuses_samplers():
    with open_environment("gym:Pendulum-v1") as env, pytest.raises(PlayfieldError, match="g can't vary: gym:Pendulum"):
        env.set_parameters({"g": between(5, 10)})


def test_too_many_combinations_are_checked_in_pairs():
    assert len(set(combinations([range(2)] * 8))) == 256
    assert len(set(combinations([range(2)] * 9))) == 1 + 9 + 36


def test_each_climber_of_the_tower_starts_on_a_floor_of_its_own():
    with open_environment("tower", 100, {"size": 8, "starting_time": 1}) as env:
        env.set_parameters({"starting_floor": between(2, 6)})
        env.reset(0)
        assert set(env.step({})["Tower"].endings.measures["floor"]) == {2, 3, 4, 5, 6}
        with pytest.raises(PlayfieldError, match="size can't vary in tower"):
            env.set_parameters({"size": between(8, 16)})
