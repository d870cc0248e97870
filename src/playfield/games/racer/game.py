"""The racer's parts, put together for the kit."""

from playfield.games.racer import drawing, driver, rules, senses
from playfield.games.racer.parameters import RacerParameters
from playfield.games.racer.tracks import Tracks, build_tracks
from playfield.kit.game import TICK, Game, Player
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor


class Racer(Game):
    Parameters = RacerParameters
    parameters: RacerParameters
    players = (Player("Racer"),)
    fields = rules.FIELDS
    measures = ("finished", "checkpoints")
    steps_per_second = 1 / TICK
    demo_noise = (0.0, 0.3)  # without slips of the steering it keeps to one line, and never shows how to regain it

    reset = staticmethod(rules.reset)
    step = staticmethod(rules.step)
    observe = staticmethod(senses.observe)
    script = staticmethod(driver.drive)
    draw = staticmethod(drawing.draw)

    def behaviors(self) -> dict[str, BehaviorSpec]:
        stack, choices = self.parameters.stack, 2 * rules.NEUTRAL + 1
        rays = Sensor("rays", (senses.FRAME_SIZES[self.parameters.layout] * stack,), stack=stack, low=-1.0, high=1.0)
        return {"Racer": BehaviorSpec((rays,), ActionSpec(branches=(choices, choices)))}

    def build_levels(self) -> Tracks:
        return build_tracks(self.parameters)
