import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

import playfield
from playfield.envs.catalog import name_of, open_environment
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions


class Counter(gymnasium.Env):
    """Observes and pays its step count, in one array that it reuses. Action 1 ends it."""

    def __init__(self, acts=None, sees=None, shown=None, masks=(), log=None):
        self.action_space = spaces.Discrete(2) if acts is None else acts
        self.observation_space = spaces.Box(0, 99, (1,)) if sees is None else sees
        self.count, self.shown, self.masks, self.log = np.zeros(1, np.float32), shown, dict(masks), log

    def reset(self, *, seed=None, options=None):
        self.count[:] = 0
        return self.count if self.shown is None else self.shown, self.info()

    def step(self, action):
        assert self.action_space.contains(action)
        if self.log:
            self.log(np.asarray(action).tolist())
        self.count += 1
        return self.count, float(self.count[0]), np.array_equal(action, 1), False, self.info()

    def info(self):
        return {"action_mask": self.masks[self.count[0]]} if self.count[0] in self.masks else {}


@pytest.fixture(autouse=True)
def register(monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "toy/Counter-v0", EnvSpec("toy/Counter-v0", Counter, max_episode_steps=3))


def start(count=1, **parameters):
    env = open_environment("gym:toy/Counter-v0", count, parameters)
    return env, env.reset(0)["Counter-v0"].decisions


def step(env, discrete=((),), continuous=((),)):
    return env.step({"Counter-v0": Actions(np.float32(continuous), np.int64(discrete))})["Counter-v0"]


def test_a_reset_is_never_recorded_as_a_transition():
    env, _ = start()
    seen = []
    for _ in range(5):
        decisions, endings = step(env, [[0]])
        seen.append((decisions.observations[0].item(), (endings or decisions).rewards.item()))
    assert seen == [(1, 1), (2, 2), (0, 3), (1, 1), (2, 2)]


def test_a_time_limit_is_a_truncation_unless_the_episode_also_ended():
    env, _ = start(3)
    assert step(env, [[0], [0], [0]]).endings is None
    early = step(env, [[0], [1], [0]]).endings
    assert (early.agents.tolist(), early.truncated.tolist(), early.observations[0].tolist()) == ([1], [False], [[2]])
    decisions, late = step(env, [[0], [0], [1]])
    assert (late.agents.tolist(), late.truncated.tolist()) == ([0, 2], [True, False])
    assert (late.observations[0].tolist(), late.rewards.tolist()) == ([[3], [3]], [3, 3])
    assert decisions.observations[0].tolist() == [[0], [1], [0]]


BOX = spaces.Box(np.float32([[0, -4], [10, -1]]), np.float32([[1, 4], [20, 1]]))


@pytest.mark.parametrize(
    ("space", "spec", "ours", "theirs"),
    [
        (spaces.Discrete(3, start=-1), ActionSpec(branches=(3,)), {"discrete": [[0]]}, -1),
        (spaces.MultiDiscrete([2, 5], start=[0, 10]), ActionSpec(branches=(2, 5)), {"discrete": [[1, 4]]}, [1, 14]),
        (spaces.MultiDiscrete([[2], [3]]), ActionSpec(branches=(2, 3)), {"discrete": [[0, 2]]}, [[0], [2]]),
        (BOX, ActionSpec(continuous=4), {"continuous": [[-1, 0.5, 0, 3]]}, [[0, 2], [15, 1]]),
    ],
)
def test_actions_are_shifted_and_stretched_into_the_space(space, spec, ours, theirs):
    received = []
    env, _ = start(acts=space, log=lambda action: received.append(action))
    step(env, **ours)
    assert env.behaviors["Counter-v0"].actions == spec
    assert received == [theirs]


@pytest.mark.parametrize(
    ("space", "shown", "kind", "values"),
    [
        (spaces.Box(0, 9, (2, 2)), np.float32([[1, 2], [3, 4]]), "vector", [1, 2, 3, 4]),
        (spaces.Box(0, 255, (1, 2, 1), np.uint8), np.uint8([[[7], [255]]]), "image", [[[7], [255]]]),
        (spaces.Discrete(3, start=5), 6, "vector", [0, 1, 0]),
        (spaces.MultiDiscrete([2, 3]), np.array([1, 0]), "vector", [0, 1, 1, 0, 0]),
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Box(0, 9, (1,))), {"b": [8], "a": 0}, "vector", [1, 0, 8]),
    ],
)
def test_observations_become_one_image_or_one_vector(space, shown, kind, values):
    env, decisions = start(sees=space, shown=shown)
    assert env.behaviors["Counter-v0"].sensors[0].kind == kind
    assert decisions.observations[0].tolist() == [values]
    assert decisions.observations[0].dtype == (np.uint8 if kind == "image" else np.float32)


def test_a_mask_holds_for_the_step_that_gave_it():
    mask = (np.int8([0, 1]), np.int8([1, 0, 1]))
    env, decisions = start(acts=spaces.MultiDiscrete([2, 3]), masks={1: mask})
    assert decisions.masks is None
    assert step(env, [[0, 0]]).decisions.masks.tolist() == [[False, True, True, False, True]]
    assert step(env, [[1, 0]]).decisions.masks.all()


def test_after_an_ending_the_mask_is_the_new_episodes():
    env, _ = start(masks={0: np.int8([0, 1]), 1: np.int8([1, 0])})
    assert step(env, [[1]]).decisions.masks.tolist() == [[False, True]]


