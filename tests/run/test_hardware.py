import pytest
import torch

from playfield.config.reading import load_config
from playfield.run import hardware
from playfield.run.trainers import design_for
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError

SPEC = BehaviorSpec((Sensor("eyes", (400,)),), ActionSpec(1, (3,)))
SMALL = "hyperparameters.batch_size=32"


def settle(*settings):
    config = load_config({"default_settings": {}}, settings)
    hardware.settle_hardware(config, {"Any": design_for(SPEC, config.behavior("Any"))})
    return config.torch_settings.device, config.torch_settings.precision


@pytest.mark.parametrize(
    ("on_gpu", "settings", "expected"), [(0.2, [], "meta"), (0.9, [], "cpu"), (3, [], "cpu"), (0.2, [SMALL], "cpu")]
)
def test_a_gpu_is_taken_only_where_it_is_clearly_faster(on_gpu, settings, expected, monkeypatch):
    monkeypatch.setattr(hardware, "_available_gpu", lambda: "meta")
    monkeypatch.setattr(hardware, "seconds_per_step", lambda *given: 1 if given[3] == "cpu" else on_gpu)
    assert settle(*settings)[0] == expected


@pytest.mark.parametrize(
    ("native", "settings", "expected"),
    [
        (True, [], "bf16"),
        (False, [], "fp32"),
        (True, [SMALL], "fp32"),
        (True, ["torch_settings.precision=fp32"], "fp32"),
    ],
)
def test_bf16_needs_a_processor_with_it_and_a_job_worth_it(native, settings, expected, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert settle("torch_settings.device=cpu", *settings) == ("cpu", expected)


@pytest.mark.parametrize("device", ["cpu", "cuda", "mps"])
def test_the_trial_runs_on_each_device_here(device):
    if device not in ("cpu", hardware._available_gpu()):
        pytest.skip(f"no {device} device")
    config = load_config({"default_settings": {}}, [SMALL])
    assert hardware.seconds_per_step(config, "Any", design_for(SPEC, config.behavior("Any")), device, "fp32") > 0


def test_a_missing_device_is_named():
    with pytest.raises(PlayfieldError, match="can't use the device cuda:99"):
        settle("torch_settings.device=cuda:99")
