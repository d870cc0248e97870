"""The parts of car racing, put together for the kit."""

from playfield.games.car_racing import drawing, driver, rules
from playfield.games.car_racing.parameters import CarRacingParameters
from playfield.kit.game import TICK, Game, Player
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
    camera_samples = drawing.SAMPLES

    def __init__(self, parameters: CarRacingParameters) -> None:
        super().__init__(parameters)
        # Without slips of the steering it keeps to one line, and never shows how to regain it.
        self.demo_noise = (0.05, 0.0, 0.0) if parameters.continuous else (0.03,)

    def behaviors(self) -> dict[str, BehaviorSpec]:
        actions = ActionSpec(continuous=3) if self.parameters.continuous else ActionSpec(branches=(len(rules.CHOICES),))
        return {"CarRacing": BehaviorSpec((Sensor("pixels", (96, 96, 3), "image"),), actions)}
