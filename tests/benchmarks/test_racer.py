import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "racer.py"
STEPS = 65536


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="PufferLib doesn't build on Windows")
def test_all_three_libraries_train_and_are_reported(tmp_path: Path) -> None:
    details = tmp_path / "racer.json"
    command = [sys.executable, SCRIPT, "--steps", str(STEPS), "--seeds", "7", "--cap", "600", "--json", details]
    table = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    results = json.loads(details.read_text(encoding="utf-8"))

    assert results["processor"]
    assert list(results["speed"]) == list(results["score"]) == ["playfield", "pufferlib", "sb3"]
    assert results["speed"]["pufferlib"]["versions"]["pufferlib"] == "3.0.0"
    assert results["speed"]["sb3"]["versions"]["stable_baselines3"].startswith("2.9.")
    for name, speed in results["speed"].items():
        (run,) = speed["runs"]
        assert run["seed"] == 7
        assert speed["median"] == run["steps_per_second"] > 0
        assert 50 < run["peak_megabytes"] < 50_000
        assert f"| {name} | {speed['median']:,.0f} |" in table
    for name, score in results["score"].items():
        (run,) = score["runs"]
        assert run["checkpoints"] >= 2
        assert STEPS <= run["last"]["steps"] < 2 * STEPS
        assert 0 < run["last"]["seconds"] < 600
        assert score["median"] is None, "so few steps can't teach the racer, so the judge must refuse them"
        assert f"| {name} | never passed |" in table
