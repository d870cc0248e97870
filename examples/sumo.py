"""Two wrestlers, who share one network, each try to push the other out of a shrinking ring."""

import math

from playfield import kit

RADIUS = 0.14  # of a wrestler. The ring's is 1 at the start
BOUT = 300  # steps until the ring has shrunk to nothing
COLOURS = (0xD9480F, 0x1C64C8)


def ring(state):
    return 1 - state.steps / BOUT


def collide(state, bounce):
    apart_x, apart_z = state.x[1] - state.x[0], state.z[1] - state.z[0]
    distance = math.hypot(apart_x, apart_z)
    if 0 < distance < 2 * RADIUS:
        way_x, way_z = apart_x / distance, apart_z / distance
        closing = (state.speed_x[0] - state.speed_x[1]) * way_x + (state.speed_z[0] - state.speed_z[1]) * way_z
        impulse, overlap = max(closing, 0.0) * (1 + bounce) / 2, RADIUS - distance / 2
        for player, side in enumerate((-1, 1)):
            state.x[player] += side * overlap * way_x
            state.z[player] += side * overlap * way_z
            state.speed_x[player] += side * impulse * way_x
            state.speed_z[player] += side * impulse * way_z


class Sumo(kit.Game):
    class Parameters(kit.GameParameters):
        push: float = kit.Field(0.004, gt=0, description="Speed gained in a step")
        friction: float = kit.Field(0.04, ge=0, le=1, description="The share of its speed that a step costs")
        bounce: float = kit.Field(1.8, ge=0, le=3, description="Above 1, a collision adds energy")

    players = (kit.Player("Wrestler", team=0), kit.Player("Wrestler", team=1))
    fields = [(name, float, 2) for name in ("x", "z", "speed_x", "speed_z", "won")]
    measures = ("won",)
    observation_size = 9
    actions = [kit.continuous("Left, right"), kit.continuous("Down, up")]
    steps_per_second = 20
    motion = kit.Motion(places=("x", "z"))  # the browser draws them between steps

    @staticmethod
    def reset(state, world):
        facing = kit.uniform(state, 0.0, math.tau)
        for player in range(2):
            angle, distance = facing + player * math.pi + kit.normal(state, 0.0, 0.3), kit.uniform(state, 0.4, 0.6)
            state.x[player], state.z[player] = distance * math.sin(angle), distance * math.cos(angle)

    @staticmethod
    def step(state, world, actions, rewards):
        rules = world.rules
        for player in range(2):
            push = rules.push / max(math.hypot(actions[player, 0], actions[player, 1]), 1.0)  # no faster diagonally
            state.speed_x[player] += push * actions[player, 0] - rules.friction * state.speed_x[player]
            state.speed_z[player] += push * actions[player, 1] - rules.friction * state.speed_z[player]
            state.x[player] += state.speed_x[player]
            state.z[player] += state.speed_z[player]
        collide(state, rules.bounce)
        first, second = math.hypot(state.x[0], state.z[0]), math.hypot(state.x[1], state.z[1])
        if max(first, second) < ring(state):
            return kit.PLAYING
        winner = 0 if first < second else 1
        state.won[winner] = 1
        for player in range(2):
            state.outcomes[player] = 1 if player == winner else -1  # for Elo and tournaments
            rewards[player] += state.outcomes[player]
        return kit.ENDED

    @staticmethod
    def observe(state, world, player, frame):
        other = 1 - player
        frame[0], frame[1] = state.x[player], state.z[player]
        frame[2], frame[3] = state.speed_x[player], state.speed_z[player]
        frame[4], frame[5] = state.x[other] - state.x[player], state.z[other] - state.z[player]
        frame[6], frame[7] = state.speed_x[other], state.speed_z[other]
        frame[8] = ring(state)

    @staticmethod
    def script(state, world, player, action):
        """Makes for a spot between the centre and its opponent, braking as it arrives."""
        other = 1 - player
        action[0] = kit.clamped(8 * (0.5 * state.x[other] - state.x[player]) - 40 * state.speed_x[player], 1.0)
        action[1] = kit.clamped(8 * (0.5 * state.z[other] - state.z[player]) - 40 * state.speed_z[player], 1.0)

    @staticmethod
    def draw(state, world, scene):
        kit.background(scene, 0x2B2118)
        kit.camera(scene, 0.0, 0.0, 2.3)
        kit.disc(scene, 0.0, 0.0, 1.0, 0x43342A)
        kit.disc(scene, 0.0, 0.0, ring(state), 0xF4EAD2)
        kit.disc(scene, 0.0, 0.0, ring(state) - 0.02, 0xD8B982)
        for player in range(2):
            kit.disc(scene, state.x[player], state.z[player], RADIUS, COLOURS[player])
            kit.disc(scene, state.x[player], state.z[player], RADIUS / 4, 0xFFFFFF)  # this must stay in the ring
