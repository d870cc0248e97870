from pathlib import Path

import numpy as np
import pytest
from viewing import Tab

import playfield
from playfield import PlayfieldError
from playfield.envs.catalog import load_game, open_environment
from playfield.formats import demo_log
from playfield.formats.demo_log import DemoLog
from playfield.formats.demos import read_demos
from playfield.spec.steps import Actions
from playfield.viewer.programme import CHOSEN

pytestmark = pytest.mark.usefixtures("in_tmp_path")
PATH = Path("played.demo")


def recording(env="racer", behavior="Racer", mode="play", replace=False, **parameters):
    log = DemoLog(PATH, behavior, load_game(env, parameters).behaviors()[behavior], replace)
    return Tab(env, mode, "scripted", behavior, log, **parameters)


def play_an_episode(tab, *keys):
    tab.ask(do="level")
    tab.hold(*keys, seconds=1)
    tab.ask(keys=[])


@pytest.mark.parametrize(
    ("env", "behavior", "parameters"),
    [("racer", "Racer", {"timeout": 0.5}), ("tower", "Tower", {"starting_time": 12, "size": 16})],
)
def test_the_recorded_actions_replay_to_the_recorded_observations(env, behavior, parameters):
    tab = recording(env, behavior, **parameters)
    for keys in (["ArrowDown"], ["ArrowDown", "ArrowLeft"], ["ArrowRight"], []):
        tab.hold(*keys, seconds=0.17 if keys else 1)
    shown = read_demos(PATH)
    assert (shown.name, shown.episode_count, shown.terminal.sum()) == (behavior, 1, 1)
    assert len(np.unique(shown.actions.discrete[shown.acted], axis=0)) >= 3

    game = open_environment(env, 1, parameters)
    step = game.reset(0)[behavior]
    for row in range(len(shown)):
        for played, recorded in zip((step.endings or step.decisions).observations, shown.observations, strict=True):
            np.testing.assert_array_equal(played[0], recorded[row])
        step = game.step({behavior: Actions(*(part[row : row + 1] for part in shown.actions))})[behavior]
        assert not shown.acted[row] or (step.endings or step.decisions).rewards[0] == shown.rewards[row]


def test_each_finished_episode_is_on_disk_at_once_and_a_bad_one_can_be_discarded():
    tab = recording(timeout=0.2)
    tab.hold("ArrowUp", seconds=0.1)
    assert not PATH.exists()
    for count, key in enumerate(["ArrowDown", "ArrowLeft", "ArrowRight"], 1):
        play_an_episode(tab, key)
        assert playfield.demo_info(PATH).episodes == count == tab.about["saved"][0]
    tab.ask(do="discard")
    play_an_episode(tab, "ArrowDown", "ArrowRight")
    shown = read_demos(PATH)
    assert shown.actions.discrete[shown.terminal].tolist() == [[0, 5], [5, 0], [0, 10]]
    for _ in range(4):
        tab.ask(do="discard")
    assert not PATH.exists()


def test_an_episode_can_be_ended_early_and_kept():
    tab = recording("chase", "Defender", "versus")
    tab.hold("ArrowUp", seconds=0.25)
    tab.ask(do="finish")
    shown = read_demos(PATH)
    assert (shown.truncated.tolist(), shown.actions.continuous[0].tolist()) == ([False, False, True, False], [0, 1])


def test_a_full_disk_loses_neither_the_earlier_episodes_nor_this_one(monkeypatch):
    tab = recording(timeout=0.2)
    play_an_episode(tab, "ArrowDown")

    def full_disk(file, offset, content):
        file.seek(offset)
        file.write(content[: len(content) // 2])
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(demo_log, "_write_at", full_disk)
        play_an_episode(tab, "ArrowLeft")
    assert "No space left" in tab.told("error")
    assert playfield.demo_info(PATH).episodes == 1
    play_an_episode(tab, "ArrowRight")
    assert playfield.demo_info(PATH).finished == 3


def test_two_recordings_with_one_name_both_keep_their_episodes():
    first, second = recording(timeout=0.2), recording(timeout=0.2)
    for tab in (first, first, second, first):
        play_an_episode(tab, "ArrowDown")
    assert [playfield.demo_info(name).episodes for name in ("played.demo", "played-2.demo")] == [3, 1]


def test_a_file_that_is_moved_or_edited_is_left_alone():
    tab = recording(timeout=0.2)
    play_an_episode(tab, "ArrowDown")
    PATH.rename("moved.demo")
    play_an_episode(tab, "ArrowDown")
    assert playfield.demo_info(PATH).episodes == 1
    PATH.write_bytes(b"something else")
    tab.ask(do="discard")
    play_an_episode(tab, "ArrowDown")
    assert (PATH.read_bytes(), tab.about["saved"]) == (b"something else", [1, 11, "played-2.demo"])


def test_a_full_file_is_followed_by_another(monkeypatch):
    monkeypatch.setattr(demo_log.layout, "MAX_RECORDS", 25)
    tab = recording(timeout=0.2)
    for _ in range(3):
        play_an_episode(tab, "ArrowDown")
    assert [playfield.demo_info(name).records for name in ("played.demo", "played-2.demo")] == [24, 12]


def test_a_recording_keeps_to_one_side_and_one_kind_of_observation():
    with pytest.raises(PlayfieldError, match="can't change sides"):
        recording("chase", "Defender", "versus").ask(choice={"entry": CHOSEN, "mode": "versus", "side": "Attacker"})
    with pytest.raises(PlayfieldError, match=r"played\.demo"):
        recording().ask(choice={"entry": CHOSEN, "mode": "play", "parameters": {"stack": 1}})


def test_an_existing_file_is_refused_and_with_force_lasts_unless_an_episode_is_kept():
    PATH.write_bytes(b"an hour of play")
    with pytest.raises(PlayfieldError, match="already exists"):
        playfield.play("racer", record=PATH)
    tab = recording(replace=True, timeout=0.2)
    play_an_episode(tab, "ArrowDown")
    tab.ask(do="discard")
    tab.ask(do="discard")
    assert PATH.read_bytes() == b"an hour of play"
    play_an_episode(tab, "ArrowDown")
    tab.show.staging.log.close()
    assert (list(Path().iterdir()), playfield.demo_info(PATH).episodes) == ([PATH], 1)
