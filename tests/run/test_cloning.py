import json
import signal
from pathlib import Path

import numpy as np
import pytest
from probes import Probe, observing
from runs import TINY, train_tiny, training_state

import playfield
from playfield import PlayfieldError
from playfield.cli.main import main
from playfield.formats.demo_writing import write_demo
from playfield.formats.demos import read_demos
from playfield.learn.collector import Actor, Collector
from playfield.learn.recording import record
from playfield.run.players import load_player
from playfield.spec.behavior import ActionSpec
from playfield.spec.steps import Actions

pytestmark = pytest.mark.usefixtures("in_tmp_path")
SAMPLES = Path(__file__).parents[3] / "shared/samples"
IMITATING = [
    "behavioral_cloning={demo_path: scripted, steps: 3000, samples_per_update: 512}",
    "reward_signals.gail={demo_path: scripted, use_actions: true, use_vail: true, network_settings: {hidden_units: 8}}",
    "game.scripted_demo={episodes: 3, noise: 0.1}",
]


class Player(Actor):
    """Its continuous action and first choice follow the observation. Its second choice is a coin toss."""

    random = np.random.default_rng(0)

    def act(self, decisions):
        seen = decisions.observations[0]
        return Actions(0.8 * seen, np.hstack([seen > 0, self.random.integers(2, size=seen.shape)]))


@pytest.fixture
def demo():
    def anywhere(random, count):
        return random.uniform(-1, 1, count)

    probe = Probe(anywhere, lambda seen, _: (seen / 2, 0.0), ActionSpec(1, (2, 2)), length=2)
    write_demo(Path("shown.demo"), record(probe, "Probe", {"Probe": Player()}, episodes=1500, seed=0))
    return "shown.demo"


def test_a_clone_acts_at_the_demonstrated_size_and_reports_honest_accuracy(demo, capsys):
    assert main(["clone", demo, "--seed", "1", "--set", "network_settings.hidden_units=32", "--json"]) == 0
    held_out = json.loads(capsys.readouterr().out)["held_out"]
    assert held_out["steps"] == 300
    assert held_out["accuracy"] == pytest.approx([1, 0.5], abs=0.08)
    assert held_out["error"][0] < 0.02
    policy = load_player("results/clone").models["Probe"].policy
    distribution, _ = policy(policy.prepare(observing(-0.5, 0.9)))
    assert policy.to_actions(distribution.mode().detach().numpy().T).continuous[:, 0] == pytest.approx(
        [-0.4, 0.72], abs=0.03
    )
    assert distribution.log_std.exp().item() / 3 == pytest.approx(0.05)
    assert Path("results/clone/Probe.onnx").exists()


def test_a_clone_of_the_scripted_driver_drives_and_starts_a_run():
    main(["demo", "record", "scripted", "--env", "racer", "-o", "laps.demo"])
    cloned = playfield.clone(["laps.demo"], seed=1, epochs=8)
    assert playfield.evaluate(cloned.folder, env="racer", episodes=50).behaviors["Racer"].metrics["finished"] >= 0.8
    run = playfield.train("racer", initialize_from="clone", max_steps=16, settings=TINY[:3])
    assert playfield.evaluate(run.folder, episodes=50).behaviors["Racer"].metrics["finished"] >= 0.8


def test_cloning_twice_keeps_the_first_result(demo):
    options = {"epochs": 1, "settings": ["network_settings.hidden_units=4"]}
    assert [playfield.clone([demo], **options).folder.name for _ in range(2)] == ["clone", "clone-2"]
    with pytest.raises(PlayfieldError, match="already exists"):
        playfield.clone([demo], run_id="clone", **options)


def test_a_demo_that_does_not_fit_is_compared_sensor_by_sensor(demo):
    with pytest.raises(PlayfieldError, match=r"sensor 0: it has vector \[1\], but racer has vector \[405\]"):
        playfield.train("racer-imitate", demo=demo)
    with pytest.raises(PlayfieldError, match="has neither"):
        playfield.train("racer", demo=demo)
    assert not Path("results").exists()


@pytest.mark.parametrize("stop", [40, 300], ids=["in the first stage", "in the second"])
def test_two_stages_of_imitation_resume_exactly(stop, monkeypatch):
    settings = *IMITATING, "first_stage={reward_signals: {extrinsic: {strength: 3}}}"
    unbroken = train_tiny(*settings, run_id="unbroken")
    assert unbroken.steps == 2 * 4096
    assert "strength: 3.0" in (unbroken.folder / "first_stage/configuration.yaml").read_text("utf-8")
    assert training_state(unbroken.folder) != training_state(train_tiny(*IMITATING, run_id="one stage").folder)
    steps = iter(range(10_000))

    def step(collector, real=Collector.step):
        if "PPO" in repr(collector.actors) and next(steps) == stop:
            signal.raise_signal(signal.SIGINT)
        return real(collector)

    monkeypatch.setattr(Collector, "step", step)
    assert train_tiny(*settings).ending == "interrupted"
    assert training_state(playfield.train("racer", resume=True).folder) == training_state(unbroken.folder)


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the sample files")
def test_a_real_recording_is_cloned_at_its_size():
    path = SAMPLES / "wild/demos/06.demo"
    shown = read_demos(path)
    policy = load_player(playfield.clone([path], seed=1).folder).models[shown.name].policy
    means = policy(policy.prepare([values[shown.acted] for values in shown.observations]))[0].mode()
    cloned, wanted = policy.to_actions(means.detach().numpy().T).continuous, shown.actions.continuous[shown.acted]
    assert (cloned * wanted).sum() / (cloned * cloned).sum() == pytest.approx(1, abs=0.2)  # it would be 3 in ML-Agents


def test_a_clone_is_not_resumed_from_nothing(demo):
    playfield.clone([demo], run_id="mine", epochs=1)
    with pytest.raises(PlayfieldError, match="--initialize-from"):
        playfield.train("racer", run_id="mine", resume=True)


def test_the_second_stage_starts_from_the_latest_first_or_its_own_seed_s():
    quick = {"max_steps": 16, "settings": ["game.test=null", "game.held_out={}", "game.scripted_demo.episodes=1"]}
    for suffix in ("", "", "-seed7"):
        playfield.train("racer-imitate", suffix=suffix, **quick)
    runs = [playfield.train("racer-refine", suffix=suffix, **quick) for suffix in ("", "-seed7")]
    assert [run.config.checkpoint_settings.initialize_from for run in runs] == [
        "racer-imitate-2",
        "racer-imitate-seed7",
    ]


def test_a_first_stage_cannot_change_the_network():
    with pytest.raises(PlayfieldError, match=r"can't change network_settings\.activation"):
        train_tiny("first_stage={network_settings: {activation: tanh}}")
