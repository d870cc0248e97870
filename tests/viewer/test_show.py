import json
import math

import numpy as np
import pytest
from runs import train_tiny
from viewing import Tab

import playfield
from playfield import PlayfieldError
from playfield.games import GAMES, posters, pretrained
from playfield.kit.blending import Motion
from playfield.run.folder import RunFolder
from playfield.viewer.following import RunState
from playfield.viewer.programme import CHOSEN

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.mark.parametrize("game", GAMES)
def test_each_game_plays_the_time_that_passes_and_moves_in_every_picture(game):
    tab, pictures = Tab(game), []
    tab.wait(1.2)
    assert tab.about["scores"][0]["seconds"] == pytest.approx(1.2)
    for _ in range(6):
        tab.show.advance(1 / 60)
        about, picture = tab.show.frame()
        pictures.append(picture.tobytes())
    assert picture.shape == (540, 960, 3)
    assert len(set(pictures)) == 6
    json.dumps([about, tab.messages], allow_nan=False)
    assert game in posters()

    cameras = tab.told("staging")["cameras"]
    for camera in range(1, len(cameras)):
        tab.ask(settings={"camera": camera})
        pictures.append(tab.show.frame()[1].tobytes())
    assert len(set(pictures)) == 5 + len(cameras) > 6


def test_watching_plays_the_episode_that_eval_does():
    tab = Tab("car-racing", max_steps=200)
    while not tab.table.results:
        tab.show.advance(0.037)
    (score,) = playfield.evaluate(
        "pretrained:car-racing", episodes=1, parameters={"max_steps": 200, "levels": 100}
    ).behaviors.values()
    assert tab.about["scores"][0]["reward"] == pytest.approx(score.reward_mean, abs=1e-3)
    assert tab.about["scores"][0]["measures"] == pytest.approx(score.metrics, abs=1e-3)


def test_pause_step_speed_and_levels():
    tab = Tab("chase")
    tab.ask(settings={"paused": True})
    tab.wait(1)
    tab.ask(do="step")
    assert tab.table.steps == 1
    tab.ask(settings={"speed": 4})
    tab.wait(0.1)
    assert tab.table.steps == 5
    played = tab.state
    tab.ask(do="restart")
    tab.wait(0.13)
    assert tab.state == played
    tab.ask(do="level")
    assert tab.state["level"] != played["level"]


def test_an_ending_is_held_and_then_another_level_starts():
    tab = Tab("chase", time_limit=0.3)
    level = tab.table.level
    tab.wait(1)
    assert (tab.about["phase"], tab.about["level"]) == ("ended", level)
    tab.wait(0.9)
    assert tab.about["phase"] == "playing"
    assert tab.about["level"] != level


def test_a_key_shows_before_its_step_is_played_and_the_picture_does_not_jump():
    tab = Tab("tower", "play", model="scripted", size=8)
    tab.hold("Space", seconds=0.03)
    start = tab.state["yaw"]
    tab.hold("ArrowRight", seconds=0)
    turned = []
    for _ in range(7):
        tab.wait(0.01)
        turned.append((tab.table.shown()[0]["yaw"][0] - start) % math.tau)
    assert turned == pytest.approx(np.radians(18) * np.arange(1, 8) / 7, abs=1e-5)
    assert tab.table.steps == 1


def test_blending_turns_the_short_way_and_stops_at_a_cut():
    layout = [("floor", "i8"), ("x", "f4"), ("body", [("yaw", "f8")], (2,))]
    before, after = np.array([(0, 1, [(3,), (0,)])], layout), np.array([(0, 3, [(-3,), (1,)])], layout)
    motion = Motion(("x",), ("body.yaw",), ("floor",))
    between = motion.blend(before, after, 0.5)
    assert (between["x"][0], between["body"]["yaw"][0].tolist()) == (2, pytest.approx([math.pi, 0.5]))
    after["floor"] = 1
    assert motion.blend(before, after, 0.5) == before


def test_thoughts_are_the_policys_own():
    tab = Tab("racer")
    mind, policy = tab.about["mind"], tab.show.staging.player.models["Racer"].policy
    inputs = policy.prepare([tab.table.batch.buffers.observations[0]])
    expected = policy(inputs)[0].log_softmax[..., 0].exp().detach().numpy()
    np.testing.assert_allclose(mind["probabilities"], expected, atol=1e-4)
    assert mind["value"] == pytest.approx(policy.values(inputs)[0, 0], abs=1e-4)
    assert mind["senses"][0]["values"] == pytest.approx(tab.table.batch.buffers.observations[0, 0, -81:], abs=1e-4)


@pytest.mark.parametrize("game", ["racer", "car-racing"])
def test_a_rival_starts_beside_you_and_drives_off_as_a_ghost(game):
    tab = Tab(game, "versus")
    rival = tab.show.staging.rival
    assert rival.batch.buffers.states[0] == tab.state
    tab.wait(1)
    assert rival.steps == 0
    tab.hold("ArrowLeft", seconds=0.4)
    you, agent = tab.about["scores"]
    assert agent["seconds"] == you["seconds"]
    assert rival.batch.buffers.states[0]["x"] != tab.state["x"]
    assert (tab.table.picture(0, False, rival) != tab.table.picture(0, False, None)).any()


