import numpy as np
import pytest
from exports import SAMPLES, contract_graph, deciding, loaded, made_up_model, needs_samples, observations_for, vectors

import playfield
from playfield import PlayfieldError
from playfield.formats.onnx_files import read_onnx
from playfield.formats.onnx_models import OnnxModel
from playfield.games.racer.outlines import BUILT_IN
from playfield.learn.onnx_actor import OnnxActor
from playfield.nets.graph import INT64
from playfield.run.exporting import export_model
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Endings, Step


def actor_for(graph, spec=None, seed=0, deterministic=False):
    model = loaded(graph)
    model.require_fit(spec or model.spec, "the game")
    return OnnxActor(model, spec or model.spec, seed, deterministic)


def test_a_seed_repeats_while_branches_calls_and_other_seeds_differ():
    policy = made_up_model(ActionSpec(1, (50, 50))).policy
    for weights in policy.parameters():
        weights.zero_()

    def draws(seed):
        actor = actor_for(policy.as_graph(), seed=seed)
        return np.hstack([np.hstack(actor.act(deciding(np.zeros((1000, 6), "f4")))) for _ in range(2)])

    np.testing.assert_array_equal(draws(0), draws(0))
    correlations = np.corrcoef(np.hstack([draws(0), draws(1)]).T)
    assert np.abs(correlations - np.eye(12)).max() < 0.15


def test_evaluation_repeats_exactly(tmp_path):
    export_model(made_up_model(ActionSpec(branches=(11, 11)), vectors(81)), file := tmp_path / "car.onnx")

    def score(seed):
        return playfield.evaluate(file, env="racer", episodes=4, seed=seed, parameters={"stack": 1, "timeout": 0.5})

    assert score(3) == score(3) != score(4)
    with pytest.raises(PlayfieldError, match=r"sensor 0: it has vector \[81\], but racer has vector \[405\]"):
        playfield.evaluate(file, env="racer", episodes=1)


def test_images_go_in_channels_first_from_0_to_1():
    graph = contract_graph(obs_0=(3, 2, 4))
    graph.output("continuous_actions", graph.add("Flatten", "obs_0"), 24)
    pixels = np.random.default_rng(0).integers(0, 256, (5, 2, 4, 3), np.uint8)
    actor = actor_for(graph, BehaviorSpec((Sensor("camera", (2, 4, 3), "image"),), ActionSpec(24)))
    seen = actor.act(deciding(pixels)).continuous.reshape(5, 3, 2, 4)
    np.testing.assert_allclose(seen, np.moveaxis(pixels, 3, 1) / 255, atol=1e-6)


def test_each_agent_has_its_own_memory_until_it_ends():
    graph = contract_graph(obs_0=(1,), recurrent_in=(1, 1))
    total = graph.add("Add", "recurrent_in", graph.add("Unsqueeze", "obs_0", axes=[1]))
    graph.output("recurrent_out", total, 1, 1)
    graph.output("continuous_actions", graph.add("Flatten", total), 1)
    actor = actor_for(graph)

    def counts(agents, ended=()):
        decisions = deciding(np.full((len(agents), 1), 1 / 8, "f4"), agents=agents)
        nothing = np.zeros(len(ended), "f4")
        endings = Endings(agents=np.array(ended, int), observations=(), rewards=nothing, truncated=nothing > 0)
        actor.observe(Step(decisions, endings))
        return (8 * actor.act(decisions).continuous[:, 0]).tolist()

    assert counts([0, 7]) == [1, 1]
    assert counts([7]) == [2]
    assert counts([7, 3, 0]) == [3, 1, 2]
    assert counts([0, 7], ended=[7, 3]) == [3, 1]
    assert counts([3]) == [1]


