"""Whole runs with the curiosity and RND reward signals."""

from pathlib import Path

import pytest
from lamps import PPO, SENSED, Lamps, train_lamps
from runs import interrupt_at, training_state
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import playfield
from playfield.kit.game import Player
from playfield.spec.errors import PlayfieldError

pytestmark = pytest.mark.usefixtures("lamps")
NETWORK = "{hidden_units: 8, normalize: true, convolutions: [[4, 2, 2]]}"
OWN = f"{{scale_rewards: true, batch_size: 16, network_settings: {NETWORK}}}"
SIGNALS = [f"reward_signals.{name}={OWN}" for name in ("curiosity", "rnd")]
PYRAMIDS = """
behaviors:
  Watcher:
    trainer_type: ppo
    hyperparameters: {batch_size: 128, buffer_size: 2048, learning_rate: 0.0003, beta: 0.01, epsilon: 0.2, lambd: 0.95,
                      num_epoch: 3, learning_rate_schedule: linear}
    network_settings: {normalize: false, hidden_units: 512, num_layers: 2, vis_encode_type: simple}
    keep_checkpoints: 5
    time_horizon: 128
    summary_freq: 30000
    reward_signals:
      extrinsic: {gamma: 0.99, strength: 1.0}
"""
PYRAMIDS_SIGNALS = {
    "curiosity": "{gamma: 0.99, strength: 0.02, network_settings: {hidden_units: 256}, learning_rate: 0.0003}",
    "rnd": "{gamma: 0.99, strength: 0.01, network_settings: {hidden_units: 64, num_layers: 3}, learning_rate: 0.0001}",
}


@pytest.mark.parametrize(
    ("signal", "losses"), [("curiosity", ["Curiosity Forward", "Curiosity Inverse"]), ("rnd", ["RND"])]
)
def test_the_settings_of_pyramids_train_and_are_reported_under_their_tags(signal, losses):
    Path("my.yaml").write_text(f"{PYRAMIDS}      {signal}: {PYRAMIDS_SIGNALS[signal]}\n", "utf-8")
    short = ["game.count=64", "max_steps=4096", "summary_freq=1024", "network_settings.sensors=[clock]", SENSED]
    run = playfield.train("my.yaml", env="lamps", settings=short, seed=1)
    events = EventAccumulator(str(run.folder / "Watcher")).Reload()
    for loss in losses:
        first, last = (event.value for event in events.Scalars(f"Losses/{loss} Loss"))
        assert 0 < last < first
    assert events.Scalars(f"Policy/{signal.capitalize()} Reward")[-1].value > 0
    assert events.Scalars(f"Policy/{signal.capitalize()} Value Estimate")


@pytest.mark.parametrize(
    "settings",
    [
        [],
        ["torch_settings.precision=bf16", "network_settings.memory={sequence_length: 4, memory_size: 8}"],
        ["trainer_type=a2c"],
        ["game.parameters.players=2", "self_play={save_steps: 50, swap_steps: 50, team_change: 100}"],
    ],
    ids=["ppo", "recurrent", "a2c", "self-play"],
)
def test_a_resumed_run_equals_an_unbroken_one(settings, monkeypatch):
    def with_a_team_each(game, parameters, real=Lamps.__init__):
        real(game, parameters)
        game.players = tuple(Player("Watcher", team) for team in range(parameters.players))

    monkeypatch.setattr(Lamps, "__init__", with_a_team_each)
    unbroken = train_lamps(*PPO, *SIGNALS, *settings, run_id="unbroken")
    interrupt_at(monkeypatch, 13)
    assert train_lamps(*PPO, *SIGNALS, *settings).ending == "interrupted"
    assert training_state(playfield.train("lamps", resume=True).folder) == training_state(unbroken.folder)


def test_a_signal_is_added_or_reshaped_by_initialize_from_and_not_by_resuming():
    train_lamps(*PPO, run_id="plain")
    run = train_lamps(*PPO, *SIGNALS, initialize_from="plain")
    signals = training_state(run.folder)["behaviors"]["Watcher"]["trainer"]["signals"]
    assert signals["curiosity"]["optimizer"]["steps"] == signals["rnd"]["optimizer"]["steps"] == 8
    wider = ["max_steps=512", "reward_signals.rnd.network_settings.hidden_units=9"]
    with pytest.raises(PlayfieldError, match=r"rnd signal has other network_settings\. Use --initialize-from"):
        playfield.train("lamps", resume=True, settings=wider)
