"""Towers without a picture, and ways to play them."""

import numpy as np

from playfield.games.tower import climber, layout, rules, teacher
from playfield.games.tower.parameters import TowerParameters
from playfield.kit.batch import GameBatch
from playfield.kit.game import PLAYING, Game, Player
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor

STAND, FORWARD, JUMP, LEAP = (0, 0, 0, 0), (1, 0, 0, 0), (0, 0, 0, 1), (1, 0, 0, 1)


class UnlitTower(Game):
    Parameters = TowerParameters
    players = (Player("Tower"),)
    fields = layout.FIELDS
    measures = ("floor",)

    reset = staticmethod(rules.reset)
    step = staticmethod(rules.step)
    observe = staticmethod(rules.observe)
    script = staticmethod(climber.climb)
    teach = staticmethod(teacher.teach)

    def behaviors(self):
        branches = (54,) if self.parameters.flat_actions else rules.BRANCHES
        return {"Tower": BehaviorSpec((Sensor("time_and_keys", (2,)),), ActionSpec(branches=branches))}


def start(count=1, seed=0, **parameters):
    """A batch in which each instance has a tower of its own."""
    game = UnlitTower(TowerParameters(**{"levels": count} | parameters))
    batch = GameBatch(game, count, frame_skip=game.parameters.frame_skip)
    batch.reset(seed)
    return batch


def on_floor(floor, count=1, **parameters):
    """A batch whose episodes end at this floor's exit."""
    return start(count, starting_floor=floor, floors=floor + 1, **parameters)


def climbing(batch):
    return batch.scripted_actions()


def teaching(batch):
    return batch.scripted_actions(teaching=True)


def finish(batch, player):
    """Play each instance's episode to its end, and return the last states."""
    while (batch.buffers.statuses == PLAYING).any():
        batch.buffers.actions[:] = player(batch)
        if batch.step(restart_at_once=False):
            batch.retire(batch.ended())
    return batch.buffers.final_states


def flailing(seed, forward=1 / 3):
    """A player of random actions, so many of which go forward."""
    random = np.random.default_rng(seed)

    def player(batch):
        actions = random.integers(0, rules.BRANCHES, batch.buffers.actions.shape)
        actions[..., 0] = random.choice(3, batch.count, p=[(1 - forward) / 2, forward, (1 - forward) / 2])
        return actions

    return player


def cleared(finals):
    return finals["fate"] == layout.AT_THE_TOP


def rooms_of(states):
    """The room that each climber is in."""
    return states["rooms"][np.arange(len(states)), states["room"]]


def staged(x=7.5, z=2.5, yaw=0.0, **parameters):
    """An empty room from (0, 0) to (15, 15), whose only door is an exit in the middle of its north wall.

    Returns the batch, and views of its state and of that room.
    """
    batch = start(**parameters)
    state = batch.buffers.states[0]
    room, way_out = state["rooms"][0], state["doors"][1]
    room["doors"] = 1, layout.NONE, layout.NONE, layout.NONE
    way_out["x"], way_out["z"], way_out["side"] = 7.5, 15.5, 0
    state["x"], state["z"], state["yaw"] = x, z, np.radians(yaw)
    return batch, state, room


def put(record, **values):
    for name, value in ({"present": 1} | values).items():
        record[name] = value


def act(batch, action, steps=1):
    """Repeat an action until the episode ends, and return the sum of the rewards."""
    total = 0.0
    for _ in range(steps):
        batch.buffers.actions[:] = action
        ended = batch.step(restart_at_once=False)
        total += batch.buffers.rewards[0, 0]
        if ended:
            break
    return total
