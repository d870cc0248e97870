import json
from pathlib import Path

import pytest
from slips import assert_cites, write_walk

from playfield import check
from playfield.cli.main import main
from playfield.envs.catalog import game_class
from playfield.games import GAMES
from playfield.run.game_checks import playing

pytestmark = pytest.mark.usefixtures("in_tmp_path")
slow = pytest.mark.slow

BOUNDED = """def behaviors(self):
        return {"Walk": BehaviorSpec((Sensor("a", (2,), low=0, high=10),), ActionSpec(branches=(2,)))}"""


@pytest.fixture(autouse=True)
def short_play(monkeypatch):
    monkeypatch.setattr(playing, "LEAST_STEPS", 60)
    monkeypatch.setattr(playing, "_TIMING_SECONDS", 0.01)


def test_a_sound_game_is_explained(capsys):
    write_walk()
    assert main(["check", "walk.py", "--param", "prize=3", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["errors"] == found["warnings"] == []
    topics = found["explanation"]["Game walk"]
    assert topics["Walk"] == ["1 player", "senses observations: 2 values", "acts by Move: 2 choices"]
    assert topics["scripted play"][0] == "reward 3 ± 0"
    assert "(2 to 3), 0% of them truncated" in topics["scripted play"][1]  # from place 2 or 1 to place 4
    assert "to 20)" in topics["random play"][1]


def test_the_preset_beside_a_game_is_checked_and_gives_its_parameters():
    write_walk()
    preset = "game: {env: walk.py, parameters: {prize: 5}}\ndefault_settings:\n  max_steps: 100000\n"
    Path("walk.yaml").write_text(preset, encoding="utf-8")
    assert check("walk.py").explanation["Game walk"]["scripted play"][0] == "reward 5 ± 0"
    Path("walk.yaml").write_text(preset.replace("max_steps", "max_step"), encoding="utf-8")
    (error,) = check("walk.py").errors
    assert "walk.yaml, line 3" in error


def test_a_class_is_checked_and_a_bad_parameter_named():
    kind = game_class(write_walk())
    assert check(kind).ok
    assert "Did you mean 'prize'?" in check(kind, parameters={"price": 1}).errors[0]


def test_a_game_that_cannot_load_is_one_error_with_its_line(capsys):
    write_walk("# globals", "SIZE = 1 / 0")
    Path("walk.yaml").write_text("game: {env: walk.py}\ndefault_settings: {}\n", encoding="utf-8")
    assert main(["check", "walk.py", "--json"]) == 1
    (error,) = json.loads(capsys.readouterr().out)["errors"]
    assert (error["file"], error["line"]) == ("walk.py", 13)


def test_only_a_compiled_game_can_be_played():
    config = {"game": {"env": "gym:CartPole-v1"}, "default_settings": {}}
    assert check(config).ok
    assert "none can be played" in check(config, game=True).errors[0]


@pytest.mark.parametrize(
    ("changes", "text", "words"),
    [
        (("return np.arange(4.0)", "return np.random.rand(4)"), "def build_levels", "`world.levels` differs"),
        (("# attributes", BOUNDED), "frame[1] =", "frame[1] becomes 11. Sensor 'a' is declared to stay within 0 to 10"),
        (("action[0] = 1", "action[0] = 2"), "action[0] = 2", "which takes 0 to 1"),
        (("kit.disc(", "state.speed += 1; kit.disc("), "kit.disc(", "`draw` changes `state.speed`"),
        (("0.0, 1.0", "kit.uniform(state, 0, 1), 1.0"), "kit.disc(", "`draw` changes `state.random`"),
        (("# step", "state.speed = math.sqrt(state.place - 1)"), "math.sqrt", "`state.speed` becomes NaN"),
        (("# step", "rewards[0] += np.log(1.0 * state.place)"), "np.log", "A reward becomes -inf"),
        (("= state.steps", "= 1 / state.place"), "1 / state.place", "frame[1] becomes inf"),
        (("frame[1] =", "frame[2] ="), "frame[2]", "index 2 is outside `frame`, which has 2 values"),
        (("# step", "state.speed = rewards.ctypes.data % 65521"), "def step", "`state.speed` differs between two runs"),
        (("# step", "while state.place == 0: pass"), "while", "never ends"),
        (("    max_episode_steps = 20\n", ""), "def step", "holds its actions"),
        (
            ("# globals", "DRIFT = random.random()", "# step", "state.speed = DRIFT"),
            "def step",
            "`DRIFT` is different each time",
        ),
    ],
)
@slow
def test_an_error_is_found_with_its_line(changes, text, words, monkeypatch):
    monkeypatch.setattr(playing, "LONGEST", 2000)
    write_walk(*changes)
    assert_cites(check("walk.py").errors[0], text, words)


@pytest.mark.parametrize(
    ("changes", "parameters", "text", "words"),
    [
        (("observation_size = 2", "observation_size = 4"), {}, "def observe", "never gave frame[2, 3] a value"),
        pytest.param(("# step", "state.speed = 1 / state.place"), {}, "1 / state", "becomes infinite", marks=slow),
        ((), {"prize": 0}, "def step", "No reward was ever given"),
    ],
)
def test_a_doubt_is_a_warning(changes, parameters, text, words):
    write_walk(*changes)
    checked = check("walk.py", parameters=parameters)
    assert checked.ok
    (warning,) = checked.warnings
    assert_cites(warning, text, words)


@slow
@pytest.mark.parametrize("game", GAMES)
def test_the_built_in_games_pass(game, monkeypatch):
    monkeypatch.setattr(playing, "COUNT", 8)
    checked = check(game, game=True)
    assert checked.errors == checked.warnings == []
    assert "scripted play" in checked.explanation[f"Game {game}"]
