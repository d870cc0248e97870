"""Tiny games that are seen in pixels, one compiled and one of Gymnasium's, and quick runs on them."""

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

import playfield
from playfield.config.sensing import Sensing
from playfield.games import GAMES, Listing
from playfield.kit.game import PLAYING, TRUNCATED, Game, GameParameters, Player
from playfield.kit.random import integer
from playfield.kit.scene import background, camera, disc, rgba
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor

SHAPE = (8, 12, 3)
# Each other size or stack would be compiled apart.
SENSING = Sensing(frame_skip=2, grey=True, size=[4, 6], stack=2)
SENSED = "game.sensing={frame_skip: 2, grey: true, size: [4, 6], stack: 2}"
GYM_LAMP = "gym:toy/Lamp-v0"


class LampsParameters(GameParameters):
    players: int = 1


class Lamps(Game):
    """A lamp is lit on one side for two frames, and saying which earns 1 a frame. It lasts 5 + level % 4 frames.

    The background's red is 10 x the frame, its green 100 x the player, and its blue 200 x the side.
    """

    Parameters = LampsParameters
    fields = [("side", "i8")]  # noqa: RUF012

    def __init__(self, parameters):
        super().__init__(parameters)
        self.players = (Player("Watcher"),) * parameters.players

    def behaviors(self):
        return {"Watcher": BehaviorSpec((Sensor("eye", SHAPE, "image"), Sensor("clock", (2,))), ActionSpec(1, (2,)))}

    def state_dtype(self):
        """The same for one player as for two, so that it is compiled once."""
        own = [("random", "u8"), ("level", "i8"), ("steps", "i8"), ("outcomes", "f4", (2,))]
        return np.dtype([*own, *self.fields], align=True)

    @staticmethod
    def reset(state, world):
        state.side = integer(state, 2)

    @staticmethod
    def step(state, world, actions, rewards):
        for player in range(len(rewards)):
            rewards[player] += actions[player, 1] == state.side
        if state.steps % 2 == 0:
            state.side = integer(state, 2)
        return TRUNCATED if state.steps >= 5 + state.level % 4 else PLAYING

    @staticmethod
    def observe(state, world, player, frame):
        frame[0], frame[1] = state.steps, player

    @staticmethod
    def look(state, world, player, scene):
        background(scene, rgba(10 * state.steps / 255, 100 * player / 255, 200 * state.side / 255))
        camera(scene, 0.0, 0.0, 8.0)
        disc(scene, 6.0 * state.side - 3, 0.0, 2.0, rgba(1.0, 1.0, 1.0))

    @staticmethod
    def draw(state, world, scene):
        background(scene, rgba(10 * state.steps / 255, 0.0, 0.0))

    @staticmethod
    def script(state, world, player, action):
        action[0], action[1] = 0.5, state.side


class GymLamp(gymnasium.Env):
    """One half of the picture is lit, and saying which earns 1. It ends after `length` frames, or 3 to 6.

    The first pixel counts the frames, and its picture is one array that it reuses.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012
    observation_space, action_space = spaces.Box(0, 255, SHAPE, np.uint8), spaces.Discrete(2)

    def __init__(self, length=None, render_mode=None):
        self.length, self.render_mode, self.picture = length, render_mode, np.zeros(SHAPE, np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.frames, self.last = 0, self.length or self.np_random.integers(3, 7)
        return self.light(), {}

    def step(self, action):
        self.frames += 1
        reward = float(action == self.side)
        return self.light(), reward, self.frames == self.last, False, {}

    def light(self):
        if self.frames % 2 == 0:
            self.side = int(self.np_random.integers(2))
        self.picture[:] = 0
        self.picture[:, 6 * self.side : 6 * self.side + 6] = 200
        self.picture[0, 0] = self.frames
        return self.picture

    def render(self):
        return self.picture


def register(monkeypatch):
    monkeypatch.setitem(GAMES, "lamps", Listing("lamps:Lamps", None, ""))
    for name in ("toy/Lamp-v0", "toy/Other-v0"):
        monkeypatch.setitem(gymnasium.registry, name, EnvSpec(name, GymLamp))


SMALL = [
    SENSED,
    "game.held_out={}",
    "game.test=null",
    "torch_settings={threads: 1, precision: fp32}",
    "network_settings.convolutions=[[4, 2, 2]]",
    "network_settings.hidden_units=8",
]
PPO = ["game.count=8", "max_steps=256", "hyperparameters={buffer_size: 64, batch_size: 32, num_epoch: 1}"]
EVOLUTION = ["trainer_type=evolution", "hyperparameters={population: 8, episodes: 2, generations: 4, sigma: 0.3}"]


def train_lamps(*settings, env="lamps", **options):
    return playfield.train(env, settings=[*SMALL, *settings], **{"seed": 1, **options})
