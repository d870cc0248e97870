import signal

import numpy as np
import pytest
import torch
from exports import deciding
from lamps import EVOLUTION, GYM_LAMP, PPO, SENSING, train_lamps
from PIL import Image
from runs import interrupt_at, training_state

import playfield
from playfield import PlayfieldError
from playfield.config.schema import AutoencoderSettings, NetworkSettings
from playfield.envs.catalog import open_environment
from playfield.formats.models import load_model
from playfield.learn.autoencoding import Autoencoding, HoldingActor, wander
from playfield.nets.encoders import ImageEncoder
from playfield.run.players import load_player
from playfield.spec.behavior import ActionSpec, Sensor

pytestmark = pytest.mark.usefixtures("lamps")
AUTOENCODER = "network_settings.autoencoder={latents: 3, frames: 256, keep_every: 1, epochs: 2, batch_size: 64}"


def test_it_learns_to_reconstruct_and_leaves_a_white_code():
    random, sensor = np.random.default_rng(0), Sensor("eye", (6, 7, 2), "image")
    images = np.uint8(128 + np.tensordot(random.uniform(-1, 1, (600, 2)), random.uniform(-60, 60, (2, 6, 7, 2)), 1))
    settings = AutoencoderSettings(latents=2, epochs=20, batch_size=50, learning_rate=0.1)
    network = NetworkSettings(convolutions=[[8, 2, 2]], center_pixels=True, autoencoder=settings)
    encoder = ImageEncoder(sensor, network, torch.Generator().manual_seed(0))
    learning = Autoencoding(encoder, images[:500], torch.float32, seed=0)
    assert len(list(learning.train(settings, lambda: False))) == 20
    unseen = images[500:]  # of which no convolution reaches the last column
    errors = (learning.reconstruct(unseen) - np.float32(unseen))[:, :, :6]
    assert np.square(errors).mean() < 0.1 * unseen.var(0).mean()
    learning.standardise_code()
    codes = encoder(torch.from_numpy(images[:500]), torch.float32).numpy(force=True)
    np.testing.assert_allclose([codes.mean(0), *np.cov(codes.T)], [[0, 0], [1, 0], [0, 1]], atol=0.01)


def test_sigmoids_lose_their_means_and_nothing_else():
    images = np.random.default_rng(0).integers(256, size=(100, 4, 4, 1), dtype=np.uint8)
    network = NetworkSettings(convolutions=[], autoencoder={"latents": 3, "sigmoid": True})
    encoder = ImageEncoder(Sensor("eye", (4, 4, 1), "image"), network, torch.Generator())
    before = encoder(torch.from_numpy(images), torch.float32)
    Autoencoding(encoder, images, torch.float32, seed=0).standardise_code()
    assert 0 < before.min() < before.max() < 1
    torch.testing.assert_close(encoder(torch.from_numpy(images), torch.float32), before - before.mean(0))


def test_random_actions_are_held_unless_they_may_have_become_forbidden():
    actor, seen = HoldingActor(ActionSpec(0, (100,)), hold=5, seed=0), np.zeros((200, 1), np.float32)
    choices = np.array([actor.act(deciding(seen)).discrete for _ in range(20)])
    assert (choices[1:] != choices[:-1]).mean() == pytest.approx(1 / 5, abs=0.02)
    assert (actor.act(deciding(seen, masks=np.tile(np.arange(100) == 7, (200, 1)))).discrete == 7).all()


def test_frames_are_kept_and_games_restarted_as_often_as_asked():
    env, settings = open_environment(GYM_LAMP, 1, {"length": 99}), AutoencoderSettings(keep_every=2, episode_steps=6)
    frames = wander(env, "Lamp-v0", settings, seed=0)
    assert [next(frames).observations[0][0, 0, 0, 0] for _ in range(5)] == [2, 4, 6, 2, 4]


def encoders(model):
    return [tower.image_encoders[0].dense.weight.detach() for tower in model.policy.towers]


def test_ppo_starts_both_towers_from_the_encoder_and_goes_on_training_it():
    run = train_lamps(*PPO, AUTOENCODER)
    first, last = load_model(run.folder / "Watcher/Watcher-0.safetensors"), load_player(run.folder).models["Watcher"]
    assert torch.equal(*encoders(first))
    assert not any(map(torch.equal, encoders(first), encoders(last), strict=False))
    assert np.array(Image.open(run.folder / "Watcher/reconstructions.png")).shape == (456, 1330, 3)


def test_evolution_reads_a_standard_code_which_it_leaves_fixed():
    run = train_lamps(*EVOLUTION, AUTOENCODER)
    first, last = load_model(run.folder / "Watcher/Watcher-0.safetensors"), load_player(run.folder).models["Watcher"]
    assert torch.equal(*encoders(first), *encoders(last))
    frames = wander(open_environment("lamps", 64, sensing=SENSING), "Watcher", AutoencoderSettings(keep_every=1), 0)
    images = np.concatenate([next(frames).observations[0].copy() for _ in range(4)])
    codes = last.policy.actor.image_encoders[0](torch.from_numpy(images), torch.float32).numpy(force=True)
    np.testing.assert_allclose([codes.mean(0), codes.std(0)], [[0] * 3, [1] * 3], atol=0.3)


def test_the_stage_is_not_repeated_on_resuming_or_starting_from_the_run(monkeypatch):
    train_lamps(*EVOLUTION, AUTOENCODER, run_id="first", env=GYM_LAMP)
    monkeypatch.setattr(Autoencoding, "train", None)
    assert playfield.train(GYM_LAMP, run_id="first", resume=True, settings=["hyperparameters.generations=5"]).steps
    assert train_lamps(*PPO, AUTOENCODER, initialize_from="first", env=GYM_LAMP).steps
    with pytest.raises(PlayfieldError, match=r"autoencoder \(latents, sigmoid\) is \(3, False\) there and None here"):
        train_lamps(*PPO, initialize_from="first", env=GYM_LAMP)


@pytest.mark.parametrize("stage", ["gathering", "learning", "time_limit", "afterwards"])
def test_a_run_stopped_in_the_stage_resumes_to_the_same_end(stage, monkeypatch):
    unbroken = train_lamps(*PPO, AUTOENCODER, run_id="unbroken")

    def descend(*arguments, real=Autoencoding._descend):
        signal.raise_signal(signal.SIGINT)
        return real(*arguments)

    with monkeypatch.context() as patch:
        if stage == "learning":
            patch.setattr(Autoencoding, "_descend", descend)
        elif stage != "time_limit":
            interrupt_at(patch, 2 if stage == "gathering" else 4 + 32 + 10)
        stopped = train_lamps(*PPO, AUTOENCODER, time_limit=1e-9 if stage == "time_limit" else None)
    assert stopped.ending == ("time_limit" if stage == "time_limit" else "interrupted")
    assert stopped.has_model == any(stopped.folder.glob("Watcher/*.png")) == (stage == "afterwards")
    assert training_state(playfield.train("lamps", resume=True).folder) == training_state(unbroken.folder)
