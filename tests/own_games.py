"""A tiny game as text, for tests that write it to a file."""

from pathlib import Path

GUESS = """
from playfield import kit


class Guess(kit.Game):
    class Parameters(kit.GameParameters):
        prize: float = 1

    fields = [("side", int)]
    observation_size = 1
    actions = [kit.discrete("Side", "Left", "Right")]
    max_episode_steps = 4

    @staticmethod
    def reset(state, world):
        state.side = kit.integer(state, 2)

    @staticmethod
    def step(state, world, actions, rewards):
        rewards[0] += world.rules.prize
        return kit.PLAYING

    @staticmethod
    def observe(state, world, player, frame):
        frame[0] = state.side
"""
TRAP = "\nopen('sprung', 'w').close()\n"
PRESET = """
game: {env: guess.py, count: 4, parameters: {prize: 2}}
torch_settings: {threads: 1, precision: fp32}
default_settings:
  max_steps: 64
  hyperparameters: {buffer_size: 32, batch_size: 16, num_epoch: 1}
  network_settings: {hidden_units: 8}
"""


def write(path, text=GUESS):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def edit(path, old, new):
    text = Path(path).read_text("utf-8")
    assert old in text
    write(path, text.replace(old, new))
