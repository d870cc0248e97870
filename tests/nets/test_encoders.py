import numpy as np
import pytest
import torch
from exports import HYBRID, deciding
from torch import nn

from playfield.config.schema import NetworkSettings
from playfield.formats.models import Origin
from playfield.formats.onnx_files import build_onnx
from playfield.formats.onnx_models import OnnxModel
from playfield.learn.actors import PolicyActor
from playfield.learn.onnx_actor import OnnxActor
from playfield.learn.optimizer import Optimizer
from playfield.nets.autoencoder import Autoencoder
from playfield.nets.encoders import EncoderPlan, ImageEncoder
from playfield.nets.policy import Policy, PolicyDesign
from playfield.spec.behavior import BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError

EYE = Sensor("eye", (37, 44, 2), "image")
TYPES = ["simple", "nature_cnn", "resnet", "match3", "fully_connected"]


def noise(sensor, count=3):
    return np.random.default_rng(0).integers(256, size=(count, *sensor.shape), dtype=np.uint8)


def with_biases(module):
    generator = torch.Generator().manual_seed(0)
    for name, parameter in module.requires_grad_(False).named_parameters():
        if name.endswith("bias"):
            parameter.normal_(0, 0.1, generator=generator)
    for name, buffer in module.named_buffers():
        if name.endswith("centre"):
            buffer.uniform_(generator=generator)
    return module


def encoder_of(sensor=EYE, **network):
    settings = NetworkSettings(hidden_units=8, **network)
    return with_biases(ImageEncoder(sensor, settings, torch.Generator().manual_seed(0)))


class Residual(nn.Sequential):
    def __init__(self, channels):
        super().__init__(*(part for _ in range(2) for part in (nn.SiLU(), nn.Conv2d(channels, channels, 3, padding=1))))

    def forward(self, values):
        return values + super().forward(values)


def ml_agents_body(kind, channels):
    """As ML-Agents builds it, channels first, up to its dense layer."""
    if kind == "resnet":
        stages = [
            (nn.Conv2d(before, after, 3, padding=1), nn.MaxPool2d(3, 2), Residual(after), Residual(after))
            for before, after in [(channels, 16), (16, 32), (32, 32)]
        ]
        return nn.Sequential(*(part for stage in stages for part in stage), nn.SiLU())
    convolutions = {
        "simple": [nn.Conv2d(channels, 16, 8, 4), nn.Conv2d(16, 32, 4, 2)],
        "nature_cnn": [nn.Conv2d(channels, 32, 8, 4), nn.Conv2d(32, 64, 4, 2), nn.Conv2d(64, 64, 3, 1)],
        "match3": [nn.Conv2d(channels, 35, 3, 1), nn.Conv2d(35, 144, 3, 1)],
        "fully_connected": [],
    }
    return nn.Sequential(*(part for layer in convolutions[kind] for part in (layer, nn.LeakyReLU())))


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("kind", TYPES)
def test_an_encoder_is_ml_agents_network(kind, centred):
    encoder, body = encoder_of(vis_encode_type=kind, center_pixels=centred), ml_agents_body(kind, 2)
    layers = [layer for layer in body.requires_grad_(False).modules() if isinstance(layer, nn.Conv2d)]
    multiplications = [encoder.dense.weight.numel()]
    for layer, own in zip(layers, encoder.convolutions, strict=True):
        layer.weight.copy_(own.weight.view(len(layer.weight), *layer.kernel_size, -1).permute(0, 3, 1, 2))
        layer.bias.copy_(own.bias)
        layer.register_forward_hook(lambda m, _, out: multiplications.append(m.weight.numel() * out[0, 0].numel()))
    images = torch.from_numpy(noise(EYE))
    pixels = images.permute(0, 3, 1, 2).float()
    features = body(pixels / 64 - 2 if centred else pixels / 255).permute(0, 2, 3, 1).flatten(1)
    finish = nn.ReLU() if kind == "resnet" else nn.LeakyReLU()
    expected = finish(features @ encoder.dense.weight.T + encoder.dense.bias)
    torch.testing.assert_close(encoder(images, torch.float32), expected, atol=1e-4, rtol=1e-4)
    assert encoder.plan.multiplications == sum(multiplications)
    assert encoder.plan.weights == sum(each.numel() for each in encoder.parameters() if each.ndim == 2)


@pytest.mark.parametrize(("kind", "side"), [("simple", 20), ("nature_cnn", 36), ("resnet", 15), ("match3", 5)])
def test_the_smallest_image_is_ml_agents(kind, side):
    settings = NetworkSettings(vis_encode_type=kind)
    assert EncoderPlan(Sensor("eye", (side, side, 1), "image"), settings).last[:2] == (1, 1)
    with pytest.raises(PlayfieldError, match=f"'eye' is 99 x {side - 1}, too small for vis_encode_type {kind}"):
        EncoderPlan(Sensor("eye", (99, side - 1, 1), "image"), settings)


