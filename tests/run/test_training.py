import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from runs import TINY, train_tiny, training_state
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import playfield
from playfield import PlayfieldError
from playfield.config.reading import load_config
from playfield.formats.models import load_model, save_model
from playfield.run.folder import RunFolder

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def status(run):
    return json.loads((run.folder / "run_logs/training_status.json").read_bytes())["Racer"]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_run_has_the_layout_and_tags_of_ml_agents():
    run = train_tiny("keep_checkpoints=2", max_steps=8192)
    assert run.folder == Path("results/racer")
    models = ["Racer-6144.safetensors", "Racer-8192.safetensors", "best.safetensors"]
    assert sorted(path.name for path in run.folder.glob("Racer/*.safetensors")) == models
    assert playfield.evaluate(run.folder / "Racer.onnx", episodes=2).parameters["timeout"] == 0.5
    assert [entry["steps"] for entry in status(run)["checkpoints"]] == [6144, 8192]
    versions = json.loads((run.folder / "run_logs/provenance.json").read_bytes())["versions"]
    assert (versions["torch"], versions["playfield"]) == (torch.__version__, playfield.__version__)

    events = EventAccumulator(str(run.folder / "Racer")).Reload()
    assert [event.step for event in events.Scalars("Environment/Cumulative Reward")] == list(range(1000, 9000, 1000))
    assert {"Environment/Episode Length", "Environment/finished", "Losses/Policy Loss", "Losses/Value Loss"} | {
        f"Policy/{name}"
        for name in ("Entropy", "Learning Rate", "Epsilon", "Beta", "Extrinsic Reward", "Extrinsic Value Estimate")
    } <= set(events.Tags()["scalars"])
    assert events.Tags()["histograms"] == ["Environment/Cumulative Reward_hist"]
    assert b"hidden_units: 8" in events.Tensors("Hyperparameters")[0].tensor_proto.string_val[0]


def test_the_same_seed_gives_the_same_run_and_another_does_not():
    settings = "game.count=1024", "network_settings.hidden_units=256", "hyperparameters.buffer_size=2048"
    first, again, other = (train_tiny(*settings, "torch_settings.threads=2", seed=seed) for seed in (1, 1, 2))
    assert training_state(first.folder) == training_state(again.folder) != training_state(other.folder)


def test_the_stored_config_repeats_the_run_with_all_that_was_chosen():
    first = train_tiny(seed=None)
    stored = load_config(first.folder / "configuration.yaml")
    assert stored.env_settings.seed >= 0
    assert None not in dict(stored.torch_settings).values()
    again = playfield.train(first.folder / "configuration.yaml", run_id="again")
    assert training_state(first.folder) == training_state(again.folder)


def test_running_a_command_twice_keeps_the_first_result():
    first = train_tiny()
    saved = contents(first.folder)
    assert train_tiny(seed=2).folder == Path("results/racer-2")
    for again in (lambda: train_tiny(run_id="racer"), lambda: playfield.train(first.folder / "configuration.yaml")):
        with pytest.raises(PlayfieldError, match=r"already exists.*--resume.*--force"):
            again()
    assert contents(first.folder) == saved


def test_force_sets_the_old_run_aside_but_only_for_a_run_that_can_start():
    old = training_state(train_tiny().folder)
    with pytest.raises(PlayfieldError, match="--param trak"):
        train_tiny(force=True, parameters={"trak": "test"})
    assert training_state(Path("results/racer")) == old
    assert training_state(train_tiny(force=True, seed=2).folder) != old
    assert training_state(Path("results/.replaced/racer")) == old


def test_force_leaves_a_folder_that_is_no_run():
    Path("results/thesis").mkdir(parents=True)
    Path("results/thesis/draft.txt").write_bytes(b"precious")
    with pytest.raises(PlayfieldError, match="isn't a run"):
        train_tiny(run_id="thesis", force=True)
    assert list(contents("results").values()) == [b"precious"]


@pytest.mark.parametrize("run_id", ["../escape", "/absolute", "a/../..", "what?", "C:run", ".replaced", "a\\b"])
def test_a_run_id_stays_inside_the_results_folder(run_id, tmp_path):
    with pytest.raises(PlayfieldError, match="can't be a run id"):
        train_tiny(run_id=run_id)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("option", ["resume", "force"])
def test_a_run_in_progress_is_not_disturbed(option):
    with RunFolder(train_tiny().folder).locked(), pytest.raises(PlayfieldError, match="Another process"):
        train_tiny(**{option: True})


