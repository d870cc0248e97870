import numpy as np
import pytest
from gymnasium import spaces
from outsiders import Melee

import playfield
from playfield.envs.outside.names import adopt, names_code, open_outside
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions

MELEE = "pettingzoo:outsiders"


def play(env, steps, **choices):
    news = [env.reset(0)]
    for _ in range(steps):
        waiting = {name: len(step.decisions) for name, step in news[-1].items()}
        actions = {name: Actions(np.zeros((n, 0)), np.full((n, 1), choices[name])) for name, n in waiting.items()}
        news.append(env.step(actions))
    return news[-1]


def test_agents_leave_early_and_join_late():
    red, blue = play(open_outside(MELEE, 2, {}), 2, red=2, blue=1).values()
    assert (red.decisions.agents.tolist(), red.endings.agents.tolist()) == ([0, 1], [2, 3])
    assert (red.endings.truncated.tolist(), red.endings.rewards.tolist()) == ([False] * 2, [2, 2])
    assert (blue.decisions.agents.tolist(), blue.decisions.rewards.tolist()) == ([0, 2, 1, 3], [1, 0, 1, 0])
    assert (red.decisions.masks, blue.decisions.masks.tolist()) == (None, [[True, True, False]] * 4)


def test_the_game_goes_on_until_its_last_agent_ends():
    env = open_outside(MELEE, 1, {})
    assert [(bool(play(env, n, red=0, blue=0)["red"].endings), env.goes_on) for n in (2, 4)] == [(1, 1), (1, 0)]


def test_a_time_limit_ends_on_the_final_observation_and_the_next_episode_begins_at_once():
    red, blue = play(open_outside(MELEE, 1, {}), 4, red=2, blue=1).values()
    assert (blue.endings.truncated.tolist(), blue.endings.observations[0][:, 0].tolist()) == ([True] * 2, [4, 4])
    assert (red.decisions.agents.tolist(), red.decisions.observations[0][:, 0].tolist()) == ([0, 1], [0, 0])


@pytest.mark.parametrize(("choice", "outcome"), [(2, 1), (1, 0), (0, -1)])
def test_the_team_that_earns_more_wins(choice, outcome):
    red, blue = play(open_outside(MELEE, 1, {"sides": True}), 4, red=choice, blue=1).values()
    assert (red.endings.outcomes.tolist(), blue.endings.outcomes.tolist()) == ([outcome], [-outcome] * 2)


@pytest.mark.parametrize(
    ("sides", "teams", "groups"),
    [
        (None, {"red": [0], "blue": [0]}, [1, 1, 5, 5]),
        (True, {"red": [0], "blue": [1]}, [1, 1, 5, 5]),
        ([["red_0"], ["red_1", "blue"]], {"red": [0, 1], "blue": [1]}, None),
    ],
)
def test_mates_of_one_behavior_and_team_are_a_group(sides, teams, groups):
    env = open_outside(MELEE, 2, {"sides": sides})
    assert {name: env.teams(name) for name in env.behaviors} == teams
    assert np.asarray(env.reset(0)["red"].decisions.groups).tolist() == groups


def test_agents_of_one_stem_with_other_spaces_are_other_behaviors():
    class Uneven(Melee):
        def action_space(self, agent):
            return spaces.Discrete(4 if agent == "red_1" else 3)

    assert list(open_outside(adopt(Uneven()), 1, {}).behaviors) == ["red_0", "red_1", "blue"]


def test_skipped_frames_add_up_stop_when_someone_leaves_and_are_drawn():
    env = open_outside(adopt(Melee()), 1, {}, drawn=True, frame_skip=3)
    assert play(env, 1, red=2, blue=1)["red"].decisions.rewards.tolist() == [4]
    assert [picture.max() for picture in (*env.render_skipped(), env.render())] == [1, 2]


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("pettingzoo.classic.tictactoe_v3", {}, "is turn-based"),
        ("classic/rsp-v2", {}, "PettingZoo has no classic/rsp-v2"),
        ("json", {}, "json has no parallel_env"),
        ("no_such_module", {}, "No module named 'no_such_module'"),
        ("outsiders", {"size": 3}, "unexpected keyword argument 'size'"),
        ("outsiders", {"sides": ["red", "bleu"]}, "no agent 'bleu'. Did you mean 'blue'"),
        ("outsiders", {"sides": ["red", "blue_0"]}, "leaves out blue_1"),
        ("outsiders", {"sides": 2}, "sides must be true, or list"),
    ],
)
def test_what_cannot_be_played_is_explained(name, parameters, message):
    with pytest.raises(PlayfieldError, match=message):
        open_outside(f"pettingzoo:{name}", 1, parameters)


def test_only_pettingzoos_own_modules_need_no_trust():
    harmless = ["gym:ALE/Pong-v5", "pettingzoo:pettingzoo.sisl.pursuit_v6", "pettingzoo:classic/rps-v2"]
    assert not any(map(names_code, harmless))
    assert all(
        map(
            names_code,
            ["gym:trap:Trap-v0", "pettingzoo:trap", "pettingzoo:trap:a/b-v0", "pettingzoo:pettingzoo.test.api_test"],
        )
    )


SMALL = ["hyperparameters.buffer_size=256", "hyperparameters.batch_size=128", "hyperparameters.learning_rate=0.01"]


@pytest.mark.slow
def test_poca_learns_with_agents_that_come_and_go(tmp_path):
    run = playfield.train(MELEE, max_steps=6000, seed=1, settings=[*SMALL, "trainer_type=poca"], results_dir=tmp_path)
    assert run.test.behaviors["red"].reward_mean > 5.5  # of 6, and 3 at random


@pytest.mark.slow
def test_self_play_trains_a_model_that_can_be_matched(tmp_path):
    settings = [*SMALL, "self_play={save_steps: 500, team_change: 1000}"]
    run = playfield.train(
        MELEE, max_steps=4000, seed=1, settings=settings, parameters={"sides": True}, results_dir=tmp_path
    )
    score = playfield.evaluate(run.folder, against="random", behavior="red", episodes=20).behaviors["red"]
    assert np.mean([episode.outcome for episode in score.episodes]) > 0.8
