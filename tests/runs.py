"""Small, quick racer runs."""

import itertools
import signal
import subprocess
import sys

import numpy as np

import playfield
from playfield.formats.archive import CHECKPOINT, load_archive
from playfield.learn.collector import Collector

TINY = [
    "game.count=16",
    "game.held_out={}",
    "game.test=null",
    "game.parameters={stack: 1, timeout: 0.5}",
    "hyperparameters.buffer_size=512",
    "hyperparameters.batch_size=256",
    "network_settings.hidden_units=8",
    "summary_freq=1000",
    "checkpoint_interval=2000",
    "max_steps=4096",
]


def train_tiny(*settings, **options):
    return playfield.train("racer", settings=[*TINY, *settings], **{"seed": 1, **options})


def tiny_arguments(*settings):
    return [word for setting in [*TINY, *settings] for word in ("--set", setting)]


def start_playfield(*arguments):
    return subprocess.Popen([sys.executable, "-m", "playfield", *arguments], stderr=subprocess.PIPE, text=True)


def interrupt_at(monkeypatch, *steps):
    """Press Ctrl+C in these of the environment steps from now on, counted from 1."""
    numbers = itertools.count(1)

    def step(collector, real=Collector.step):
        if next(numbers) in steps:
            signal.raise_signal(signal.SIGINT)
        return real(collector)

    monkeypatch.setattr(Collector, "step", step)


def training_state(folder):
    """All of a checkpoint but the list of saved models, in a form that `==` compares bit for bit."""

    def frozen(value):
        if isinstance(value, dict):
            return {key: frozen(item) for key, item in value.items() if key not in ("shelf", "judge")}
        return (value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value

    return frozen(load_archive(folder / "checkpoint.safetensors", CHECKPOINT))
