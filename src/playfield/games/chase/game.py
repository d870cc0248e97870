"""The parts of chase, put together for the kit."""

from collections.abc import Mapping

from playfield.games.chase import drawing, rules, runners
from playfield.games.chase.arena import Arena, build_arena
from playfield.games.chase.parameters import ChaseParameters
from playfield.kit.blending import Motion
from playfield.kit.controls import DOWN, LEFT, RIGHT, UP, Control, Label
from playfield.kit.game import TICK, Game, Player, Record
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor


class Chase(Game):
    Parameters = ChaseParameters
    parameters: ChaseParameters
    players = (Player("Attacker", team=0), Player("Defender", team=1))
    fields = rules.FIELDS
    measures = ("won", "camping")

    reset = staticmethod(rules.reset)
    step = staticmethod(rules.step)
    observe = staticmethod(rules.observe)
    script = staticmethod(runners.run)
    draw = staticmethod(drawing.draw)
    art = drawing.ART
    cameras = drawing.CAMERAS
    motion = Motion(places=tuple(f"pieces.{part}{axis}" for part in ("", "heading_", "seen_") for axis in "xz"))

    def __init__(self, parameters: ChaseParameters) -> None:
        super().__init__(parameters)
        self.steps_per_second = 1 / (TICK * parameters.decision_ticks)

    def behaviors(self) -> dict[str, BehaviorSpec]:
        reach = max(self.parameters.width, self.parameters.depth) / 2
        spec = BehaviorSpec((Sensor("positions", (9,), low=-reach, high=reach),), ActionSpec(continuous=2))
        return {player.behavior: spec for player in self.players}

    def build_levels(self) -> Arena:
        return build_arena(self.parameters)

    def labels(self, player: int) -> list[Label]:
        return [Label("Right"), Label("Up")]

    def controls(self, player: int) -> list[Control]:
        return [Control("Down, up", DOWN, UP), Control("Left, right", LEFT, RIGHT)]

    def obey(self, state: Record, player: int, held: Mapping[str, int]) -> list[float]:
        return [held["Left, right"], held["Down, up"]]
