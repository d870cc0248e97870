"""A toy game that uses what the racer doesn't: two behaviors, teams, groups, outcomes and a time limit."""

from playfield.kit.game import ENDED, PLAYING, TRUNCATED, Game, GameParameters, Player
from playfield.kit.random import uniform
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor

JUDGE = 3


class RelayParameters(GameParameters):
    limit: int = 4
    prize: float = 1.0


class Relay(Game):
    """Runners are paid their continuous action plus ten times their choice. The judge can end it, and team 0 wins."""

    Parameters = RelayParameters
    players = (Player("Runner", 0, 1), Player("Runner", 0, 1), Player("Runner", 1, 2), Player("Judge", 0, 1))
    fields = [("luck", "f4"), ("calls", "i4")]  # noqa: RUF012
    measures = ("calls",)

    def __init__(self, **parameters):
        super().__init__(RelayParameters(**parameters))

    def behaviors(self):
        return {
            "Runner": BehaviorSpec((Sensor("clock", (6,), stack=3), Sensor("luck", (1,))), ActionSpec(1, (3,))),
            "Judge": BehaviorSpec((Sensor("level", (2,), stack=2),), ActionSpec(branches=(2,))),
        }

    @staticmethod
    def reset(state, world):
        state.luck = uniform(state, 0.0, 1.0)

    @staticmethod
    def step(state, world, actions, rewards):
        state.calls += 1
        for player in range(JUDGE):
            rewards[player] += world.rules.prize * (actions[player, 0] + 10 * actions[player, 1])
        if actions[JUDGE, 0] == 1:
            for player in range(4):
                state.outcomes[player] = -1 if player == 2 else 1
            return ENDED
        return TRUNCATED if state.steps >= world.rules.limit else PLAYING

    @staticmethod
    def observe(state, world, player, frame):
        if player == JUDGE:
            frame[0] = state.level
        else:
            frame[0], frame[1], frame[2] = state.steps + 1, player, state.luck

    @staticmethod
    def script(state, world, player, action):
        action[0], action[1] = (1.0, 0.0) if player == JUDGE else (player / 4, player)
