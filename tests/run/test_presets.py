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
