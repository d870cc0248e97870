"""The ways in which a check plays. Each fills a batch's actions."""

from collections.abc import Callable

import numpy as np

from playfield.kit.batch import GameBatch
from playfield.spec.steps import Array

Policy = Callable[[], None]


def random_actions(batch: GameBatch, random: np.random.Generator) -> Array:
    actions = np.zeros_like(batch.buffers.actions)
    for own, player in zip(actions, batch.game.players, strict=True):
        spec = batch.behaviors[player.behavior].actions
        own[:, : spec.continuous] = random.uniform(-1, 1, (batch.count, spec.continuous))
        own[:, spec.continuous : spec.parts] = random.random((batch.count, len(spec.branches))) * spec.branches // 1
    return actions


def at_random(batch: GameBatch) -> Policy:
    random = np.random.default_rng(0)
    return lambda: np.copyto(batch.buffers.actions, random_actions(batch, random))


def stubbornly(batch: GameBatch) -> Policy:
    """Holds each action for a while, or for ever, and often at its limit. Dithering reaches few walls."""
    random = np.random.default_rng(1)
    chances = np.resize([0.3, 0.1, 0.02, 0.0], batch.count)

    def choose() -> Array:
        actions = random_actions(batch, random)
        actions[:, ::3] = actions[:, ::3].round()
        return actions

    def act() -> None:
        changing = (random.random(batch.count) < chances) | (batch.buffers.states["steps"] == 0)
        if changing.any():
            batch.buffers.actions[:, changing] = choose()[:, changing]

    return act


def by_script(batch: GameBatch) -> Policy:
    return lambda: np.copyto(batch.buffers.actions, batch.scripted_actions())
