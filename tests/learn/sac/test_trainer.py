"""When SAC learns, how it stops, and how it goes on."""

import threading

import numpy as np
import pytest
import yaml
from exports import HYBRID, vectors
from probes import Crowd, Probe, observing, signs, zeros
from replays import QUICK, Static, arena_for, collector_for, finish, likeliest, trained
from runs import interrupt_at, training_state

import playfield
from playfield.formats.models import weights_of
from playfield.learn.collector import Collector
from playfield.learn.optimizer import DivergenceError
from playfield.learn.sac.trainer import SAC
from playfield.spec.behavior import ActionSpec
from playfield.spec.errors import PlayfieldError

SAVED = "hyperparameters.save_replay_buffer=true"
MEMORY = "network_settings.memory={memory_size: 8, sequence_length: 4}"
RND = "reward_signals.rnd={strength: 0.01, scale_rewards: true, network_settings: {hidden_units: 4}}"


def idle(count=10):
    return Probe(zeros, lambda seen, _: (seen, 0.0), count=count)


def updates(trainer, tag="Losses/Q1 Loss"):
    return len(trainer.statistics[tag])


@pytest.mark.parametrize(("ratio", "start", "wanted"), [(10, 0, 20), (0.5, 150, 100), (2.5, 100, 40), (1, 300, 0)])
def test_there_is_an_update_for_every_so_many_steps_after_the_first(ratio, start, wanted):
    settings = f"hyperparameters.steps_per_update={ratio}", f"hyperparameters.buffer_init_steps={start}"
    assert updates(trained(idle(), "max_steps=200", *settings)) == wanted


def test_reward_signals_keep_their_own_pace():
    trainer = trained(idle(), "max_steps=200", RND, "hyperparameters.reward_signal_steps_per_update=40")
    assert (updates(trainer), updates(trainer, "Losses/RND Loss")) == (25, 5)


def test_a_buffer_smaller_than_a_batch_or_a_step_still_learns():
    assert updates(trained(idle(), "max_steps=200", "hyperparameters.buffer_size=4", MEMORY)) == 25


def test_a_linear_rate_falls_to_nothing():
    trainer = trained(idle(100), "max_steps=400", "hyperparameters.learning_rate_schedule=linear")
    assert sorted(set(trainer.statistics["Policy/Learning Rate"])) == pytest.approx([1e-10, 0.0025, 0.005, 0.0075])


def test_it_reports_under_ml_agents_tags():
    statistics = trained(Static(vectors(2), HYBRID), "max_steps=100").statistics
    of_policy = ["Entropy", "Learning Rate", "Extrinsic Value", "Discrete Entropy Coeff", "Continuous Entropy Coeff"]
    losses = [f"Losses/{name} Loss" for name in ("Policy", "Value", "Q1", "Q2")]
    assert statistics.keys() == {*losses, *(f"Policy/{name}" for name in of_policy)}
    assert statistics["Policy/Discrete Entropy Coeff"][0] == pytest.approx(0.01)


def test_a_finished_behavior_plays_on_without_learning():
    collector = collector_for(Crowd(), "max_steps=100", "network_settings.normalize=true", MEMORY)
    trainer = finish(collector)
    steps, weights, played = trainer.steps, weights_of(trainer.policy), len(collector.env.truth["Red"])
    for _ in range(30):
        collector.step()
    assert trainer.steps == steps <= played < len(collector.env.truth["Red"])
    np.testing.assert_equal(weights_of(trainer.policy), weights)


def in_background(env, *settings):
    built = arena_for(env, *settings)[1]
    random = np.random.default_rng(0)
    trainers = {name: SAC(t.policy, t.settings, t.signals, random, threaded=True) for name, t in built.items()}
    collector = Collector(env, trainers)
    collector.reset(1)
    return collector


def test_threaded_it_learns_while_the_environment_steps(monkeypatch):
    stepping = threading.Semaphore(0)

    def rule(seen, actions):
        stepping.release()
        return seen, actions.discrete[:, 0] == (seen > 0)

    collector = in_background(Probe(signs, rule, count=8), "max_steps=1600")
    trainer, overlapped = collector.actors["Probe"], []

    def learn(real=trainer._learn):
        overlapped.append(trainer.finished or stepping.acquire(timeout=20))  # only if `act` didn't wait for it
        real()

    monkeypatch.setattr(trainer, "_learn", learn)
    finish(collector)
    assert all(overlapped)
    assert updates(trainer) == 200
    assert likeliest(trainer, observing(-1, 1)).discrete.tolist() == [[0], [1]]


def test_threaded_it_misses_no_update_when_nobody_decides():
    trainer = finish(in_background(Crowd(size=5), "max_steps=300"))
    assert updates(trainer) == trainer.steps // 8


