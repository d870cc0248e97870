"""How each library is prepared, trained and read back, behind one interface."""

import os
from pathlib import Path
from typing import Any, Literal

import yaml
from installing import BENCHMARKS, peer_python
from judge import Driver, peer_driver, playfield_driver
from reporting import package_versions
from runs import Run, train_peer, train_playfield

Task = Literal["score", "speed"]

ROLLOUT = 512 * 32
_LARGE_BATCHES = ["game.count=2048", "hyperparameters.buffer_size=32768", "hyperparameters.batch_size=8192"]
_UNTIL_THE_CAP = 10**9  # so a peer that has not passed by the end of its schedule gets more chances
_PROBE_STEPS = 12 * ROLLOUT
_PROBE_CAP = 300.0  # long enough to compile the game


def read_tuning(peer: str) -> dict[str, Any]:
    return yaml.safe_load((BENCHMARKS / "peers" / f"{peer}.yaml").read_text(encoding="utf-8"))


class Playfield:
    def __init__(self, task: Task, steps: int | None, precision: str | None, large_batches: bool) -> None:
        self.target = "racer" if task == "score" else str(BENCHMARKS / "same_work.yaml")
        self.overrides = [f"checkpoint_interval={_checkpoint_interval(task, steps)}"]
        self.overrides += _LARGE_BATCHES if large_batches and task == "speed" else []
        self.overrides += [f"max_steps={steps}"] if steps else []
        self.overrides += [f"torch_settings.precision={precision}"] if precision else []

    def warm_up(self, folder: Path) -> None:
        train_playfield(self.target, [*self.overrides, f"max_steps={ROLLOUT}"], 0, folder, cap=_PROBE_CAP)

    def train(self, seed: int, folder: Path, cap: float) -> Run:
        return train_playfield(self.target, self.overrides, seed, folder, cap=cap)

    def load(self, path: Path) -> Driver:
        return playfield_driver(path)

    def describe(self) -> dict[str, Any]:
        settings = {"target": Path(self.target).name, "overrides": self.overrides}
        return {"versions": package_versions(), "settings": settings}


class Peer:
    def __init__(self, name: str, task: Task, steps: int | None, large_batches: bool) -> None:
        tuning = read_tuning(name)
        self.name = name
        self.settings = tuning["settings"] | (tuning["same_work"] if task == "speed" else {})
        self.settings |= tuning["large_batches"] if large_batches and task == "speed" else {}
        self.settings |= {"max_steps": steps or _UNTIL_THE_CAP}
        self.thread_speeds: list[dict[str, float]] = []

    def warm_up(self, folder: Path) -> None:
        """Also finds the fastest numbers of threads, which depend on the machine."""
        cores = os.cpu_count() or 1
        choices = {(min(threads, cores), 1) for threads in (1, 2, 4, cores)} | {(cores, cores)}
        for threads, game_threads in sorted(choices):
            choice = {"threads": threads, "game_threads": game_threads}
            settings = self.settings | choice | {"max_steps": min(self.settings["max_steps"], _PROBE_STEPS)}
            run = train_peer(self.name, settings, 0, folder / f"{threads}-{game_threads}", cap=_PROBE_CAP)
            self.thread_speeds.append(choice | {"steps_per_second": run.steps_per_second()})
        fastest = max(self.thread_speeds, key=lambda entry: entry["steps_per_second"])
        self.settings |= {key: fastest[key] for key in choice}

    def train(self, seed: int, folder: Path, cap: float) -> Run:
        return train_peer(self.name, self.settings, seed, folder, cap=cap)

    def load(self, path: Path) -> Driver:
        return peer_driver(path)

    def describe(self) -> dict[str, Any]:
        versions = package_versions(peer_python(self.name))
        return {"versions": versions, "settings": self.settings, "thread_speeds": self.thread_speeds}


def _checkpoint_interval(task: Task, steps: int | None) -> int:
    """For the score, about half a second of training. A short run still gets several checkpoints."""
    most = (5 if task == "score" else 16) * ROLLOUT
    return min(most, max(steps // 4, ROLLOUT)) if steps else most
