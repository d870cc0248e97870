"""RL-Track's two commands, with only the program's name changed."""

from pathlib import Path

import pytest
from players import free_port, needs_builds
from stand_in import make_build

import playfield
from playfield.cli.main import main

pytestmark = [needs_builds, pytest.mark.slow, pytest.mark.usefixtures("in_tmp_path")]

CONFIG = """
behaviors:
  Racer:
    trainer_type: ppo
    max_steps: 60000
    summary_freq: 20000
    hyperparameters: {{batch_size: 512, buffer_size: 4096, learning_rate: 1.0e-3}}
    behavioral_cloning: {{demo_path: export/racer.demo, strength: {cloning}}}
    reward_signals:
      extrinsic: {{}}
      gail: {{demo_path: export/racer.demo, strength: {gail}, use_actions: true}}
env_settings: {{base_port: {port}}}
"""
BUILD = "--env=export/builds/train-linux/rl-track.x86_64 --no-graphics"
COMMANDS = [
    f"export/config/racer-ppo.yaml --run-id=racer-ppo {BUILD}",
    f"export/config/racer-ppo-r1.yaml --run-id=racer-ppo-r1 --initialize-from=racer-ppo {BUILD}",
]


def lay_out_project():
    build = make_build("export/builds/train-linux", "racer", "--count", 32)
    build.rename(build.with_name("rl-track.x86_64"))
    playfield.record_demo("scripted", "export/racer.demo", env="racer")
    Path("export/config").mkdir()
    for name, cloning, gail in [("racer-ppo", 1.0, 0.5), ("racer-ppo-r1", 0.3, 0.05)]:
        text = CONFIG.format(cloning=cloning, gail=gail, port=free_port())
        Path(f"export/config/{name}.yaml").write_text(text, encoding="utf-8")


def test_the_racers_two_stages_train_over_the_protocol(capsys):
    lay_out_project()
    assert [main(["train", *command.split(), "--seed=1"]) for command in COMMANDS] == [0, 0]
    assert "Racer starts from results/racer-ppo/" in capsys.readouterr().err
    score = playfield.evaluate("results/racer-ppo-r1/Racer.onnx", env="racer").behaviors["Racer"]
    assert score.metrics["finished"] > 0.8  # an untrained car finishes none
