import logging
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from clusters import family
from sweeps import RATE, write_match

import playfield
from playfield.cli.main import main
from playfield.run.sweeps.record import Record

RECORD, WINNER = Path("results/match-sweep/sweep.json"), Path("results/match-sweep/winner.yaml")
pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_tmp_path")]


class InterruptAfter(logging.Handler):
    def __init__(self, trials):
        super().__init__()
        self.left = trials

    def emit(self, record):
        self.left -= record.getMessage().startswith(("Trial", "The original"))
        if self.left == 0:
            self.left -= 1
            signal.raise_signal(signal.SIGINT)


def test_two_nodes_sweep_a_users_game_through_failures_and_an_interrupt(two_nodes, capsys, monkeypatch):
    """With this seed, trials 3 and 4 learn well, 5 and 6 raise, and 7 and 8 learn next to nothing."""
    write_match()
    (guests := Path("guests").resolve()).mkdir()
    command = ["sweep", "match.py", "--address", two_nodes, "--seed", "214", "--param", f"guests={guests}"]
    command += ["--vary", "learning_rate=1e-4..0.1:log", "--vary", "prize=1..50", "--vary", "fault=none,raises,fine"]
    with monkeypatch.context() as patched:
        patched.setattr(logging.getLogger("playfield"), "handlers", [InterruptAfter(4)])
        assert main([*command, "--trials", "10"]) == 130
    before = Record.read(RECORD).trials
    assert 4 <= len(before) < 10
    assert not WINNER.exists()

    assert main([*command, "--resume", "--trials", "16", "--finalists", "2", "--final-seeds", "4"]) == 0
    record = Record.read(RECORD)
    assert record.trials[: len(before)] == before
    assert sorted(trial.number for trial in record.trials) == list(range(1, 17))
    assert {trial.ending for trial in record.trials} == {"finished", "stopped", "failed"}
    for trial in record.trials:
        assert ("out of <matches>" in trial.cause) == (trial.changes.get("game.parameters.fault") == "raises")
    assert max(point.score for trial in record.trials for point in trial.curve) <= 4  # by the original's prize
    assert len(record.finals) == 12
    assert "wins, with" in (printed := capsys.readouterr().out)
    assert "luck" not in printed
    assert {path.name for path in Path("results").rglob("*")} <= {"match-sweep", "sweep.json", "winner.yaml", "lock"}
    processes = list(guests.iterdir())
    assert len({process.stem for process in processes}) == 2  # nodes
    assert len(processes) <= 8  # for 28 runs

    run = playfield.train(WINNER, seed=1)
    assert playfield.evaluate(run, parameters={"prize": 1}).score.reward_mean > 3.5


def test_a_killed_local_sweep_goes_on_to_a_quick_way_to_a_score_though_a_process_dies():
    """With this seed, trial 4 is the one that dies."""
    write_match()
    command = [sys.executable, "-m", "playfield", "sweep", "match.py", "--seed", "112", "--stop-at", "3.5"]
    command += ["--vary", "learning_rate=0.03,0.05", "--vary", "fault=none,dies", "--trials", "2"]
    command += ["--param", "beside=notes"]
    Path("notes.txt").touch()
    with (
        tempfile.TemporaryDirectory(prefix="", ignore_cleanup_errors=True) as litter,
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": litter}) as sweeping,
    ):
        assert any("The original got only to" in line for line in sweeping.stderr)
        for process in family(sweeping.pid):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    before = Record.read(RECORD).trials

    result = playfield.sweep(RECORD.parent, resume=True, trials=4, finalists=1, final_seeds=2)
    assert result.record.trials[: len(before)] == before != []
    (died,) = [trial for trial in result.record.trials if trial.ending == "failed"]
    assert "process died" in died.cause
    winner, original = result.standings
    assert winner.changes[RATE] == 0.05
    assert 0 < winner.estimate.mean < original.estimate.mean == float("inf")
    assert all(trial.curve[-1].steps < 8192 for trial in result.record.finals if trial.number == winner.number)
