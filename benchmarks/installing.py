"""Install each peer in a virtual environment of its own, since their requirements conflict."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parent

# What PufferLib's trainer imports, less its online loggers. The NumPy and Gym that it names are too old for Python.
_PUFFERLIB_NEEDS = ["gymnasium==0.29.1", "gym==0.26.2", "heavyball<2", "psutil", "pyro-ppl", "rich_argparse"]
_PUFFERLIB_BUILD = {"NO_OCEAN": "1", "PYTHONPATH": str(BENCHMARKS / "peers" / "pufferlib_build")}
_PIP_CALLS: dict[str, list[tuple[list[str], dict[str, str]]]] = {
    "pufferlib": [
        ([*_PUFFERLIB_NEEDS, "setuptools", "wheel"], {}),
        (["--no-deps", "--no-build-isolation", "pufferlib==3.0.0"], _PUFFERLIB_BUILD),
    ],
    "sb3": [(["stable-baselines3==2.9.*", "sb3-contrib==2.9.*"], {})],
    "envpool": [(["envpool==1.2.5"], {})],  # as measured in the docs
    # Its exporter needs a PyTorch of its own time. The folder `mlagents` is demos.py's, and holds only the loader.
    "mlagents-learn": [(["mlagents==1.1.0", "torch~=2.2.1", "setuptools<70"], {})],
}
_OLDER_PYTHONS = {"mlagents-learn": "3.10.12"}
PEERS = "pufferlib", "sb3"  # those that train


def peer_python(peer: str) -> Path:
    """The peer's interpreter, installed first if it is absent, unfinished or out of date."""
    folder = BENCHMARKS / ".peers" / peer
    python, receipt = folder / "bin" / "python", folder / "installed.json"
    wanted = json.dumps([sysconfig.get_path("purelib"), *(arguments for arguments, _ in _PIP_CALLS[peer])])
    if not (python.exists() and receipt.exists() and receipt.read_text(encoding="utf-8") == wanted):
        print(f"Installing {peer} in {folder}", file=sys.stderr)
        _create_environment(peer, folder)
        for arguments, variables in _PIP_CALLS[peer]:
            subprocess.run([python, "-m", "pip", "install", "-q", *arguments], env=os.environ | variables, check=True)
        receipt.write_text(wanted, encoding="utf-8")
    return python


def _create_environment(peer: str, folder: Path) -> None:
    if peer not in _OLDER_PYTHONS:
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        # Behind its own packages it finds Playfield's, so that PyTorch, NumPy and Numba explain no difference.
        own = sysconfig.get_path("purelib", "venv", {"base": str(folder)})
        Path(own, "shared.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
        return
    if not shutil.which("micromamba"):
        sys.exit(f"{peer} needs Python {_OLDER_PYTHONS[peer]}. Install micromamba, which will fetch it.")
    packages = [f"python={_OLDER_PYTHONS[peer]}", "pip"]
    subprocess.run(["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", *packages], check=True)
