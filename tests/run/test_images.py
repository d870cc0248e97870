"""Whole runs on images: PPO, models that remember their sensing, and imitation."""

import numpy as np
import pytest
from lamps import GYM_LAMP, PPO, SENSING, SMALL, train_lamps
from runs import interrupt_at, training_state

import playfield
from playfield import PlayfieldError
from playfield.formats.archive import CHECKPOINT, load_archive
from playfield.run.players import load_player

pytestmark = pytest.mark.usefixtures("lamps")


def share_right(model, **options):
    """Of the most that can be earned on `lamps`, whose episodes last 6.5 frames on average."""
    return playfield.evaluate(model, episodes=40, deterministic=True, **options).behaviors["Watcher"].reward_mean / 6.5


def test_ppo_learns_from_pixels_and_the_onnx_file_plays_the_same():
    run = train_lamps(*PPO, "max_steps=3000", "hyperparameters.learning_rate=0.02", "game.count=32")
    assert share_right(run.folder) > 0.95
    assert share_right(run.folder / "Watcher.onnx") == share_right(run.folder)


def test_a_model_is_shown_another_environment_as_it_was_shown_its_own():
    run = train_lamps(*PPO, env=GYM_LAMP)
    for model in (run.folder, run.folder / "Lamp-v0.onnx"):
        assert load_player(model).sensing == SENSING
        evaluation = playfield.evaluate(model, env="gym:toy/Other-v0", episodes=3, parameters={"length": 8})
        assert evaluation.behaviors["Other-v0"].length_mean == 4


@pytest.mark.parametrize("episodes", [8, 1028])  # trials, and more than are played at once
def test_the_scripted_player_can_be_evaluated(episodes):
    score = playfield.evaluate("scripted", env="lamps", episodes=episodes).behaviors["Watcher"]
    assert score.reward_mean == score.length_mean == pytest.approx(6.5, abs=0.1)


GAIL = "reward_signals.gail={demo_path: raw.demo, use_actions: true, network_settings: {convolutions: [[2, 2, 2]]}}"


@pytest.mark.parametrize(
    "settings",
    [
        ["hyperparameters.optimizer=muon", "network_settings.hidden_layers=[]", "torch_settings.precision=bf16"],
        [GAIL, "behavioral_cloning={demo_path: scripted}", "game.scripted_demo={episodes: 4}"],
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(settings, monkeypatch):
    playfield.record_demo("scripted", "raw.demo", env="lamps", episodes=4)
    unbroken = train_lamps(*PPO, *settings, run_id="unbroken")
    interrupt_at(monkeypatch, 13)
    stopped = train_lamps(*PPO, *settings)
    rollout = load_archive(stopped.folder / "checkpoint.safetensors", CHECKPOINT)["behaviors"]["Watcher"]["trainer"]
    images = rollout["rollout"]["images"]["0"]
    assert (stopped.ending, images.dtype, images.any()) == ("interrupted", np.uint8, True)
    assert training_state(playfield.train("lamps", resume=True).folder) == training_state(unbroken.folder)


def test_a_clone_of_raw_frames_plays_through_its_sensing_and_records_through_it():
    playfield.record_demo("scripted", "raw.demo", env="lamps", episodes=30)
    settings = [*SMALL, "hyperparameters={batch_size: 32, learning_rate: 0.02}", "network_settings.center_pixels=true"]
    run = playfield.clone(["raw.demo"], settings=settings, epochs=30, seed=1)
    assert share_right(run.folder, env="lamps") > 0.95
    recorded = playfield.record_demo(run.folder, "sensed.demo", env="lamps", episodes=10)
    assert recorded.spec.sensors[0].shape == (4, 6, 2)
    again = playfield.clone(["sensed.demo"], settings=settings, epochs=1)
    assert load_player(again.folder).models["Watcher"].policy.design.spec == recorded.spec


def test_weights_go_on_only_with_the_same_images():
    train_lamps(*PPO, run_id="first")
    with pytest.raises(PlayfieldError, match=r"another game\.sensing.*flatten \[1, 2\]"):
        train_lamps(*PPO, "game.sensing.flatten=[1, 2]", initialize_from="first")
    with pytest.raises(PlayfieldError, match=r"another game\.sensing.*frame_skip 3"):
        playfield.train("lamps", run_id="first", resume=True, settings=["game.sensing.frame_skip=3"])
    with pytest.raises(PlayfieldError, match="center_pixels is True there and False here"):
        train_lamps(*PPO, "network_settings.center_pixels=false", initialize_from="first")
    assert train_lamps(*PPO, "game.sensing.frame_skip=3", initialize_from="first").steps >= 256


@pytest.mark.parametrize(
    ("env", "setting", "message"),
    [
        ("lamps", "game.sensing.flatten=[9, 1]", "darker shade first"),
        ("lamps", "game.sensing.size=[0, 4]", "size"),
        ("lamps", "game.sensing.gray=true", "Did you mean 'grey'"),
        ("lamps", "network_settings.convolutions=[[4, 5, 1]]", "'eye' is 4 x 6, too small for these convolutions"),
        ("lamps", "network_settings.convolutions=[[4, 2]]", "convolutions"),
        ("lamps", "network_settings={sensors: [clock], autoencoder: {}}", "autoencoder needs an image sensor"),
        ("lamps", "network_settings={vis_encode_type: resnet, autoencoder: {}}", "needs plain convolutions"),
        ("gym:CartPole-v1", "game.sensing={stack: 4}", "game.sensing changes images, and gym:CartPole-v1 has none"),
    ],
)
def test_bad_settings_are_named_before_a_folder_is_made(env, setting, message, tmp_path):
    with pytest.raises(PlayfieldError, match=message):
        train_lamps(*PPO, setting, env=env)
    assert not (tmp_path / "results").exists()
