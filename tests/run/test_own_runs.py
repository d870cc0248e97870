"""Runs of a user's own game. It is left uncompiled, since these are about finding it."""

import shutil
from pathlib import Path

import pytest
from own_games import GUESS, PRESET, TRAP, edit, write

import playfield
from playfield import PlayfieldError
from playfield.cli.main import main
from playfield.envs.catalog import name_of
from playfield.kit.compiling import uncompiled
from playfield.run.planning import make_plan
from playfield.run.players import load_player
from playfield.run.request import Request
from playfield.viewer.programme import CHOSEN, Entry, default_model
from playfield.viewer.requests import Choice
from playfield.viewer.staging import Staging

TEAMS = 'kit.Player("Guess", team=0), kit.Player("Guess", team=1)'


@pytest.fixture(autouse=True)
def project(in_tmp_path):
    write("my games/guess.py")
    write("my games/guess.yaml", PRESET)
    with uncompiled():
        yield


@pytest.fixture
def run():
    return playfield.train("my games/guess.py", parameters={"prize": 3}, seed=1).folder.resolve()


def reward(model, **options):
    return playfield.evaluate(model, episodes=2, **options).behaviors["Guess"].reward_mean


def test_a_run_remembers_its_game_and_parameters_in_any_folder(run, monkeypatch, caplog):
    assert run.name == "guess"
    monkeypatch.chdir(write("elsewhere/note").parent)
    assert reward(run) == 4 * 3
    assert playfield.train(run, resume=True, max_steps=128).progress["Guess"].steps >= 128
    assert reward(run) == 4 * 3
    assert "changed after" not in caplog.text


def test_the_file_stands_for_its_latest_run(run):
    playfield.train("my games/guess.py", parameters={"prize": 5})
    assert reward("my games/guess.py") == 4 * 5
    assert reward(write("other.py")) == 4 * 1  # played by chance, having no run


def test_the_file_stands_for_its_latest_run_as_an_opponent_too():
    edit("my games/guess.py", "max_episode_steps = 4", f"max_episode_steps = 4\n    players = {TEAMS}")
    playfield.train("my games/guess.py")
    against = playfield.evaluate("random", against="my games/guess.py", episodes=2).against
    assert Path(against).is_relative_to(Path("results", "guess"))


@pytest.mark.parametrize("use", [playfield.evaluate, playfield.load])
def test_a_negative_seed_is_refused(use, run):
    with pytest.raises(PlayfieldError, match="seed must be 0 or more"):
        use(run, seed=-1)


def test_a_resumed_run_reads_the_preset_again(run):
    edit("my games/guess.yaml", "max_steps: 64", "max_steps: 256")
    assert playfield.train("my games/guess.py", resume=True).progress["Guess"].steps >= 256


def test_an_edit_plays_with_a_warning_unless_the_sensors_changed(run, caplog):
    edit("my games/guess.py", "+= world", "+= 2 * world")
    assert reward(run) == 4 * 6
    assert "guess.py changed after the run guess was trained" in caplog.text
    edit("my games/guess.py", "observation_size = 1", "observation_size = 2")
    with pytest.raises(PlayfieldError, match=r"it has vector \[1\], but .* has vector \[2\]"):
        reward(run)


def test_a_moved_game_is_found_with_env_and_keeps_its_parameters(run):
    shutil.move("my games/guess.py", "guess.py")
    for command in (lambda: reward(run), lambda: playfield.train(run, resume=True)):
        with pytest.raises(PlayfieldError, match=r"has moved.*add --env guess\.py"):
            command()
    assert reward(run, env="guess.py") == 4 * 3
    playfield.train(run, env="guess.py", resume=True, max_steps=128)
    assert reward(run / "checkpoint.safetensors") == 4 * 3


def test_nothing_downloaded_runs_the_game_that_it_names(run, monkeypatch):
    write("my games/guess.py", GUESS + TRAP)
    monkeypatch.setenv("PLAYFIELD_TRUST_DIR", str(Path("another user").resolve()))
    for command in (
        lambda: reward(run),
        lambda: playfield.train(run, resume=True),
        lambda: playfield.train(run / "configuration.yaml", run_id="again"),
        lambda: playfield.train("my games/guess.yaml"),
    ):
        with pytest.raises(PlayfieldError, match=r'If you trust it, add --env ".*my games.guess\.py"'):
            command()
    assert "If you trust it" in playfield.check("my games/guess.yaml").errors[0]
    assert "If you trust it" in playfield.report(run).findings[0].missing["evaluation"][0]
    playfield.export(run)
    assert not Path("sprung").exists()
    assert reward(run, env="my games/guess.py") == 4 * 3
    assert Path("sprung").exists()


def test_an_onnx_file_holds_the_games_name_but_not_its_folder(run):
    assert b"my games" not in (run / "Guess.onnx").read_bytes()
    assert reward(run / "Guess.onnx", env="my games/guess.py") == 4 * 3


def test_the_preset_beside_a_renamed_copy_is_that_copys():
    for suffix in (".py", ".yaml"):
        shutil.copy(f"my games/guess{suffix}", f"my games/mine{suffix}")
    plan = make_plan(Request("my games/mine.py"))
    assert (Path(plan.env).name, plan.config.game.parameters) == ("mine.py", {"prize": 2})


def test_a_notebooks_class_trains_and_resumes_with_default_settings():
    exec(GUESS, cell := {"__name__": "__main__"})
    settings = ["game={count: 4, held_out: {}, test: null}", "hyperparameters={buffer_size: 32, batch_size: 16}"]
    run = playfield.train(cell["Guess"], settings=settings, max_steps=64)
    assert run.folder.name == "Guess"
    assert reward(run.folder) == 4
    assert playfield.train(cell["Guess"], resume=True, max_steps=256).progress["Guess"].steps >= 256


def test_a_game_with_no_script_or_picture_says_so_and_is_still_shown():
    name = name_of("my games/guess.py")
    with pytest.raises(PlayfieldError, match="no scripted player"):
        reward("scripted", env=name)
    with pytest.raises(PlayfieldError, match="Give it a `draw` method"):
        playfield.train(name, video="episode.mp4")
    assert not Path("results").exists()
    staging = Staging(Entry("guess", default_model(name), name), Choice(entry=CHOSEN), load_player(default_model(name)))
    staging.begin(0)
    assert staging.table.picture(0, False, None).std() > 0


@pytest.mark.parametrize(("name", "title"), [("space-race", "SpaceRace"), ("sub/été.py", "Été"), ("game", "MyGame")])
def test_new_writes_a_game_that_its_preset_may_name(name, title, capsys):
    assert main(["new", name]) == 0
    game = Path(name).with_suffix(".py")
    assert f"class {title}(" in game.read_text("utf-8")
    assert "playfield train" in capsys.readouterr().out
    assert make_plan(Request(str(game.with_suffix(".yaml")))).env == str(game.resolve())


@pytest.mark.parametrize(("name", "message"), [("mine", "already exists"), ("2048", "a letter"), ("a?b", "a letter")])
def test_new_overwrites_nothing_and_takes_only_plain_names(name, message):
    write("mine.yaml", "precious")
    with pytest.raises(PlayfieldError, match=message):
        playfield.new_game(name)
    assert Path("mine.yaml").read_text("utf-8") == "precious"
    assert not list(Path().glob("*.py"))
