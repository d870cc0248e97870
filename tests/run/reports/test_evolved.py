"""Reports of runs that evolve, or that see images."""

import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from run.reports.pages import Page, change_origin

import playfield
from playfield import PlayfieldError
from playfield.config.schema import Sensing
from playfield.run.folder import RunFolder
from playfield.run.reports import clips, frames
from playfield.run.reports.generations import generation_at, generation_curves, read_history

QUICK = {"episodes": 2, "clips": False}
HEADER = "generation,steps,best,median,mean,worst,weights\n"
CONFIG = """
game:
  env: car-racing
  count: 4
  parameters: {max_steps: 24}
  sensing: {frame_skip: 4, grey: true, size: [48, 48]}
default_settings:
  checkpoint_interval: 1
  network_settings: {convolutions: [[2, 8, 8]], hidden_units: 4}
torch_settings: {threads: 1, precision: fp32}
"""
EVOLVE = [
    "trainer_type=evolution",
    "hyperparameters={algorithm: genetic, population: 4, survivors: 1, children: [1], generations: 4}",
    "network_settings.autoencoder={latents: 2, frames: 100, keep_every: 1, epochs: 1}",
]
PPO = ["game.sensing.stack=2", "hyperparameters={buffer_size: 16, batch_size: 16}", "max_steps=16"]
pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    (config := folder / "tiny.yaml").write_text(CONFIG, "utf-8")
    for name, seed, settings in [("bred-seed1", 1, EVOLVE), ("bred-seed2", 2, EVOLVE), ("ppo", 1, PPO)]:
        playfield.train(str(config), settings=settings, seed=seed, results_dir=folder, run_id=name)
    return folder


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(frames, "SECONDS", 1)
    monkeypatch.setattr(clips, "SIZE", (64, 48))


@pytest.fixture
def bred(results):
    return RunFolder(shutil.copytree(results / "bred-seed1", Path("bred")))


def pictures(page):
    return [np.asarray(Image.open(io.BytesIO(each))) for each in page.embedded("img") if each.startswith(b"\x89PNG")]


def test_evolved_seeds_show_generations_reconstructions_and_champions(results):
    (found,) = playfield.report("bred", results_dir=results, episodes=2).findings
    page = Page()
    assert re.search("Evolved on car-racing.*Reward by generation.*population 4.*mean of 2 seeds", page.text)
    assert re.search("From bred-seed1. Frames of random.*Generation 0 at 0.*Generation 2.*Generation 4", page.text)
    assert any(b">generation<" in chart for chart in page.embedded("img"))
    stored = Image.open(RunFolder(results / "bred-seed1").reconstructions("CarRacing"))
    assert np.array_equal(pictures(page), [np.asarray(stored)])
    assert not found.unfinished, "it ended after its generations, long before max_steps"
    assert not found.missing


def test_without_an_autoencoder_frames_come_from_play(results):
    findings = playfield.report([results / "ppo", results / "bred-seed1"], **QUICK).findings
    assert [found.group.label.split(",")[0] for found in findings] == ["trainer_type=ppo", "trainer_type=evolution"]
    assert all(found.marks and not found.missing for found in findings)
    game, seen = np.array_split(pictures(Page())[0].astype(int), 2)
    assert np.ptp(game, axis=2).any()
    assert not np.ptp(seen, axis=2).any(), "the network's frames are grey"


def test_each_model_of_a_group_plays_with_its_own_sensing(results, bred):
    change_origin(bred.path, sensing=Sensing(frame_skip=2, grey=True, size=[48, 48]))
    (found,) = playfield.report([results / "bred-seed2", bred.path], **QUICK).findings
    assert [run["Episode length"].held_out.mean for run in found.marks["CarRacing"].runs.values()] == [6, 12]


@pytest.mark.parametrize("kept", [0, 20, 2000])
def test_damaged_records_leave_notes_and_the_rest_of_the_page(bred, kept):
    picture = bred.reconstructions("CarRacing")
    picture.write_bytes(picture.read_bytes()[:kept])
    bred.generations("CarRacing").write_text(HEADER + "1,<script>", "utf-8")
    playfield.report(bred.path, **QUICK)
    page = Page()
    assert re.search("No generations: .*damaged.*over 2 episodes.*No reconstructions: .*damaged", page.text)
    assert len(pictures(page)) == 1


def test_a_run_with_no_model_yet_shows_its_reconstructions(bred):
    (bred.logs / "training_status.json").unlink()
    bred.generations("CarRacing").unlink()
    playfield.report(bred.path, **QUICK)
    assert len(pictures(Page())) == 1


@pytest.mark.parametrize(
    "rows",
    [b"", b"1,9,3", b"1,9,nan,2,2,1,5", b"1,9,1e308,2,2,1,5", b"2,9,3,2,2,1,5", b"\xff\x00", b"9" * 200_000],
    ids=["none", "cut", "nan", "huge", "misnumbered", "binary", "endless"],
)
def test_a_table_that_cannot_be_charted_is_refused(rows):
    Path("table.csv").write_bytes(HEADER.encode() + rows)
    with pytest.raises(PlayfieldError, match=r"table\.csv"):
        read_history(Path("table.csv"))


def test_seeds_are_averaged_by_generation_whatever_their_steps():
    Path("a.csv").write_text(HEADER + "1,10,4,3,2,1,5\n2,30,8,7,6,5,5\n3,70,9,9,9,9,5\n", "utf-8")
    Path("b.csv").write_text(HEADER + "1,15,6,5,4,3,5\n2,99,10,9,8,7,5\n", "utf-8")
    seeds = [read_history(Path(name)) for name in ("a.csv", "b.csv")]
    means = {name: band.mean.values.tolist() for name, band in generation_curves(seeds).items()}
    assert means == {"best": [5, 9], "median": [4, 8], "mean": [3, 7], "worst": [2, 6]}
    assert [generation_at(seeds[0], steps) for steps in (0, 30, 70, 80)] == [0, 2, 3, None]
