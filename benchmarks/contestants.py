"""How each library is prepared, trained and read back, behind one interface."""

import os
from pathlib import Path
from typing import Any, Literal

import yaml
from challenges import Challenge
from installing import BENCHMARKS, peer_python
from judge import Candidate, peer_candidate, playfield_candidate
from reporting import package_versions
from runs import Run, train_peer, train_playfield

Task = Literal["score", "speed"]

ROLLOUT = 512 * 32
_LARGE_BATCHES = ["game.count=2048", "hyperparameters.buffer_size=32768", "hyperparameters.batch_size=8192"]
_UNTIL_THE_CAP = 10**9  # so a peer that has not passed by the end of its schedule gets more chances
_PROBE_STEPS = 12 * ROLLOUT
_PROBE_CAP = 300.0  # long enough to compile the game


def read_tuning(challenge: Challenge, peer: str) -> dict[str, Any]:
    return _read_peers_file(f"{challenge.game}-{peer}")


def _read_peers_file(name: str) -> dict[str, Any]:
    return yaml.safe_load((BENCHMARKS / "peers" / f"{name}.yaml").read_text(encoding="utf-8"))


class Playfield:
    def __init__(
        self, challenge: Challenge, task: Task, steps: int | None, precision: str | None, large_batches: bool
    ) -> None:
        self.challenge = challenge
        self.target = challenge.preset if task == "score" else str(BENCHMARKS / "same_work.yaml")
        self.overrides = [f"checkpoint_interval={_checkpoint_interval(task, steps)}"]
        self.overrides += _LARGE_BATCHES if large_batches and task == "speed" else []
        self.overrides += [f"max_steps={steps}"] if steps else []
        self.overrides += [f"torch_settings.precision={precision}"] if precision else []

    def warm_up(self, folder: Path) -> None:
        train_playfield(
            self.challenge, self.target, [*self.overrides, f"max_steps={ROLLOUT}"], 0, folder, cap=_PROBE_CAP
        )

    def train(self, seed: int, folder: Path, cap: float) -> Run:
        return train_playfield(self.challenge, self.target, self.overrides, seed, folder, cap=cap)

    def load(self, path: Path) -> Candidate:
        return playfield_candidate(path)

    def describe(self) -> dict[str, Any]:
        settings = {"target": Path(self.target).name, "overrides": self.overrides}
        return {"versions": package_versions(), "settings": settings}


class Peer:
    def __init__(
        self, name: str, challenge: Challenge, task: Task, steps: int | None, large_batches: bool, threads: int | None
    ) -> None:
        self.name, self.challenge, self.threads = name, challenge, threads
        self.settings = read_tuning(challenge, name)["settings"]
        if task == "speed":
            work = _read_peers_file("same_work")
            self.settings |= work["both"] | work[name] | (work["large_batches"][name] if large_batches else {})
        self.settings |= {"max_steps": steps or _UNTIL_THE_CAP}
        self.thread_speeds: list[dict[str, float]] = []

    def warm_up(self, folder: Path) -> None:
        """Also finds the fastest numbers of threads, which depend on the machine."""
        cores = os.cpu_count() or 1
        choices = {(min(threads, cores), 1) for threads in (1, 2, 4, cores)} | {(cores, cores)}
        for threads, game_threads in [(self.threads, 1)] if self.threads else sorted(choices):
            choice = {"threads": threads, "game_threads": game_threads}
            settings = self.settings | choice | {"max_steps": min(self.settings["max_steps"], _PROBE_STEPS)}
            run = train_peer(
                self.name, self.challenge, settings, 0, folder / f"{threads}-{game_threads}", cap=_PROBE_CAP
            )
            self.thread_speeds.append(choice | {"steps_per_second": run.steps_per_second()})
        fastest = max(self.thread_speeds, key=lambda entry: entry["steps_per_second"])
        self.settings |= {key: fastest[key] for key in choice}

    def train(self, seed: int, folder: Path, cap: float) -> Run:
        return train_peer(self.name, self.challenge, self.settings, seed, folder, cap=cap)

    def load(self, path: Path) -> Candidate:
        return peer_candidate(path)

    def describe(self) -> dict[str, Any]:
        versions = package_versions(peer_python(self.name))
        return {"versions": versions, "settings": self.settings, "thread_speeds": self.thread_speeds}


def _checkpoint_interval(task: Task, steps: int | None) -> int:
    """For the score, about half a second of training. A short run still gets several checkpoints."""
    most = (5 if task == "score" else 16) * ROLLOUT
    return min(most, max(steps // 4, ROLLOUT)) if steps else most
