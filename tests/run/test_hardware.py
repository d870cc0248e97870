import pytest
import torch

from playfield.config.reading import load_config
from playfield.nets.policy import Policy
from playfield.run import hardware
from playfield.run.timing import seconds_per_step
from playfield.run.trainers import design_for
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError

SPEC = BehaviorSpec((Sensor("eyes", (400,)),), ActionSpec(1, (3,)))
SMALL, LONG = "hyperparameters.batch_size=32", "max_steps=10000000"


def settle(*settings):
    config = load_config({"default_settings": {}}, settings)
    hardware.settle_hardware(config, {"Any": design_for(SPEC, config.behavior("Any"))})
    return config.torch_settings.device, config.torch_settings.precision


@pytest.mark.parametrize(("on_gpu", "expected"), [(0.2, "meta"), (0.9, "cpu"), (3, "cpu")])
def test_a_gpu_is_taken_only_where_it_is_clearly_faster(on_gpu, expected, monkeypatch):
    monkeypatch.setattr(hardware, "_available_gpu", lambda: "meta")
    monkeypatch.setattr(hardware, "seconds_per_step", lambda policy, *_: 1 if policy.device.type == "cpu" else on_gpu)
    assert settle(LONG)[0] == expected


@pytest.mark.parametrize(
    "settings", [[], [LONG, SMALL], [LONG, "trainer_type=a2c"], [LONG, "trainer_type=sac"], [LONG, "trainer_type=poca"]]
)
def test_a_job_that_a_gpu_would_not_repay_never_starts_one(settings, monkeypatch):
    monkeypatch.setattr(hardware, "_available_gpu", lambda: pytest.fail("it looked for a GPU"))
    assert settle(*settings)[0] == "cpu"


def test_a_gpu_that_fails_its_trial_is_passed_over(monkeypatch, caplog):
    def out_of_memory(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.\nSee the documentation.")

    monkeypatch.setattr(hardware, "_available_gpu", lambda: "meta")
    monkeypatch.setattr(hardware, "seconds_per_step", out_of_memory)
    assert settle(LONG)[0] == "cpu"
    assert caplog.messages == ["Training on the CPU, since meta failed: CUDA out of memory."]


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
@pytest.mark.parametrize("memory", ["null", "{sequence_length: 5, memory_size: 8}"])
def test_the_trial_learns_on_each_device_here(device, memory):
    if device not in ("cpu", hardware._available_gpu()):
        pytest.skip(f"no {device} device")
    settings = load_config({"default_settings": {}}, [SMALL, f"network_settings.memory={memory}"]).behavior("Any")
    policy = Policy(design_for(SPEC, settings)).to(device)
    before = policy.critic.output.weight.clone()
    assert seconds_per_step(policy, settings, games=4, threads=1) > 0
    assert not torch.equal(policy.critic.output.weight, before)


def test_a_missing_device_is_named():
    with pytest.raises(PlayfieldError, match="can't use the device cuda:99"):
        settle("torch_settings.device=cuda:99")
