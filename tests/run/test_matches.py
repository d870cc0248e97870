import csv
import json
from pathlib import Path

import av
import pytest

import playfield
from playfield import PlayfieldError
from playfield.cli.main import main
from playfield.games import pretrained

pytestmark = pytest.mark.usefixtures("in_tmp_path")
QUICK_MATCH = {"match_nectar": 1, "countdown": 0, "match_time": 5}


def wins(evaluation):
    return {name: score.metrics["won"] for name, score in evaluation.behaviors.items()}


@pytest.mark.parametrize(("behavior", "other"), [("Attacker", "Defender"), ("Defender", "Attacker")])
def test_the_model_plays_the_behavior_named_and_its_opponent_the_other(behavior, other):
    won = wins(playfield.evaluate("scripted", against="random", behavior=behavior, env="chase"))
    assert won[behavior] > 0.9
    assert won[other] < 0.1


@pytest.mark.parametrize(("model", "against", "won"), [("scripted", "random", 1), ("random", "scripted", 0)])
def test_of_like_teams_the_model_s_goes_by_the_plain_name(model, against, won):
    evaluation = playfield.evaluate(model, against=against, env="hummingbird", episodes=10, parameters=QUICK_MATCH)
    assert wins(evaluation) == {"Hummingbird": won, "Hummingbird?team=1": 1 - won}


def test_a_model_of_one_side_needs_no_behavior_and_names_the_game():
    _, defender = pretrained()["chase"]
    named = wins(playfield.evaluate("pretrained:chase", against="scripted", behavior="Defender"))
    assert wins(playfield.evaluate(defender, against="scripted")) == named
    assert wins(playfield.evaluate("scripted", against=defender)) == named


def test_an_exported_side_plays_too():
    (path,) = playfield.export("pretrained:chase", behavior="Attacker")
    options = {"against": "scripted", "behavior": "Attacker", "deterministic": True}
    expected = wins(playfield.evaluate("pretrained:chase", **options))
    assert wins(playfield.evaluate(path, **options)) == pytest.approx(expected, abs=0.05)


def test_the_command_prints_tables_and_films_the_match(capsys):
    words = (
        "eval scripted --against random --behavior Attacker --env chase --episodes 3 --json --csv a.csv --video a.mp4"
    )
    assert main(words.split()) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["against"], list(printed["behaviors"])) == ("random", ["Attacker", "Defender"])
    rows = list(csv.DictReader(Path("a.csv").read_text("utf-8").splitlines()))
    assert [row["behavior"] for row in rows] == ["Attacker"] * 3 + ["Defender"] * 3
    with av.open("a.mp4") as video:
        assert sum(1 for _ in video.decode(video=0)) > int(rows[0]["length"])  # it shows the ending too


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"env": "chase", "against": "random"}, "--behavior Attacker or Defender"),
        ({"env": "chase", "against": "random", "behavior": "Atacker"}, "Did you mean 'Attacker'"),
        ({"env": "chase", "behavior": "Attacker"}, "--against"),
        ({"env": "racer", "against": "random"}, "racer has no opposing teams"),
        ({"env": "gym:CartPole-v1", "against": "random"}, "no opposing teams"),
        ({"env": "hummingbird", "against": "pretrained:racer"}, "pretrained:racer"),
    ],
)
def test_a_match_that_cannot_be_played_says_why(options, message):
    with pytest.raises(PlayfieldError, match=message):
        playfield.evaluate("scripted", **options)


def test_a_model_of_one_side_is_told_that_it_needs_an_opponent():
    with pytest.raises(PlayfieldError, match=r"no model for Defender.*--against"):
        playfield.evaluate(pretrained()["chase"][0])
