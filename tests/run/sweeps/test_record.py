import json
import time
from pathlib import Path

import pytest
from sweeps import RATE

import playfield
from playfield.run.sweeps.agenda import Agenda
from playfield.run.sweeps.record import Record

FIXTURE = Path(__file__).parents[2] / "fixtures/sweep-format-1"
VERDICT = "Trial 2 wins, with 4 against the original's 2.06."


def test_a_sweep_of_the_first_format_opens_whole_and_goes_on(tmp_path):
    record = Record.read(FIXTURE / "sweep.json")
    record.write(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads((FIXTURE / "sweep.json").read_bytes())
    assert playfield.list_all(FIXTURE.parent)["sweeps"] == {str(FIXTURE): VERDICT}

    assert not Agenda(record, lambda: None, 1, time.monotonic()).has_more
    record.most_trials += 1
    order = Agenda(record, lambda: None, 1, time.monotonic()).next()
    assert order.trial.number == 4  # the lowest that it lacks
    assert order.config.default_settings.hyperparameters.learning_rate == order.trial.changes[RATE]


@pytest.mark.slow
def test_a_sweeps_page_has_its_verdict_intervals_charts_and_failures(tmp_path):
    report = playfield.report(FIXTURE.name, results_dir=FIXTURE.parent, output=tmp_path / "a.html")
    page = report.path.read_text("utf-8")
    assert VERDICT.replace("'", "&#39;") in page
    assert "1.9 to 2.22" in page
    assert "out of &lt;matches&gt;" in page
    assert page.count("<img") == 3
    with pytest.raises(playfield.PlayfieldError, match="Report it alone"):
        playfield.report([FIXTURE, "other"], output=tmp_path / "a.html")


@pytest.mark.parametrize(
    ("text", "problem"), [('{"format": 2}', "newer Playfield"), ('{"format": 1}', "damaged"), ("[", "damaged")]
)
def test_a_record_that_cant_be_read_says_why(tmp_path, text, problem):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/sweep.json").write_text(text, "utf-8")
    assert problem in playfield.list_all(tmp_path)["sweeps"][str(tmp_path / "a")]
