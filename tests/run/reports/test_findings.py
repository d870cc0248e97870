import io
import re
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from contests import train_contest
from run.reports.pages import Page, change_origin
from runs import train_tiny

import playfield
from playfield import PlayfieldError
from playfield.cli.main import main
from playfield.envs.outside.copies import CopiesEnvironment
from playfield.run.folder import file_name
from playfield.run.scores import Exam

STORED_RUN = Path(__file__).parents[2] / "fixtures" / "run-format-1"
QUICK = {"episodes": 4, "clips": False}
pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    for seed in (1, 2):
        test = "game.test={episodes: 1, parameters: {track: test}}"
        train_tiny(test, "torch_settings.threads=1", seed=seed, results_dir=folder, suffix=f"-seed{seed}")
    return folder


def test_two_seeds_make_one_page_that_needs_nothing_else(results, capsys):
    assert main(["report", "racer", "--results-dir", str(results), "--episodes", "4", "-o", "out/page.html"]) == 0
    out, err = capsys.readouterr()
    assert (out, "Evaluating racer." in err) == (f"Wrote {Path('out/page.html')}\n", True)
    page = Page("out/page.html")
    links = [each[key] for _, each in page.tags for key in ("src", "href") if key in each]
    assert all(link.startswith(("data:", "#")) for link in links)
    assert re.search("over 2 seeds.*Training.*Held-out.*Gap.*track=test.*Early 0 steps.*Middle.*Late 4.1k", page.text)
    assert "Tournament" not in page.text
    assert [each["alt"].split()[0] for tag, each in page.tags if tag == "img"][:2] == ["Reward", "Episode"]
    with av.open(io.BytesIO(page.embedded("video")[2])) as clip:
        assert next(clip.decode(video=0)).width == 480


def test_each_run_scores_as_eval_does_with_a_seed_of_its_own(results):
    (found,) = playfield.report([results, results / "racer-seed1"], seed=5, **QUICK).findings
    first, second = (own["Reward"] for own in found.marks["Racer"].runs.values())

    def reward(run, seed, **parameters):
        evaluation = playfield.evaluate(results / run, episodes=4, seed=seed, parameters=parameters)
        return pytest.approx(evaluation.behaviors["Racer"].reward_mean)

    assert first.held_out.mean == reward("racer-seed1", 5)
    assert second.held_out.mean == reward("racer-seed2", 7)
    assert first.training.mean == reward("racer-seed1", 6, track="train", first_level=0, levels=200)


def test_the_stored_run_is_judged_over_episodes():
    playfield.report(STORED_RUN, **QUICK)
    assert "over 4 episodes of one run" in Page().text


def test_runs_that_were_killed_show_what_they_have(results, caplog):
    early, late = (shutil.copytree(results / f"racer-seed{seed}", Path("results", f"r{seed}")) for seed in (1, 2))
    (early / "run_logs/training_status.json").unlink()
    next(early.glob("*/events.*")).write_bytes(b"not an event file")
    status = late / "run_logs/training_status.json"
    status.write_text(status.read_text("utf-8").replace('"steps": 4096', '"steps": 2048'), "utf-8")
    Path("results/r3/run_logs").mkdir(parents=True)
    playfield.report(["r1", "r2", "r3"], **QUICK)
    assert "r3, which has no configuration.yaml" in caplog.text
    assert re.search("r1 holds no model.*still training: r2.*over 4 episodes", Page().text)
    assert "its curves stop early" in caplog.text
    playfield.report("r1", **QUICK)
    assert "No curves" in Page().text


def test_a_clone_is_evaluated_once_it_is_given_a_game():
    playfield.record_demo("random", output="a.demo", env="gym:CartPole-v1", episodes=2)
    run = playfield.clone(["a.demo"], epochs=1, settings=["torch_settings.threads=1"]).folder
    playfield.report(run, **QUICK)
    assert re.search("Cloning loss.*No evaluation: .* with --env", Page().text)
    clone, racer = playfield.report([run, STORED_RUN], env="gym:CartPole-v1", **QUICK).findings
    assert ([*clone.marks], [*racer.marks]) == (["CartPole-v1"], ["Racer"])


def test_gymnasium_has_no_levels_and_may_have_no_pictures(monkeypatch):
    def render(*_):
        raise PlayfieldError("pygame is not installed")

    monkeypatch.setattr(CopiesEnvironment, "render", render)
    run = playfield.train("gym:CartPole-v1", max_steps=64, settings=["game.held_out={}", "game.test=null"]).folder
    playfield.report(run, episodes=2)
    assert re.search("CartPole-v1 has no levels.*No clips: pygame is not installed", Page().text)
    assert "Gap" not in Page().text


def test_opposing_teams_get_a_tournament(in_tmp_path):
    (found,) = playfield.report(train_contest("chase", in_tmp_path), **QUICK).findings
    counts = [each["title"] for tag, each in Page().tags if tag == "td" and "title" in each]
    assert counts == ["{} won, {} drawn, {} lost".format(*pair) for pair in np.concatenate(found.tournament.results)]
    assert len(counts) == 16
    assert "Attacker's win rate (rows) against Defender" in Page().text


def test_names_stay_text():
    name = r"<script>$\frac{$ {{7*7}}"
    run = shutil.copytree(STORED_RUN, Path("a&amp;b"))
    (run / "Racer").rename(run / file_name(name))
    config = run / "configuration.yaml"
    config.write_text(config.read_text("utf-8").replace("  Racer:", f"  '{name}':"), "utf-8")
    playfield.report(run, **QUICK)
    page = Page()
    assert f"{name} a&amp;b Reward" in page.text
    assert "script" not in [tag for tag, _ in page.tags]


def test_a_module_that_a_run_names_is_not_imported(monkeypatch, in_tmp_path):
    Path("trap.py").write_text("open('sprung', 'w').close()", "utf-8")
    monkeypatch.syspath_prepend(in_tmp_path)
    change_origin(shutil.copytree(STORED_RUN, Path("run")), env="gym:trap:Trap-v0")
    playfield.report("run")
    assert "If you trust it" in Page().text
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": []}, "at least one run"),
        ({"runs": [STORED_RUN, "nothing"]}, "no run at 'nothing'"),
        ({"output": "notes.txt"}, "what kind of page"),
        ({"output": "folder.html"}, "it is a folder"),
        ({"output": "notes.txt/page.html"}, "Can't write"),
        ({"env": "raser"}, "Did you mean 'racer'"),
        ({"episodes": 0}, "episodes must be"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_input_is_refused_before_any_episode(monkeypatch, options, message):
    monkeypatch.setattr(Exam, "play", lambda *_: pytest.fail("episodes were played"))
    Path("notes.txt").write_text("mine", "utf-8")
    Path("folder.html").mkdir()
    with pytest.raises(PlayfieldError, match=message):
        playfield.report(**{"runs": STORED_RUN, **options})
    assert Path("notes.txt").read_text("utf-8") == "mine"
