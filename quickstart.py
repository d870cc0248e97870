"""Set up `.venv`, then train the racer or run the tests. Needs only Python 3.11 or newer.

python quickstart.py train [more options for `playfield train`]
python quickstart.py test [more options for pytest]
python quickstart.py install
"""

import hashlib
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
COMMANDS = {
    "train": ["-m", "playfield", "train", "racer", "--video", "racer.mp4"],
    "test": ["-m", "pytest", "--numprocesses", "2"],
    "install": ["-m", "playfield", "--version"],
}


def install() -> None:
    """Does nothing if these requirements are already in place."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")) + bytes(ROOT)
    digest, stamp = hashlib.sha256(wanted).hexdigest(), VENV / "installed.txt"
    if PYTHON.exists() and stamp.exists() and stamp.read_text("ascii") == digest:
        return
    print(f"Installing Playfield into {VENV}. The first time takes a few minutes.", flush=True)
    venv.create(VENV, with_pip=True, symlinks=sys.platform != "win32")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", ".[dev]"]
    if subprocess.call(pip, cwd=ROOT):
        sys.exit("Installing failed. pip's message above says why.")
    stamp.write_text(digest, "ascii")


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036  (this runs before pip has checked)
        sys.exit(f"Playfield needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    install()
    with subprocess.Popen([str(PYTHON), *COMMANDS[sys.argv[1]], *sys.argv[2:]], cwd=ROOT) as process:
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:  # it reached the command too, which needs a moment to save
                continue


if __name__ == "__main__":
    sys.exit(main())
