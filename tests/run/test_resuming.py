import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from runs import start_playfield, tiny_arguments, train_tiny, training_state
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import playfield
from playfield import PlayfieldError
from playfield.formats.archive import CHECKPOINT, load_archive
from playfield.learn.collector import Collector
from playfield.run.folder import RunFolder
from playfield.run.shelf import saved_models

pytestmark = pytest.mark.usefixtures("in_tmp_path")
FIXTURES = Path(__file__).parents[1] / "fixtures"


def curve(folder):
    return [(e.step, e.value) for e in EventAccumulator(str(folder / "Racer")).Reload().Scalars("Losses/Value Loss")]


@pytest.mark.parametrize(
    "setting",
    [
        "hyperparameters.shared_critic=true",
        "hyperparameters.shared_critic=false",
        "torch_settings.precision=bf16",
        "noise_steps=8",
    ],
)
def test_ctrl_c_saves_and_the_resumed_run_equals_an_unbroken_one(setting, monkeypatch):
    unbroken = train_tiny(setting, run_id="unbroken")
    steps = iter(range(1, 1000))

    def step(collector, real=Collector.step):
        if next(steps) in (1, 64, 150):  # at once, just after an update, and in the middle of a rollout
            signal.raise_signal(signal.SIGINT)
        return real(collector)

    monkeypatch.setattr(Collector, "step", step)
    sittings = [train_tiny(setting), *(playfield.train("racer", resume=True) for _ in range(3))]
    assert [run.ending for run in sittings] == ["interrupted"] * 3 + ["max_steps"]
    assert training_state(sittings[-1].folder) == training_state(unbroken.folder)
    assert curve(sittings[-1].folder) == curve(unbroken.folder)


class Killed(BaseException):
    """Nothing catches it, so it leaves the disk as `kill -9` would."""


