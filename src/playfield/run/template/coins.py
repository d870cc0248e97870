"""Steer a puck to as many coins as you can, without sliding off the ice."""

import math

from playfield import kit

RINK, PUCK, COIN = 1.0, 0.08, 0.05  # radii


def place_coin(state):
    angle, distance = kit.uniform(state, 0.0, math.tau), kit.uniform(state, 0.2, 0.8)
    state.coin_x, state.coin_z = distance * math.sin(angle), distance * math.cos(angle)


class Coins(kit.Game):
    class Parameters(kit.GameParameters):  # read as world.rules.NAME, and set with --param NAME=VALUE
        push: float = 0.004
        friction: float = 0.04

    # The state of one game. Each field is 0 when `reset` is called.
    fields = [(name, float) for name in ("x", "z", "speed_x", "speed_z", "coin_x", "coin_z", "coins")]
    measures = ("coins",)  # reported for each episode
    observation_size = 6
    actions = [kit.continuous("Left, right"), kit.continuous("Down, up")]  # each from -1 to 1
    steps_per_second = 30
    max_episode_steps = 300

    # These methods are compiled, with the functions that they call. Keep to numbers, tuples and NumPy arrays.
    @staticmethod
    def reset(state, world):
        place_coin(state)

    @staticmethod
    def step(state, world, actions, rewards):  # there is one player, number 0
        state.speed_x += world.rules.push * actions[0, 0] - world.rules.friction * state.speed_x
        state.speed_z += world.rules.push * actions[0, 1] - world.rules.friction * state.speed_z
        state.x += state.speed_x
        state.z += state.speed_z
        if math.hypot(state.coin_x - state.x, state.coin_z - state.z) < PUCK + COIN:
            rewards[0] += 1.0
            state.coins += 1
            place_coin(state)
        return kit.ENDED if math.hypot(state.x, state.z) > RINK else kit.PLAYING

    @staticmethod
    def observe(state, world, player, frame):  # all that the agent knows
        frame[0], frame[1] = state.x, state.z
        frame[2], frame[3] = state.speed_x, state.speed_z
        frame[4], frame[5] = state.coin_x - state.x, state.coin_z - state.z

    @staticmethod
    def script(state, world, player, action):  # optional: a player to compare with, or to imitate
        action[0] = math.tanh(10 * (state.coin_x - state.x) - 60 * state.speed_x)
        action[1] = math.tanh(10 * (state.coin_z - state.z) - 60 * state.speed_z)

    @staticmethod
    def draw(state, world, scene):  # optional: x is right and z is up
        kit.background(scene, 0x16263A)
        kit.camera(scene, 0.0, 0.0, 2.2 * RINK)
        kit.disc(scene, 0.0, 0.0, RINK, 0xDCEEF8)
        kit.disc(scene, state.coin_x, state.coin_z, COIN, 0xF0A818)
        kit.disc(scene, state.x, state.z, PUCK, 0x2468C8)
        kit.text(scene, "{} coins", -1.8, 0.9, 0.1, 0xFFFFFF, number=state.coins)
