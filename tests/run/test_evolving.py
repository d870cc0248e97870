"""Whole runs with `trainer_type: evolution`."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from lamps import EVOLUTION, GYM_LAMP, PPO, train_lamps
from runs import interrupt_at, training_state
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import playfield
from playfield import PlayfieldError
from playfield.cli.main import main
from playfield.formats.models import load_model
from playfield.learn.evolution.genomes import Genome
from playfield.run.planning import make_plan
from playfield.run.players import load_player
from playfield.run.request import Request

pytestmark = pytest.mark.usefixtures("lamps")
GENETIC = "hyperparameters.algorithm=genetic"
RESHAPING = [GENETIC, "hyperparameters.architecture_rate=1", "hyperparameters.survivors=0"]
QUICK = ["game.held_out={}", "game.test=null", "torch_settings.threads=1", *EVOLUTION]


def table(run, behavior="Watcher"):
    return np.genfromtxt(run.folder / behavior / "generations.csv", delimiter=",", names=True, ndmin=1)


def first_and_last(run, behavior="Watcher"):
    first = load_model(run.folder / behavior / f"{behavior}-0.safetensors")
    return first.policy, load_player(run.folder / "checkpoint.safetensors").models[behavior].policy


def scores(model, **options):
    return playfield.evaluate(model, episodes=12, **options).as_data()["behaviors"]


def test_the_command_evolves_cartpole_with_nothing_but_the_trainers_name(capsys):
    briefly = "--max-steps 12000 --set summary_freq=1000 --set game.test.episodes=4 --set game.held_out={}"
    assert main(f"train gym:CartPole-v1 --set trainer_type=evolution --seed 1 {briefly}".split()) == 0
    capsys.readouterr()
    assert main(["eval", "results/CartPole-v1/CartPole-v1.onnx", "--episodes", "4", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["behaviors"]["CartPole-v1"]["reward_mean"] > 60  # chance earns 22
    events = EventAccumulator("results/CartPole-v1/CartPole-v1").Reload()
    means = (events.Scalars(tag)[-1].value for tag in ("Evolution/Mean Fitness", "Environment/Cumulative Reward"))
    assert next(means) == pytest.approx(next(means))


@pytest.mark.parametrize(
    "settings",
    [
        ["network_settings.hidden_layers=[]"],
        ["hyperparameters.encoder_sigma=0.05", "hyperparameters.action_change_cost=0.1"],
        [*RESHAPING, "hyperparameters.encoder_sigma=0.05", "hyperparameters.operation_budget=1500"],
    ],
    ids=["full cma", "diagonal cma", "genetic"],
)
def test_a_run_stopped_in_mid_generation_resumes_bit_for_bit(settings, monkeypatch):
    unbroken = train_lamps(*EVOLUTION, *settings, run_id="unbroken")
    interrupt_at(monkeypatch, 1, 5, 11)  # in the first generation, as it ends, and later on
    sittings = [train_lamps(*EVOLUTION, *settings), *(playfield.train("lamps", resume=True) for _ in range(3))]
    assert [run.ending for run in sittings] == ["interrupted"] * 3 + ["max_steps"]
    assert training_state(sittings[-1].folder) == training_state(unbroken.folder)
    assert table(sittings[-1]).tolist() == table(unbroken).tolist()
    assert table(unbroken)["generation"].tolist() == [1, 2, 3, 4]


def test_a_champion_with_a_new_architecture_is_saved_exported_and_started_from():
    run = train_lamps(*EVOLUTION, *RESHAPING, "hyperparameters.generations=3", run_id="first")
    ancestor, champion = first_and_last(run)
    assert champion.design.network.widths != ancestor.design.network.widths == [16]
    assert table(run)["weights"][-1] == len(Genome.of(champion, with_encoder=False).genes)
    assert scores(run.folder / "Watcher.onnx") == scores(run.folder)
    for trainer in (EVOLUTION, PPO):
        start, _ = first_and_last(train_lamps(*trainer, initialize_from="first"))
        assert start.design.network.widths == champion.design.network.widths


@pytest.mark.parametrize("encoder_sigma", ["null", 0.1])
def test_on_the_full_image_the_encoder_changes_only_with_a_sigma(encoder_sigma):
    full = "game.sensing={grey: false, flatten: null}"
    run = train_lamps(*EVOLUTION, full, f"hyperparameters.encoder_sigma={encoder_sigma}", env=GYM_LAMP)
    first, last = first_and_last(run, "Lamp-v0")
    assert last.design.spec.sensors[0].shape == (8, 12, 3)
    before, after = (Genome.of(policy, with_encoder=True) for policy in (first, last))
    assert (before.genes != after.genes).all()
    assert (before.encoder != after.encoder).mean() == (encoder_sigma != "null")


@pytest.mark.parametrize("algorithm", ["cma", "genetic"])
def test_it_learns_from_pixels(algorithm):
    own = f"hyperparameters={{algorithm: {algorithm}, population: 30, episodes: 4, generations: 15, sigma: 0.5}}"
    network = [
        "network_settings.hidden_layers=[]",
        "network_settings.center_pixels=true",
        "network_settings.sensors=[eye]",
    ]
    run = train_lamps("trainer_type=evolution", own, *network, "game.held_out={validation: {episodes: 8}}")
    assert scores(run.folder)["Watcher"]["reward_mean"] > 0.9 * 6.5


@pytest.mark.parametrize(
    ("before", "after"),
    [(PPO, EVOLUTION), ([*PPO, "hyperparameters.shared_critic=true"], EVOLUTION), (EVOLUTION, PPO)],
)
def test_ppo_and_evolution_start_from_each_other_but_do_not_resume_each_other(before, after):
    _, source = first_and_last(train_lamps(*before, run_id="first"))
    start, end = first_and_last(train_lamps(*after, initialize_from="first"))
    seen = np.random.default_rng(0).integers(256, size=(5, 4, 6, 2), dtype=np.uint8), np.ones((5, 2), np.float32)
    expected, actual, later = (policy(policy.prepare(seen))[0] for policy in (source, start, end))
    torch.testing.assert_close((actual.mean, actual.log_softmax), (expected.mean, expected.log_softmax))
    assert not torch.equal(later.mean, actual.mean)
    kind = "ppo" if after == PPO else "evolution"
    with pytest.raises(PlayfieldError, match="another trainer_type"):
        playfield.train("lamps", run_id="first", resume=True, settings=[f"trainer_type={kind}", "hyperparameters={}"])


def test_a_run_can_go_on_with_another_algorithm_and_population():
    train_lamps(*EVOLUTION, *RESHAPING)
    changes = ["hyperparameters={algorithm: cma, population: 5, generations: 6}"]
    weights = table(playfield.train("lamps", resume=True, settings=changes))["weights"]
    assert weights[3:].tolist() == [weights[3]] * 3


def test_a_game_whose_own_preset_is_for_ppo_gets_the_defaults_for_evolution():
    config = make_plan(Request("racer", settings=["trainer_type=evolution"])).config
    assert (config.behavior("Racer").trainer_type, config.game.env, config.game.count) == ("evolution", "racer", 64)


def test_gymnasiums_masks_are_obeyed():
    """Taxi pays -10 for a forbidden action, and -1 for any other."""
    run = playfield.train("gym:Taxi-v4", settings=QUICK, parameters={"max_episode_steps": 5}, seed=1)
    assert table(run, "Taxi-v4")["worst"].tolist() == [-5] * 4


def write_config(**content):
    Path("both.yaml").write_text(json.dumps(content), encoding="utf-8")
    return "both.yaml"


def evolution(**own):
    return {"trainer_type": "evolution", "hyperparameters": {"population": 6, **own}}


@pytest.mark.slow
def test_two_behaviors_evolve_together_and_resume_together(monkeypatch):
    behaviors = {"Attacker": evolution(generations=2), "Defender": evolution(generations=4, algorithm="genetic")}
    config = write_config(game={"env": "chase", "parameters": {"time_limit": 1}}, behaviors=behaviors)
    unbroken = playfield.train(config, seed=1, run_id="unbroken")
    assert [len(table(unbroken, name)) for name in behaviors] == [2, 4]
    assert scores(unbroken.folder).keys() == behaviors.keys()
    interrupt_at(monkeypatch, 25)
    assert playfield.train(config, seed=1).ending == "interrupted"
    assert training_state(playfield.train(config, resume=True).folder) == training_state(unbroken.folder)


@pytest.mark.parametrize("defender", [{}, evolution(population=8)])
def test_behaviors_that_share_a_game_must_evolve_alike(defender):
    with pytest.raises(PlayfieldError, match="evolve together"):
        playfield.train(write_config(behaviors={"Attacker": evolution(), "Defender": defender}), env="chase")


def test_settings_for_absent_behaviors_do_not_size_the_generation():
    absent = {name: evolution(population=4) for name in ("Runner", "Walker")}
    config = write_config(default_settings=evolution(generations=1), behaviors=absent)
    assert playfield.train(config, env="gym:CartPole-v1").config.game.count == 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["hyperparameters.architecture_rate=0.1"], "architecture_rate.*only with algorithm genetic"),
        ([GENETIC, "hyperparameters.population=5"], r"population.*must exceed survivors \(5\)"),
        (["hyperparameters={population: 4096, episodes: 17}"], "episodes.*times population must be at most"),
        (["hyperparameters.sigma=0"], "sigma"),
        (["hyperparameters.learning_rate=0.1"], "learning_rate"),
        ([*RESHAPING, "first_stage={max_steps: 10}"], "first_stage needs architecture_rate 0"),
        (["self_play={}"], "self_play.*doesn't work with trainer_type evolution"),
        (["reward_signals.gail={demo_path: x}"], "gail.*doesn't work with trainer_type evolution"),
        (["network_settings.memory={}"], "memory doesn't work with trainer_type evolution"),
        (["hyperparameters.population=4096", "network_settings.hidden_layers=[4096, 4096]"], "population needs 257 GB"),
    ],
)
def test_bad_settings_are_named_before_a_folder_is_made(settings, message):
    with pytest.raises(PlayfieldError, match=message):
        train_lamps(*EVOLUTION, *settings)
    assert not Path("results").exists()


def test_the_recent_reward_of_a_large_generation_is_not_its_longest_episodes():
    settings = ["trainer_type=evolution", "hyperparameters.population=200", "game.held_out={}", "game.test=null"]
    run = playfield.train("gym:CartPole-v1", seed=1, max_steps=1, settings=settings)
    mean = np.genfromtxt(run.folder / "CartPole-v1" / "generations.csv", delimiter=",", names=True)["mean"]
    assert run.progress["CartPole-v1"].reward == pytest.approx(mean, rel=0.3)


def test_the_command_to_train_more_lifts_the_limit_on_generations(capsys):
    settings = "--set", "trainer_type=evolution", "--set", "hyperparameters.generations=1", "--set", "game.test=null"
    assert main(["train", "gym:CartPole-v1", *settings]) == 0
    assert "--set hyperparameters.generations=2" in capsys.readouterr().out
