import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from runs import tiny_arguments, training_state

from playfield.cli.main import main

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def test_piped_training_prints_plain_lines_and_a_summary(capsys):
    assert main(["train", "racer", *tiny_arguments("game.test={episodes: 2}")]) == 0
    out, err = capsys.readouterr()
    assert "[INFO] Racer. Step: 2000. Time Elapsed: " in err
    assert "\x1b" not in out + err
    assert "Finished: 4,096 steps" in out
    assert "over 2 episodes" in out


@pytest.mark.skipif(sys.platform == "win32", reason="splits the commands as a POSIX shell does")
def test_the_suggested_commands_work_whatever_the_names(capsys):
    main(["train", "racer", "--run-id", "my rün; [b]$x", "--results-dir", "all runs", *tiny_arguments()])
    lines = capsys.readouterr().out.partition("Next:\n")[2].splitlines()
    watch, film, _, more = (shlex.split(line[18:])[1:] for line in lines)
    assert watch == ["watch", "all runs/my rün; [b]$x"]
    assert main([*film, "--episodes", "1"]) == main(more) == 0
    assert Path("all runs/my rün; [b]$x/episode.mp4").exists()
    assert "at step 8,192" in capsys.readouterr().out


def test_a_terminal_gets_a_live_bar_in_place_of_the_lines(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    main(["train", "racer", *tiny_arguments()])
    err = capsys.readouterr().err
    assert "4,096 steps" in err
    assert "Time Elapsed" not in err


def test_seeds_make_a_run_each(capsys):
    main(["train", "racer", "--seeds", "1,2", *tiny_arguments()])
    assert "Across 2 seeds" in capsys.readouterr().out
    main(["train", "racer", "--seed", "2", *tiny_arguments()])
    one, two, alone = (training_state(Path("results", name)) for name in ("racer-seed1", "racer-seed2", "racer"))
    assert one != two == alone
    capsys.readouterr()
    main(["list", "--json"])
    listed = json.loads(capsys.readouterr().out)
    assert len(listed["runs"]) == 3
    assert "racer" in listed["games"].keys() & listed["presets"].keys()


def test_json_is_all_that_eval_prints(capsys):
    main(
        ["eval", "scripted", "--env", "racer", "--param", "track=[straight, circle-left]", "--episodes", "7", "--json"]
    )
    racer = json.loads(capsys.readouterr().out)["behaviors"]["Racer"]
    assert racer.keys() == {"episodes", "reward_mean", "reward_std", "length_mean", "metrics"}
    assert (racer["episodes"], racer["metrics"]["finished"]) == (7, 1)
    assert racer["reward_mean"] == pytest.approx(295 - 0.05 * racer["length_mean"], abs=1e-3)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train racr", "Did you mean 'racer'?"),
        ("train CartPole-v1", "gym:ID"),
        ("train gym:CartPol-v1", "CartPole"),
        ("train missing.yaml", "no such file"),
        ("train racer --set learning_rate=1", "hyperparameters.learning_rate"),
        ("train racer --param track=tset", "Did you mean 'test'?"),
        ("train racer --param obstacles", "NAME=VALUE"),
        ("train racer --param first_level=x", "first_level must be a whole number"),
        ("train racer --resume --force", "Choose one"),
        ("train racer --initialize-from nothing", "no run or model"),
        ("train racer --video clip.xyz", ".mp4"),
        ("train racer --set network_settings.hidden_units=65536", "the limit is"),
        ("eval scripted", "--env"),
        ("eval scripted --env gym:CartPole-v1", "no scripted player"),
        ("eval random --env racer --episodes 0", "episodes must be"),
        ("eval random --env racer --csv .", "it is a folder"),
        ("train racer --video .", ".mp4"),
        ("eval .", "There is no run"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(command, message, capsys, tmp_path):
    assert main(command.split()) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_misspelt_option_gets_a_suggestion(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["train", "racer", "--resmue"])
    assert "Did you mean '--resume'?" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["--help", "list"])
def test_quick_commands_import_nothing_heavy(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "playfield", command]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"torch", "numba", "pydantic", "rich"}
