import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "pixels.py"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="the benchmark reads peak memory as Linux and macOS give it")
@pytest.mark.parametrize("case", ["preset", "standard", "tower-preset"])
def test_both_libraries_are_timed_on_the_same_network(case: str, tmp_path: Path) -> None:
    """The peer's process fails if its network has another number of weights."""
    details = tmp_path / "pixels.json"
    command = [sys.executable, SCRIPT, "--case", case, "--steps", "1", "--peer-threads", "1,1", "--json", details]
    table = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    results = json.loads(details.read_text(encoding="utf-8"))["cases"][case]
    assert results["sb3_settings"]["is_nature_cnn"] == (case == "standard")
    libraries = results["libraries"]
    assert list(libraries) == ["playfield", "playfield, fp32", "sb3", "sb3, channels-last"]
    for name, each in libraries.items():
        assert each["ratios"]["sb3"] == each["steps_per_second"] / libraries["sb3"]["steps_per_second"] > 0
        assert 50 < each["peak_megabytes"] < 50_000
        assert f"| {name} | {each['precision']} | {each['steps_per_second']:,.0f} |" in table
