"""Whole runs with samplers and curricula."""

import json
import logging
from pathlib import Path

import pytest
from runs import interrupt_at, training_state

import playfield
from playfield import PlayfieldError
from playfield.config.reading import load_config
from playfield.formats.events import read_scalars
from playfield.kit.batch import GameBatch
from playfield.run.players import load_player

pytestmark = pytest.mark.usefixtures("in_tmp_path")

# As ML-Agents' WallJump_curriculum and 3DBall_randomize are laid out. An episode pays only timeout_reward.
RACER = """\
game: {env: racer, count: 16, parameters: {stack: 1, timeout: 0.2, obstacles: 1,
  step_reward: 0, wall_reward: 0, checkpoint_reward: 0}}
behaviors:
  Car:
    hyperparameters: {buffer_size: 256, batch_size: 128}
    network_settings: {hidden_units: 8}
    summary_freq: 512
    max_steps: 2048
environment_parameters:
  timeout_reward:
    curriculum:
      - name: Lesson0
        completion_criteria:
          measure: progress
          behavior: Car
          signal_smoothing: true
          min_lesson_length: 16
          threshold: 0.3
        value: 100.0
      - name: Lesson1
        completion_criteria: {behavior: Car, min_lesson_length: 40, threshold: 190, require_reset: true}
        value:
          sampler_type: uniform
          sampler_parameters: {min_value: 200.0, max_value: 210.0}
      - name: Lesson2
        value: 300.0
  obstacles:
    sampler_type: uniform
    sampler_parameters: {min_value: 0, max_value: 4}
  damping:
    sampler_type: gaussian
    sampler_parameters: {mean: 3, st_dev: 1}
  turn_rate:
    curriculum:
      - {name: turn_rate, value: {sampler_type: constant, sampler_parameters: {value: 90}}}
torch_settings: {threads: 1}
"""
EVOLVING = ["trainer_type=evolution", "hyperparameters={population: 8, episodes: 2}"]


def train(*settings, text=RACER, **options):
    Path("my.yaml").write_text(text, "utf-8")
    return playfield.train("my.yaml", settings=settings, **{"seed": 1, **options})


def lessons(folder):
    status = json.loads((folder / "run_logs/training_status.json").read_text())
    return {name: own["lesson_num"] for name, own in status.items() if "lesson_num" in own}


def curve(folder, tag):
    return list(read_scalars(folder / "Racer")[f"Environment/{tag}"].values())


def test_lessons_reach_the_game_and_are_reported_and_the_stored_config_repeats_them(caplog):
    with caplog.at_level(logging.INFO, "playfield"):
        run = train()
    assert curve(run.folder, "Lesson Number/timeout_reward") == [0, 1, 2, 2]
    assert curve(run.folder, "Cumulative Reward")[::3] == [100, 300]
    assert lessons(run.folder) == {"timeout_reward": 2, "obstacles": 0, "damping": 0}
    assert caplog.text.count("Parameter 'timeout_reward' is in lesson 'Lesson2' and has value '300'.") == 1
    again = playfield.train(run.folder / "configuration.yaml", run_id="again")
    assert training_state(again.folder) == training_state(run.folder)


def test_evaluation_uses_the_value_in_game_parameters_or_else_the_default():
    run = train("game.held_out={plain: {episodes: 4}}", "game.test={episodes: 4}")
    assert read_scalars(run.folder / "Racer")["Held Out/plain/Cumulative Reward"].popitem()[1] == -20
    assert run.test.behaviors["Racer"].reward_mean == -20
    parameters = load_player(run.folder).origin.parameters
    assert (parameters["obstacles"], parameters["turn_rate"], "damping" in parameters) == (1, 90, False)


def test_only_a_lesson_that_requires_it_restarts_the_games(monkeypatch):
    resets = []
    monkeypatch.setattr(GameBatch, "reset", lambda *given, real=GameBatch.reset: resets.append(real(*given)))
    train()
    assert len(resets) == 2


@pytest.mark.parametrize("settings", [[], EVOLVING], ids=["ppo", "evolution"])
def test_a_resumed_run_equals_an_unbroken_one(settings, monkeypatch):
    unbroken = train(*settings, run_id="unbroken")
    assert lessons(unbroken.folder)["timeout_reward"] == 2
    interrupt_at(monkeypatch, 13, 45, 67)  # in the first lesson, and twice in the second
    sittings = [train(*settings), *(train(resume=True) for _ in range(3))]
    assert [run.ending for run in sittings] == ["interrupted"] * 3 + ["max_steps"]
    assert training_state(sittings[-1].folder) == training_state(unbroken.folder)


def test_param_replaces_a_curriculum_and_a_first_stage_follows_its_own():
    sampled = "environment_parameters.damping={sampler_type: uniform, sampler_parameters: {min_value: 1, max_value: 2}}"
    run = train("first_stage={max_steps: 1024}", sampled, parameters={"damping": 5})
    for folder in (run.folder, run.folder / "first_stage"):
        assert (list(lessons(folder)), curve(folder, "Lesson Number/obstacles")[0]) == (
            ["timeout_reward", "obstacles"],
            0,
        )
        assert load_config(folder / "configuration.yaml").game.parameters["damping"] == 5
    assert curve(run.folder, "Cumulative Reward")[0] == 100
    assert set(curve(train(parameters={"timeout_reward": 7}).folder, "Cumulative Reward")) == {7}


def test_a_reset_for_a_lesson_may_meet_a_change_of_teams():
    criteria = "{behavior: Attacker, measure: progress, threshold: %s, require_reset: true}"
    steps = [f"{{name: a, value: 0.2, completion_criteria: {criteria % (n / 20)}}}" for n in range(19)]
    text = f"""
        game: {{env: chase, count: 16}}
        default_settings:
          max_steps: 512
          hyperparameters: {{buffer_size: 128, batch_size: 64}}
          self_play: {{save_steps: 200, swap_steps: 100, team_change: 16}}
        environment_parameters: {{time_limit: {{curriculum: [{", ".join(steps)}, {{name: b, value: 0.3}}]}}}}
    """
    run = train(text=text)
    assert (run.ending, lessons(run.folder)) == ("max_steps", {"time_limit": 19})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "behavior: Car\n",
            "behavior: Racr\n",
            "line 15: there is no behavior 'Racr' to measure. Did you mean 'Racer'",
        ),
        ("  timeout_reward:", "  spawn_angle:", "line 22: spawn_angle must be at most 180.0, not 200"),
        ("  damping:", "  ray_length:", "line 30: ray_length can't vary in racer: it changes the game's level data"),
    ],
)
def test_a_mistake_in_any_lesson_is_refused_with_its_line_before_anything_is_written(old, new, message):
    with pytest.raises(PlayfieldError, match=f"my.yaml, {message}"):
        train(text=RACER.replace(old, new))
    assert not Path("results").exists()


def test_an_easy_lesson_does_not_stop_a_run_at_its_score():
    Path("easy.yaml").write_text(
        RACER.partition("      - name: Lesson1")[0].replace("threshold: 0.3", "threshold: 0.99")
        + "      - {name: Hard, value: -1000}\n",
        "utf-8",
    )
    run = playfield.train("easy.yaml", seed=1, stop_at=50, max_steps=4096)
    assert run.progress["Racer"].steps > 4000