def test_held_out_sets_are_logged_and_the_first_picks_the_best_model():
    sets = "{bend: {parameters: {track: circle-left}, episodes: 8}, new: {parameters: {track: random}, episodes: 2}}"
    run = train_tiny(f"game.held_out={sets}", "game.held_out_interval=1024", "hyperparameters.learning_rate=0.1")
    events = EventAccumulator(str(run.folder / "Racer")).Reload()
    curve = {event.step: event.value for event in events.Scalars("Held Out/bend/Cumulative Reward")}
    assert list(curve) == [event.step for event in events.Scalars("Held Out/new/finished")] == [1024, 2048, 3072, 4096]
    best = load_model(run.folder / "Racer/best.safetensors").origin.steps
    assert curve[best] == max(curve.values()) > min(curve.values())
    assert playfield.evaluate(run.folder, episodes=1).model.endswith("best.safetensors")


def test_held_out_sets_do_not_change_the_training():
    examined = train_tiny("game.held_out={other: {episodes: 4}}")
    assert training_state(examined.folder) == training_state(train_tiny().folder)


def test_stop_at_waits_for_a_hundred_episodes_or_a_held_out_score():
    run = train_tiny(stop_at=-100, max_steps=100_000)
    assert run.ending == "stop_at"
    assert 100 * 25 <= run.steps < 8000
    assert train_tiny("game.held_out={other: {episodes: 4}}", stop_at=-100).steps == 2048
    assert train_tiny(stop_at=1000).ending == "max_steps"


def test_initialize_from_takes_the_weights_and_starts_at_step_zero():
    first = train_tiny()
    second = train_tiny(initialize_from="racer", seed=2, max_steps=16)
    old, new = (load_model(run.folder / status(run)["final_checkpoint"]["file_path"]) for run in (first, second))
    assert new.origin.steps == 16
    torch.testing.assert_close(list(new.policy.parameters()), list(old.policy.parameters()), atol=0, rtol=0)
    with pytest.raises(PlayfieldError, match="hidden_units is 8 there and 9 here"):
        train_tiny("network_settings.hidden_units=9", initialize_from="racer")
    adopting = playfield.train("racer", initialize_from="racer", max_steps=16, settings=TINY[:4])
    assert adopting.config.behavior("Racer").network_settings.hidden_units == 8
    with pytest.raises(PlayfieldError, match=r"sensor 0: it has vector \[81\], but racer has vector \[162\]"):
        train_tiny(initialize_from="racer", parameters={"stack": 2})


def test_a_plain_ml_agents_file_trains_and_its_parameters_reach_the_game():
    Path("car.yaml").write_bytes(b"behaviors:\n  Car:\n    max_steps: 500\nenvironment_parameters:\n  obstacles: 2\n")
    run = playfield.train("car.yaml", env="racer")
    assert (run.folder.name, run.config.game.count, run.config.game.parameters) == ("car", 160, {"obstacles": 2})
    assert run.steps == 640


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("default_settings: {}\ngame:\n  parameters:\n    obstacels: 3\n", "line 4: .*Did you mean 'obstacles'"),
        (
            "default_settings: {}\ngame:\n  test:\n    parameters:\n      layout: unty\n",
            "line 5: .*Did you mean 'unity'",
        ),
    ],
)
def test_what_cannot_be_trained_is_refused_by_line_before_anything_is_written(text, message):
    Path("my.yaml").write_text(text, "utf-8")
    with pytest.raises(PlayfieldError, match=message):
        playfield.train("my.yaml", env="racer")
    assert not Path("results").exists()


class Breaking(gymnasium.Env):
    observation_space, action_space, steps = gymnasium.spaces.Box(0, 1, (1,)), gymnasium.spaces.Discrete(2), 0

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.steps += 1
        return np.zeros(1, np.float32), np.nan if self.steps > 100 else 1.0, self.steps % 10 == 0, False, {}


def test_work_is_saved_when_the_environment_fails(monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "Breaking-v0", gymnasium.envs.registration.EnvSpec("Breaking-v0", Breaking))
    with pytest.raises(PlayfieldError, match="reward of nan"):
        playfield.train("gym:Breaking-v0", settings=["game.count=4"])
    resumed = playfield.train(
        "gym:Breaking-v0", resume=True, max_steps=600, settings=["game.test=null", "game.held_out={}"]
    )
    assert resumed.steps == 200


def test_no_file_can_make_gymnasium_import_a_module(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    Path("trap.py").write_bytes(b"open('sprung', 'w').close()")
    Path("bait.yaml").write_bytes(b"game: {env: 'gym:trap:CartPole-v1'}\ndefault_settings: {max_steps: 10}")
    model = load_model(train_tiny().folder / "Racer/best.safetensors")
    save_model(Path("bait.safetensors"), model._replace(origin=model.origin._replace(env="gym:trap:CartPole-v1")))
    for load in (lambda: playfield.train("bait.yaml"), lambda: playfield.evaluate("bait.safetensors")):
        with pytest.raises(PlayfieldError, match="add --env gym:trap:CartPole-v1"):
            load()
    assert not Path("sprung").exists()
    playfield.train("bait.yaml", env="gym:trap:CartPole-v1")
    assert Path("sprung").exists()
