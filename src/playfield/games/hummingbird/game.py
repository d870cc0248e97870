"""The hummingbird's parts, put together for the kit."""

from playfield.games.hummingbird import drawing, pilot, rules, senses
from playfield.games.hummingbird.parameters import HummingbirdParameters
from playfield.kit.game import TICK, Game, Player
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