@pytest.mark.parametrize("convolutions", [[[6, 8, 4], [4, 3, 2]], [[6, 4, 6]], [[6, 3, 2]], []], ids=str)
def test_bfloat16_blocks_give_float32_s_code_and_gradients(convolutions):
    encoder = encoder_of(convolutions=convolutions, center_pixels=True, autoencoder={"latents": 8}).requires_grad_()
    results = []
    for dtype in (torch.float32, torch.bfloat16):
        code = encoder(torch.from_numpy(noise(EYE, 16)), dtype).float()
        results.append([code, *torch.autograd.grad(code.square().sum(), list(encoder.parameters()))])
    for exact, rounded in zip(*results, strict=True):
        assert (exact - rounded).norm() < 0.06 * exact.norm()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_acting_follows_every_change_of_the_weights(dtype):
    encoder, images = encoder_of().requires_grad_(), torch.from_numpy(noise(EYE))
    optimizer, other = Optimizer(encoder), encoder_of().requires_grad_()
    changes = [
        lambda: optimizer.minimize(lambda rows: [encoder(images[rows], dtype).float().mean()], 3, rate=0.01),
        lambda: encoder.load_state_dict(other.state_dict()),
    ]
    for change in changes:
        with torch.no_grad():
            before = encoder(images, dtype)
        change()
        with torch.no_grad():
            after = encoder(images, dtype)
        assert torch.equal(after, encoder(images, dtype))  # which, with gradients, keeps nothing
        assert not torch.equal(after, before)


@torch.inference_mode()
def test_an_encoder_made_in_inference_mode_acts():
    assert encoder_of()(torch.from_numpy(noise(EYE)), torch.bfloat16).isfinite().all()


def test_centring_leaves_the_callers_pixels_alone():
    pixels = torch.from_numpy(noise(EYE)).float()
    encoder_of(center_pixels=True)(pixels, torch.float32)
    assert np.array_equal(pixels, noise(EYE))


@pytest.mark.parametrize(
    "network",
    [
        *({"vis_encode_type": kind} for kind in TYPES),
        {"convolutions": [[3, 2, 3], [5, 1, 1]], "center_pixels": True, "normalize": True},
        {"autoencoder": {"latents": 3}, "hidden_layers": [], "squash_actions": True},
        {"autoencoder": {"latents": 3, "sigmoid": True}, "hidden_layers": [5, 3], "activation": "linear"},
        {"sensors": ["speed", "mirror"]},
        {"sensors": ["speed"]},
    ],
    ids=str,
)
def test_onnxruntime_acts_as_the_policy_on_images_and_vectors_mixed(network):
    sensors = EYE, Sensor("speed", (3,)), Sensor("mirror", (36, 36, 3), "image")
    spec, settings = BehaviorSpec(sensors, HYBRID), NetworkSettings(hidden_units=8, action_range=10, **network)
    policy = with_biases(Policy(PolicyDesign(spec, settings)))
    decisions = deciding(noise(EYE), np.float32([[1, 2, 3], [0, -1, 0], [2, 0, -2]]), noise(sensors[2]))
    policy.update_normalizers(decisions.observations)
    model = OnnxModel(build_onnx(policy.as_graph(), Origin("Probe", 0, None, {}, {})), "probe")
    assert [model.inputs[f"obs_{index}"] for index in range(3)] == [(2, 37, 44), (3,), (3, 36, 36)]
    actual, expected = (
        actor.act(decisions) for actor in (OnnxActor(model, spec, 0, True), PolicyActor(policy, 0, True))
    )
    np.testing.assert_allclose(actual.continuous, expected.continuous, atol=2e-6)
    assert np.array_equal(actual.discrete, expected.discrete)
    assert np.ptp(expected.continuous, axis=0).min() > 1e-4


def test_the_decoder_gives_back_the_images_shape_whatever_the_convolutions():
    random = np.random.default_rng(0)
    for _ in range(25):
        sensor = Sensor("eye", (*random.integers(16, 30, 2).tolist(), int(random.integers(1, 4))), "image")
        convolutions = random.integers(1, 5, (random.integers(3), 3)).tolist()
        encoder = encoder_of(sensor, convolutions=convolutions, autoencoder={"latents": 2})
        network = Autoencoder(encoder, torch.zeros(sensor.shape), torch.Generator())
        assert network(torch.from_numpy(noise(sensor)), torch.float32).shape == (3, *sensor.shape)
