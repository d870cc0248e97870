import json
import logging
import re
from pathlib import Path

import pytest
from players import BUSY, editor, free_port, is_running, needs_builds, player_log, train_on
from runs import interrupt_at
from stand_in import make_build, read_log, reward_per_decision
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import playfield
from playfield import PlayfieldError
from playfield.cli.main import main
from playfield.formats.archive import CHECKPOINT, load_archive
from playfield.formats.models import load_model
from playfield.run.planning import make_plan
from playfield.run.request import Request

pytestmark = [needs_builds, pytest.mark.usefixtures("in_tmp_path")]

PARAMETERS = """
environment_parameters:
  wind: {sampler_type: multirangeuniform, sampler_parameters: {intervals: [[1, 2], [4, 8]]}}
  late_after: 5
  prize:
    curriculum:
      - {name: poor, value: 1, completion_criteria: {behavior: Late, measure: progress, threshold: 0.5}}
      - {name: rich, value: {sampler_type: gaussian, sampler_parameters: {mean: 2, st_dev: 0}}}
"""


def write(text, name="own.yaml"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def status():
    return json.loads(Path("results/run/run_logs/training_status.json").read_bytes())


def saved():
    return load_archive(Path("results/run/checkpoint.safetensors"), CHECKPOINT)


def test_mlagents_command_line_trains_two_players_and_leaves_its_lines_and_files(capsys):
    make_build("build", "busy")
    flags = "--env=build/Game.exe --run=run --seed 7 --num-envs 2 --num-areas=2 --no-graphics --time-scale 3 --train"
    more = ["--base-port", str(free_port(2)), "--width=32", "--max-steps=6000", "--set", "checkpoint_interval=2000"]
    more += ["--set", "keep_checkpoints=2", "--env-args", "--force", "a b"]
    assert main(["train", str(BUSY), *flags.split(), *more]) == 0
    out, err = capsys.readouterr()
    assert "[INFO] Connected new brain: Late?team=0" in err
    assert re.search(r"Late\. Step: 2000\. Time Elapsed: [\d.]+ s\. Mean Reward: [\d.]+\. Std of Reward: ", err)
    assert re.search(r"Time: [\d.]+ s \(\d+%\) waiting for Unity, [\d.]+ s \(\d+%\) in the trainer", out)
    for player in range(2):
        (start,), (welcome,) = player_log("start", player), player_log("welcome", player)
        assert (start["arguments"][1:3], start["arguments"][-2:]) == (["-nographics", "-batchmode"], ["--force", "a b"])
        assert (welcome["seed"], welcome["areas"]) == (7 + player, 2)
        assert {"time_scale": 3, "width": 32}.items() < {e["name"]: e["value"] for e in player_log("engine")}.items()
        assert reward_per_decision(f"results/run/run_logs/Player-{player}.log", last=0.2) > 0.7  # chance is 0.45
        assert not is_running(player)
    for name in ("Early", "Late"):
        listed = {Path("results/run", each["file_path"]) for each in status()[name]["checkpoints"]}
        assert (len(listed), listed) == (2, set(Path("results/run", name).glob("*.onnx")))
        assert Path(f"results/run/{name}.onnx").exists()
    assert json.loads(Path("results/run/run_logs/timers.json").read_bytes())["children"]["unity"]["total"] > 0

    events = EventAccumulator("results/run/Early").Reload()
    assert {event.value for event in events.Scalars("Busy/Prize")} == {1}
    assert events.Scalars("Busy/Endings")[1].value > 50
    assert "Busy/Length_hist" in events.Tags()["histograms"]


def test_a_resumed_run_opens_in_its_lesson_and_keeps_a_behavior_that_stays_away():
    config = write(BUSY.read_text(encoding="utf-8") + PARAMETERS)
    train_on("busy", config=config, max_steps=600)
    sent = [(each["name"], each["value"]) for each in player_log("parameter")]
    assert sent == [
        ("late_after", 5),
        ("wind", {"intervals": [[1, 2], [4, 8]]}),
        ("prize", 1),
        ("prize", {"mean": 2, "st_dev": 0}),
    ]
    late = saved()["behaviors"]["Late"]["trainer"]["steps"]

    longer = {"config": config, "resume": True, "parameters": {"late_after": 1e6}}
    run = train_on("busy", settings=["behaviors.Early.max_steps=3000"], **longer)
    assert [each["value"] for each in player_log("parameter") if each["name"] == "prize"] == [sent[-1][1]]
    assert (list(run.progress), status()["Late"]["final_checkpoint"]["steps"]) == (["Early"], late)

    longer["parameters"]["late_after"] = 20
    run = train_on("busy", settings=[f"behaviors.Late.max_steps={late + 100}"], **longer)  # Early has finished
    assert run.steps == run.progress["Late"].steps - late >= 100
    assert len(player_log("reset")) == 1


def test_a_setting_that_does_not_fit_a_resumed_run_is_not_remembered():
    train_on("busy", max_steps=300)
    with pytest.raises(PlayfieldError, match="hidden_units is 32 there and 8 here"):
        train_on("busy", resume=True, settings=["network_settings.hidden_units=8"])
    assert train_on("busy", resume=True, max_steps=400).progress["Late"].steps >= 400


def test_a_lesson_that_waits_on_a_misspelt_behavior_is_mentioned(caplog):
    config = write(BUSY.read_text(encoding="utf-8") + PARAMETERS.replace("behavior: Late", "behavior: Erly"))
    train_on("busy", config=config, max_steps=2100)
    assert caplog.text.count("'Erly', which hasn't appeared. Did you mean 'Early'?") == 1


def test_a_run_can_replace_the_one_that_it_starts_from(caplog):
    caplog.set_level(logging.INFO, "playfield")
    train_on("busy", max_steps=300)
    train_on("busy", max_steps=300, force=True, initialize_from="run")
    assert "Late starts from results/.replaced/run/" in caplog.text

    models = {"model": "results/run/Early.onnx", "against": "results/run/Late.onnx"}
    scores = playfield.evaluate(**models, env="Game", episodes=200, unity={"base_port": free_port()}).behaviors
    assert (len(scores["Early?team=0"].episodes), len(scores)) == (200, 2)


def test_the_editor_is_waited_for_and_leaving_play_mode_saves_the_run(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "playfield")
    with editor(monkeypatch, "busy", "--fault", "stop", "--after", 60) as port:
        run = playfield.train()
    assert f"Listening on port {port}. Start training by pressing the Play button in the Unity Editor." in caplog.text
    assert (run.ending, run.folder) == ("editor_stopped", Path("results/ppo"))
    assert load_model(next(Path("results/ppo/Early").glob("Early-[1-9]*.safetensors"))).origin.steps > 200
    assert Path("results/ppo/Early.onnx").exists()


def test_the_editor_has_no_time_limit_and_giving_up_on_it_leaves_the_run_id_free(monkeypatch):
    monkeypatch.setattr("playfield.envs.unity.launch.EDITOR_PORT", free_port())
    for _ in range(2):
        with monkeypatch.context() as patch:
            clock = iter(range(0, 10**9, 1000))
            patch.setattr("playfield.envs.unity.player.time", type("Time", (), {"monotonic": clock.__next__}))
            interrupt_at(patch, 4)
            with pytest.raises(KeyboardInterrupt):
                playfield.train(BUSY, run_id="run")


def test_self_play_over_the_protocol_changes_teams_rates_and_resumes():
    settings = ["self_play={save_steps: 200, team_change: 400, swap_steps: 100, initial_elo: 500}"]
    train_on("official:SoccerTwos", settings=settings, max_steps=1500)
    assert len(player_log("reset")) >= 3
    (elo,), (pool,) = [own["elo"] for own in status().values() if "elo" in own], saved()["self_play"]["pools"].values()
    assert elo != 500
    train_on("official:SoccerTwos", resume=True, max_steps=1510)
    (resumed,) = saved()["self_play"]["pools"].values()
    assert len(resumed["snapshots"]) >= len(pool["snapshots"]) > 5


@pytest.mark.parametrize(("settings", "rewards"), [([], {4, -2}), (["self_play={team_change: 1000}"], {4})])
def test_a_team_that_appears_late_joins_the_game_under_way(settings, rewards):
    run = train_on("turns:Turns", settings=settings, max_steps=30)
    (behavior,) = saved()["behaviors"].values()
    assert len(player_log("reset")) == 1
    assert set(behavior["journal"]["recent"]) == rewards  # so the first episodes too are whole
    assert len(behavior["journal"]["recent"]) == run.steps // 3 == 10


def test_a_model_is_played_by_inference_and_scored_as_onnx_without_touching_the_run(caplog):
    caplog.set_level(logging.INFO, "playfield")
    train_on("busy", parameters={"late_after": 1e6})
    files = {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("playfield.run.inference.Interval.passed", lambda *_: True)
        with editor(patch, "busy", "--fault", "stop", "--after", 100):
            run = playfield.train(BUSY, run_id="run", resume=True, inference=True)
    assert (run.ending, run.progress["Early"].reward > 4) == ("editor_stopped", True)  # chance is 3
    assert "Not Training." in caplog.text

    unity = {"base_port": free_port(), "time_scale": 1, "env_args": ["-logFile", "eval.log"]}
    options = {"env": "Game", "episodes": 150, "unity": unity}
    score = playfield.evaluate("results/run/Early.onnx", **options).behaviors["Early"]
    assert len(score.episodes) == 150
    assert score.reward_mean / score.length_mean > 0.7
    engine = {each["name"]: each["value"] for each in read_log("eval.log", "engine")}
    assert (engine["time_scale"], engine["capture_frame_rate"]) == (1, 0)
    assert files == {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}


def test_in_a_match_each_team_has_its_model():
    options = {"env": make_build(".", "official:SoccerTwos"), "episodes": 4, "unity": {"base_port": free_port()}}
    scores = playfield.evaluate("random", against="random", **options).behaviors
    assert {name: len(score.episodes) for name, score in scores.items()} == {f"SoccerTwos?team={n}": 4 for n in (0, 1)}


def test_a_config_may_name_a_build_but_no_other_program():
    make_build("build", "busy")
    plan = make_plan(Request(write("default_settings: {}\nenv_settings: {env_path: build/Game}")))
    assert plan.launch.program == Path("build/Game.x86_64").absolute()
    assert make_plan(Request("own.yaml", env="unity")).launch.program is None
    Path("build/Game_Data").rmdir()
    with pytest.raises(PlayfieldError, match=r"line 2: build/Game is a program .* add --env build/Game"):
        make_plan(Request("own.yaml"))
    assert make_plan(Request("own.yaml", env="build/Game")).launch.program


def test_a_preset_keeps_its_name_and_a_build_named_like_a_game_is_not_taken_for_it():
    assert make_plan(Request("racer", env="unity")).folder.path == Path("results/racer")
    make_build(".", "busy").rename("chase.x86_64")
    Path("Game_Data").rename("chase_Data")
    with pytest.raises(PlayfieldError, match=r"write \./chase"):
        make_plan(Request(str(BUSY), env="chase"))
    assert make_plan(Request(str(BUSY), env="./chase")).launch.program.name == "chase.x86_64"


def test_resuming_a_run_of_mlagents_names_the_command_that_works():
    Path("results/old/Ball").mkdir(parents=True)
    Path("results/old/Ball/checkpoint.pt").touch()
    with pytest.raises(PlayfieldError, match=r"trained by ML-Agents.*--initialize-from old --run-id old-2"):
        playfield.train(BUSY, run_id="old", resume=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["racer", "--num-envs", "2"], "--num-envs is for Unity, and the environment is racer"),
        ([str(BUSY), "--env", "Gone.x86_64"], "no Unity build for this system at 'Gone.x86_64'"),
        ([str(BUSY), "--env", "Builds/Gone"], "no Unity build for this system at 'Builds/Gone'"),
        ([str(BUSY), "--env", "Gone", "--no-graphics"], "no Unity build for this system at 'Gone'"),
        ([str(BUSY), "--initialize-from", "gone"], "no run or model at 'gone'"),
        ([str(BUSY), "--set", "behavioral_cloning.demo_path=gone.demo"], "no demonstration at gone.demo"),
        ([str(BUSY), "--torch-device", "cuda:99"], "can't use the device cuda:99"),
        ([str(BUSY), "--param", "track=test"], "--param track: Unity's parameters are 32-bit numbers"),
        (["racer-refine", "--env", "unity"], "needs a game that Playfield runs, not Unity. Name a recording with"),
        (["car-racing-evolve", "--env", "unity"], "needs a game that Playfield runs"),
        ([str(BUSY), "--video", "a.mp4"], "Unity, which draws and records for itself"),
    ],
)
def test_mistakes_are_named_before_unity_is_waited_for(capsys, arguments, message):
    assert main(["train", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert not Path("results").exists()
