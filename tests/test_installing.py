"""What an installed copy needs. `benchmarks/wheel.py` makes real installations, with the newest dependencies."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
MOUNT = 'mount --bind -o ro "$0" "$0" && exec "$@"'
PLAY = """
import playfield
from playfield.games import pretrained
from playfield.kit import compiling, geometry, kernels
wrapped = compiling.compiled(geometry.wrapped)
assert wrapped(1.0) == 1.0 and kernels.Kernel(lambda x: 2 * x)(2) == 4
print(playfield.__file__, pretrained()["tower"][0], sum(wrapped.stats.cache_hits.values()), sep="\\n")
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return next(WheelBuilder(str(ROOT)).build(directory=str(tmp_path_factory.mktemp("wheel")), versions=["standard"]))


@pytest.mark.slow
def test_the_wheel_holds_every_file_of_the_package(wheel):
    source = ROOT / "src"
    files = (each for each in (source / "playfield").rglob("*") if each.is_file() and "__pycache__" not in each.parts)
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if name.startswith("playfield/")}
    assert packed == {each.relative_to(source).as_posix() for each in files}


@pytest.mark.slow
def test_a_read_only_install_caches_in_the_home_folder_or_else_says_so(wheel, tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("needs Linux's user namespaces, for a read-only mount")
    installed = tmp_path / "installed"
    shutil.unpack_archive(wheel, installed, "zip")

    def play(home):
        variables = {"PATH": os.environ["PATH"], "HOME": str(home), "PYTHONPATH": str(installed)}
        command = ["unshare", "-rm", "sh", "-c", MOUNT, installed, sys.executable, "-c", PLAY]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=True)
        *files, hits = done.stdout.splitlines()
        assert all(Path(file).is_relative_to(installed) for file in files)
        return int(hits), done.stderr.count("NUMBA_CACHE_DIR")

    assert [play(tmp_path), play(tmp_path), play(installed)] == [(0, 0), (1, 0), (0, 1)]
