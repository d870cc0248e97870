import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "game.py"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "cases", "interfaces"),
    [("racer", 1, {"vector", "single"}), ("hummingbird", 4, {"vector", "single"}), ("chase", 2, {"parallel"})],
)
def test_each_interface_is_timed(game: str, cases: int, interfaces: set[str], tmp_path: Path) -> None:
    details = tmp_path / "game.json"
    command = [sys.executable, SCRIPT, "--game", game, "--what", "game", "--counts", "1", "--repeats", "1"]
    subprocess.run([*command, "--json", details], check=True)
    speeds = json.loads(details.read_text(encoding="utf-8"))["decisions_per_second"]
    assert len(speeds) == cases
    for (row,) in speeds.values():
        assert row.keys() == {"games", "threads", "native", *interfaces}
        assert min(row.values()) > 0
