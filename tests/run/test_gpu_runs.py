"""Whole runs on a GPU. Without one, a few run on its imitation."""

import numpy as np
import pytest
from gpus import Noisy, cuda, needs_cuda  # noqa: F401
from lamps import EVOLUTION, PPO, train_lamps
from probes import Crowd, Probe, signs, trained
from runs import interrupt_at, training_state
from torch import nn

import playfield
from playfield.formats.demo_writing import write_demo
from playfield.formats.models import weights_of
from playfield.learn.actors import PolicyActor, RandomActor
from playfield.learn.recording import record
from playfield.run.players import load_player

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lamps", "cuda")]
SMALL = "network_settings: {hidden_units: 8, convolutions: [[4, 2, 2]]}"
MEMORY = "network_settings.memory={sequence_length: 3, memory_size: 8}"
SAC = ["trainer_type=sac", "game.count=8", "max_steps=256", "hyperparameters={batch_size: 16, steps_per_update: 8}"]
SIGNALS = [f"reward_signals.{name}={{{SMALL}}}" for name in ("curiosity", "rnd")]
IMITATION = [
    f"reward_signals.gail={{demo_path: scripted, use_actions: true, use_vail: true, {SMALL}}}",
    "behavioral_cloning={demo_path: scripted}",
    "game.scripted_demo={episodes: 8}",
]
AUTOENCODER = "network_settings.autoencoder={latents: 3, frames: 256, keep_every: 1, epochs: 2, batch_size: 64}"
TRAINERS = {
    "ppo": [*PPO, "network_settings.normalize=true", "hyperparameters.optimizer=muon"],
    "a2c": [*PPO[:2], "trainer_type=a2c", "hyperparameters.buffer_size=64"],
    "memory": [*PPO, MEMORY],
    "teacher": [*PPO, "teacher={share: 0.5}"],
    "curiosity and rnd": [*PPO, *SIGNALS],
    "gail and cloning": [*PPO, *IMITATION],
    "cloning with memory": [*PPO, *IMITATION, MEMORY],
    "poca": [*PPO, "trainer_type=poca"],
    "poca with memory": [*PPO, "trainer_type=poca", MEMORY],
    "sac": SAC,
    "sac with memory": [*SAC, MEMORY],
    "sac with signals": [*SAC, *SIGNALS, *IMITATION],
    "evolution": [*EVOLUTION, "hyperparameters.encoder_sigma=0.1"],
    "auto-encoder": [*EVOLUTION, AUTOENCODER],
}
each_precision = pytest.mark.parametrize("precision", [pytest.param("fp32", marks=needs_cuda), "bf16"])


def on(device, precision):
    return f"torch_settings.device={device}", f"torch_settings.precision={precision}"


def weights(run):
    (model,) = load_player(run.folder).models.values()
    return np.concatenate([each.ravel() for each in weights_of(model.policy).values()])


@each_precision
@pytest.mark.parametrize(
    "name", [each if each == "memory" else pytest.param(each, marks=needs_cuda) for each in TRAINERS]
)
def test_a_run_moves_between_devices_and_its_export_plays_as_it_does(name, precision, monkeypatch):
    interrupt_at(monkeypatch, 9, 14)
    endings = []
    for device in ("cuda", "cpu", "cuda"):
        run = train_lamps(*TRAINERS[name], *on(device, precision), run_id="moved", resume=bool(endings))
        assert run.config.torch_settings.device == device
        endings.append(run.ending)
        if run.ending != "interrupted":
            break
    assert endings == ["interrupted", "interrupted", "max_steps"]
    scores = (
        playfield.evaluate(each, episodes=8, deterministic=True) for each in (run.folder, *playfield.export(run.folder))
    )
    assert len({each.behaviors["Watcher"].reward_mean for each in scores}) == 1


@each_precision
@pytest.mark.parametrize("name", [pytest.param("ppo", marks=needs_cuda), "memory"])
def test_a_resumed_run_ends_where_an_unbroken_one_does(name, precision, monkeypatch):
    settings = *TRAINERS[name], *on("cuda", precision)
    unbroken = train_lamps(*settings, run_id="unbroken")
    interrupt_at(monkeypatch, 13)
    assert train_lamps(*settings, run_id="broken").ending == "interrupted"
    resumed = train_lamps(*settings, run_id="broken", resume=True)
    np.testing.assert_allclose(weights(resumed), weights(unbroken), atol=1e-5)


