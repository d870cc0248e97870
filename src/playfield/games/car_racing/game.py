"""The parts of car racing, put together for the kit."""

import math
from collections.abc import Mapping

from playfield.games.car_racing import drawing, driver, rules
from playfield.games.car_racing.parameters import CarRacingParameters
from playfield.kit.blending import Motion
from playfield.kit.controls import DOWN, LEFT, RIGHT, UP, Control, Label
from playfield.kit.game import TICK, Game, Player, Record
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor


class CarRacing(Game):
    Parameters = CarRacingParameters
    parameters: CarRacingParameters
    players = (Player("CarRacing"),)
    fields = rules.FIELDS
    measures = ("tiles", "reversals")
    steps_per_second = 1 / TICK

    reset = staticmethod(rules.reset)
    step = staticmethod(rules.step)
    script = staticmethod(driver.drive)
    look = staticmethod(drawing.look)
    draw = staticmethod(drawing.draw)
    draw_rival = staticmethod(drawing.draw_rival)
    cameras, playing_camera = drawing.CAMERAS, 1
    motion = Motion(places=("x", "y"), angles=("angle",))
    camera_samples = drawing.SAMPLES

    def __init__(self, parameters: CarRacingParameters) -> None:
        super().__init__(parameters)
        # Without slips of the steering it keeps to one line, and never shows how to regain it.
        self.demo_noise = (0.05, 0.0, 0.0) if parameters.continuous else (0.03,)

    def behaviors(self) -> dict[str, BehaviorSpec]:
        actions = ActionSpec(continuous=3) if self.parameters.continuous else ActionSpec(branches=(len(rules.CHOICES),))
        return {"CarRacing": BehaviorSpec((Sensor("pixels", (96, 96, 3), "image"),), actions)}

    def labels(self, player: int) -> list[Label]:
        if self.parameters.continuous:
            return [Label("Steering"), Label("Gas"), Label("Brake")]
        return [Label("Action", ("coast", "right", "left", "gas", "brake"))]

    def controls(self, player: int) -> list[Control]:
        return [Control("Brake, gas", DOWN, UP), Control("Steer", LEFT, RIGHT)]

    def obey(self, state: Record, player: int, held: Mapping[str, int]) -> list[float]:
        """A key is all or nothing, which would spin the car. So it steers less at speed, and eases off in a bend."""
        pedal, steering = held["Brake, gas"], held["Steer"]
        if not self.parameters.continuous:
            return [(rules.COAST, rules.RIGHT, rules.LEFT)[steering] or (rules.COAST, rules.GAS, rules.BRAKE)[pedal]]
        speed = math.hypot(*state["velocity"])
        gas = (0.08 if steering else 0.5) * (pedal > 0)
        return [steering * min(0.4, 8 / (speed + 1)), 2 * gas - 1, 2 * 0.6 * (pedal < 0) - 1]
