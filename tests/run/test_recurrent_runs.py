"""Whole runs of policies with memory."""

from pathlib import Path

import numpy as np
import pytest
from probes import Probe, signs
from runs import interrupt_at, train_tiny, training_state

import playfield
from playfield import PlayfieldError
from playfield.formats.demo_writing import write_demo
from playfield.learn.collector import Actor
from playfield.learn.recording import record
from playfield.spec.steps import Actions

pytestmark = pytest.mark.usefixtures("in_tmp_path")
GRU = "network_settings.memory={cell: gru, memory_size: 6, sequence_length: 5}"
LSTM = "network_settings.memory={memory_size: 8, sequence_length: 16}"


@pytest.mark.parametrize(
    "settings",
    [
        [GRU, "trainer_type=a2c", "teacher={share: 0.5}", "torch_settings.precision=bf16"],
        [LSTM, "hyperparameters.shared_critic=false", "behavioral_cloning={demo_path: shown.demo}"],
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(settings, monkeypatch):
    playfield.record_demo("scripted", "shown.demo", env="racer", episodes=2, parameters={"stack": 1, "timeout": 0.5})
    unbroken = train_tiny(*settings, run_id="unbroken")
    interrupt_at(monkeypatch, 1, 64, 150)
    sittings = [train_tiny(*settings), *(playfield.train("racer", resume=True) for _ in range(3))]
    assert [run.ending for run in sittings] == ["interrupted"] * 3 + ["max_steps"]
    assert training_state(sittings[-1].folder) == training_state(unbroken.folder)


def test_opponents_keep_their_memories_through_a_resume(monkeypatch):
    settings = [GRU, "game={env: chase, count: 16, test: null, held_out: {}}", "max_steps=1024"]
    settings += ["hyperparameters.buffer_size=256", "hyperparameters.batch_size=128", "self_play.team_change=400"]

    def train(**options):
        return playfield.train("chase", settings=settings, seed=1, parameters={"time_limit": 1}, **options)

    unbroken = train(run_id="unbroken")
    interrupt_at(monkeypatch, 7)
    assert train().ending == "interrupted"
    assert training_state(playfield.train("chase", resume=True).folder) == training_state(unbroken.folder)


@pytest.mark.parametrize("memory", [GRU, LSTM])
def test_the_onnx_file_plays_the_same_episodes(memory):
    folder = train_tiny(memory).folder
    ours, exported = (
        playfield.evaluate(model, episodes=1030, deterministic=True).as_data()["behaviors"][
            "Racer"
        ]  # two for each game
        for model in (folder, folder / "Racer.onnx")
    )
    assert exported["reward_mean"] == pytest.approx(ours["reward_mean"], abs=1e-4)


def test_a_run_cannot_start_from_another_kind_of_memory():
    train_tiny(GRU, run_id="first")
    with pytest.raises(PlayfieldError, match=r"memory \(cell, memory_size\) is \('gru', 6\) there and None here"):
        train_tiny(initialize_from="first")


class Repeater(Actor):
    """Names the sign that it saw at the start of an episode."""

    def act(self, decisions):
        if (seen := decisions.observations[0]).any():
            self.choices = (seen > 0).astype(np.int64)
        return Actions(np.zeros((len(seen), 0), np.float32), self.choices)


@pytest.mark.parametrize(("memory", "accuracy"), [(GRU, 1.0), ("network_settings.memory=null", 0.625)])
def test_a_clone_with_memory_copies_a_player_who_remembers(memory, accuracy):
    probe = Probe(signs, lambda seen, _: (np.zeros_like(seen), 0.0), length=4)
    write_demo(Path("shown.demo"), record(probe, "Probe", {"Probe": Repeater()}, episodes=1000, seed=0))
    clone = playfield.clone(["shown.demo"], settings=[memory, "network_settings.hidden_units=8"], seed=1, epochs=10)
    assert clone.held_out.accuracy == pytest.approx([accuracy], abs=0.1 * (accuracy < 1))
