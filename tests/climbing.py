"""Towers without a picture, and ways to play them."""

import numpy as np

from playfield.games.tower import climber, layout, rules, teacher
from playfield.games.tower.parameters import TowerParameters
from playfield.kit.batch import GameBatch
from playfield.kit.game import PLAYING, Game, Player
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor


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
