"""Each of ML-Agents' own configs trains on a stand-in for its example, and exports a model for Unity."""

import socket
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
import yaml
from demonstrations import made_up
from exports import SAMPLES, needs_samples
from stand_in import make_build, read_log
from stand_in.catalog import open_scene
from stand_in.playing import play

import playfield
from playfield.formats.demo_writing import write_demo
from playfield.formats.models import load_model
from playfield.formats.onnx_files import read_onnx
from playfield.formats.onnx_models import OnnxModel
from playfield.learn.actors import PolicyActor
from playfield.learn.onnx_actor import OnnxActor
from playfield.run.folder import RunFolder
from playfield.run.stored import kept_checkpoints

pytestmark = [
    pytest.mark.slow,
    needs_samples,
    pytest.mark.skipif(sys.platform == "win32", reason="the stand-in's build is a script"),
    pytest.mark.usefixtures("in_tmp_path"),
]

CONFIGS = sorted(SAMPLES.glob("official/config/*/*.yaml"))
STEPS = 400


def shrunk(behavior):
    on_policy = behavior["trainer_type"] != "sac"
    settings = [f"max_steps={STEPS}", "hyperparameters.batch_size=64"]
    settings += ["hyperparameters.buffer_size=128" if on_policy else "hyperparameters.buffer_init_steps=256"]
    if "self_play" in behavior:
        settings += ["self_play.save_steps=100", "self_play.swap_steps=100", "self_play.team_change=200"]
    return settings


def write_demos(behavior, spec):
    """Where the config says they are."""
    for section in [*behavior.get("reward_signals", {}).values(), behavior.get("behavioral_cloning", {})]:
        if "demo_path" in section:
            Path(section["demo_path"]).parent.mkdir(parents=True, exist_ok=True)
            write_demo(Path(section["demo_path"]), made_up(spec=spec, rows=200, masked=False))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_all_are_there():
    assert len(CONFIGS) == 39


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_it_trains_and_exports(path):
    name, written = f"official:{path.stem}", yaml.safe_load(path.read_text(encoding="utf-8"))
    scene, behavior = open_scene(name), next(iter(written["behaviors"].values()))
    write_demos(behavior, next(iter(scene.behaviors.values())))
    unity = {"base_port": free_port(), "no_graphics": True}
    run = playfield.train(path, env=make_build("build", name), seed=101, settings=shrunk(behavior), unity=unity)

    log = run.folder / "run_logs" / "Player-0.log"
    assert read_log(log)[-1] == {"event": "exit", "reason": "the trainer sent status 400"}
    assert {each["name"] for each in read_log(log, "parameter")} == set(written.get("environment_parameters", ()))
    checkpoints = kept_checkpoints(RunFolder(run.folder))
    assert checkpoints.keys() == scene.behaviors.keys()
    for behavior_name, (first, *_, last) in checkpoints.items():
        assert first.steps == 0 < STEPS <= last.steps
        untrained, policy = (load_model(each.path).policy for each in (first, last))
        assert not all(map(torch.equal, untrained.parameters(), policy.parameters(), strict=False))
        require_export_to_match(run.folder / f"{behavior_name}.onnx", policy, scene, behavior_name)


def require_export_to_match(path, policy, scene, behavior):
    file, spec = read_onnx(path), scene.behaviors[behavior]
    onnx.checker.check_model(file, full_check=True)
    assert [(opset.domain, opset.version) for opset in file.opset_import] == [("", 9)]
    shapes = {each.name: [d.dim_value for d in each.type.tensor_type.shape.dim[1:]] for each in file.graph.input}
    for index, sensor in enumerate(spec.sensors):
        assert shapes[f"obs_{index}"] == np.roll(sensor.shape, sensor.kind == "image").tolist()
    exported = OnnxActor(OnnxModel(file, path.name), spec, 0, deterministic=True)
    trained = PolicyActor(policy, 0, deterministic=True)
    for news in play(scene, 3):
        actual, expected = (actor.act(news[behavior].decisions) for actor in (exported, trained))
        np.testing.assert_allclose(actual.continuous, expected.continuous, rtol=0, atol=1e-4)
        np.testing.assert_array_equal(actual.discrete, expected.discrete)
