import numpy as np
import pytest
from demonstrations import contents
from lamps import GYM_LAMP, SENSING, SHAPE

from playfield.config.sensing import Sensing
from playfield.envs.catalog import open_environment
from playfield.envs.sensing import sensed_demonstration
from playfield.games import GAMES
from playfield.learn.actors import RandomActor, ScriptedActor
from playfield.learn.recording import record
from playfield.run.evaluation import film

pytestmark = pytest.mark.usefixtures("lamps")


def answers(env, steps, seed=0):
    waiting = {name: step.decisions for name, step in steps.items() if step.decisions}
    return {name: RandomActor(env.behaviors[name].actions, seed).act(each) for name, each in waiting.items()}


def small_grey(images):
    return (images @ [0.299, 0.587, 0.114]).reshape(-1, 4, 2, 6, 2).mean((2, 4))


def test_each_player_sees_its_own_picture_beside_its_vector_and_so_does_an_ending():
    env = open_environment("lamps", 2, {"players": 2, "levels": 1})
    steps = env.reset(0)
    for _ in range(5):
        steps = env.step(answers(env, steps))
    for batch, frame in zip(steps["Watcher"], (0, 5), strict=True):
        images, clocks = batch.observations
        assert (images.dtype, images.shape) == (np.uint8, (4, *SHAPE))
        assert clocks.tolist() == [[frame, player] for player in (0, 0, 1, 1)]
        assert images[:, 0, 0, :2].tolist() == [[10 * frame, 100 * player] for player in (0, 0, 1, 1)]


@pytest.mark.parametrize("on_trial", [False, True])
@pytest.mark.parametrize(("name", "parameters"), [("lamps", {"players": 2}), (GYM_LAMP, {})])
def test_a_stack_holds_the_last_frames_of_its_own_episode_and_zeros_before_it(name, parameters, on_trial):
    env, raw = (open_environment(name, 5, parameters, each) for each in (SENSING, Sensing(frame_skip=2)))
    (behavior,), endings_seen = env.behaviors, 0
    for seed in range(2):  # the second begins with full stacks
        older = np.zeros((10, 4, 6))
        steps, raws = (each.start_trials(seed, np.arange(5)) if on_trial else each.reset(seed) for each in (env, raw))
        for _ in range(7):
            for is_ending in (1, 0):
                if batch := steps[behavior][is_ending]:
                    source = raws[behavior][is_ending]
                    newest = small_grey(source.observations[0])
                    assert np.abs(batch.observations[0] - np.stack([older[batch.agents], newest], -1)).max() < 1.5
                    assert all(map(np.array_equal, batch.observations[1:], source.observations[1:], strict=False))
                    older[batch.agents] = 0 if is_ending else newest
                    endings_seen += is_ending * len(batch)
            if not (actions := answers(env, steps)):
                break
            steps, raws = env.step(actions), raw.step(actions)
    assert endings_seen >= 10


def test_a_snapshot_holds_the_stacks_and_fits_only_as_many_games():
    env, other = (open_environment("lamps", 3, sensing=SENSING) for _ in range(2))
    steps = env.step(answers(env, env.reset(0)))
    restored = other.restore(env.snapshot())
    for _ in range(5):
        assert np.array_equal(*(each["Watcher"].decisions.observations[0] for each in (steps, restored)))
        steps, restored = (each.step(answers(env, steps)) for each in (env, other))
    assert open_environment("lamps", 2, sensing=SENSING).restore(env.snapshot()) is None


SHORT = {"racer": {"stack": 1, "timeout": 0.5}, "chase": {"time_limit": 0.7}, "car-racing": {"max_steps": 7}}
SHORT |= {"hummingbird": {"episode_ticks": 35}, "tower": {"starting_time": 20, "size": 16}}


@pytest.mark.parametrize(
    "name", ["lamps", GYM_LAMP, "gym:CartPole-v1", *(pytest.param(name, marks=pytest.mark.slow) for name in GAMES)]
)
def test_frame_skip_sums_rewards_and_stops_at_the_end_as_stepping_by_hand_does(name):
    skipping, plain = (open_environment(name, 1, SHORT.get(name), Sensing(frame_skip=n)) for n in (3, 1))
    assert skipping.frames_per_second == pytest.approx(plain.steps_per_second)
    steps, lengths = skipping.reset(0), []
    plain.reset(0)
    for seed in range(150):
        actions, earned, frames = answers(skipping, steps, seed), dict.fromkeys(steps, 0), []
        steps = skipping.step(actions)
        while len(frames) < 3 and not (frames and any(step.endings for step in frames[-1].values())):
            frames.append(plain.step(actions))
            earned = {name: earned[name] + step.decisions.rewards for name, step in frames[-1].items()}
        lengths.append(len(frames))
        for behavior, step in steps.items():
            for batch, expected in zip(step, frames[-1][behavior], strict=True):
                assert bool(batch) == bool(expected)
                if batch:
                    np.testing.assert_allclose(batch.rewards, earned[behavior], atol=1e-5)
                    assert all(map(np.array_equal, batch.observations, expected.observations, strict=False))
    assert min(lengths) < 3


@pytest.mark.parametrize(
    ("name", "parameters", "shade"),
    [(GYM_LAMP, {"length": 5}, 1), pytest.param("lamps", {"levels": 1}, 10, marks=pytest.mark.slow)],
)
@pytest.mark.parametrize("stride", [1, 2])
def test_skipped_frames_are_filmed(name, parameters, shade, stride):
    env = open_environment(name, 1, parameters, SENSING.model_copy(update={"frame_skip": 3}), drawn=True)
    actors = {behavior: RandomActor(spec.actions, 0) for behavior, spec in env.behaviors.items()}
    shown = [picture[0, 0, 0] // shade for picture in film(env, actors, 0, size=(32, 18), stride=stride)]
    assert [frame for frame in shown if frame != 5] == list(range(0, 5, stride))


def scripted(sensing):
    env = open_environment("lamps", 2, sensing=sensing)
    return record(env, "Watcher", {"Watcher": ScriptedActor(env, "Watcher")}, episodes=2, seed=0)


def test_a_raw_demonstration_becomes_what_would_have_been_recorded():
    every_frame = SENSING.model_copy(update={"frame_skip": 1})
    assert contents(sensed_demonstration(scripted(None), every_frame)) == contents(scripted(every_frame))


def test_a_raw_demonstration_is_stacked_frame_skip_records_apart():
    converted, recorded = sensed_demonstration(scripted(None), SENSING), scripted(SENSING)
    converted_rows, recorded_rows = (each.observations[1][:, 0] % 2 == 0 for each in (converted, recorded))
    assert np.array_equal(converted.observations[0][converted_rows], recorded.observations[0][recorded_rows])


@pytest.mark.parametrize("sensing", [SENSING, Sensing(grey=True, flatten=[60, 250], size=[4, 6])])
def test_a_demonstration_that_was_recorded_through_the_sensing_is_left_alone(sensing):
    recorded = scripted(sensing)
    assert contents(sensed_demonstration(recorded, sensing)) == contents(recorded)