def test_a_match_has_its_countdown_and_a_winner():
    tab = Tab("hummingbird", "versus", match_nectar=0.5)
    start = tab.state["birds"]["position"]
    tab.hold("KeyS", seconds=2.9)
    assert (tab.state["birds"]["position"] == start).all()
    tab.wait(20)
    assert [(score["title"], score["outcome"]) for score in tab.about["scores"]] == [("You", -1), ("Agent", 1)]


def test_a_pettingzoo_game_goes_on_after_its_first_agent_has_left():
    tab = Tab("pettingzoo:outsiders")
    while not tab.table.results:
        tab.show.advance(0.01)
        json.dumps(tab.show.frame()[0])
    assert (tab.table.steps, set(tab.table.results)) == (4, {"red", "blue"})


def test_any_model_plays_a_gymnasium_environment():
    tab = Tab("gym:CartPole-v1", "play")
    tab.hold("Digit1", seconds=1)
    about, picture = tab.show.frame()
    assert (about["phase"], picture.ndim) == ("ended", 3)
    assert 5 < about["scores"][0]["reward"] < 15


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"track": "some/file.json"}, "The page can't set track"),
        ({"nonsense": 1}, "The page can't set nonsense"),
        ({"obstacles": -1}, "obstacles must be at least 0"),
        ({"stack": 2}, "doesn't fit racer"),
    ],
)
def test_a_refused_change_leaves_the_game_playing(parameters, message):
    tab = Tab("racer")
    with pytest.raises(PlayfieldError, match=message):
        tab.ask(choice={"entry": CHOSEN, "parameters": parameters})
    tab.wait(0.1)
    assert tab.table.steps == 5
    tab.ask(choice={"entry": CHOSEN, "parameters": {"track": "test", "obstacles": 3}})
    assert {knob["name"]: knob["value"] for knob in tab.told("staging")["knobs"]}["obstacles"] == 3
    assert tab.state["obstacles"][2].any()


def test_a_run_is_followed_until_a_checkpoint_is_picked():
    def hear():
        tab.show.hear_of(tab.show.entry, RunState(run))
        return tab.show.staging.player.origin.steps

    run = RunFolder(train_tiny().folder)
    tab = Tab(model=str(run.path), run=run)
    assert tab.told("run")["checkpoints"] == [0, 2048, 4096]
    assert tab.told("run")["curves"]["Racer"][0] == [1000, 2000, 3000, 4000]
    tab.wait(0.1)
    playfield.train("racer", resume=True, max_steps=6144)
    assert (hear(), tab.table.steps) == (6144, 5)

    tab.ask(checkpoint=0)
    playfield.train("racer", resume=True, max_steps=8192)
    assert (hear(), tab.table.steps, tab.told("run")["follows"]) == (0, 0, False)
    tab.ask(checkpoint="newest")
    assert hear() == 8192
    with pytest.raises(PlayfieldError, match="no longer keeps"):
        tab.ask(checkpoint=77)


def test_a_run_with_no_checkpoint_yet_is_waited_for(tmp_path):
    run = RunFolder(tmp_path / "results" / "racer")
    run.claim()
    tab = Tab(model=str(run.path), run=run)
    assert "Waiting" in tab.told("status")
    run.logs.rmdir()
    train_tiny()
    tab.show.hear_of(tab.show.entry, RunState(run))
    assert tab.told("staging")["env"] == "racer"


def test_a_run_that_is_replaced_is_shown_afresh():
    run = RunFolder(train_tiny().folder)
    tab = Tab(model=str(run.path), run=run)
    train_tiny("game.parameters.stack=2", force=True, max_steps=2048)
    tab.show.hear_of(tab.show.entry, RunState(run))
    assert (tab.show.staging.parameters["stack"], tab.told("run")["playing"]) == (2, 2048)


def test_the_script_takes_the_side_that_a_model_lacks():
    attacker = str(pretrained()["chase"][0])
    assert [score["title"] for score in Tab("chase", model=attacker).about["scores"]] == ["Agent", "Scripted"]
    assert [score["title"] for score in Tab("chase", "versus", attacker).about["scores"]] == ["Agent", "You"]
    with pytest.raises(PlayfieldError, match="has no model for Defender"):
        Tab("chase", "versus", attacker, side="Attacker")


def test_thinking_leaves_a_recurrent_agents_play_as_it_is_and_keeps_up_with_its_memory():
    tab = Tab("tower")
    tab.wait(3)
    seat = tab.table.seats["Tower"]
    np.testing.assert_allclose(seat._thinker._recall.states, seat._actor.memories.states, atol=1e-5)
    assert seat._actor.memories.states.any()
