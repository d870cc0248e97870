import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[1]
EXAMPLES = sorted(path.name for path in (ROOT / "examples").glob("*.py"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_listed_with_a_test_that_names_it(name):
    rows = [row for row in (ROOT / "examples/README.md").read_text("utf-8").splitlines() if f"| [{name}]" in row]
    assert len(rows) == 1, f"List {name} in examples/README.md."
    test = (ROOT / re.search(r"tests/[\w/]+\.py", rows[0])[0]).read_text("utf-8")
    assert "examples" in test
    assert Path(name).stem in test


@pytest.mark.slow
def test_one_level_is_learnt_by_heart_and_many_are_not(tmp_path):
    command = [sys.executable, ROOT / "examples/levels.py", "--quick"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    shares = re.findall(r"(\d+)% on those, +(\d+)% on unseen", output)
    (one, one_unseen), (many, many_unseen) = (map(int, pair) for pair in shares)
    assert one - one_unseen > 30
    assert abs(many - many_unseen) < 10
    assert many_unseen > one_unseen + 20
    assert Image.open(tmp_path / "levels.png").size == (840, 504)
