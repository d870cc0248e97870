"""Sets, goals, tables and raw images, from the layers to the exported file."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from exports import CONTINUOUS, SAMPLES, deciding, loaded, made_up_model, needs_samples
from torch import nn

from playfield.formats.models import load_model, save_model
from playfield.formats.onnx_files import read_onnx
from playfield.learn.actors import PolicyActor
from playfield.learn.onnx_actor import OnnxActor
from playfield.nets import hyper
from playfield.nets.attention import SelfAttention
from playfield.nets.hyper import HyperLayer
from playfield.run.exporting import export_model
from playfield.spec.behavior import BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError

OWN, AIM, BOARD = Sensor("own", (3,)), Sensor("aim", (2,), is_goal=True), Sensor("board", (2, 3), "table")
BALLS, WALLS = Sensor("balls", (5, 3), "set"), Sensor("walls", (2, 4), "set")
CAMERA, GRID = Sensor("camera", (5, 6, 2), "image"), Sensor("grid", (5, 6, 2), "image", is_raw=True)
EVERYTHING = BALLS, GRID, AIM, WALLS, replace(CAMERA, is_goal=True), BOARD, OWN
NETWORKS = {
    "only a set": ((BALLS,), {}),
    "sets": ((BALLS, OWN, WALLS), {"normalize": True}),
    "an unread set": ((BALLS, OWN, BOARD), {"read": ["own"]}),
    "a goal": ((OWN, AIM), {"normalize": True}),
    "only a goal": ((AIM,), {"num_layers": 1}),
    "an ignored goal": ((OWN, AIM), {"goal_conditioning_type": "none"}),
    "a table": ((BOARD,), {"normalize": True}),
    "a centred grid": ((GRID,), {"center_pixels": True}),
    "everything": (EVERYTHING, {"normalize": True, "memory": {"memory_size": 8}}),
}


def model_for(sensors, **network):
    """Its actions are seldom at their limits, where any two would agree."""
    model = made_up_model(CONTINUOUS, sensors, vis_encode_type="match3", **network)
    for name, weights in model.policy.named_parameters():
        weights *= 0.3 if "encoders" in name or "basis" in name or "output" in name else 1
    return model


def observed(sensors, count=40):
    random, observations = np.random.default_rng(1), []
    for sensor in sensors:
        values = random.normal(0, 2, (count, *sensor.shape)).astype(np.float32)
        if sensor.kind == "set":
            values *= random.random((count, sensor.shape[0], 1)) < 0.4
            values[0] = 0
        observations.append(sensor.converted(values))
    return observations


def actions(policy, *observations):
    return PolicyActor(policy, 0, deterministic=True).act(deciding(*observations)).continuous


def gradients(outputs, tensors):
    return torch.autograd.grad(outputs.sin().sum(), list(tensors))


@pytest.mark.parametrize("share", [0.2, 1.0], ids=["packed", "full"])
def test_attention_is_pytorchs_own_over_the_entities_that_are_present(share):
    attention = SelfAttention(16, torch.Generator().manual_seed(0))
    entities = torch.randn(30, 6, 16, generator=torch.Generator().manual_seed(1)).requires_grad_()
    present = torch.from_numpy(np.random.default_rng(0).random((30, 6)) < share)
    reference = nn.MultiheadAttention(16, 4).requires_grad_(False)
    reference.in_proj_weight.copy_(attention.asking.weight.detach())[:16] /= 2  # it scales by a head's width
    reference.out_proj.weight.copy_(attention.answering.weight.detach())

    def alone(rows):
        rows = nn.functional.layer_norm(rows, [16])
        return nn.functional.layer_norm(reference(rows, rows, rows)[0] + rows, [16]).mean(0)

    expected = torch.stack(
        [alone(e[p]) if p.any() else torch.zeros(16) for e, p in zip(entities, present, strict=True)]
    )
    found = attention(entities, present)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(gradients(found, [entities]), gradients(expected, [entities]))


def test_neither_padding_nor_order_changes_the_actions():
    policy, (balls, own) = model_for((BALLS, OWN)).policy, observed((BALLS, OWN))
    expected = actions(policy, balls, own)
    assert actions(policy, balls[:, ::-1].copy(), own) == pytest.approx(expected, abs=1e-5)
    assert actions(policy, np.where(balls, balls, np.float32(0.05)), own) == pytest.approx(expected, abs=1e-5)
    assert actions(policy, np.pad(balls, [(0, 0), (3, 4), (0, 0)]), own) == pytest.approx(expected, abs=1e-5)
    assert actions(policy, balls[:1], own[:1]) == pytest.approx(expected[:1], abs=1e-5)  # with nothing present
    assert actions(policy, np.where(balls, balls, np.float32(0.06)), own) != pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("distinct", [3, 300], ids=["shared goals", "all different"])
def test_a_hypernetwork_gives_what_a_matrix_for_each_row_would(distinct):
    generator = torch.Generator().manual_seed(0)
    layer = HyperLayer(5, 6, 2, generator)
    nn.init.normal_(layer.weight, generator=generator)
    values = torch.randn(300, 5, generator=generator).requires_grad_()
    goals = torch.randn(distinct, 2, generator=generator)[torch.arange(300) % distinct]
    matrices = layer.weight + torch.einsum("oik,bk->boi", layer.basis, layer._code(goals))
    expected, found = torch.einsum("boi,bi->bo", matrices, values) + layer.bias, layer.given(values, goals)
    torch.testing.assert_close(found, expected)
    tensors = [values, *layer.parameters()]
    torch.testing.assert_close(gradients(found, tensors), gradients(expected, tensors), rtol=1e-3, atol=1e-3)


def test_the_hypernetworks_own_gradient_has_a_derivative(monkeypatch):
    monkeypatch.setattr(hyper, "_ROWS", 2)
    tensors = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in ((3, 2), (3, 4), (5, 8))]
    assert torch.autograd.gradgradcheck(hyper._Bilinear.apply, tensors)


@torch.no_grad()
def test_a_goals_matrix_is_not_kept_past_a_change():
    layer, values, goals = HyperLayer(5, 6, 2, None), torch.ones(2, 5), torch.eye(2)
    before = layer.given(values, goals)
    layer.basis *= 2
    torch.testing.assert_close(layer.given(values, goals), 2 * before)
    torch.testing.assert_close(layer.given(values[1:], goals[1:]), 2 * before[1:])


@pytest.mark.parametrize(("sensors", "network"), NETWORKS.values(), ids=NETWORKS)
def test_it_acts_alike_when_stored_exported_or_in_bf16(sensors, network, tmp_path):
    model, observations = model_for(sensors, **network), observed(sensors)
    policy = model.policy
    expected = actions(policy, *observations)
    assert (np.abs(expected) < 1).mean() > 0.5
    assert policy.design.weight_count == sum(p.numel() for name, p in policy.named_parameters() if p.dim() > 1) - 2

    save_model(tmp_path / "model.safetensors", model)
    assert np.array_equal(actions(load_model(tmp_path / "model.safetensors").policy, *observations), expected)
    export_model(model, tmp_path / "model.onnx")
    exported = loaded(policy.as_graph())
    exported.require_fit(policy.design.spec, "its own game")
    actor = OnnxActor(exported, policy.design.spec, 0, deterministic=True)
    assert actor.act(deciding(*observations)).continuous == pytest.approx(expected, abs=1e-4)
    policy.precision = torch.bfloat16
    assert actions(policy, *observations) == pytest.approx(expected, abs=0.05)


@needs_samples
def test_sets_and_goals_export_in_operators_that_unitys_own_sorter_uses():
    sorter = {node.op_type for node in read_onnx(SAMPLES / "official/onnx/Sorter.onnx").graph.node}
    graph = model_for((BALLS, AIM, OWN, WALLS)).policy.as_graph()
    assert {node.operator for node in graph.nodes} - sorter == {"RandomNormalLike", "Clip"}  # for continuous actions


def test_a_goal_shapes_the_last_layer_only_under_hyper():
    layers = [model_for((OWN, AIM), goal_conditioning_type=kind).policy.actor.hidden for kind in ("hyper", "none")]
    assert [[isinstance(layer, HyperLayer) for layer in each] for each in layers] == [[False, True], [False, False]]


@pytest.mark.parametrize("centred", [False, True])
def test_a_model_and_a_player_may_differ_in_compression(centred):
    compressed, raw = (model_for((sensor,), center_pixels=centred).policy for sensor in (CAMERA, GRID))
    (pixels,) = observed([CAMERA])
    expected = actions(compressed, pixels)
    for policy, sensor in ((compressed, GRID), (raw, CAMERA), (raw, GRID)):
        given = sensor.converted(pixels)
        assert actions(policy, given) == pytest.approx(expected, abs=1e-5)
        actor = OnnxActor(loaded(policy.as_graph()), BehaviorSpec((sensor,), CONTINUOUS), 0, deterministic=True)
        assert actor.act(deciding(given)).continuous == pytest.approx(expected, abs=1e-4)


def test_a_raw_image_reaches_the_network_as_it_is():
    policy, observations = model_for((GRID,)).policy, observed([GRID])
    assert np.array_equal(policy.prepare(observations, policy.blank_inputs(40))[1], observations[0])


@pytest.mark.parametrize("sensor", [GRID, BALLS, AIM, BOARD], ids=lambda sensor: sensor.name)
def test_a_nan_is_traced_to_its_sensor(sensor):
    observations = observed([sensor])
    observations[0][7].flat[0] = np.nan
    with pytest.raises(PlayfieldError, match=f"Agent 7 observed nan .* '{sensor.name}'"):
        PolicyActor(model_for((sensor,)).policy, 0).act(deciding(*observations))
