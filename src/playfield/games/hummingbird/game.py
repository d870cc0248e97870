"""The hummingbird's parts, put together for the kit."""

from collections.abc import Mapping

from playfield.games.hummingbird import drawing, pilot, rules, senses
from playfield.games.hummingbird.parameters import HummingbirdParameters
from playfield.kit.blending import Motion
from playfield.kit.controls import Control, Label
from playfield.kit.game import TICK, Game, Player, Record
from playfield.kit.poses import combined, posed
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor


class Hummingbird(Game):
    Parameters = HummingbirdParameters
    parameters: HummingbirdParameters
    fields = senses.FIELDS + rules.FIELDS
    match_parameters = {"match": True}  # noqa: RUF012  (declared a ClassVar in the base)

    reset = staticmethod(rules.reset)
    step = staticmethod(rules.step)
    observe = staticmethod(senses.observe)
    script = staticmethod(pilot.steer)
    draw = staticmethod(drawing.draw)
    art = drawing.ART
    cameras, playing_camera = drawing.CAMERAS, drawing.BEHIND
    motion = Motion(
        places=tuple(f"birds.{name}" for name in ("position", "velocity", "forward", "pitch", "yawing")),
        angles=("birds.yaw",),
    )

    def __init__(self, parameters: HummingbirdParameters) -> None:
        super().__init__(parameters)
        self.players = tuple(Player("Hummingbird", team) for team in range(2 if parameters.match else 1))
        self.measures = ("nectar", "won") if parameters.match else ("nectar",)
        self.steps_per_second = 1 / (TICK * parameters.decision_ticks)

    def behaviors(self) -> dict[str, BehaviorSpec]:
        stack, rays = self.parameters.stack, senses.RAY_SENSORS if self.parameters.layout == "unity" else {}
        sensors = [Sensor(name, (count * senses.RAY_VALUES,), low=0.0, high=1.0) for name, count in rays.items()]
        # The distance passes 1 only from high up on the far side.
        sensors.append(Sensor("values", (senses.VALUES * stack,), stack=stack, low=-1.0, high=1.1))
        return {"Hummingbird": BehaviorSpec(tuple(sensors), ActionSpec(continuous=5))}

    def build_levels(self) -> bool:
        """Islands are built as episodes start, so all that the instances share is whether the layout is Unity's."""
        return self.parameters.layout == "unity"

    def labels(self, player: int) -> list[Label]:
        return [Label(name) for name in ("Push east", "Push up", "Push north", "Pitch", "Turn")]

    def controls(self, player: int) -> list[Control]:
        return [
            Control("Back, forward", ("KeyS",), ("KeyW",)),
            Control("Sideways", ("KeyA",), ("KeyD",)),
            Control("Sink, rise", ("KeyC",), ("Space",)),
            Control("Turn", ("ArrowLeft",), ("ArrowRight",)),
            Control("Look down, up", ("ArrowDown",), ("ArrowUp",)),
        ]

    def obey(self, state: Record, player: int, held: Mapping[str, int]) -> list[float]:
        """Actions push along the world's axes, and a person thinks along the bird's. Rising is always straight up."""
        bird, pitch = state["birds"][player], held["Look down, up"]
        _, right, _, forward = posed((0.0, 0.0, 0.0), float(bird["yaw"]), -float(bird["pitch"]))
        push = combined(right, (0.0, 1.0, 0.0), forward, (held["Sideways"], held["Sink, rise"], held["Back, forward"]))
        largest = max(1.0, *map(abs, push))
        return [
            *(each / largest for each in push),
            -pitch if self.parameters.layout == "unity" else pitch,
            held["Turn"],
        ]