@needs_cuda
@each_precision
@pytest.mark.parametrize("trainer", ["ppo", "a2c", "poca", "sac"])
def test_it_learns(trainer, precision):
    sac = "hyperparameters={steps_per_update: 32, learning_rate: 0.01, init_entcoef: 0.01}"
    probe = Probe(signs, lambda seen, actions: (seen, actions.discrete[:, 0] == (seen > 0)))
    own = sac if trainer == "sac" else "hyperparameters.learning_rate=0.03"
    collector = trained(probe, f"trainer_type={trainer}", own, *on("cuda", precision))
    decisions = probe.reset(5)["Probe"].decisions
    chosen = PolicyActor(collector.actors["Probe"].policy, 0, deterministic=True).act(decisions)
    assert (chosen.discrete[:, 0] == (probe.seen > 0)).all()


@needs_cuda
@each_precision
@pytest.mark.parametrize("trainer", ["ppo", "poca", "sac"])
@pytest.mark.parametrize("env", [Noisy("own", "aim", "eye", "balls"), Crowd()], ids=["every sensor", "groups"])
def test_every_signal_learns_beside_every_trainer(env, trainer, precision, tmp_path):
    shown = Noisy("own", "aim", "eye", "balls")
    write_demo(tmp_path / "shown.demo", record(shown, "Probe", {"Probe": RandomActor(shown.spec.actions, 0)}, 16, 0))
    imitation = [each.replace("scripted", "shown.demo") for each in IMITATION[:2] if isinstance(env, Noisy)]
    own = ["hyperparameters={batch_size: 32, steps_per_update: 32}"] if trainer == "sac" else []
    sizes = "max_steps=600", "network_settings.convolutions=[[4, 2, 2]]"
    collector = trained(env, f"trainer_type={trainer}", *own, *sizes, *SIGNALS, *imitation, *on("cuda", precision))
    for learner in collector.actors.values():
        assert {"Losses/Value Loss", "Losses/RND Loss", "Losses/Curiosity Forward Loss"} <= learner.statistics.keys()
        assert np.isfinite(np.concatenate(list(learner.statistics.values()))).all()


@each_precision
def test_a_users_own_encoder_runs_its_python_at_every_step(precision):
    calls = []

    class Own(nn.Linear):
        def forward(self, images):
            calls.append((images.is_cuda, len(images)))
            return super().forward(images.flatten(1))

    run = train_lamps(*PPO, *on("cuda", precision), encoder=Own(2 * 4 * 6, 5))
    assert run.ending == "max_steps"
    assert calls.count((True, 8)) >= 256 // 8


@needs_cuda
@each_precision
def test_a_clone_fits_its_demonstration(precision):
    playfield.record_demo("scripted", "shown.demo", env="lamps", episodes=200, noise=0.0)
    sizes = "network_settings.convolutions=[[4, 2, 2]]", "hyperparameters={batch_size: 64, learning_rate: 0.003}"
    assert (
        playfield.clone(["shown.demo"], epochs=10, settings=[*sizes, *on("cuda", precision)]).held_out.accuracy[0]
        > 0.95
    )


@needs_cuda
@each_precision
def test_self_play_keeps_its_pool_across_devices(precision):
    settings = [
        "self_play={save_steps: 200, swap_steps: 100, team_change: 400, window: 2}",
        "game={env: chase, count: 16, parameters: {time_limit: 1}}",
        "hyperparameters={buffer_size: 256, batch_size: 128}",
        "network_settings={hidden_units: 8}",
    ]
    states = []
    for steps, device in ((1000, "cuda"), (2000, "cpu"), (3000, "cuda")):
        chosen = [*settings, *on(device, precision)]
        run = playfield.train("chase", settings=chosen, max_steps=steps, seed=1, run_id="duel", resume=bool(states))
        assert run.ending == "max_steps"
        states.append(training_state(run.folder)["self_play"]["pools"])
    assert states[0].keys() == states[2].keys()
    assert states[0] != states[1] != states[2]
