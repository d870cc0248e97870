"""What a peer's process is asked to do, and the checkpoints that it leaves for the judge."""

import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from peers.adapter import Games
from peers.checkpoints import PeerPolicy

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "swish": nn.SiLU}


@dataclass
class Job:
    """The process's working directory receives the checkpoints, and `checkpoints.jsonl`, which lists them."""

    game: str
    parameters: dict[str, Any]
    settings: dict[str, Any]
    seed: int
    checkpoint_seconds: float
    cpu_seconds: float
    last_saved: float = 0.0  # so the first update is saved, which marks the end of start-up

    @classmethod
    def begin(cls) -> Job:
        job = cls(**json.loads(sys.argv[1]))
        torch.manual_seed(job.seed)
        torch.set_num_threads(job.settings["threads"])
        torch.set_flush_denormal(True)  # the moments of dead units decay into denormals, which are slow
        torch.distributions.Distribution.set_default_validate_args(False)  # the checks cost time at every step
        return job

    @property
    def max_steps(self) -> int:
        """The learning rate falls to zero over `steps`. In a longer run it comes back up, and falls again."""
        return self.settings.get("max_steps", self.settings["steps"])

    def open_games(self) -> Games:
        return Games(self.game, self.parameters, self.settings)

    def build_body(self, inputs: int) -> nn.Sequential:
        body, width = nn.Sequential(), self.settings["width"]
        for layer in range(self.settings["layers"]):
            body.extend([nn.Linear(width if layer else inputs, width), ACTIVATIONS[self.settings["activation"]]()])
        return body

    def out_of_time(self) -> bool:
        return time.process_time() > self.cpu_seconds

    def save_if_due(self, steps: int, actor: nn.Sequential, log_std: torch.Tensor | None, games: Games) -> None:
        last = steps >= self.max_steps or self.out_of_time()
        if not last and time.time() - self.last_saved < self.checkpoint_seconds:
            return
        weights = [tensor.numpy() for tensor in actor.state_dict().values()]
        noise = np.zeros(0) if log_std is None else log_std.detach().numpy()
        path = Path(f"{steps}.npz").resolve()
        PeerPolicy(self.parameters, games.wrapper, self.settings["activation"], weights, noise).save(path)
        self.record(steps, path)

    def record(self, steps: int, path: Path = Path()) -> None:
        """List a checkpoint. A run that is only timed has no file for it."""
        self.last_saved = time.time()
        entry = {"path": str(path), "steps": steps, "time": self.last_saved, "cpu_seconds": time.process_time()}
        with Path("checkpoints.jsonl").open("a", encoding="utf-8") as listing:
            print(json.dumps(entry), file=listing)
