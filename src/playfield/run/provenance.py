"""Record how a run was set up, so that it can be repeated and resumed."""

import importlib
import platform
from typing import Any

from pydantic import BaseModel

from playfield.config.reading import dump_config, validate
from playfield.config.schema import Config
from playfield.formats.files import write_file
from playfield.run.folder import RunFolder

_PACKAGES = ("playfield", "torch", "numpy", "numba", "llvmlite", "gymnasium")


class Changes(BaseModel):
    """What the user asked for beside the config, which a resumed run applies again."""

    name: str = ""  # of the run, before any number
    env: str | None = None
    settings: list[str] = []
    parameters: dict[str, Any] = {}

    def after(self, earlier: "Changes") -> "Changes":
        settings, parameters = [*earlier.settings, *self.settings], earlier.parameters | self.parameters
        return Changes(
            name=earlier.name or self.name, env=self.env or earlier.env, settings=settings, parameters=parameters
        )


def read_changes(folder: RunFolder) -> Changes:
    return validate(Changes, folder.read_log("provenance").get("changes", {}), lambda _: str(folder.logs))


def record_setup(folder: RunFolder, config: Config, changes: Changes) -> None:
    saving = config.checkpoint_settings
    saving.run_id = folder.path.relative_to(saving.results_dir).as_posix()
    saving.resume = saving.force = False  # the file is often used again as a config, and must not replace this run
    versions = {name: importlib.import_module(name).__version__ for name in _PACKAGES}
    versions |= {"python": platform.python_version(), "system": f"{platform.system()} {platform.machine()}"}
    folder.write_log("provenance", {"versions": versions, "changes": changes.model_dump()})
    write_file(folder.config, dump_config(config))