def test_a_kill_at_any_write_leaves_a_run_that_resumes_exactly(monkeypatch):
    writes, fatal = [], None

    def replace(source, target, real=Path.replace):
        writes.append(target)
        if len(writes) == fatal:
            raise Killed
        return real(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    unbroken = train_tiny("keep_checkpoints=1", run_id="unbroken")
    for fatal in range(1, len(writes) + 1):
        writes.clear()
        with pytest.raises(Killed):
            train_tiny("keep_checkpoints=1", run_id=f"killed{fatal}")
        assert all(path.exists() for path in saved_models(RunFolder(Path(f"results/killed{fatal}"))).values())
        run = train_tiny("keep_checkpoints=1", run_id=f"killed{fatal}", resume=True)
        assert training_state(run.folder) == training_state(unbroken.folder)
        assert curve(run.folder) == curve(unbroken.folder)
    assert fatal > 10


@pytest.mark.parametrize("how", ["kill", "interrupt"])
def test_a_real_process_that_is_stopped_resumes_exactly(how):
    if how == "interrupt" and sys.platform == "win32":
        pytest.skip("Windows can't send Ctrl+C to a single process")
    settings = "max_steps=20000", "checkpoint_interval=1024"
    with start_playfield("train", "racer", "--seed", "1", *tiny_arguments(*settings)) as process:
        next(line for line in process.stderr if "Step: 3000." in line)
        process.kill() if how == "kill" else os.kill(process.pid, signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130 if how == "interrupt" else process.returncode != 0
    resumed = playfield.train("racer", resume=True)
    assert 0 < resumed.steps < 18_000
    assert training_state(resumed.folder) == training_state(train_tiny(*settings).folder)


def test_resuming_reads_an_edited_file_and_remembers_the_options():
    config = Path("mine.yaml")
    config.write_bytes(b"default_settings:\n  max_steps: 320\n")
    first = playfield.train(config, env="racer", parameters={"obstacles": 1}, settings=["time_horizon=320"])
    config.write_bytes(b"default_settings:\n  max_steps: 960\n")
    second = playfield.train(config, resume=True)
    assert (second.steps, second.config.game, second.config.env_settings) == (
        640,
        first.config.game,
        first.config.env_settings,
    )
    assert second.config.behavior("Racer").time_horizon == 320


def test_resuming_with_other_games_keeps_the_weights_and_the_count():
    train_tiny()
    run = playfield.train(
        "racer", resume=True, max_steps=5120, settings=["game.count=32"], parameters={"track": "straight"}
    )
    assert (run.steps, run.progress["Racer"].steps) == (1024, 5120)


def test_cars_are_not_put_back_on_a_track_that_has_since_been_edited():
    def cars(folder):
        return load_archive(folder / "checkpoint.safetensors", CHECKPOINT)["collector"]["env"]["states.steps"]

    Path("track.json").write_bytes(b'{"points": [[0, 0], [90, 0]], "closed": false}')
    train_tiny(parameters={"track": "track.json"}, max_steps=160)
    assert set(cars(playfield.train("racer", resume=True, max_steps=176).folder)) == {11}
    Path("track.json").write_bytes(b'{"points": [[0, 0], [0, 80]], "closed": false}')
    assert set(cars(playfield.train("racer", resume=True, max_steps=192).folder)) == {1}


def test_what_cannot_be_resumed_is_explained_and_left_alone():
    with pytest.raises(PlayfieldError, match="There is no run"):
        train_tiny(resume=True)
    folder = train_tiny().folder
    config = (folder / "configuration.yaml").read_bytes()
    with pytest.raises(PlayfieldError, match="hidden_units is 8 there and 16 here"):
        train_tiny("network_settings.hidden_units=16", resume=True)
    with pytest.raises(PlayfieldError, match="was trained on racer, not gym:CartPole-v1"):
        playfield.train("gym:CartPole-v1", run_id="racer", resume=True)
    checkpoint = folder / "checkpoint.safetensors"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(PlayfieldError, match=r"checkpoint\.safetensors is damaged"):
        train_tiny(resume=True)
    assert (folder / "configuration.yaml").read_bytes() == config


def test_a_run_stored_in_format_1_still_opens():
    folder = Path(shutil.copytree(FIXTURES / "run-format-1", "results/old"))
    assert "steps" in playfield.list_all()["runs"][str(folder)]
    score = playfield.evaluate(folder, episodes=20, deterministic=True).behaviors["Racer"]
    assert score.metrics["finished"] == 1
    assert train_tiny(initialize_from="old", max_steps=16).steps == 16
    before = training_state(folder)["behaviors"]["Racer"]["trainer"]
    resumed = playfield.train("racer", run_id="old", resume=True, max_steps=before["steps"] + 16 * 20)
    # Only with its unfinished rollout restored do so few steps complete an update.
    after = training_state(resumed.folder)["behaviors"]["Racer"]["trainer"]
    assert after["optimizer"]["steps"] > before["optimizer"]["steps"]


def test_resuming_without_an_id_finds_the_target_s_own_run():
    for name in ("exp", "exp-2"):
        Path(f"{name}.yaml").write_bytes(b"default_settings: {max_steps: 160}")
        playfield.train(f"{name}.yaml", env="racer")
    playfield.train("exp.yaml", env="racer", run_id="group/exp")
    assert playfield.train("exp.yaml", resume=True).folder == Path("results/exp")


def test_resuming_several_seeds_starts_those_that_had_not_begun():
    train_tiny(suffix="-seed1")
    assert [train_tiny(suffix=f"-seed{seed}", seed=seed, resume=True).steps for seed in (1, 2)] == [0, 4096]


def test_a_best_score_is_forgotten_when_the_held_out_set_changes():
    train_tiny("game.held_out={exam: {episodes: 2}}", max_steps=2048)
    harder = "game.held_out.exam.parameters={timeout_reward: -1000}"
    run = playfield.train("racer", resume=True, max_steps=4096, settings=[harder])
    assert RunFolder(run.folder).read_log("training_status")["Racer"]["best_checkpoint"]["steps"] == 4096
