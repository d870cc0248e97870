"""Ways to start and play any built-in game in tests."""

import numpy as np

from playfield.envs.catalog import game_class, load_game
from playfield.kit.batch import GameBatch


def start(game, count=1, seed=0, **parameters):
    batch = GameBatch(load_game(game, parameters), count)
    batch.reset(seed)
    return batch


def play(batch, actions=0.0):
    """One step, after which a game that ended stays as it is. Returns the [players, instances] rewards."""
    batch.buffers.actions[:] = actions
    batch.step(restart_at_once=False)
    return batch.buffers.rewards.copy()


def play_episodes(batch, idle=()):
    """Each game's state at the end of a scripted episode, and its [players, instances] total rewards."""
    finals, totals, playing = batch.buffers.states.copy(), 0.0, np.ones(batch.count, bool)
    while playing.any():
        actions = batch.scripted_actions()
        actions[list(idle)] = 0
        totals += play(batch, actions) * playing
        for instance in batch.ended()[playing[batch.ended()]]:
            finals[instance], playing[instance] = batch.buffers.final_states[instance], False
    return finals, totals


def limits(game, name):
    """The least and the most that a parameter may be. An open limit is approached, and a missing one is left out."""
    found = []
    for limit in game_class(game).Parameters.model_fields[name].metadata:
        found += [
            getattr(limit, key) + nudge for key, nudge in [("ge", 0), ("gt", 1e-3), ("le", 0)] if hasattr(limit, key)
        ]
    return sorted(found)


def extremes(game, count):
    """So many random settings, in which every parameter that has limits is at one of them."""
    random = np.random.default_rng(0)
    ranges = {name: limits(game, name) for name in game_class(game).Parameters.model_fields}
    return [{name: ends[random.integers(len(ends))] for name, ends in ranges.items() if ends} for _ in range(count)]


def assert_even(values, low, high):
    """That the values are spread evenly from `low` to `high`, by the Kolmogorov-Smirnov test at about 1 in 100,000."""
    shares = (np.sort(values, axis=None) - low) / (high - low)
    assert -1e-4 <= shares[0] < shares[-1] <= 1 + 1e-4
    assert abs(shares - np.linspace(0, 1, len(shares))).max() < 2.5 / len(shares) ** 0.5
