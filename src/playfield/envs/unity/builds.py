"""Find the program of a Unity build, from the name that its user gives."""

import sys
from pathlib import Path

SUFFIXES = (".x86_64", ".x86", ".app", ".exe")


def find_program(name: str) -> Path | None:
    """As in ML-Agents, any system's suffix may be given, or none, so that one config serves them all."""
    try:
        return next((place for place in _places(Path(name).expanduser().absolute()) if place.is_file()), None)
    except OSError, RuntimeError:  # a name that no file can have
        return None


def _places(path: Path) -> list[Path]:
    bare = path.with_suffix("") if path.suffix.lower() in SUFFIXES else path
    if sys.platform == "darwin":
        return [*Path(f"{bare}.app", "Contents", "MacOS").glob("*"), path]
    suffixes = [".exe"] if sys.platform == "win32" else [".x86_64", ".x86", ""]
    inside = filter(was_built_by_unity, sorted(path.glob(f"*{suffixes[0]}")))  # not its crash handler
    return [*(Path(f"{bare}{suffix}") for suffix in suffixes), *inside]


def was_built_by_unity(program: Path) -> bool:
    """Whether it has a player's data with it, unlike a shell or an interpreter."""
    return _data_folder(program).is_dir() or (program.parent.name == "MacOS" and _bundled_data(program).is_dir())


def names_a_build(name: str) -> bool:
    """Where it might also be a config or a misspelt preset."""
    return Path(name).suffix.lower() in SUFFIXES or bool((found := find_program(name)) and was_built_by_unity(found))


def _data_folder(program: Path) -> Path:
    return program.with_name(f"{program.stem if program.suffix.lower() in SUFFIXES else program.name}_Data")


def _bundled_data(program: Path) -> Path:
    return program.parent.parent / "Resources" / "Data"
