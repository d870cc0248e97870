import subprocess
import sys
from statistics import NormalDist

import numpy as np
import pytest

from playfield import kit
from playfield.kit.game import timed_step


class Walk(kit.Game):
    class Parameters(kit.GameParameters):
        cliff: float = 100

    observation_size = 2
    actions = (kit.continuous("Steer"), kit.discrete("Gear", "Keep", "Up", "Left"))
    max_episode_steps = 3

    @staticmethod
    def reset(state, world):
        pass

    @staticmethod
    def step(state, world, actions, rewards):
        return kit.ENDED if state.steps >= world.rules.cliff else kit.PLAYING


class Adjustable(Walk):
    class Parameters(Walk.Parameters):
        max_episode_steps: int = 2


def test_a_one_player_game_is_described_by_its_attributes():
    game = Walk(Walk.Parameters())
    assert game.behaviors() == {"Walk": kit.BehaviorSpec((kit.Sensor("observations", (2,)),), kit.ActionSpec(1, (3,)))}
    assert game.build_world().rules.dtype["cliff"] == np.float32  # though its default is written as a whole number


def test_a_choice_gets_the_arrow_of_its_name_unless_an_axis_has_it():
    game = Walk(Walk.Parameters())
    keys = {control.name: control.more for control in game.controls(0)}
    assert keys == {"Steer": ("ArrowRight",), "Gear: Up": ("ArrowUp", "KeyW"), "Gear: Left": ("Digit1",)}
    assert game.obey(None, 0, {"Steer": -1, "Gear: Left": 1}) == [-1, 2]


@pytest.mark.parametrize(
    ("kind", "parameters", "statuses"),
    [
        (Walk, {}, [kit.PLAYING, kit.PLAYING, kit.TRUNCATED]),
        (Walk, {"cliff": 3}, [kit.PLAYING, kit.PLAYING, kit.ENDED]),
        (Adjustable, {}, [kit.PLAYING, kit.TRUNCATED]),
        (Adjustable, {"max_episode_steps": 0}, [kit.PLAYING] * 4),
    ],
)
def test_the_time_limit_truncates_an_episode_that_has_not_ended(kind, parameters, statuses):
    game = kind(kind.Parameters(**parameters))
    states = np.zeros(len(statuses), game.state_dtype()).view(np.recarray)
    states.steps = 1 + np.arange(len(statuses))
    assert [timed_step(game)(state, game.build_world(), None, None) for state in states] == statuses


def test_normal_numbers_are_gaussian():
    state = np.zeros(1, [("random", "u8")]).view(np.recarray)[0]
    with np.errstate(over="ignore"):
        drawn = [kit.normal(state, 3.0, 2.0) for _ in range(4000)]
    shares = [0.02, 0.16, 0.5, 0.84, 0.98]
    assert np.quantile(drawn, shares) == pytest.approx(list(map(NormalDist(3.0, 2.0).inv_cdf, shares)), abs=0.2)


def test_the_kits_names_load_neither_torch_nor_numba():
    code = "import sys; from playfield.kit import *; Game, disc; print({'torch', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
