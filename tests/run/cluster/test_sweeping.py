import logging
import signal
from pathlib import Path

import pytest
from sweeps import RATE, write_match

import playfield
from playfield.cli.main import main
from playfield.run.sweeps.record import SweepFolder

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
    write_match()
    command = ["sweep", "match.py", "--address", two_nodes, "--seed", "1", "--trials", "12"]
    command += ["--vary", "learning_rate=1e-4..0.1:log", "--vary", "prize=1..50", "--vary", "fault=none,raises,fine"]
    with monkeypatch.context() as patched:
        patched.setattr(logging.getLogger("playfield"), "handlers", [InterruptAfter(5)])
        assert main(command) == 130
    folder = SweepFolder(Path("results/match-sweep"))
    before = folder.read().trials
    assert 5 <= len(before) < 12
    assert not folder.winner.exists()

    assert main([*command, "--resume", "--trials", "20", "--finalists", "2", "--final-seeds", "4"]) == 0
    record = folder.read()
    assert record.trials[: len(before)] == before
    assert sorted(trial.number for trial in record.trials) == list(range(1, 21))
    assert {trial.ending for trial in record.trials} == {"finished", "stopped", "failed"}
    for trial in record.trials:
        assert ("out of <matches>" in trial.cause) == (trial.changes.get("game.parameters.fault") == "raises")
    assert max(point.score for trial in record.trials for point in trial.curve) <= 4  # by the original's prize
    assert len(record.finals) == 12
    assert "wins, with" in (printed := capsys.readouterr().out)
    assert "luck" not in printed
    assert {path.name for path in Path("results").rglob("*")} <= {"match-sweep", "sweep.json", "winner.yaml", "lock"}

    run = playfield.train(folder.winner, seed=1)
    assert playfield.evaluate(run, parameters={"prize": 1}).score.reward_mean > 3.5


def test_a_local_sweep_finds_a_quick_way_to_a_score_though_a_process_dies():
    write_match()
    vary = {"learning_rate": [0.03, 0.05], "fault": ["none", "dies"]}
    result = playfield.sweep("match.py", vary=vary, stop_at=3.5, trials=4, finalists=1, final_seeds=2, seed=SEED)
    died = [trial for trial in result.record.trials if trial.ending == "failed"]
    assert died
    assert all("process died" in trial.cause for trial in died)
    winner, original = result.standings
    assert winner.changes[RATE] >= 0.03
    assert 0 < winner.estimate.mean < original.estimate.mean == float("inf")
    assert all(trial.curve[-1].steps < 8192 for trial in result.record.finals if trial.number == winner.number)
