"""A tiny game to sweep, and sweeps that were never run."""

from own_games import write

from playfield.config.space import Range
from playfield.run.sweeps.record import Point, Record, Trial

RATE = "hyperparameters.learning_rate"
MATCH = """
import os

from playfield import kit


class Match(kit.Game):
    class Parameters(kit.GameParameters):
        prize: float = 1
        senses: int = 1
        fault: str = "none"
        beside: str = ""  # a file that it opens, without its ending
        guests: str = ""  # a folder, in which each of Ray's processes leaves its node's name and its own

    fields = [("side", int)]
    actions = [kit.discrete("Side", "Left", "Right")]
    max_episode_steps = 4

    def __init__(self, parameters):
        super().__init__(parameters)
        self.observation_size = parameters.senses
        if parameters.beside:
            open(os.path.join(os.path.dirname(__file__), parameters.beside + ".txt")).close()
        if "RAY_JOB_ID" not in os.environ:
            return
        if parameters.guests:
            import ray

            open(f"{parameters.guests}/{ray.get_runtime_context().get_node_id()}.{os.getpid()}", "w").close()
        if parameters.fault == "dies":
            os._exit(1)
        if parameters.fault == "raises":
            raise ValueError("out of <matches>")

    @staticmethod
    def reset(state, world):
        state.side = kit.integer(state, 2)

    @staticmethod
    def step(state, world, actions, rewards):
        rewards[0] += world.rules.prize * (actions[0, 0] == state.side)
        state.side = kit.integer(state, 2)
        return kit.PLAYING

    @staticmethod
    def observe(state, world, player, frame):
        frame[0] = 2 * state.side - 1
"""
PRESET = """
game: {env: match.py, count: 32}
default_settings:
  max_steps: 8192
  hyperparameters: {buffer_size: 256, batch_size: 128, num_epoch: 1, learning_rate: 1e-6}
  network_settings: {hidden_units: 8}
  reward_signals: {extrinsic: {gamma: 0.5}}
"""


def write_match():
    """Guessing scores 2, and matching every side 4. Its preset learns next to nothing."""
    write("match.py", MATCH)
    write("match.yaml", PRESET)


def made_up(trials=(), **fields):
    document = {"game": {"env": "gym:CartPole-v1"}, "default_settings": {}}
    defaults = {"space": {RATE: Range(low=1e-4, high=1, log=True)}, "original": {RATE: 3e-4}, "document": document}
    return Record(trials=list(trials), **defaults | fields)


def trial(number, ending, *scores, seconds=1.0, share=1.0, seed=0, **fields):
    curve = [Point(100, share, seconds, score) for score in scores]
    fields = {"changes": {RATE: number / 100} if number > 1 else {}} | fields
    return Trial(number=number, seed=seed, ending=ending, curve=curve, **fields)
