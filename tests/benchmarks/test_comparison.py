import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
STEPS = 65536
LIBRARIES = ["playfield", "pufferlib", "sb3"]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="PufferLib doesn't build on Windows"),
]


def compare(game: str, what: str, folder: Path) -> tuple[dict[str, Any], str]:
    """The results by library, and the printed table."""
    details = folder / "details.json"
    command = [sys.executable, BENCHMARKS / f"{game}.py", "--what", what, "--json", details]
    command += ["--steps", str(STEPS), "--seeds", "7", "--cap", "600", "--peer-threads", "1"]
    table = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    results = json.loads(details.read_text(encoding="utf-8"))
    assert results["processor"]
    assert list(results[what]) == LIBRARIES
    return results[what], table


def test_all_three_libraries_are_timed_on_the_same_work(tmp_path: Path) -> None:
    results, table = compare("racer", "speed", tmp_path)
    assert results["pufferlib"]["versions"]["pufferlib"] == "3.0.0"
    assert results["sb3"]["versions"]["stable_baselines3"].startswith("2.9.")
    for name, speed in results.items():
        (run,), (median,) = speed["runs"], speed["medians"].values()
        assert run["seed"] == 7
        assert median == run["steps_per_second"] > 0
        assert 50 < run["peak_megabytes"] < 50_000
        assert f"| {name} | {median:,.0f} |" in table


@pytest.mark.parametrize(("game", "goals"), [("racer", ["the score"]), ("hummingbird", ["80", "51.3"])])
def test_all_three_libraries_train_and_are_judged(game: str, goals: list[str], tmp_path: Path) -> None:
    results, table = compare(game, "score", tmp_path)
    for name, score in results.items():
        (run,) = score["runs"]
        assert run["checkpoints"] >= 2
        assert STEPS <= run["last"]["steps"] < 2 * STEPS
        assert 0 < run["last"]["seconds"] < 600
        assert run["goals"] == dict.fromkeys(goals), "so few steps can't teach the game, so the judge must refuse them"
        assert score["medians"]["Best reward"] >= run["last"]["test"]["reward"]
        assert f"| {name} | never passed |" in table
        if game == "hummingbird":
            assert run["trained_with"]["layout"] == "unity"
