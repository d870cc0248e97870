import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from exports import (
    BRANCHED,
    CONTINUOUS,
    HYBRID,
    SAMPLES,
    deciding,
    made_up_model,
    needs_samples,
    observations_for,
    vectors,
)
from runs import train_tiny

import playfield
from playfield import PlayfieldError
from playfield.cli import export as export_command
from playfield.cli.arguments import Parser
from playfield.formats.models import Origin, save_model
from playfield.formats.onnx_files import read_onnx
from playfield.formats.onnx_models import OnnxModel
from playfield.learn.actors import PolicyActor
from playfield.learn.onnx_actor import OnnxActor
from playfield.nets import graph, layers
from playfield.run import players
from playfield.run.exporting import export, export_model, try_export
from playfield.run.folder import RunFolder
from playfield.spec.behavior import ActionSpec

pytestmark = pytest.mark.usefixtures("in_tmp_path")

FILE = Path("model.onnx")

# A new kind of network is one more row.
NETWORKS = {
    "continuous": {"actions": CONTINUOUS},
    "one branch": {"actions": ActionSpec(branches=(5,))},
    "branched": {"actions": BRANCHED},
    "hybrid": {"actions": HYBRID},
    "single values and choices": {"actions": ActionSpec(1, (1, 2)), "sensors": vectors(1)},
    "relu": {"activation": "relu"},
    "tanh": {"activation": "tanh"},
    "normalised": {"normalize": True},
    "several sensors": {"sensors": vectors(3, 1, 5)},
    "several normalised sensors": {"sensors": vectors(3, 1, 5), "normalize": True},
    "shared critic": {"shared_critic": True},
    "shared critic, continuous": {"shared_critic": True, "actions": CONTINUOUS},
    "deep": {"num_layers": 4},
    "narrow action range": {"action_range": 0.7},
    "a range for each action": {"actions": ActionSpec(2), "action_range": [0.1, 5]},
}


def exported(model):
    export_model(model, FILE)
    return OnnxModel(read_onnx(FILE), FILE.name)


def masks_for(actions, count):
    return np.random.default_rng(0).random((count, sum(actions.branches))) < 0.6


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
def test_deterministic_outputs_match_the_policy(network, masked):
    model = made_up_model(**network)
    spec, file = model.policy.design.spec, exported(model)
    onnx.checker.check_model(read_onnx(FILE), full_check=True)
    actors = OnnxActor(file, spec, 0, deterministic=True), PolicyActor(model.policy, 0, deterministic=True)
    for step in range(3):
        masks = masks_for(spec.actions, 300) if masked else None
        decisions = deciding(*observations_for(spec.sensors, 300, step), masks=masks)
        actual, expected = (actor.act(decisions) for actor in actors)
        np.testing.assert_allclose(actual.continuous, expected.continuous, rtol=0, atol=1e-4)
        np.testing.assert_array_equal(actual.discrete, expected.discrete)


def test_samples_follow_the_policy_and_respect_masks():
    model, count = made_up_model(action_range=1.5), 20_000
    spec = model.policy.design.spec
    masks = np.tile([True, True, True, False, True, True, False], (count, 1))
    decisions = deciding(np.zeros((count, 6), np.float32), masks=masks)
    actual, expected = OnnxActor(exported(model), spec, 0).act(decisions), PolicyActor(model.policy, 0).act(decisions)
    quantiles = [np.quantile(actions.continuous, np.linspace(0.1, 0.9, 9), axis=0) for actions in (actual, expected)]
    np.testing.assert_allclose(*quantiles, atol=0.05)
    pairs = [np.bincount(actions.discrete @ [4, 1], minlength=12) / count for actions in (actual, expected)]
    np.testing.assert_allclose(*pairs, atol=0.02)
    assert set(actual.discrete[:, 1]) == {1, 2}


@pytest.mark.parametrize("shared_critic", [False, True])
def test_the_critic_is_left_out(shared_critic):
    export_model(made_up_model(shared_critic=shared_critic), FILE)
    file = read_onnx(FILE).graph
    matrices = {node.input[1] for node in file.node if node.op_type == "Gemm"}
    shapes = [tensor.dims for tensor in file.initializer if tensor.name in matrices]
    assert shapes == [[16, 6], [16, 16], [2, 16], [3, 16], [4, 16]]


