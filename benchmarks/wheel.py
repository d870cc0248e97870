"""Install Playfield as users do, outside the checkout and with the newest dependencies, and run it read-only.

    python benchmarks/wheel.py python3.14

It installs the last commit from a wheel, and then from a git URL. It needs Linux, for a read-only mount, and about
6 GB for each Python, since PyPI's PyTorch brings CUDA.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reporting import package_versions, print_table

ROOT = Path(__file__).resolve().parents[1]
TRAIN, EVALUATE = ["train", "racer", "--force", "--run-id", "racer"], ["eval", "pretrained:tower", "--episodes", "2"]
NO_CACHE = "Compiled code can't be saved"
_MOUNT = 'while [ "$1" != -- ]; do mount --bind -o ro "$1" "$1" || exit; shift; done; shift; exec "$@"'


def read_only(folders: list[Path], command: list[object]) -> list[str]:
    """A command that sees these folders as read-only. Permissions wouldn't stop root."""
    return list(map(str, ["unshare", "-rm", "sh", "-c", _MOUNT, "sh", *folders, "--", *command]))


def pip(python: Path | str, *arguments: object) -> None:
    subprocess.run([python, "-m", "pip", *map(str, arguments), "--quiet"], check=True)


def run(venv: Path, home: Path, command: list[str], *, locked_home: bool = False) -> list[object]:
    """A row of the table. Exits if the command fails."""
    work = venv.with_name(f"{venv.name}-work")
    work.mkdir(exist_ok=True)
    variables = {"PATH": os.environ["PATH"], "HOME": str(home)}
    before, start = set(home.rglob("*.nbc")), time.perf_counter()
    whole = read_only([venv, *[home] * locked_home], [venv / "bin" / "playfield", *command])
    done = subprocess.run(whole, cwd=work, env=variables, capture_output=True, text=True, check=False)
    if done.returncode or (NO_CACHE in done.stderr) != locked_home:
        sys.exit(f"playfield {' '.join(command)} went wrong in {venv}:\n{done.stdout}{done.stderr}")
    print(done.stdout, done.stderr, file=sys.stderr, flush=True)
    return [" ".join(command[:2]), f"{time.perf_counter() - start:.0f}", len(set(home.rglob("*.nbc")) - before)]


def try_python(python: str, wheel: Path, url: str, folder: Path, train: list[str]) -> list[list[object]]:
    version = subprocess.check_output([python, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"], text=True)
    venv = folder / version.strip()
    subprocess.run([python, "-m", "venv", venv], check=True)
    own, home, locked = venv / "bin" / "python", Path(tempfile.mkdtemp(dir=folder)), Path(tempfile.mkdtemp(dir=folder))
    rows: list[list[object]] = []
    for name, source in (("wheel", wheel), ("git URL", url)):
        pip(own, "uninstall", "--yes", "playfield")
        pip(own, "install", source)
        rows += [[venv.name, name, *run(venv, home, command)] for command in (train, EVALUATE)]
    if any(row[-1] for row in rows[2:]):
        sys.exit(f"The second runs compiled again: {rows}")
    rows.append([venv.name, "git URL, read-only home", *run(venv, locked, train, locked_home=True)])
    print(venv.name, json.dumps(package_versions(own)), flush=True)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pythons", nargs="+", metavar="PYTHON")
    parser.add_argument("--folder", type=Path, help="keep the environments here, to use again")
    parser.add_argument("--max-steps", help="shorten the racer's training")
    arguments = parser.parse_args()
    train = [*TRAIN, *(["--max-steps", arguments.max_steps] if arguments.max_steps else [])]
    with tempfile.TemporaryDirectory() as temporary:
        clone, folder = Path(temporary, "clone"), arguments.folder or Path(temporary)
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", temporary, clone)
        wheel, url = next(Path(temporary).glob("*.whl")), f"git+{clone.as_uri()}"
        rows = [row for python in arguments.pythons for row in try_python(python, wheel, url, folder.resolve(), train)]
    print_table(["Python", "Installed read-only from", "Command", "Seconds", "Functions cached"], rows)


if __name__ == "__main__":
    main()
