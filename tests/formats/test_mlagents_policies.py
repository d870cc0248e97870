import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from mlagents_networks import AGENTS, FOLDER, NETWORKS, observations, shape_of

from playfield.config.schema import NetworkSettings
from playfield.formats.mlagents_policies import import_policy
from playfield.nets.memory import Recall
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError

pytestmark = pytest.mark.usefixtures("in_tmp_path")
EXPECTED, PATH = json.loads((FOLDER / "expected.json").read_text()), Path("checkpoint.pt")
FIRST_LAYER = "network_body._body_endoder.seq_layers.0.weight"


def spec_of(name):
    def sensor(number, described):
        shape = shape_of(described)
        kind, shape = ("vector", "set", "image")[len(shape) - 1], (*shape[1:], shape[0]) if shape[2:] else shape
        return Sensor(f"sensor {number}", shape, kind, is_goal="goal" in described, is_raw=kind == "image")

    sensors, actions, *_ = NETWORKS[name]
    return BehaviorSpec(tuple(sensor(*each) for each in enumerate(sensors)), ActionSpec(*actions))


def imported(name, path=None, **changes):
    return import_policy(path or FOLDER / f"{name}.pt", replace(spec_of(name), **changes), NetworkSettings())


def content_of(name):
    return torch.load(FOLDER / f"{name}.pt", weights_only=True)


@torch.no_grad()
def require_as_expected(policy, name):
    design = policy.design
    recall = Recall.one_step(np.zeros((2, AGENTS, design.memory_size), np.float32))
    for step in zip(*observations(NETWORKS[name][0]), strict=True):
        inputs = policy.prepare([np.moveaxis(each, 1, 3) if each.ndim == 4 else each for each in step])
        distribution, _ = policy(inputs, recall=recall.of_tower(0))
        values = policy.values(inputs, recall) if design.signals else []
    found = {"mean": distribution.mean.T, "std": distribution.log_std.exp().T.expand(AGENTS, -1)}
    found |= {"memory": recall.states[0], **dict(zip(design.signals, values, strict=True))}
    for number, size in enumerate(design.spec.actions.branches):
        found[f"branch {number}"] = distribution.log_softmax[number, :size].exp().T
    assert found.keys() == EXPECTED[name].keys()
    for key, expected in EXPECTED[name].items():
        np.testing.assert_allclose(found[key], expected, atol=1e-5, err_msg=key)


@pytest.mark.parametrize("name", NETWORKS)
def test_it_computes_what_mlagents_did(name):
    require_as_expected(imported(name), name)


def test_the_names_of_version_0_24_are_known():
    content = content_of("ppo")
    layers = content["Policy"] | {f"critic.{key}": value for key, value in content["Optimizer:critic"].items()}
    older = {key.replace("_body_endoder", "linear_encoder"): layers[key] for key in layers if "observation" not in key}
    torch.save({"Policy": older}, PATH)
    require_as_expected(imported("ppo", PATH), "ppo")


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("ppo", {"actions": ActionSpec(1, (3,))}, r"branches.0.weight is \[2, 6\], and must be \[3, 6\]"),
        ("ppo", {"actions": ActionSpec(1)}, "branches.0.weight has no sensor or action"),
        ("ppo", {"actions": ActionSpec(1, (2, 2))}, "no layer .*branches.1"),
        ("ppo", {"sensors": spec_of("ppo").sensors[::-1]}, "no layer network_body.processors.0.normalizer"),
        ("sac", {"sensors": (*spec_of("sac").sensors, Sensor("more", (1,)))}, rf"{FIRST_LAYER} is \[6, 8\]"),
        ("shared", {"sensors": tuple(replace(s, is_goal=False) for s in spec_of("shared").sensors)}, "from a goal"),
        ("sac", {"sensors": (Sensor("huge", (2**23,)),)}, "far fewer weights"),
    ],
)
def test_what_does_not_fit_is_named(name, changes, cause):
    with pytest.raises(PlayfieldError, match=f"doesn't fit.*{cause}"):
        imported(name, **changes)


def test_a_pickle_that_would_run_code_runs_none():
    class Trap:
        def __reduce__(self):
            return open, ("sprung", "w")

    torch.save({**content_of("ppo"), "Module:GAIL": Trap()}, PATH)
    with pytest.raises(PlayfieldError, match="Nothing in it was run"):
        imported("ppo", PATH)
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (torch.full((6, 8), torch.nan), "isn't finite"),
        (torch.zeros(1).expand(2**20, 2**20), "larger than the file"),
        (torch.zeros(6, 8).to_sparse(), "isn't a plain tensor"),
        ("text", "isn't a plain tensor"),
    ],
)
def test_a_damaged_layer_is_named(value, cause):
    content = content_of("sac")
    content["Policy"][FIRST_LAYER] = value
    torch.save(content, PATH)
    with pytest.raises(PlayfieldError, match=f"{FIRST_LAYER} .*{cause}"):
        imported("sac", PATH)


def write_a_bomb():
    with zipfile.ZipFile(PATH, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("archive/data.pkl", bytes(2**25))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: None, "no checkpoint at"),
        (lambda: PATH.write_bytes((FOLDER / "sac.pt").read_bytes()[:3000]), "damaged"),
        (write_a_bomb, "damaged"),
        (lambda: torch.save([1], PATH), "has no Policy"),
        (lambda: torch.save({"Policy": {}}, PATH), "has no layer"),
    ],
)
def test_a_file_that_is_no_checkpoint_is_refused(write, cause):
    write()
    with pytest.raises(PlayfieldError, match=cause):
        imported("sac", PATH)