@pytest.mark.parametrize("start", [collector_for, in_background])
def test_divergence_is_reported(start):
    with pytest.raises(DivergenceError):
        finish(start(Probe(zeros, lambda seen, _: (seen, 1e38), ActionSpec(1))))


def test_an_observation_that_is_no_number_is_named():
    with pytest.raises(PlayfieldError, match=r"observed nan at .* 'number'"):
        trained(Probe(zeros, lambda seen, _: (seen + np.nan, 0.0)))


@pytest.mark.parametrize(("settings", "wanted"), [([SAVED], 100), ([], 20)])
def test_resuming_keeps_the_temperatures_and_refills_a_lost_buffer_first(settings, wanted):
    first = trained(idle(8), "max_steps=800", *settings)
    second = arena_for(idle(8), "max_steps=1600", *settings)[1]["Probe"]
    second.restore(first.snapshot(with_rollout=False))
    assert second.coach.temperatures.tolist() == first.coach.temperatures.tolist() != pytest.approx([0.01] * 2)
    collector = Collector(idle(8), {"Probe": second})
    collector.reset(2)
    assert updates(finish(collector)) == wanted  # 10 batches of 64 leave 160 steps


@pytest.mark.parametrize(
    ("settings", "fits"), [([], True), ([RND], False), (["network_settings.hidden_units=4"], False)]
)
def test_a_new_run_takes_another_s_critics_if_they_fit(settings, fits):
    first, second = trained(idle(), "max_steps=100"), arena_for(idle(), *settings)[1]["Probe"]
    wanted = first.coach.snapshot() if fits else second.coach.snapshot()
    second.start_from(first.snapshot(with_rollout=False))
    np.testing.assert_equal(second.coach.snapshot()["weights"], wanted["weights"])
    assert second.steps == 0


def race(folder, *settings, **options):
    game = {"env": "racer", "count": 8, "parameters": {"stack": 1, "timeout": 0.5}}
    own = QUICK | {"max_steps": 640, "checkpoint_interval": 200}
    (folder / "sac.yaml").write_text(yaml.safe_dump({"default_settings": own, "game": game}))
    return playfield.train("sac.yaml", settings=list(settings), seed=1, **options)


@pytest.mark.parametrize("settings", [["network_settings.normalize=true", RND], [MEMORY]])
def test_with_its_buffer_a_resumed_run_equals_an_unbroken_one(settings, in_tmp_path, monkeypatch):
    settings = [SAVED, "hyperparameters.buffer_size=150", *settings]
    unbroken = race(in_tmp_path, *settings, run_id="unbroken")
    interrupt_at(monkeypatch, 1, 45)
    sittings = [race(in_tmp_path, *settings, run_id="broken", resume=each > 0) for each in range(3)]
    assert [each.ending for each in sittings] == ["interrupted", "interrupted", "max_steps"]
    assert training_state(sittings[-1].folder) == training_state(unbroken.folder)


def test_without_its_buffer_a_run_saves_on_time_and_goes_on_in_the_same_games(in_tmp_path):
    folder = race(in_tmp_path, MEMORY, run_id="run").folder
    saved = {path.stem for path in folder.glob("Racer/Racer-*")}
    assert saved >= {f"Racer-{steps}" for steps in (200, 400, 600, 640)}
    before = training_state(folder)["behaviors"]["Racer"]["trainer"]
    race(in_tmp_path, MEMORY, "max_steps=1400", run_id="run", resume=True)
    after = training_state(folder)["behaviors"]["Racer"]["trainer"]
    assert (before["replay"], after["steps"]) == (None, 1400)
    assert after["coach"]["optimizer"]["steps"] == 80 + 15


def test_a_teacher_is_refused(in_tmp_path):
    with pytest.raises(PlayfieldError, match=r"teacher.* sac"):
        race(in_tmp_path, "teacher={share: 1}")


def test_resuming_needs_the_same_signals_and_trainer(in_tmp_path):
    race(in_tmp_path, "max_steps=100", run_id="run")
    for setting, refusal in ((RND, "other reward signals"), ("trainer_type=ppo", "another trainer_type")):
        with pytest.raises(PlayfieldError, match=refusal):
            race(in_tmp_path, setting, run_id="run", resume=True)


def test_a_preset_for_ppo_can_be_switched_to_it_and_resumed(in_tmp_path):
    settings = ["trainer_type=sac", "hyperparameters.steps_per_update=50", "game.count=8"]
    settings += ["game.held_out={}", "game.test=null"]
    playfield.train("racer", settings=[*settings, "max_steps=200"], seed=1)
    folder = playfield.train("racer", settings=["max_steps=400"], resume=True).folder
    trainer = training_state(folder)["behaviors"]["Racer"]["trainer"]
    assert (trainer["steps"], trainer["coach"]["optimizer"]["steps"]) == (400, 4)
