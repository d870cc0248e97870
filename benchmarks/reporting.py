"""Write a benchmark's results: Markdown for people, and JSON that also says where they were measured."""

import json
import os
import platform
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

OUT = Path(__file__).resolve().parent / "out"

_LIST_VERSIONS = (
    "import importlib.metadata as m, json; print(json.dumps({d.name: m.version(d.name) for d in m.distributions()}))"
)
_PACKAGES = ("playfield", "pufferlib", "heavyball", "stable_baselines3", "torch", "numba", "numpy", "gymnasium")


def package_versions(python: Path | str = sys.executable) -> dict[str, str]:
    installed = json.loads(subprocess.check_output([python, "-I", "-c", _LIST_VERSIONS]))
    return {name: installed[name] for name in _PACKAGES if name in installed}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()


def write_json(path: Path, results: dict[str, Any]) -> None:
    machine = {"processor": _processor(), "cores": os.cpu_count(), "system": platform.platform()}
    document = {**machine, "python": platform.python_version(), "arguments": sys.argv[1:], **results}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
    print(f"{machine['processor']}, {machine['cores']} cores. Details are in {path}")


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text(encoding="utf-8").splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor())