def test_a_seed_repeats_and_no_two_copies_start_alike():
    with open_environment("gym:CartPole-v1", 3) as env:
        starts = [env.reset(seed)["CartPole-v1"].decisions.observations[0].copy() for seed in (0, 1, 0)]
    np.testing.assert_array_equal(starts[0], starts[2])
    assert len(np.unique(np.vstack(starts), axis=0)) == 6


@pytest.mark.parametrize(
    ("env_id", "parameters", "message"),
    [
        ("Cartpole-v1", {}, "can't make Cartpole-v1.*Did you mean.*CartPole"),
        ("no_such_module:Thing-v0", {}, "No module named 'no_such_module'"),
        ("CartPole-v1", {"gravty": 1}, "unexpected keyword argument 'gravty'"),
        ("toy/Counter-v0", {"acts": spaces.Dict(say=spaces.Text(5))}, r"takes a Text as action\['say'\]"),
        ("toy/Counter-v0", {"sees": spaces.Sequence(spaces.Discrete(2))}, "observes Sequence.*no fixed size"),
    ],
)
def test_what_cannot_be_played_is_explained(env_id, parameters, message):
    with pytest.raises(PlayfieldError, match=message):
        open_environment(f"gym:{env_id}", parameters=parameters)


def test_a_mask_in_the_observation_counts_too():
    sees = spaces.Dict(action_mask=spaces.MultiBinary(2), observation=spaces.Discrete(2))
    _, decisions = start(sees=sees, shown={"action_mask": np.int8([1, 0]), "observation": 1})
    assert (decisions.masks.tolist(), decisions.observations[0].tolist()) == ([[True, False]], [[1, 0, 0, 1]])


def test_text_is_left_out_with_a_warning(caplog):
    _, decisions = start(sees=spaces.Dict(goal=spaces.Text(9), at=spaces.Discrete(2)), shown={"goal": "go", "at": 0})
    assert decisions.observations[0].tolist() == [[1, 0]]
    assert "leaving out observation['goal'], a Text" in caplog.text


@pytest.mark.parametrize(
    ("sees", "shown", "message"),
    [
        (spaces.Box(0, 1, (3,)), np.zeros(1), r"gave observation the shape \(1,\), not \(3,\)"),
        (spaces.Box(0, 1, (3,)), [0, 0, np.inf], r"gave inf as observation\[2\]"),
        (
            spaces.Dict(a=spaces.Discrete(3), b=spaces.Box(0, 1, (2, 2))),
            {"a": 0, "b": [[0, 0], [np.nan, 0]]},
            r"gave nan as observation\['b'\]\[1\]\[0\]",
        ),
        (spaces.Discrete(3), -1, r"-1 is not in Discrete\(3\)"),
    ],
)
def test_an_observation_that_is_wrong_is_named(sees, shown, message):
    with pytest.raises(PlayfieldError, match=message):
        start(sees=sees, shown=shown)


def test_an_exception_is_shown_at_the_users_line_not_inside_a_library():
    def log(action):
        return np.stack([])

    env, _ = start(log=log)
    with pytest.raises(
        PlayfieldError, match=r"(?s)failed: ValueError.*test_copies.py.*in log\n +return np.stack"
    ) as caught:
        step(env, [[0]])
    assert len(str(caught.value).splitlines()) == 3
    assert isinstance(caught.value.__cause__, ValueError)


@pytest.mark.parametrize(
    ("env_id", "key"),
    [("Racer-v0", "game"), ("Racer", "game"), ("Game-v0", "game"), ("Game", "game"), ("Unity-v0", "build")],
)
def test_a_parameter_as_a_config_or_a_model_holds_it_runs_no_file(env_id, key, tmp_path):
    (file := tmp_path / "stranger.py").write_text("open(__file__ + '.ran', 'w').close()", encoding="utf-8")
    with pytest.raises(PlayfieldError, match="can't choose the code to run"):
        open_environment(f"gym:playfield/{env_id}", 1, {key: str(file)})
    assert not (tmp_path / "stranger.py.ran").exists()


def test_a_makers_annotations_may_name_what_only_a_type_checker_imports():
    def make(render_mode: Unknown = None):  # noqa: F821
        return Counter()

    with open_environment(name_of(make), 2) as env:
        assert len(env.reset(0)["Counter"].decisions) == 2


def test_a_model_that_read_an_image_as_a_vector_is_shown_one():
    sees = spaces.Dict(a=spaces.Discrete(2), eye=spaces.Box(0, 255, (20, 20, 3), np.uint8))
    shown = sees.sample()
    env, decisions = start(sees=sees, shown=shown)
    assert [values.shape for values in decisions.observations] == [(1, 20, 20, 3), (1, 2)]
    spec = BehaviorSpec((Sensor("observation", (1202,)),), ActionSpec(branches=(2,)))
    env.show_as("Counter-v0", spec)
    for each in (env, start(sees=sees, shown=shown, flat_observations=True)[0]):
        assert each.behaviors["Counter-v0"] == spec
        assert each.reset(0)["Counter-v0"].decisions.observations[0].tolist() == [spaces.flatten(sees, shown).tolist()]


@pytest.mark.slow
def test_a_model_that_read_an_image_as_a_vector_plays_without_being_told(tmp_path):
    def make():
        env = gymnasium.wrappers.TimeLimit(Counter(), 3)
        return gymnasium.wrappers.TransformObservation(env, lambda _: shown, sees)

    sees = spaces.Box(0, 255, (20, 20), np.uint8)
    shown, flat = sees.sample(), {"flat_observations": True}
    run = playfield.train(env=make, max_steps=64, parameters=flat, results_dir=tmp_path)
    evaluation = playfield.evaluate(run.folder, env=make, episodes=2, parameters={"flat_observations": False})
    assert len(evaluation.behaviors["Counter"].episodes) == 2
