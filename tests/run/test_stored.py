from pathlib import Path

import pytest

from playfield import PlayfieldError
from playfield.run.folder import RunFolder
from playfield.run.stored import evenly, find_runs, kept_checkpoints, short_count

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def found(name):
    return [run.path.as_posix().removeprefix("results/") for run in find_runs(name, Path("results"))]


def test_a_name_is_a_run_or_a_folder_of_them_or_their_seeds():
    for run in ("a", "a/first_stage", "a-seed1", "[b]-seed10", "[b]-seed2", "[b]-seedling", "sweep/c"):
        Path("results", run, "run_logs").mkdir(parents=True)
    assert found("a") == found("results/a") == ["a"]
    assert found("[b]") == found("results/[b]") == ["[b]-seed2", "[b]-seed10"]
    assert found("sweep") == ["sweep/c"]
    assert found("results") == ["[b]-seed2", "[b]-seed10", "[b]-seedling", "a", "a-seed1", "sweep/c"]
    with pytest.raises(PlayfieldError, match="Did you mean 'a-seed1'"):
        found("a-sed1")


@pytest.mark.parametrize("name", ["", ".", "x" * 5000, "a\0b"], ids=["empty", "here", "long", "null"])
def test_an_odd_name_is_an_error(name):
    with pytest.raises(PlayfieldError):
        found(name)


def test_checkpoints_are_those_listed_that_still_exist():
    folder = RunFolder(Path("run"))
    folder.write_log("training_status", {"A": {"checkpoints": [{"steps": s} for s in (0, 5, 10)]}, "metadata": {}})
    with pytest.raises(PlayfieldError, match="no model"):
        kept_checkpoints(folder)
    folder.behavior("A").mkdir()
    for steps in (0, 10, 15):
        folder.model("A", steps).touch()
    assert [each.steps for each in kept_checkpoints(folder)["A"]] == [0, 10]
    folder.write_log("training_status", {"A": {"checkpoints": [3]}})
    with pytest.raises(PlayfieldError, match="damaged"):
        kept_checkpoints(folder)


def test_thinning_keeps_both_ends():
    assert evenly(range(11), 6) == [0, 2, 4, 6, 8, 10]
    assert evenly(range(4), 11) == [0, 1, 2, 3]


def test_short_counts():
    assert [short_count(n) for n in (0, 950, 12_345, 999_999, 1_800_192)] == ["0", "950", "12.3k", "1M", "1.8M"]
