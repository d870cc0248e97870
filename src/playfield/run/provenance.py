"""Record how a run was set up, so that it can be repeated and resumed."""

import importlib
import platform
from typing import Any

from playfield.config.reading import dump_config
from playfield.config.schema import Config
from playfield.formats.files import write_file
from playfield.run.folder import RunFolder

_PACKAGES = ("playfield", "torch", "numpy", "numba", "llvmlite", "gymnasium")


def record_setup(folder: RunFolder, config: Config, changes: dict[str, Any]) -> None:
    saving = config.checkpoint_settings
    saving.run_id = folder.path.relative_to(saving.results_dir).as_posix()
    saving.resume = saving.force = False  # the file is often used again as a config, and must not replace this run
    versions = {name: importlib.import_module(name).__version__ for name in _PACKAGES}
    versions |= {"python": platform.python_version(), "system": f"{platform.system()} {platform.machine()}"}
    folder.write_log("provenance", {"versions": versions, "changes": changes})
    write_file(folder.config, dump_config(config))
