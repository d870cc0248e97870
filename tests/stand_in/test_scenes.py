"""The tasks reward what they claim to, and `busy` is as awkward as it claims."""

from collections import Counter

import numpy as np
import pytest

from playfield.config.parameters import Sampler
from playfield.spec.steps import Actions
from stand_in.catalog import open_scene
from stand_in.official import EXAMPLES
from stand_in.playing import play, score
from stand_in.tasks import MOVES


def choosing(*branches):
    return Actions(np.zeros((len(branches[0]), 0), np.float32), np.stack(branches, 1))


def moving(*values):
    return Actions(np.stack(values, 1).clip(-1, 1), np.zeros((len(values[0]), 0), np.int64))


def places(decisions, count):
    return decisions.observations[0][:, : 2 * count].astype(float).view(complex).T


def towards(offsets):
    return choosing(abs(offsets[:, None] - MOVES).argmin(1))


def drive(decisions):
    flag, heading = places(decisions, 2)
    turn = np.angle(flag * heading.conj())
    return moving(2 * np.cos(turn) - 1, turn / 0.6)


def reach(decisions):
    _, lower, target = places(decisions, 3)
    elbow = np.arccos((2 * abs(target) ** 2 - 1).clip(-1, 1))
    errors = np.angle([target * np.exp(-0.5j * elbow), np.exp(1j * elbow) / lower])
    return moving(*(4 * errors - decisions.observations[0][:, 8:10].T))


def fetch_the_first_crate(decisions):
    return towards(3 * places(decisions, 1)[0])


def walk(decisions):
    centres = decisions.observations[0][:, 6::12, 6::12]
    goal, place = (centres[..., channel].reshape(-1, 49).argmax(1) for channel in (1, 2))
    return towards(goal % 7 - place % 7 + 1j * (goal // 7 - place // 7))


@pytest.mark.parametrize(
    ("task", "policy", "chance", "skill"),
    [
        ("rover", drive, 0.0, 0.15),
        ("arm", reach, 0.15, 0.7),
        ("haul", fetch_the_first_crate, 0.02, 0.2),
        ("spot", walk, 0.03, 0.25),
    ],
)
def test_what_agents_see_is_enough_to_play_well(task, policy, chance, skill):
    assert score(open_scene(task), 400) < chance
    assert score(open_scene(task), 400, policy) > skill


def test_recall_needs_memory():
    held, answers = np.zeros((24, 2), np.int64), Counter()

    def remember(decisions):
        seen = decisions.observations[0].argmax(1)
        shown, slots = seen < 8, seen % 2
        held[shown, seen[shown] // 4] = seen[shown] % 4
        answer = held[decisions.agents, slots]
        answers.update(zip(seen[~shown].tolist(), answer[~shown].tolist(), strict=True))
        return choosing(answer)

    assert score(open_scene("recall"), 640, remember) == pytest.approx(0.7 * 30 / 32, abs=0.02)
    shares = np.array([*answers.values()]) / answers.total()
    assert shares == pytest.approx([1 / 8] * 8, abs=0.025), "a question says nothing about its answer"


def test_one_hauler_alone_earns_next_to_nothing():
    def alone(decisions):
        return choosing(fetch_the_first_crate(decisions).discrete[:, 0] * (decisions.agents % 3 == 0))

    assert score(open_scene("haul"), 400, alone) < 0.03


@pytest.mark.parametrize("name", ["haul", "official:DungeonEscape"])
def test_some_agents_leave_while_their_group_plays_on(name):
    sizes, fates = Counter(), set()
    for news in play(open_scene(name), 200):
        ((decisions, endings),) = news.values()
        sizes.update(np.bincount(decisions.groups)[decisions.groups].tolist())
        fates.update(endings.truncated.tolist() if endings else ())
    assert sizes[3] > sizes[2] > 0
    assert fates == {False, True}


def test_haulers_have_only_the_groups_reward():
    for news in play(open_scene("haul"), 100):
        decisions = news["Haul"].decisions
        assert not decisions.rewards.any()
        assert len(set(zip(decisions.groups, decisions.group_rewards, strict=True))) == 8


def test_busy_has_every_awkward_case():
    acted, seen = set(), set()
    for tick, news in enumerate(play(open_scene("busy"), 300)):
        assert tick >= 15 or "Late" not in news
        cases = {"late": "Late" in news, "only endings": not any(step.decisions for step in news.values())}
        for decisions, endings in news.values():
            ended, deciding = set(endings.agents if endings else ()), set(decisions.agents)
            cases |= {"never acted": ended - acted, "starts again at once": ended & deciding}
            cases |= {"truncated": endings and endings.truncated.any(), "shuffled": any(np.diff(decisions.agents) < 0)}
            seen |= {name for name, happened in cases.items() if happened}
            acted = (acted - ended) | deciding
    assert seen == {"late", "only endings", "never acted", "starts again at once", "truncated", "shuffled"}


def test_busy_pays_its_prize_for_the_cue():
    def answer(decisions):
        *aim, cue = decisions.observations
        discrete = choosing(cue.argmax(1), decisions.masks[:, 3:].argmax(1))
        return discrete._replace(continuous=aim[0][:, :1]) if aim else discrete

    scene = open_scene("busy")
    assert score(scene, 300) == pytest.approx(0.45, abs=0.03)
    prize = Sampler(sampler_type="multirangeuniform", sampler_parameters={"intervals": [[1, 2], [4, 5]]})
    scene.set_parameters({"prize": prize, "unknown": 1.0})
    assert score(scene, 300, answer) == pytest.approx(3, abs=0.3)


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_sends_what_it_describes(name):
    scene, met = open_scene(f"official:{name}", count=2), {}
    for news in play(scene, 100):
        for behavior, (decisions, _) in news.items():
            met.setdefault(behavior, set()).update(decisions.teams.tolist())
            sent = [(values.shape[1:], values.dtype) for values in decisions.observations]
            assert sent == [(sensor.shape, sensor.dtype) for sensor in scene.behaviors[behavior].sensors]
    assert met == {behavior: set(scene.teams(behavior)) for behavior in scene.behaviors}