def signature(file):
    """PyTorch makes up names for some batch axes, so all are called `batch`."""
    tensors = {value.name: value.type.tensor_type for value in (*file.graph.input, *file.graph.output)}
    return {
        name: (onnx.TensorProto.DataType.Name(tensor.elem_type), *(d.dim_value or "batch" for d in tensor.shape.dim))
        for name, tensor in tensors.items()
    }


def test_the_file_is_in_unitys_contract():
    export_model(made_up_model(sensors=vectors(6, 2)), FILE)
    file = read_onnx(FILE)
    assert (file.ir_version, [(opset.domain, opset.version) for opset in file.opset_import]) == (4, [("", 9)])
    assert [value.name for value in file.graph.input] == ["obs_0", "obs_1", "action_masks"]
    assert signature(file) == {
        "obs_0": ("FLOAT", "batch", 6),
        "obs_1": ("FLOAT", "batch", 2),
        "action_masks": ("FLOAT", "batch", 7),
        "version_number": ("FLOAT", 1),
        "memory_size": ("FLOAT", 1),
        "continuous_actions": ("FLOAT", "batch", 2),
        "deterministic_continuous_actions": ("FLOAT", "batch", 2),
        "continuous_action_output_shape": ("FLOAT", 1),
        "discrete_actions": ("INT64", "batch", 2),
        "deterministic_discrete_actions": ("INT64", "batch", 2),
        "discrete_action_output_shape": ("FLOAT", 1, 2),
    }
    weights = {tensor.name: onnx.numpy_helper.to_array(tensor).tolist() for tensor in file.graph.initializer}
    constants = {n.output[0]: weights[n.input[0]] for n in file.graph.node if n.input[0] in weights}
    assert constants == {
        "version_number": [3],
        "memory_size": [0],
        "continuous_action_output_shape": [2],
        "discrete_action_output_shape": [[3, 4]],
    }


@needs_samples
@pytest.mark.parametrize("sample", ["official/onnx/3DBall", "official/onnx/Basic", "racer/unity-trained"])
def test_signatures_equal_those_of_models_from_unity(sample):
    theirs = read_onnx(SAMPLES / f"{sample}.onnx")
    spec = OnnxModel(theirs, sample).spec
    export_model(made_up_model(spec.actions, spec.sensors), FILE)
    assert signature(read_onnx(FILE)) == signature(theirs)


@needs_samples
def test_a_hybrid_signature_is_the_official_one_without_its_memory():
    theirs = signature(read_onnx(SAMPLES / "official/onnx/hybrid0vis8vec_2c_2_3d_v2_0.onnx"))
    export_model(made_up_model(ActionSpec(2, (2, 3)), vectors(8)), FILE)
    ours = {name: port for name, port in signature(read_onnx(FILE)).items() if "deterministic" not in name}
    assert ours == {name: port for name, port in theirs.items() if "recurrent" not in name}


def test_a_policy_in_bf16_is_exported_in_float32_and_left_as_it_was():
    model = made_up_model()
    export_model(model, Path("fp32.onnx"))
    model.policy.precision = torch.bfloat16
    export_model(model, FILE, observations_for(vectors(6), 1000))
    assert FILE.read_bytes() == Path("fp32.onnx").read_bytes()
    assert model.policy.precision == torch.bfloat16


def test_ties_and_sensors_that_never_vary_pass_the_comparison():
    model = made_up_model(normalize=True)
    model.policy.actor.output.weight[2:], model.policy.actor.output.bias[2:] = 1, 0
    model.policy.update_normalizers([np.full((1_000_000, 6), 7, np.float32)])
    export_model(model, FILE)


def test_the_huge_weights_that_evolution_leaves_are_allowed_their_rounding(monkeypatch):
    network = {"hidden_layers": [16, 8, 8], "activation": "linear", "action_range": 1, "squash_actions": True}
    model = made_up_model(ActionSpec(256), vectors(32), **network)
    for layer in [*model.policy.actor.hidden, model.policy.actor.output]:
        layer.weight *= 10
    export_model(model, FILE)
    monkeypatch.setitem(layers.ACTIVATIONS, "linear", layers.ACTIVATIONS["relu"]._replace(forward=lambda x: x))
    with pytest.raises(PlayfieldError, match="differ from the policy's"):
        export_model(model, FILE)


