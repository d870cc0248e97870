"""Files that are damaged, outside the contract or beyond the limits are refused by their cause."""

import os
from contextlib import suppress

import numpy as np
import onnx
import pytest
from exports import ORIGIN, contract_graph, deciding, loaded, made_up_model, observations_for

from playfield import PlayfieldError
from playfield.formats.onnx_files import build_onnx, read_onnx
from playfield.formats.onnx_models import OnnxModel
from playfield.learn.onnx_actor import OnnxActor
from playfield.nets.graph import INT64, MAX_FILE_BYTES, MAX_NODES


@pytest.fixture
def file():
    return build_onnx(made_up_model(normalize=True, hidden_units=2).policy.as_graph(), ORIGIN)


@pytest.fixture
def play(tmp_path):
    def play(content):
        (path := tmp_path / "model.onnx").write_bytes(content)
        model = OnnxModel(read_onnx(path), path.name)
        return OnnxActor(model, model.spec, seed=0).act(deciding(*observations_for(model.spec.sensors, 3)))

    return play


def test_a_file_cut_short_anywhere_is_refused(file, play):
    del file.metadata_props[:]  # a file that lost only these is whole
    content = file.SerializeToString()
    for length in [*range(20), *range(20, len(content), 37), *range(len(content) - 10, len(content))]:
        with pytest.raises(PlayfieldError, match="cut short"):
            play(content[:length])


@pytest.mark.parametrize("seed", range(4))
def test_a_corrupt_file_plays_or_is_refused_and_prints_nothing(seed, file, play, capfd):
    random, content = np.random.default_rng(seed), np.frombuffer(file.SerializeToString(), np.uint8)
    for _ in range(100):
        damaged = content.copy()
        places = random.integers(len(content), size=random.integers(1, 4))
        damaged[places] ^= np.uint8(1) << random.integers(8, size=len(places), dtype=np.uint8)
        with suppress(PlayfieldError):
            play(damaged.tobytes())
    assert capfd.readouterr() == ("", "")


def test_an_oversized_file_is_refused_unread(tmp_path):
    (path := tmp_path / "huge.onnx").touch()
    os.truncate(path, MAX_FILE_BYTES + 2**20)
    with pytest.raises(PlayfieldError, match="is 257 MB; the limit is 256"):
        read_onnx(path)


DAMAGE = {
    "external data": lambda file: file.graph.initializer[0].external_data.add(key="location", value="weights.bin"),
    "custom operator domain 'com.example'": lambda file: setattr(file.graph.node[3], "domain", "com.example"),
    "operator Loop": lambda file: setattr(file.graph.node[3], "op_type", "Loop"),
    "subgraph": lambda file: file.graph.node[3].attribute.add(name="body").g.node.add(),
    "claims .* weights": lambda file: file.graph.initializer[0].dims.append(2**40),
    "operations, and the limit": lambda file: file.graph.node.extend([file.graph.node[0]] * MAX_NODES),
    "used before it is computed": lambda file: file.graph.node[2].input.append(file.graph.node[4].output[0]),
    "isn't an ML-Agents model": lambda file: file.graph.output.pop(0),
    "input 'epsilon' isn't in": lambda file: setattr(file.graph.input[0], "name", "epsilon"),
    "must be float32": lambda file: setattr(file.graph.input[0].type.tensor_type, "elem_type", INT64),
    "values or more": lambda file: setattr(file.graph.input[0].type.tensor_type.shape.dim[1], "dim_value", 2**40),
    "doesn't describe its discrete_actions": lambda file: file.graph.output.pop(),
    "validation error": lambda file: setattr(file.metadata_props[0], "value", "{}"),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_refusal_names_its_cause(message, file, play):
    DAMAGE[message](file)
    with pytest.raises(PlayfieldError, match=f"model.onnx can't be played: .*{message}"):
        play(file.SerializeToString())


def test_weights_in_another_file_are_refused_though_it_is_there(file, tmp_path):
    onnx.save(file, tmp_path / "model.onnx", save_as_external_data=True, size_threshold=0)
    with pytest.raises(PlayfieldError, match="external data"):
        OnnxModel(read_onnx(tmp_path / "model.onnx"), "model.onnx")


def doubled(graph):
    value = "obs_0"
    for _ in range(60):
        value = graph.add("Concat", value, value, axis=1)
    return value


def sized_by_what_it_sees(graph):
    return graph.add(
        "ConstantOfShape", graph.add("Cast", graph.add("ReduceMax", "obs_0", axes=[0], keepdims=0), to=INT64)
    )


def squared_matrix(graph):
    matrix = graph.add("Expand", "obs_0", np.array([4000, 4000]))
    return graph.add("MatMul", matrix, matrix)


def grows_with_the_batch(graph):
    return graph.add("ConstantOfShape", graph.add("Tile", graph.add("Shape", "obs_0"), np.array([4])))


@pytest.mark.parametrize(
    ("greedy", "message"),
    [
        (doubled, "values or more"),
        (lambda graph: graph.add("Tile", "obs_0", np.array([1, 2**40])), "values or more"),
        (lambda graph: graph.add("Multinomial", "obs_0", sample_size=2**30), "values or more"),
        (sized_by_what_it_sees, "can't be known before it runs"),
        (squared_matrix, "multiplications"),
        (grows_with_the_batch, "values or more"),
    ],
)
def test_a_graph_without_bounds_is_refused_before_it_runs(greedy, message):
    graph = contract_graph(obs_0=(1,))
    graph.output("continuous_actions", "obs_0", 1)
    graph.output("other", greedy(graph))

    def play():
        model = loaded(graph)
        OnnxActor(model, model.spec, seed=0).act(deciding(np.zeros((200, 1), "f4")))

    with pytest.raises(PlayfieldError, match=message):
        play()


def test_sizes_computed_from_shapes_are_followed():
    graph = contract_graph(obs_0=(2, 3))
    batch = graph.add("Unsqueeze", graph.add("Gather", graph.add("Shape", "obs_0"), np.array(0)), axes=[0])
    graph.output(
        "continuous_actions", graph.add("Reshape", "obs_0", graph.add("Concat", batch, np.array([-1]), axis=0)), 6
    )
    model, seen = loaded(graph), np.random.default_rng(0).random((7, 2, 3), np.float32)
    np.testing.assert_array_equal(OnnxActor(model, model.spec, 0).act(deciding(seen)).continuous, seen.reshape(7, 6))


@pytest.mark.parametrize(
    ("version", "inputs", "message"),
    [
        (4, {}, "version 4 of ML-Agents' contract"),
        (2, {"recurrent_in": (1, 4)}, "version 2 model with memory"),
        (3, {"recurrent_in": (1, 4)}, "no recurrent_out"),
        (3, {"action_masks": (3,)}, "but it has 0 choices"),
    ],
)
def test_a_model_outside_the_contract_is_refused(version, inputs, message):
    graph = contract_graph(version, obs_0=(1,), **inputs)
    graph.output("continuous_actions", "obs_0", 1)
    with pytest.raises(PlayfieldError, match=message):
        loaded(graph)
