"""That the presets and the defaults learn. The quick tier evaluates the shipped model; the slow one trains."""

import pytest

import playfield
from playfield.config.reading import load_config
from playfield.games import presets, pretrained

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def meets_the_test_score(score):
    return score.metrics["finished"] >= 0.95 and score.reward_mean >= 235


@pytest.mark.parametrize("name", presets())
def test_a_preset_loads_without_a_warning(name, caplog):
    assert load_config(presets()[name]).game.env == name.partition("-")[0]
    assert not caplog.records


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


@pytest.mark.slow
@pytest.mark.parametrize(("env", "score"), [("CartPole-v1", 475), ("Pendulum-v1", -200)])
def test_the_defaults_solve_the_classics(env, score):
    assert playfield.train(f"gym:{env}", seed=1).test.behaviors[env].reward_mean >= score
