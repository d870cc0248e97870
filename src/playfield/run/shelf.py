"""The models that a run keeps for one behavior: the newest few, and the best."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from playfield import __version__
from playfield.formats.archive import Tree
from playfield.formats.models import Model, save_model
from playfield.run.folder import RunFolder


class ModelShelf:
    def __init__(
        self, folder: RunFolder, behavior: str, keep: int, export: Callable[[Model, Path], bool] | None = None
    ) -> None:
        """With `export`, each trained model gets an ONNX file too, as in ML-Agents. It says whether it wrote one."""
        self._folder, self._behavior, self._keep, self._export = folder, behavior, keep, export
        self._kept: list[dict[str, Any]] = []
        self._dropped: list[int] = []
        self.best: dict[str, Any] | None = None

    def add(self, model: Model, reward: float | None) -> None:
        steps = model.origin.steps
        entry = self._save(path := self._folder.model(self._behavior, steps), model, reward)
        if self._export and steps and self._export(model, exported := path.with_suffix(".onnx")):
            entry |= {"file_path": self._relative(exported), "auxillary_file_paths": [entry["file_path"]]}  # sic
        self._kept = [*(earlier for earlier in self._kept if earlier["steps"] != steps), entry]
        while 0 < self._keep < len(self._kept):
            self._dropped.append(self._kept.pop(0)["steps"])

    def offer_as_best(self, model: Model, reward: float, judged_on: str | None) -> None:
        """`judged_on` names the held-out set that gave `reward`, or is None for the training episodes."""
        if self.best is None or reward >= self.best["reward"] or judged_on != self.best["judged_on"]:
            self.best = self._save(self._folder.best_model(self._behavior), model, reward) | {"judged_on": judged_on}

    def delete_dropped(self) -> None:
        while self._dropped:
            path = self._folder.model(self._behavior, self._dropped.pop())
            for each in [path, path.with_suffix(".onnx")] if self._export else [path]:
                with suppress(OSError):  # on Windows someone may have it open, which is no reason to stop training
                    each.unlink()

    def status(self) -> Tree:
        """This behavior's part of `training_status.json`."""
        final = self._kept[-1] if self._kept else None
        return {"checkpoints": self._kept, "final_checkpoint": final, "best_checkpoint": self.best}

    def restore(self, status: Tree, same_judge: bool) -> None:
        """A best score means nothing once the game or its held-out set has changed."""
        self._kept, self.best = status["checkpoints"], status["best_checkpoint"] if same_judge else None

    def _save(self, path: Path, model: Model, reward: float | None) -> dict[str, Any]:
        save_model(path, model)
        steps = model.origin.steps
        return {"steps": steps, "file_path": self._relative(path), "reward": reward, "creation_time": time.time()}

    def _relative(self, path: Path) -> str:
        """So that the run can be moved."""
        return path.relative_to(self._folder.path).as_posix()


def write_status(
    folder: RunFolder,
    shelves: Mapping[str, ModelShelf],
    ratings: Mapping[str, float] = {},
    lessons: Mapping[str, int] = {},
    absent: Mapping[str, Tree] = {},
) -> None:
    """List the models in `training_status.json`, and only then delete those that it no longer lists.

    `absent` is the status of behaviors that were trained in an earlier sitting, and haven't appeared in this one.
    """
    metadata = {"stats_format_version": "0.3.0", "playfield_version": __version__}
    status = {name: dict(own) for name, own in absent.items()} | {name: own.status() for name, own in shelves.items()}
    for name, elo in ratings.items():
        status[name]["elo"] = elo
    for name, number in lessons.items():
        status.setdefault(name, {})["lesson_num"] = number
    folder.write_log("training_status", status | {"metadata": metadata})
    for shelf in shelves.values():
        shelf.delete_dropped()


def saved_models(folder: RunFolder, latest: bool = False) -> dict[str, Path]:
    """Each behavior's model: the best, if a held-out set picked it, and otherwise the latest."""
    folder.require_run()
    models = {}
    for behavior, status in folder.read_log("training_status").items():
        if isinstance(status, dict) and "best_checkpoint" in status and status["final_checkpoint"]:
            use_best = not latest and (status["best_checkpoint"] or {}).get("judged_on")
            final = folder.model(behavior, int(status["final_checkpoint"]["steps"]))
            models[behavior] = folder.best_model(behavior) if use_best else final
    return models
