"""The parts of the tower, put together for the kit."""

import math

from playfield.games.tower import climber, drawing, layout, rules, teacher
from playfield.games.tower.parameters import TowerParameters
from playfield.kit.game import TICK, Game, Player
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor


class Tower(Game):
    Parameters = TowerParameters
    parameters: TowerParameters
    players = (Player("Tower"),)
    fields = layout.FIELDS
    measures = ("floor",)
    steps_per_second = 1 / (rules.TICKS * TICK)

    reset = staticmethod(rules.reset)
    step = staticmethod(rules.step)
    observe = staticmethod(rules.observe)
    script = staticmethod(climber.climb)
    teach = staticmethod(teacher.teach)
    look = staticmethod(drawing.look)
    draw = staticmethod(drawing.draw)
    art = drawing.ART
    max_shapes = drawing.MAX_SHAPES

    def __init__(self, parameters: TowerParameters) -> None:
        super().__init__(parameters)
        self.frame_skip = parameters.frame_skip
        self.demo_noise = (0.05,) * (1 if parameters.flat_actions else len(rules.BRANCHES))

    def behaviors(self) -> dict[str, BehaviorSpec]:
        size, is_flat = self.parameters.size, self.parameters.flat_actions
        sensors = Sensor("pixels", (size, size, 3), "image"), Sensor("time_and_keys", (2,))
        branches = (math.prod(rules.BRANCHES),) if is_flat else rules.BRANCHES
        return {"Tower": BehaviorSpec(sensors, ActionSpec(branches=branches))}
