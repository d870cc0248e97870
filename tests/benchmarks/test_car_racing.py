import json
import subprocess
import sys
from pathlib import Path

import pytest

import playfield

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("model", ["pretrained:car-racing", "pretrained:car-racing-evolve"])
def test_a_pretrained_car_drives_the_real_game_whether_or_not_it_draws_skipped_frames(model):
    pytest.importorskip("Box2D")
    (score,) = playfield.evaluate(model, env="gym:CarRacing-v3", episodes=2).behaviors.values()
    printed = subprocess.check_output([sys.executable, BENCHMARKS / "real_car.py", model, "--episodes", "2"], text=True)
    assert printed == f"{model}: {score}\n"
    assert score.reward_mean > 700  # too few tracks to hold it to its mean


def test_frames_are_timed_beside_the_peers(tmp_path):
    pytest.importorskip("Box2D")
    options = ["--steps", "20", "--games", "4", "--threads", "1", "--repeats", "1", "--json", tmp_path / "frames.json"]
    subprocess.run([sys.executable, BENCHMARKS / "frames.py", *options], check=True)
    rows = json.loads((tmp_path / "frames.json").read_text(encoding="utf-8"))["frames_per_second"]
    assert {row["name"].partition(",")[0] for row in rows} >= {"GameBatch", "EnvPool", "gymnasium.make"}
    assert min(row["speed"] for row in rows) > 0
