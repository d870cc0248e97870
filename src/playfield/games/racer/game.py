"""The racer's parts, put together for the kit."""

from collections.abc import Mapping

from playfield.games.racer import drawing, driver, rules, senses
from playfield.games.racer.parameters import RacerParameters
from playfield.games.racer.tracks import Tracks, build_tracks
from playfield.kit.blending import Motion
from playfield.kit.controls import DOWN, LEFT, RIGHT, UP, Control, Label
from playfield.kit.game import TICK, Game, Player, Record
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
    draw_rival = staticmethod(drawing.draw_rival)
    cameras = drawing.CAMERAS
    draws_senses = True
    motion = Motion(places=("x", "z"), angles=("angle",))

    def behaviors(self) -> dict[str, BehaviorSpec]:
        stack, choices = self.parameters.stack, 2 * rules.NEUTRAL + 1
        rays = Sensor("rays", (senses.FRAME_SIZES[self.parameters.layout] * stack,), stack=stack, low=-1.0, high=1.0)
        return {"Racer": BehaviorSpec((rays,), ActionSpec(branches=(choices, choices)))}

    def build_levels(self) -> Tracks:
        return build_tracks(self.parameters)

    def labels(self, player: int) -> list[Label]:
        levels = tuple(f"{choice / rules.NEUTRAL - 1:.1f}" for choice in range(2 * rules.NEUTRAL + 1))
        return [Label("Throttle", levels), Label("Steering", levels)]

    def controls(self, player: int) -> list[Control]:
        return [Control("Reverse, forward", DOWN, UP), Control("Steer", LEFT, RIGHT)]

    def obey(self, state: Record, player: int, held: Mapping[str, int]) -> list[float]:
        return [rules.NEUTRAL * (1 + held["Reverse, forward"]), rules.NEUTRAL * (1 + held["Steer"])]