@pytest.mark.parametrize("output", ["discrete_actions", "action"])
def test_version_2_joins_the_vectors_and_leaves_the_sampling_to_us(output):
    graph = contract_graph(2, visual_observation_0=(1, 2, 2), vector_observation=(5,), action_masks=(5,))
    graph.output(output, graph.add("Log", "vector_observation"), 5)
    if output == "action":
        graph.constant_output("is_continuous_control", [0])
    first, second = vectors(2, 3)
    spec = BehaviorSpec((first, Sensor("camera", (2, 2, 1), "image"), second), ActionSpec(branches=(2, 3)))
    count = 10_000
    decisions = deciding(
        np.tile(np.float32([0.2, 0.8]), (count, 1)),
        np.zeros((count, 2, 2, 1), np.uint8),
        np.tile(np.float32([0.3, 0.6, 0.1]), (count, 1)),
        masks=np.tile([True, True, True, False, True], (count, 1)),
    )
    choices = actor_for(graph, spec).act(decisions).discrete
    assert np.bincount(choices[:, 0]) / count == pytest.approx([0.2, 0.8], abs=0.02)
    assert np.bincount(choices[:, 1]) / count == pytest.approx([0.75, 0, 0.25], abs=0.02)
    assert (actor_for(graph, spec, deterministic=True).act(decisions).discrete == [1, 0]).all()
    with pytest.raises(PlayfieldError, match=r"it has vector \[5\], but the game has vector \[2\]"):
        actor_for(graph, BehaviorSpec(spec.sensors[:2], spec.actions))


def test_a_model_that_can_only_sample_says_so():
    graph = contract_graph(obs_0=(1,))
    graph.output("continuous_actions", graph.add("RandomNormalLike", "obs_0"), 1)
    assert np.abs(actor_for(graph).act(deciding(np.zeros((100, 1), "f4"))).continuous).max() == 1
    with pytest.raises(PlayfieldError, match="can only sample"):
        actor_for(graph, deterministic=True)


@pytest.mark.parametrize(
    ("seen", "message"), [([1, 3], "outside its branches"), ([1, -1], "outside"), ([-1, 0], "number")]
)
def test_impossible_actions_never_reach_the_game(seen, message):
    graph = contract_graph(obs_0=(1,), obs_1=(1,))
    graph.output("continuous_actions", graph.add("Sqrt", "obs_0"), 1)
    graph.output("discrete_actions", graph.add("Cast", "obs_1", to=INT64), 1, dtype=INT64)
    graph.constant_output("discrete_action_output_shape", [[3]])
    with pytest.raises(PlayfieldError, match=message):
        actor_for(graph).act(deciding(*np.float32(seen).reshape(2, 1, 1)))


OFFICIAL = {
    "3DBall": ([(8,)], ActionSpec(2)),
    "Basic": ([(20,)], ActionSpec(0, (3,))),
    "GridFoodCollector": ([(40, 40, 5)], ActionSpec(3, (2,))),
    "GridWorldColab": ([(64, 84, 3)], ActionSpec(0, (5,))),
    "Hallway": ([(105,), (3,)], ActionSpec(0, (5,))),
    "Sorter": ([(20, 23), (10,), (8,)], ActionSpec(0, (3, 3, 3))),
    "Visual3DBall": ([(84, 84, 12)], ActionSpec(2)),
    "discrete1vis0vec_2_3action_v1_0": ([(20, 21, 3)], ActionSpec(0, (2, 3))),
    "hybrid0vis8vec_2c_2_3d_v2_0": ([(8,)], ActionSpec(2, (2, 3))),
}


@needs_samples
@pytest.mark.parametrize("name", OFFICIAL)
def test_the_official_models_play(name):
    shapes, actions = OFFICIAL[name]
    spec = BehaviorSpec(tuple(Sensor("", s, ("vector", "set", "image")[len(s) - 1]) for s in shapes), actions)
    model = OnnxModel(read_onnx(SAMPLES / f"official/onnx/{name}.onnx"), name)
    model.require_fit(spec, "its scene")
    actor = OnnxActor(model, spec, seed=0)
    for count in (3, 5):
        continuous, discrete = actor.act(deciding(*observations_for(spec.sensors, count)))
        assert (continuous.shape, discrete.shape) == ((count, actions.continuous), (count, len(actions.branches)))


@needs_samples
@pytest.mark.slow
@pytest.mark.parametrize("track", BUILT_IN)
def test_the_racer_trained_in_unity_finishes_our_tracks(track):
    model, parameters = SAMPLES / "racer/unity-trained.onnx", {"layout": "unity", "track": track}
    evaluation = playfield.evaluate(model, env="racer", parameters=parameters)
    assert evaluation.behaviors["Racer"].metrics["finished"] >= 0.9
