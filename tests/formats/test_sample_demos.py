"""Recordings that other people made in Unity."""

from pathlib import Path

import numpy as np
import pytest

from playfield.formats.demos import read_demo_file, read_demos
from playfield.spec.errors import PlayfieldError

SAMPLES = Path(__file__).parents[3] / "shared/samples"
pytestmark = pytest.mark.skipif(not SAMPLES.exists(), reason="the sample files aren't beside the repository")

ALIGNED = {"Expert3DBall": 549, "Expert3DBallHard": 276, "ExpertBasic": 73, "testdcvis": 38}
LAGGED = {"ExpertPyramid": 1751, "test": 2144, "test4": 25, "testhybridvis": 25}
LAGGED |= {"01": 1474, "02": 952, "03": 106, "06": 1453, "07": 154, "08": 1167, "09": 984, "10": 82}


def sample(name):
    return next(SAMPLES.glob(f"*/demos/{name}.demo"))


@pytest.mark.parametrize(("name", "records"), (ALIGNED | LAGGED).items())
def test_each_has_its_records_and_pairing(name, records, caplog):
    shown, pairing = read_demo_file(sample(name))
    assert (len(shown), pairing) == (records, "lagged" if name in LAGGED else "aligned")
    assert ("Every action" in caplog.text) == (name in ("07", "09"))


@pytest.mark.parametrize(("name", "cause"), [("04", "2019 layout"), ("05", "recording is empty")])
def test_the_others_are_refused_by_their_cause(name, cause):
    with pytest.raises(PlayfieldError, match=cause):
        read_demos(sample(name))


@pytest.mark.parametrize("name", ["06", "Expert3DBall", "test", "test4"])
def test_each_action_explains_the_next_observation(name):
    shown = read_demos(sample(name))
    changes = np.diff(shown.observations[0], axis=0)[shown.acted[:-1]]
    for action in shown.actions.continuous[shown.acted].T:
        assert max(abs(np.corrcoef(action, change)[0, 1]) for change in changes.T if change.std()) > 0.99


def test_an_uncompressed_grid_keeps_its_channels_apart():
    grid = read_demos(sample("10")).observations[2]
    assert grid.shape[1:] == (21, 21, 4)
    assert grid.mean((0, 1, 2)) == pytest.approx([0, 0, 0, 0.61], abs=0.01)
