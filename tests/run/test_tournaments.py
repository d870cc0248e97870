import json
import math
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from contests import train_contest
from PIL import Image

import playfield
from playfield import PlayfieldError
from playfield.cli.main import main
from playfield.cli.tournament import describe
from playfield.learn.episodes import Episode
from playfield.run.charts import draw_tournament
from playfield.run.matches import Match
from playfield.run.scores import Score
from playfield.run.stored import Checkpoint
from playfield.run.tournaments import Tournament

RACER_RUN = Path(__file__).parents[1] / "fixtures" / "run-format-1"


@pytest.fixture(scope="module")
def chase(tmp_path_factory):
    return train_contest("chase", tmp_path_factory.mktemp("results"))


@pytest.fixture(scope="module")
def birds(tmp_path_factory):
    return train_contest("hummingbird", tmp_path_factory.mktemp("results"))


def worked(home="Attacker"):
    rows, columns = [Checkpoint(home, steps, Path()) for steps in (0, 1_500_000)], [Checkpoint("Defender", 20, Path())]
    return Tournament(Path("run"), "chase", {}, rows, columns, np.array([[[1, 2, 6]], [[9, 0, 0]]]), kept=2)


def decide_by(monkeypatch, rule):
    """Have `rule(steps, opponent's steps)` give the home side's outcomes."""

    def between(match, player, opponent):
        outcomes = rule(player.origin.steps, opponent.origin.steps)
        return Score([Episode(0, 0.0, 1, None, outcome, {}) for outcome in outcomes])

    monkeypatch.setattr(Match, "between", between)


def test_draws_count_half_and_both_sides_share_a_scale():
    assert worked().win_rates.tolist() == [[2 / 9], [1]]
    weak, strong, defender = worked().ratings.values()
    assert weak - defender == pytest.approx(400 * math.log10(2.5 / 7.5))
    assert strong - defender == pytest.approx(400 * math.log10(9.5 / 0.5))


def test_the_table():
    assert [line.split() for line in describe(worked()).splitlines()[2:]] == [
        ["20", "Rating"],
        ["0", "22%", "902"],
        ["1.5M", "100%", "1605"],
        ["Rating", "1093"],
    ]


def test_names_in_a_picture_stay_text(tmp_path):
    name = r"_$\frac{$ <b>&鳥"
    draw_tournament(worked(name), tmp_path / "t.svg")
    texts = list(ElementTree.parse(tmp_path / "t.svg").getroot().itertext())
    assert {name, "22%", "100%", "1605"} <= {*texts}


def test_a_pair_plays_as_eval_plays_it(chase, capsys, tmp_path):
    options = ["--episodes", "40", "--seed", "3", "--checkpoints", "2", "--param", "time_limit=6"]
    assert main(["tournament", str(chase), *options, "--json", "--picture", str(tmp_path / "t.png")]) == 0
    data = json.loads(capsys.readouterr().out)
    assert [(row["behavior"], row["steps"]) for row in data["rows"]] == [("Attacker", 0), ("Attacker", 768)]
    attacker, defender = chase / "Attacker/Attacker-768.safetensors", chase / "Defender/Defender-0.safetensors"
    alone = playfield.evaluate(attacker, against=defender, episodes=40, seed=3, parameters={"time_limit": 6})
    outcomes = [episode.outcome for episode in alone.behaviors["Attacker"].episodes]
    assert [data[kind][1][0] for kind in ("wins", "draws", "losses")] == [outcomes.count(each) for each in (1, 0, -1)]
    with Image.open(tmp_path / "t.png") as picture:
        assert picture.width > 1000


def test_rows_are_the_home_side(chase, monkeypatch):
    decide_by(monkeypatch, lambda own, other: [np.sign(own - other)])
    result = playfield.tournament(chase, episodes=1, checkpoints=3)
    assert result.win_rates.tolist() == [[0.5, 0, 0], [1, 0.5, 0], [1, 1, 0.5]]
    assert "3 of the 4 checkpoints" in result.summary


def test_like_teams_play_from_both_sides(birds):
    data = playfield.tournament(birds, episodes=4, checkpoints=2).as_data()
    assert data["parameters"]["match"] is True
    assert data["rows"] == data["columns"]
    assert (np.array(data["wins"]) + data["draws"] + data["losses"]).tolist() == [[0, 4], [4, 0]]
    assert data["win_rates"][0][0] is None


def test_a_round_robin_cancels_the_advantage_of_a_side(birds, monkeypatch):
    decide_by(monkeypatch, lambda own, other: [1, np.sign(own - other)])  # home always wins the first
    result = playfield.tournament(birds, episodes=4, checkpoints=2)
    assert result.results[1, 0].tolist() == [3, 0, 1]
    first, last = result.ratings.values()
    assert last - first == pytest.approx(400 * math.log10(3.5 / 1.5))


def test_one_checkpoint_has_nobody_to_play(birds, tmp_path):
    for path in sorted(shutil.copytree(birds, tmp_path / "run").glob("*/Hummingbird-*"))[1:]:
        path.unlink()
    with pytest.raises(PlayfieldError, match="only one checkpoint"):
        playfield.tournament(tmp_path / "run")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"run": RACER_RUN}, "racer has no opposing teams"),
        ({"run": "nothing"}, "no run at 'nothing'"),
        ({"episodes": 0}, "episodes must be"),
        ({"checkpoints": 1}, "2 or more"),
        ({"picture": "t.jpg"}, "what kind of picture"),
        ({"parameters": {"sihgt": True}}, "Did you mean 'sight'"),
        ({"env": "hummingbird"}, "no models for Hummingbird"),
    ],
)
def test_bad_input_is_refused_before_any_match(chase, monkeypatch, in_tmp_path, options, message):
    decide_by(monkeypatch, lambda *_: pytest.fail("a match was played"))
    with pytest.raises(PlayfieldError, match=message):
        playfield.tournament(**{"run": chase, **options})
