"""The parts of the tower, put together for the kit."""

import math
from collections.abc import Mapping

import numpy as np

from playfield.games.tower import climber, drawing, layout, rules, teacher
from playfield.games.tower.parameters import TowerParameters
from playfield.kit.blending import Motion
from playfield.kit.controls import DOWN, UP, Control, Label
from playfield.kit.game import TICK, Game, Player, Record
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
    motion = Motion(
        places=(
            *(
                "x",
                "y",
                "z",
                "stride",
                "doors.opening",
                "rooms.platform.y",
                "rooms.puzzle.block_x",
                "rooms.puzzle.block_z",
            ),
            *(f"rooms.{thing}.{axis}" for thing in ("platform", "key", "orb", "enemy") for axis in "xz"),
        ),
        angles=("yaw", "rooms.spinner.angle", "rooms.enemy.yaw"),
        cuts=("floor",),
    )

    def __init__(self, parameters: TowerParameters) -> None:
        super().__init__(parameters)
        self.frame_skip = parameters.frame_skip
        self.cameras = ("Third person", "First person")[:: 1 if parameters.view == "third" else -1]
        self.demo_noise = (0.05,) * (1 if parameters.flat_actions else len(rules.BRANCHES))

    def behaviors(self) -> dict[str, BehaviorSpec]:
        size, is_flat = self.parameters.size, self.parameters.flat_actions
        sensors = Sensor("pixels", (size, size, 3), "image"), Sensor("time_and_keys", (2,), low=0.0, high=1e5)
        branches = (math.prod(rules.BRANCHES),) if is_flat else rules.BRANCHES
        return {"Tower": BehaviorSpec(sensors, ActionSpec(branches=branches))}

    def labels(self, player: int) -> list[Label]:
        if self.parameters.flat_actions:
            return super().labels(player)
        return [
            Label("Walk", ("no", "forward", "back")),
            Label("Sidestep", ("no", "left", "right")),
            Label("Turn", ("no", "left", "right")),
            Label("Jump", ("no", "yes")),
        ]

    def controls(self, player: int) -> list[Control]:
        return [
            Control("Back, forward", DOWN, UP),
            Control("Turn", ("ArrowLeft",), ("ArrowRight",)),
            Control("Sidestep", ("KeyA",), ("KeyD",)),
            Control("Jump", (), ("Space",)),
        ]

    def obey(self, state: Record, player: int, held: Mapping[str, int]) -> list[float]:
        action = np.zeros(1 if self.parameters.flat_actions else len(rules.BRANCHES))
        rules.write_action(
            self.parameters, action, held["Back, forward"], held["Sidestep"], held["Turn"], held["Jump"] > 0
        )
        return action.tolist()
