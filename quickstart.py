"""Set up `.venv`, then train the racer or run the tests. Needs only the Python that `.python-version` names.

python quickstart.py train [more options for `playfield train`]
python quickstart.py test [more options for pytest]
python quickstart.py install
"""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
REQUIREMENTS = ".python-version", "pyproject.toml", "constraints.txt"
COMMANDS = {
    "train": ["-m", "playfield", "train", "racer", "--video", "racer.mp4"],
    "test": ["-m", "pytest", "--numprocesses", "2"],
    "install": ["-m", "playfield", "--version"],
}


def base_python() -> list[str]:
    """Not simply this one, which may be newer than any that the dependencies have builds for."""
    wanted = (ROOT / ".python-version").read_text("ascii").strip()
    if sys.version.startswith(wanted + "."):
        return [sys.executable]
    command = ["py", f"-{wanted}"] if sys.platform == "win32" else [f"python{wanted}"]
    if not shutil.which(command[0]) or subprocess.call([*command, "-c", ""]):
        sys.exit(f"Playfield needs Python {wanted}, and this is {sys.version.split()[0]}. Install {wanted} beside it.")
    return command


def install() -> None:
    """Does nothing if these requirements are already in place."""
    wanted = b"".join((ROOT / name).read_bytes() for name in REQUIREMENTS) + bytes(ROOT)
    digest, stamp = hashlib.sha256(wanted).hexdigest(), VENV / "installed.txt"
    if PYTHON.exists() and stamp.exists() and stamp.read_text("ascii") == digest:
        return
    python = base_python()
    print(f"Installing Playfield into {VENV}. The first time takes a few minutes.", flush=True)
    is_for_another = PYTHON.exists() and _version([str(PYTHON)]) != _version(python)
    if subprocess.call([*python, "-m", "venv", *["--clear"] * is_for_another, str(VENV)]):
        sys.exit(f"Making {VENV} failed. The message above says why.")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", ".[dev]"]
    if subprocess.call(pip, cwd=ROOT):
        sys.exit("Installing failed. pip's message above says why.")
    stamp.write_text(digest, "ascii")


def _version(python: list[str]) -> bytes:
    return subprocess.run([*python, "-c", "import sys; print(sys.version_info[:2])"], capture_output=True).stdout


def main() -> int:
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
