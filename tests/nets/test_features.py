import math

import numpy as np
import pytest

from playfield.config.schema import NetworkSettings
from playfield.formats.models import Model, Origin, load_model, save_model
from playfield.formats.onnx_files import read_onnx
from playfield.formats.onnx_models import OnnxModel
from playfield.learn.actors import PolicyActor
from playfield.learn.onnx_actor import OnnxActor
from playfield.nets.policy import Policy, PolicyDesign
from playfield.run.exporting import export_model
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Decisions

SPEC = BehaviorSpec((Sensor("noise", (4,)), Sensor("places", (12,), stack=3)), ActionSpec(2))
NOISE, PLACES = [9, 9, 9, 9], [0, 0, 0, 0, 1, 0, 2, 2, 1, 1, 4, -3]


def policy_with(**settings):
    return Policy(PolicyDesign(SPEC, NetworkSettings(**settings)))


def inputs_with(**settings):
    return policy_with(**settings).prepare([np.float32([NOISE]), np.float32([PLACES])])[0][0].tolist()


def test_by_default_the_network_reads_every_sensor_as_it_is():
    assert inputs_with() == NOISE + PLACES


def test_it_reads_only_the_sensors_named():
    assert inputs_with(sensors=["places"]) == PLACES


def test_older_frames_become_changes():
    assert inputs_with(frame_changes=True) == [*NOISE, 1, 0, 2, 2, 0, 1, 2, -5, 1, 1, 4, -3]


def test_the_newest_frame_s_points_give_a_direction_and_a_distance():
    assert inputs_with(sensors=["places"], point_size=2) == pytest.approx([*PLACES, 0.6, -0.8, 5])


def test_logarithms_keep_the_sign():
    assert inputs_with(sensors=["places"], log_unit=0.5)[-3:] == pytest.approx([math.log(3), math.log(9), -math.log(7)])


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"sensors": ["place"]}, "no sensor 'place'.*places"), ({"point_size": 3}, "'noise' has 4 values")],
)
def test_settings_that_do_not_fit_the_sensors_are_named(settings, message):
    with pytest.raises(PlayfieldError, match=message):
        policy_with(**settings)


@pytest.mark.parametrize("sensors", [None, ["places"], ["noise"]])
def test_they_are_saved_and_exported_with_the_policy(tmp_path, sensors):
    policy = policy_with(sensors=sensors, frame_changes=True, point_size=2, log_unit=0.01, normalize=True)
    seen = tuple(np.random.default_rng(0).normal(size=(64, size)).astype(np.float32) for size in (4, 12))
    seen[1][0] = 0  # as an episode starts
    policy.update_normalizers(seen)
    save_model(tmp_path / "model.safetensors", Model(policy, Origin("Test", 0, None, {}, {})))
    export_model(load_model(tmp_path / "model.safetensors"), tmp_path / "model.onnx")
    exported = OnnxActor(OnnxModel(read_onnx(tmp_path / "model.onnx"), "model"), SPEC, 0, deterministic=True)
    decisions = Decisions(agents=np.arange(64), observations=seen, rewards=np.zeros(64, np.float32))
    expected = PolicyActor(policy, 0, deterministic=True).act(decisions).continuous
    assert expected.std() > 0.01
    np.testing.assert_allclose(exported.act(decisions).continuous, expected, atol=1e-5)
