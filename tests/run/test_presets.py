"""That the presets and the defaults learn. The quick tier evaluates the shipped model; the slow one trains."""

import numpy as np
import pytest

import playfield
from playfield.config.reading import load_config
from playfield.envs.catalog import open_environment
from playfield.formats.events import read_scalars
from playfield.games import presets, pretrained
from playfield.run.trainers import build_arena

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def meets_the_test_score(score):
    return score.metrics["finished"] >= 0.95 and score.reward_mean >= 235


@pytest.mark.parametrize("name", presets())
def test_a_preset_loads_without_a_warning(name, caplog):
    assert load_config(presets()[name]).game.env == presets()[name].parents[1].name.replace("_", "-")
    assert not caplog.records


@pytest.mark.parametrize("name", ["car-racing", "car-racing-evolve"])
def test_a_preset_tuned_for_continuous_actions_takes_discrete_ones_too(name):
    config = load_config(presets()[name], ["env_settings.seed=1"])
    with open_environment("car-racing", config.game.count or 256, {"continuous": False}, config.game.sensing) as env:
        _, trainers = build_arena(config, env, starts={})
    assert trainers["CarRacing"].policy.to_actions(np.float32([[3]])).discrete == 3


def test_the_pretrained_racer_meets_its_preset_s_score():
    assert pretrained()["racer"][0].stat().st_size < 8_000_000
    assert meets_the_test_score(playfield.evaluate("pretrained:racer").behaviors["Racer"])
    unseen = playfield.evaluate("pretrained:racer", parameters={"track": "random"}).behaviors["Racer"]
    assert unseen.metrics["finished"] >= 0.85


def test_the_pretrained_hummingbird_meets_its_preset_s_score():
    model = "pretrained:hummingbird"
    alone = playfield.evaluate(model, episodes=20).behaviors["Hummingbird"]
    match = playfield.evaluate(model, against="scripted", episodes=100, parameters={"reaction_time": 0.25})
    assert alone.reward_mean > 80
    assert match.behaviors["Hummingbird"].metrics["won"] >= 0.9


def test_the_pretrained_runners_meet_their_preset_s_score():
    model = "pretrained:chase"

    def play(attacker, defender, **parameters):
        options = {"env": "chase", "behavior": "Attacker", "episodes": 1000, "parameters": parameters}
        scores = playfield.evaluate(attacker, against=defender, **options).behaviors
        return {name: score.metrics for name, score in scores.items()}

    games = {(one, other): play(one, other) for one in (model, "scripted") for other in (model, "scripted")}
    for opponent in (model, "scripted"):
        assert games[model, opponent]["Attacker"]["won"] > games["scripted", opponent]["Attacker"]["won"]
        assert games[opponent, model]["Defender"]["won"] > games[opponent, "scripted"]["Defender"]["won"]
    assert min(side["won"] for side in games[model, model].values()) >= 0.25
    assert (
        games[model, model]["Defender"]["camping"] < 0.25 < play(model, "scripted", camper=True)["Defender"]["camping"]
    )


def test_the_pretrained_cars_meet_their_presets_scores():
    ppo, evolved, scripted = (
        playfield.evaluate(model, env="car-racing", episodes=40).behaviors["CarRacing"]
        for model in ("pretrained:car-racing", "pretrained:car-racing-evolve", "scripted")
    )
    assert ppo.reward_mean >= 900
    assert evolved.reward_mean >= 800
    assert evolved.metrics["reversals"] <= 2 * scripted.metrics["reversals"]


def test_the_pretrained_climber_meets_its_preset_s_score():
    """The preset's score is floor 8. The tower is cut off at 20, since the rest would take twice as long again."""
    climbed = playfield.evaluate("pretrained:tower", episodes=16, parameters={"floors": 20}).behaviors["Tower"]
    assert climbed.metrics["floor"] > 17  # so it pushes blocks and avoids pits too


@pytest.mark.slow
@pytest.mark.parametrize(("preset", "steps"), [("tower", 500_000), ("tower-imitate", 150_000)])
def test_a_short_run_of_a_tower_preset_learns_to_climb(preset, steps):
    run = playfield.train(preset, seed=1, max_steps=steps, settings=["game.held_out={}", "game.test.episodes=32"])
    assert run.test.behaviors["Tower"].metrics["floor"] > 1.5  # untrained is about 0.3; processors differ


@pytest.mark.slow
@pytest.mark.parametrize("trainer", ["a2c", "ppo"])
def test_the_original_tower_agent_trains_with_either_trainer_and_its_export_plays(trainer, caplog):
    settings = [f"trainer_type={trainer}", "game.held_out={}", "game.test=null", "summary_freq=1024"]
    run = playfield.train("tower-original", seed=1, max_steps=2048, settings=settings)
    scalars = read_scalars(run.folder / "Tower")
    assert ("Policy/Epsilon" in scalars, "Losses/Curiosity Inverse Loss" in scalars) == (trainer == "ppo", True)
    assert playfield.evaluate(run.folder / "Tower.onnx", episodes=2).behaviors["Tower"].length_mean >= 100
    assert "WARNING" not in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "steps", "score"),
    [("car-racing", 500_000, 300), ("car-racing-evolve", 1_000_000, 250), ("car-racing-original", 600_000, 30)],
)
def test_a_short_run_of_a_car_racing_preset_learns_to_drive(preset, steps, score):
    briefly = ["game.held_out_interval=150000", "game.held_out.validation.episodes=16", "game.test.episodes=32"]
    run = playfield.train(preset, seed=1, max_steps=steps, settings=briefly)
    assert run.test.behaviors["CarRacing"].reward_mean > score  # untrained is under 10; processors differ


@pytest.mark.slow
def test_the_hummingbird_preset_passes_the_original_by_far():
    run = playfield.train("hummingbird", seed=1)
    assert run.test.behaviors["Hummingbird"].reward_mean > 75  # another processor trains another run from this seed


@pytest.mark.slow
def test_the_chase_preset_beats_its_untrained_sides():
    run = playfield.train("chase", seed=1, max_steps=1_500_000)
    for side, other in (("Attacker", "Defender"), ("Defender", "Attacker")):
        untrained = run.folder / other / f"{other}-0.safetensors"
        assert playfield.evaluate(run.folder, against=untrained).behaviors[side].metrics["won"] > 0.8


@pytest.mark.slow
def test_the_racer_preset_drives_the_track_it_never_saw():
    assert meets_the_test_score(playfield.train("racer", seed=2).test.behaviors["Racer"])


@pytest.mark.slow
def test_the_two_stages_drive_the_track_they_never_saw():
    playfield.train("racer-imitate", seed=1)
    assert meets_the_test_score(playfield.train("racer-refine", seed=1).test.behaviors["Racer"])
