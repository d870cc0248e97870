"""Whole runs with several behaviors or teams."""

import json
import logging
import signal

import pytest
from runs import training_state
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import playfield
from playfield import PlayfieldError
from playfield.learn.collector import Collector
from playfield.run.players import load_player

pytestmark = pytest.mark.usefixtures("in_tmp_path")

TINY = [
    "game.count=16",
    "game.test=null",
    "game.held_out={}",
    "hyperparameters.buffer_size=256",
    "hyperparameters.batch_size=128",
    "network_settings.hidden_units=8",
    "network_settings.num_layers=2",
    "summary_freq=500",
    "checkpoint_interval=1000",
    "max_steps=2048",
]
SELF_PLAY = "self_play={save_steps: 200, swap_steps: 100, team_change: 400, window: 2}"
GAMES = {
    "chase": {"time_limit": 1, "goal_distance": 0, "head_start": 0, "goal_radius": 3, "attacker_speed": 20},
    "hummingbird": {"match": True, "countdown": 0, "match_time": 1, "beak_reach": 0.1},
}


def train(game, *settings, **options):
    return playfield.train(game, settings=[*TINY, *settings], **{"seed": 1, "parameters": GAMES[game], **options})


def status_of(run):
    return json.loads((run.folder / "run_logs" / "training_status.json").read_text("utf-8"))


def test_each_behavior_has_its_own_config_network_statistics_and_models():
    run = train("chase", "behaviors.Defender.network_settings.hidden_units=4", "behaviors.Defender.max_steps=1024")
    models, status = load_player(run.folder).models, status_of(run)
    assert [model.policy.design.network.hidden_units for model in models.values()] == [8, 4]
    assert [[entry["steps"] for entry in status[name]["checkpoints"]] for name in models] == [
        [0, 1024, 2048],
        [0, 1024],
    ]
    for name, summaries in (("Attacker", 4), ("Defender", 2)):
        assert len(EventAccumulator(str(run.folder / name)).Reload().Scalars("Environment/won")) == summaries
        assert (run.folder / f"{name}.onnx").exists()


def test_held_out_sets_pick_no_best_model_in_a_contest():
    run = train("chase", "game.held_out.watched={episodes: 4}")
    assert status_of(run)["Attacker"]["best_checkpoint"] is None
    assert [model.origin.steps for model in load_player(run.folder).models.values()] == [2048, 2048]
    assert EventAccumulator(str(run.folder / "Attacker")).Reload().Scalars("Held Out/watched/won")


def test_one_side_of_a_run_can_be_recorded_and_started_from():
    side = train("chase").folder / "Defender"
    assert playfield.record_demo(side, "side.demo", behavior="Defender", episodes=2).episodes == 2
    run = train("chase", initialize_from=side)
    learnt = load_player(side).models["Defender"].policy.actor.output.bias
    starts = {name: load_player(run.folder / name / f"{name}-0.safetensors").models[name] for name in run.progress}
    assert starts["Defender"].policy.actor.output.bias.tolist() == learnt.tolist() != [0, 0, 0]
    assert starts["Attacker"].policy.actor.output.bias.tolist() == [0, 0, 0]


def test_weights_that_read_frames_are_not_given_another_stack():
    settings, parameters = [*TINY, "network_settings.frame_changes=true"], {"stack": 2}
    flat = playfield.train("gym:playfield/Hummingbird-v0", settings=settings, parameters=parameters, max_steps=16)
    with pytest.raises(PlayfieldError, match=r"stacks of \[1\] frames, and here they have \[2\]"):
        playfield.train("hummingbird", parameters={"layout": "default"}, initialize_from=flat.folder)


def test_behaviors_that_learn_side_by_side_learn_what_they_would_in_turn():
    one, two = (train("chase", f"torch_settings.threads={threads}") for threads in (1, 2))
    assert training_state(one.folder) == training_state(two.folder)


@pytest.mark.parametrize(("game", "settings"), [("chase", []), ("chase", [SELF_PLAY]), ("hummingbird", [SELF_PLAY])])
def test_the_pool_the_turn_and_the_ratings_survive_a_resume(game, settings, monkeypatch):
    unbroken = train(game, *settings, run_id="unbroken")
    steps = iter(range(1, 1000))

    def step(collector, real=Collector.step):
        if next(steps) in (1, 25, 40, 111):  # the second is a change of teams
            signal.raise_signal(signal.SIGINT)
        return real(collector)

    monkeypatch.setattr(Collector, "step", step)
    sittings = [train(game, *settings), *(playfield.train(game, resume=True) for _ in range(4))]
    assert [run.ending for run in sittings] == ["interrupted"] * 4 + ["max_steps"]
    state = training_state(sittings[-1].folder)
    assert state == training_state(unbroken.folder)
    for pool in state["self_play"]["pools"].values() if settings else ():
        assert len(pool["snapshots"]) == 2
        assert pool["elo"] != 1200


def test_self_play_is_reported_as_ml_agents_does(caplog):
    caplog.set_level(logging.INFO, "playfield")
    run = train("chase", SELF_PLAY)
    assert EventAccumulator(str(run.folder / "Attacker")).Reload().Scalars("Self-play/ELO")[-1].value > 1200
    assert status_of(run)["Attacker"]["elo"] > 1200 > status_of(run)["Defender"]["elo"]
    assert any(message.startswith("Attacker. Step") and "Training. ELO: 12" in message for message in caplog.messages)


def test_the_pool_outlives_a_change_of_the_games():
    before = training_state(train("chase", SELF_PLAY).folder)["self_play"]
    run = playfield.train("chase", resume=True, settings=["game.count=8"])
    assert training_state(run.folder)["self_play"]["pools"] == before["pools"]


@pytest.mark.parametrize("settings", [("self_play=null", SELF_PLAY), (SELF_PLAY, "self_play=null")])
def test_self_play_can_be_turned_on_or_off_on_resuming(settings):
    train("hummingbird", settings[0])
    run = playfield.train("hummingbird", resume=True, settings=[settings[1]], max_steps=3072)
    assert run.progress["Hummingbird"].steps == 3072
    assert ("elo" in status_of(run)["Hummingbird"]) == (settings[1] == SELF_PLAY)


@pytest.mark.parametrize(
    ("game", "setting", "hint"),
    [
        ("racer", SELF_PLAY, "Remove it"),
        ("hummingbird", SELF_PLAY, "Add --param match=true"),
        ("chase", f"behaviors.Attacker.{SELF_PLAY}", "other side"),
    ],
)
def test_self_play_without_an_opponent_is_refused(game, setting, hint, tmp_path):
    with pytest.raises(PlayfieldError, match=f"self_play needs two teams.*{hint}"):
        playfield.train(game, settings=[setting])
    assert not (tmp_path / "results").exists()
