"""The example games are learnt, and the pages about writing games hold code that works."""

import re
import shlex
import shutil
import textwrap
from pathlib import Path

import numpy as np
import pytest

import playfield
from playfield.cli.main import main
from playfield.envs.catalog import name_of, open_environment

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.usefixtures("in_tmp_path")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def score(model, **options):
    return next(iter(playfield.evaluate(model, episodes=200, **options).behaviors.values()))


def test_the_tutorials_game_is_the_example_and_is_short():
    game = blocks("tutorial.md", "python")[0]
    assert game == (ROOT / "examples/juggler.py").read_text("utf-8")
    assert len(game.splitlines()) < 80
    assert playfield.new_game("juggler").preset.read_text("utf-8") == (ROOT / "examples/juggler.yaml").read_text(
        "utf-8"
    )


@pytest.mark.slow
def test_the_tutorial_works_as_written(monkeypatch):
    game, script = blocks("tutorial.md", "python")
    commands = [shlex.split(line)[1:] for block in blocks("tutorial.md", "sh") for line in block.splitlines()]
    monkeypatch.setattr("playfield.viewer.launching._serve", lambda *_: None)  # it would wait for Ctrl+C
    for number, command in enumerate(commands):
        if number == 2:
            Path("juggler.py").write_text(game, "utf-8")
        is_short = "--run-id" in command
        assert main(command + ["--seed", "1"] * (command[0] == "train") + ["--max-steps", "2e4"] * is_short) == 0
    assert score("results/juggler").reward_mean > 1.4 * score("scripted", env="juggler.py").reward_mean
    assert all(Path(name).stat().st_size for name in ("juggler.mp4", "juggler.onnx", "report.html"))
    monkeypatch.syspath_prepend(Path.cwd())
    Path("juggler.yaml").write_text(Path("juggler.yaml").read_text("utf-8").replace("2_000_000", "20_000"), "utf-8")
    exec(script, namespace := {})
    assert namespace["run"].config.game.parameters == {"paddle_speed": 0.04}


@pytest.mark.slow
def test_the_game_that_new_writes_is_learnt():
    run = playfield.train(playfield.new_game("coins").game, seed=1, max_steps=1_000_000)
    assert run.test.behaviors["Coins"].reward_mean > 0.8 * score("scripted", env="coins.py").reward_mean


@pytest.mark.slow
def test_the_references_first_game_is_learnt_from_a_notebook_with_no_config():
    exec(blocks("writing-games.md", "python")[0], cell := {"__name__": "__main__"})
    run = playfield.train(cell["Target"], seed=1, max_steps=300_000)
    assert score(run.folder).reward_mean > score("random", env=cell["Target"]).reward_mean / 3  # both are costs


@pytest.mark.slow
def test_the_references_pieces_make_one_game():
    _, state, actions, parameters, cheap_level, levels, _, _ = blocks("writing-games.md", "python")
    reset = cheap_level + "state.seen[1] = True\nstate.rocks[3].x = walls.sum()\n"
    methods = """
fields += [("goal", float), ("seen", bool, 2)]
observation_size = 4

@staticmethod
def step(state, world, actions, rewards):
    return kit.PLAYING

@staticmethod
def observe(state, world, player, frame):
    frame[0], frame[1], frame[2], frame[3] = state.goal, state.rocks[3].x, state.seen[1], world.rules.wind
"""
    body = state + actions + parameters + levels + textwrap.indent(reset, "    ") + methods
    header = "from typing import Literal\nimport numpy as np\nfrom playfield import kit\nclass Maze(kit.Game):\n"
    Path("maze.py").write_text(header + textwrap.indent(body, "    "), "utf-8")
    env = open_environment(name_of("maze.py"), 2, {"wind": "gusts", "first_level": 7, "levels": 1})
    first, second = env.reset(0)["Maze"].decisions.observations[0].tolist()
    assert first == second
    assert first[1:] == [(np.random.default_rng(7).random((16, 16)) < 0.2).sum(), 1, 1]


@pytest.mark.slow
def test_sumo_learns_by_self_play_to_beat_players_that_it_never_met():
    for name in ("sumo.py", "sumo.yaml"):
        shutil.copy(ROOT / "examples" / name, name)
    run = playfield.train("sumo.py", seed=1)
    assert score(run.folder, against="random").metrics["won"] > 0.95
    assert score(run.folder, against="scripted").metrics["won"] > 0.6
