import os
import signal
from pathlib import Path

import pytest
from players import BUSY, free_port, is_running, needs_builds, player_log, train_on
from runs import interrupt_at
from stand_in import make_build, read_log
from stand_in.faults import FAULTS

import playfield
from playfield import PlayfieldError
from playfield.formats.archive import CHECKPOINT, load_archive

pytestmark = [needs_builds, pytest.mark.usefixtures("in_tmp_path")]


def hurry(monkeypatch):
    """Time runs out once the player has written its last line, however slow the machine is."""

    def now():
        now.seconds += 1000 * any(read_log(log, "fault") for log in Path("results").glob("*/run_logs/Player-0.log"))
        return now.seconds

    now.seconds = 0
    monkeypatch.setattr("playfield.envs.unity.player.time", type("Time", (), {"monotonic": now}))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("die", r"Player 0 \(Game.x86_64\) exited with status 3 in step 40\."),
        ("stall", r"was silent for 60 s in step 40\. If it is only slow, raise --timeout-wait"),
        ("stop", r"quit in step 40\."),
        ("nan", r"sent nan as value 1 of the sensor 'aim' for agent -?\d+ of Early in step 40\."),
        ("nan-reward", r"sent nan as a reward for agent -?\d+ of Early in step 40\."),
    ],
)
def test_a_failure_is_named_with_the_log_and_the_run_is_saved(monkeypatch, fault, message):
    if fault == "stall":
        hurry(monkeypatch)
    with pytest.raises(PlayfieldError, match=message) as raised:
        train_on("busy", "--fault", fault, "--after", 40, unity={"max_lifetime_restarts": 0})
    assert FAULTS[fault] in str(raised.value)
    assert "The run is saved in results/run" in str(raised.value)
    assert playfield.export("results/run") == [Path(f"results/run/{name}.onnx") for name in ("Early", "Late")]
    assert list(Path("results/run/Early").glob("Early-[1-9]*.onnx"))
    assert not is_running()


def test_a_player_that_never_connects_is_named_and_killed_and_costs_no_earlier_run(monkeypatch):
    Path("results/run/run_logs").mkdir(parents=True)
    Path("results/run/precious").touch()
    hurry(monkeypatch)
    for run_id in ("run", "other"):
        with pytest.raises(PlayfieldError, match=r"(?s)silent for 60 s before connecting.*never connects, on purpose"):
            train_on("busy", "--fault", "never-connect", force=True, run_id=run_id)
    assert not is_running(run="other")
    assert Path("results/run/precious").exists()


def test_a_program_that_fails_before_its_log_is_quoted():
    build = make_build(".", "busy")
    build.write_text("#!/bin/sh\necho 'UnityPlayer.so: not found' >&2\nexit 127\n", encoding="utf-8")
    with pytest.raises(PlayfieldError, match=r"(?s)status 127 before connecting.*UnityPlayer.so: not found"):
        playfield.train(BUSY, env=build, unity={"base_port": free_port()})
    build.chmod(0o644)
    with pytest.raises(PlayfieldError, match=r"chmod \+x"):
        playfield.train(BUSY, env=build, unity={"base_port": free_port()})


def test_a_player_that_dies_is_restarted_with_its_settings_and_another_seed(caplog):
    options = ["--fault", "die", "--after", 40, "--once", "died", "--append-log"]
    run = train_on("busy", *options, max_steps=800, parameters={"prize": 3})
    assert run.ending == "max_steps"
    assert "exited with status 3 in step 40" in caplog.text
    assert read_log("results/run/run_logs/Player-0-prev.log", "fault")
    assert [each["value"] for each in player_log("parameter")] == [3]
    assert player_log("welcome")[0]["seed"] == 2
    assert player_log("engine")


def test_restarts_are_limited_and_the_other_players_leave_too():
    with pytest.raises(PlayfieldError, match=r"restarted 1 time\."):
        train_on("busy", "--fault", "die", "--after", 30, max_steps=10**6, unity={"num_envs": 2})
    assert not any(player_log("start", player) and is_running(player) for player in range(2))


def test_a_model_that_cannot_be_exported_does_not_cost_the_checkpoint(monkeypatch):
    monkeypatch.setattr("playfield.run.exporting.TOLERANCE", -1)
    with pytest.raises(PlayfieldError, match="wasn't written"):
        train_on("busy", max_steps=300)
    assert load_archive(Path("results/run/checkpoint.safetensors"), CHECKPOINT)["behaviors"]["Late"]["trainer"]["steps"]


def test_closing_the_terminal_saves(monkeypatch):
    monkeypatch.setattr("signal.raise_signal", lambda _: os.kill(os.getpid(), signal.SIGHUP))
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    interrupt_at(monkeypatch, 200)
    try:
        assert train_on("busy", max_steps=10**6).ending == "interrupted"
    finally:
        signal.signal(signal.SIGHUP, before)
    assert Path("results/run/checkpoint.safetensors").exists()


def test_ctrl_c_saves_and_dismisses_the_player(monkeypatch):
    monkeypatch.setattr("playfield.envs.unity.environment._PATIENCE", 30)  # so that each step has news
    interrupt_at(monkeypatch, 50)
    run = train_on("busy", max_steps=10**6)
    assert (run.ending, Path("results/run/Early.onnx").exists()) == ("interrupted", True)
    assert player_log("exit") == [{"event": "exit", "reason": "the trainer sent status 400"}]
