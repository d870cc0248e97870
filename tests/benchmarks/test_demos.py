import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
INSTALLABLE = (BENCHMARKS / ".peers/mlagents/installed.json").exists() or shutil.which("micromamba")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32" or not INSTALLABLE, reason="ML-Agents needs micromamba, on Linux or macOS")
def test_ml_agents_reads_the_values_that_we_wrote(tmp_path: Path) -> None:
    details = tmp_path / "demos.json"
    subprocess.run([sys.executable, BENCHMARKS / "demos.py", "--steps", "2000", "--json", details], check=True)
    assert json.loads(details.read_text(encoding="utf-8"))["checked"] == ["vector", "masks", "hybrid", "images"]
