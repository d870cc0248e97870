import copy
import importlib.util

import numpy as np
import onnx
import pytest
import torch
from coins import Awkward, Coins, train_coins
from lamps import PPO, train_lamps
from runs import training_state
from torch import nn

import playfield
from playfield.cli.main import main
from playfield.config.schema import BehaviorSettings
from playfield.formats.models import Model, Origin
from playfield.nets.policy import Policy
from playfield.run.exporting import export_model
from playfield.run.trainers import design_for
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor

pytestmark = pytest.mark.usefixtures("in_tmp_path")
slow = pytest.mark.slow  # PyTorch's exporter takes seconds to start


def eyes():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(2, 4, 2), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.LazyLinear(6))


class Pair(nn.Module):
    def forward(self, values):
        return values, values


class Noisy(nn.Module):
    def forward(self, values):
        return values + torch.randn_like(values)


class Counting(nn.Module):
    def forward(self, values):
        return values.view(len(values), -1)


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (nn.Linear, "an instance of torch.nn.Module"),
        (nn.Linear(7, 2), r"fails on a float32 tensor \[batch, 3\]"),
        (Pair(), r"must return one tensor \[batch, size\], not tuple"),
        (nn.Unflatten(1, (3, 1)), r"not \[5, 3, 1\]"),
        (Noisy(), "the same finite code every time"),
        ({"Nobody": nn.Identity()}, "no behavior 'Nobody'"),
        pytest.param(Counting(), "can't be exported to ONNX.*x.shape", marks=slow),
    ],
)
def test_a_module_that_cannot_work_is_refused_before_a_folder_is_made(encoder, message, in_tmp_path):
    with pytest.raises(playfield.PlayfieldError, match=message):
        train_coins(encoder=encoder)
    assert not (in_tmp_path / "results").exists()


def test_evolution_refuses_one():
    with pytest.raises(playfield.PlayfieldError, match="learns by gradients"):
        playfield.train(Coins, settings={"trainer_type": "evolution"}, encoder=nn.Identity())


def test_a_missing_exporter_names_its_install_command(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name, *rest: name != "onnxscript" and find(name, *rest))
    with pytest.raises(playfield.PlayfieldError, match=r"pip install .playfield\[encoder\]"):
        train_coins(encoder=nn.Identity())


@slow
@pytest.mark.parametrize("trainer", ["ppo", "a2c", "poca", "sac"])
def test_only_what_should_learn_does_and_the_model_plays_without_the_module(trainer, capsys):
    module, settings = Awkward(), {"trainer_type": trainer, "max_steps": 3072}
    if trainer == "sac":
        own = {"batch_size": 32, "buffer_size": 4096, "buffer_init_steps": 0, "steps_per_update": 8}
        settings["hyperparameters"] = own | {"learning_rate": 0.01, "init_entcoef": 0.01}
    before, random = copy.deepcopy(module.state_dict()), torch.get_rng_state()
    run = train_coins(settings, encoder=module)

    assert torch.equal(random, torch.get_rng_state())
    assert module.training
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    trained = playfield.load(run).encoder_state()
    assert {name for name in before if not torch.equal(before[name], trained[name])} == {
        f"body.{layer}.{part}" for layer in (0, 2) for part in ("weight", "bias")
    }
    for model in (run, run.folder / "Coins.onnx"):
        assert playfield.evaluate(model, deterministic=True, episodes=20).score.reward_mean == 4


@slow
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_an_image_encoder_resumes_exactly_and_only_with_its_module(lamps, precision, capsys):
    settings = [*PPO, f"torch_settings={{threads: 2, precision: {precision}}}"]
    unbroken = train_lamps(*settings, encoder=eyes(), run_id="unbroken")
    train_lamps(*settings, encoder=eyes(), run_id="broken", callback=lambda event: event.steps > 100 and event.stop())

    assert main(["train", "lamps", "--run-id", "broken", "--resume"]) == 1
    assert "playfield.train(..., encoder=Sequential(...))" in capsys.readouterr().err
    resumed = playfield.train("lamps", run_id="broken", resume=True, encoder=eyes())
    assert 0 < resumed.steps < unbroken.steps
    assert training_state(resumed.folder) == training_state(unbroken.folder)
    assert main(["eval", "results/broken", "--episodes", "4"]) == 0


@slow
def test_a_run_starts_from_another_only_if_both_have_the_module():
    first, plain = train_coins(encoder=Awkward()), train_coins()
    second = train_coins({"max_steps": 8}, encoder=Awkward(), initialize_from=first)
    torch.testing.assert_close(playfield.load(second).encoder_state(), playfield.load(first).encoder_state())
    with pytest.raises(playfield.PlayfieldError, match="was trained with the encoder Awkward"):
        train_coins(initialize_from=first)
    with pytest.raises(playfield.PlayfieldError, match="without an encoder of your own"):
        train_coins(initialize_from=plain, encoder=nn.Identity())


class Attending(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.layer = nn.Linear(2, 8), nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)

    def forward(self, values):
        return self.layer(self.embed(values.view(values.shape[0], -1, 2))).mean(1)


VECTORS = Sensor("a", (4,)), Sensor("b", (2,), is_goal=True)
IMAGES = Sensor("eye", (8, 12, 2), "image"), Sensor("v", (3,)), Sensor("map", (6, 6, 1), "image")
OTHERS = {"convolutions": [[4, 2, 2]]}


@slow
@pytest.mark.parametrize(
    ("make", "sensors", "network", "opset"),
    [
        (lambda: Awkward(6), VECTORS, {"memory": {"memory_size": 8}, "normalize": True}, 15),
        (eyes, (*IMAGES, Sensor("things", (3, 2), "set")), OTHERS, 15),
        (Attending, VECTORS, {"memory": {"memory_size": 8, "cell": "gru"}}, 18),
    ],
)
def test_the_joined_onnx_matches_the_policy_with_its_real_module(make, sensors, network, opset, in_tmp_path):
    settings = BehaviorSettings.model_validate({"network_settings": network})
    policy = Policy(design_for(BehaviorSpec(sensors, ActionSpec(2, (3, 2))), settings, make()))
    with torch.no_grad():
        for parameter in policy.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    export_model(Model(policy, Origin("A", 0, None, {}, {})), path := in_tmp_path / "a.onnx")  # which compares them

    onnx.checker.check_model(file := onnx.load(path), full_check=True)
    assert file.opset_import[0].version == opset
    assert b"coins.py" not in path.read_bytes()
    inputs = policy.prepare([np.ones((4, *sensor.shape), sensor.dtype) for sensor in sensors])
    codes = [policy.train().actor.encode(*(each[:rows] for each in inputs))[0] for rows in (1, 4)]
    torch.testing.assert_close(*codes)  # so a probability ratio starts at 1