@pytest.mark.parametrize("actions", [CONTINUOUS, BRANCHED])
def test_an_export_that_acts_differently_leaves_the_old_file(actions, monkeypatch):
    FILE.write_bytes(b"old")
    wrong = layers.ACTIVATIONS["swish"]._replace(write=layers.ACTIVATIONS["tanh"].write)
    monkeypatch.setitem(layers.ACTIVATIONS, "swish", wrong)
    with pytest.raises(PlayfieldError, match="differ from the policy's"):
        export_model(made_up_model(actions), FILE)
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("UNITY_OPERATORS", graph.UNITY_OPERATORS - {"Sigmoid"}, "it needs Sigmoid"),
        ("MAX_NODES", 5, "operations, and the limit is 5"),
        ("MAX_FILE_BYTES", 1000, "MB, and the limit"),
    ],
)
def test_what_cannot_be_exported_is_known_before_training(limit, value, message, monkeypatch):
    try_export(made_up_model().policy)
    monkeypatch.setattr(graph, limit, value)
    with pytest.raises(PlayfieldError, match=message):
        try_export(made_up_model().policy)


def test_trying_the_export_imports_no_onnx():
    save_model(Path("model.safetensors"), made_up_model())
    script = (
        "import sys; from playfield.run import exporting, players, training;"
        "exporting.try_export(players.load_player('model.safetensors').models['Probe'].policy);"
        "sys.exit('onnx' in sys.modules or 'onnxruntime' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_exported_run_knows_its_game_and_plays_it_alike():
    folder = train_tiny("game.test={parameters: {obstacles: 1}, episodes: 1}").folder
    assert export(folder) == [folder / "Racer.onnx"]
    run, file = (playfield.evaluate(m, episodes=4, deterministic=True) for m in (folder, folder / "Racer.onnx"))
    assert (file.env, file.parameters, file.behaviors) == ("racer", run.parameters, run.behaviors)
    with pytest.raises(PlayfieldError, match="can't be trained from: it is already an ONNX file"):
        train_tiny(initialize_from=str(folder / "Racer.onnx"))


def test_each_behavior_of_a_run_gets_a_file():
    run, names = RunFolder(Path("run")), ["Red", "Blue?team=1"]
    for name in names:
        save_model(run.model(name, 5), made_up_model(origin=Origin(name, 5, None, {}, {})))
    run.write_log("training_status", {n: {"best_checkpoint": None, "final_checkpoint": {"steps": 5}} for n in names})
    run.checkpoint.touch()
    assert export("run") == [Path("run/Red.onnx"), Path("run/Blue_team=1.onnx")]
    assert export(run.checkpoint, behavior="Red") == [Path("run/checkpoint-Red.onnx")]
    assert export(run.model("Red", 5)) == [Path("run/Red/Red-5.onnx")]
    assert export("run", "out/blue.onnx", names[1]) == [Path("out/blue.onnx")]
    assert players.load_player("out/blue.onnx").origin == Origin(names[1], 5, None, {}, {})
    for arguments, message in {
        ("run", "both.onnx"): "Choose with --behavior",
        ("run", None, "red"): "Did you mean 'Red'",
        (run.model("Red", 5), run.model("Red", 5)): "must end in .onnx",
        ("run/Red.onnx",): "can't be exported: it is already an ONNX file",
        ("random",): "has no network",
    }.items():
        with pytest.raises(PlayfieldError, match=message):
            export(*arguments)


def test_a_pretrained_model_is_found_by_its_preset_and_exported_here(monkeypatch, capsys):
    save_model(shipped := Path("package/maze.safetensors"), made_up_model())
    monkeypatch.setattr(players, "pretrained", lambda: {"maze": [shipped]})
    parser = Parser()
    export_command.add_command(parser.add_subparsers())
    arguments = parser.parse_args(["export", "pretrained:maze"])
    arguments.run(arguments)
    assert capsys.readouterr().out == "Wrote maze.onnx\n"
    assert Path("maze.onnx").exists()
    with pytest.raises(PlayfieldError, match="Did you mean 'pretrained:maze'"):
        players.load_player("pretrained:mase")
