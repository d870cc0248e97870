import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def has_namespaces():
    trial = ["unshare", "-rn", "ip", "link", "set", "lo", "up"]
    return shutil.which("unshare") and subprocess.run(trial, capture_output=True, check=False).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize("trainer", ["mlagents-learn", "playfield"])
def test_the_trainer_learns_on_the_stand_in(trainer, tmp_path):
    if trainer != "playfield" and not (BENCHMARKS / ".peers" / trainer / "installed.json").exists():
        pytest.skip("ML-Agents' trainer isn't installed. `python benchmarks/unity.py` installs it")
    if not has_namespaces():
        pytest.skip("a network namespace can't be made here")
    details = tmp_path / "unity.json"
    command = [sys.executable, BENCHMARKS / "unity.py", "--tasks", "busy", "--trainers", trainer, "--seeds", "101"]
    table = subprocess.check_output([*command, "--cold", "--json", details], text=True)
    results = json.loads(details.read_text(encoding="utf-8"))
    (run,) = results["runs"]
    assert results["random_play"]["busy"] < 0.5 < run["reward"] < run["final_reward"]
    assert run["final_reward"] > 0.7
    assert run["decisions"] > 6000
    assert run["decisions_per_second"] > run["overall_decisions_per_second"] > 0
    assert f"| {trainer} | 101 |" in table
