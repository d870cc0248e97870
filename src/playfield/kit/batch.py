"""Many instances of one game, stepped together into preallocated arrays."""

import time
from collections.abc import Callable
from functools import cached_property

import numpy as np

from playfield.kit import loops
from playfield.kit.compiling import Undispatched
from playfield.kit.game import PLAYING, Game, World
from playfield.kit.random import scramble
from playfield.kit.rendering import Renderer
from playfield.kit.threads import map_slices
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.steps import Array

_SECONDS_PER_THREAD = 120e-6  # less work takes about as long as waking a thread


class GameBatch:
    """Fill `buffers.actions`, call `step`, and read the other buffers. The next step overwrites them."""

    def __init__(self, game: Game, count: int, threads: int = 1) -> None:
        self.game, self.count, self.threads = game, count, threads
        self.behaviors = game.behaviors()
        self.world = game.build_world()
        self.buffers = _allocate(game, [self.behaviors[player.behavior] for player in game.players], count)
        self._advance = Undispatched(loops.compile_advance(game))
        self._seconds_each = 1e-6

    def reset(self, seed: int) -> None:
        """Start every instance. What instance i plays depends on `seed` and i alone."""
        parameters, states = self.game.parameters, self.buffers.states
        key = np.random.SeedSequence(seed).generate_state(1, np.uint64)
        instances = np.arange(self.count, dtype=np.uint64)
        states["random"] = scramble(key + instances)
        # The first levels are dealt in turn, so that 100 instances cover 100 different ones.
        states["level"] = parameters.first_level + (key % parameters.levels + instances) % parameters.levels
        self.buffers.statuses[:] = loops.RESTART
        self.step()

    def step(self, restart_at_once: bool = True) -> int:
        """Return how many instances ended. Those start again at once, or else in place of their next step."""

        def advance(part: slice) -> int:
            start = time.perf_counter()
            ended = self._advance(self.buffers, self.world, part.start, part.stop, restart_at_once)
            if part.start == 0:  # it follows a faster step at once, and a slower one by degrees
                self._seconds_each = min((time.perf_counter() - start + 1e-9) / part.stop, 1.1 * self._seconds_each)
            return ended

        if self.threads == 1:
            return self._advance(self.buffers, self.world, 0, self.count, restart_at_once)
        # Timing can choose the threads, since they make no difference to the result.
        return sum(map_slices(advance, self.count, self.threads, 1 + int(_SECONDS_PER_THREAD / self._seconds_each)))

    def ended(self) -> Array:
        """The instances whose episode ended in the last step."""
        return np.flatnonzero(self.buffers.statuses != PLAYING)

    def measures(self, instances: Array) -> dict[str, Array]:
        """Each of the game's measures, [players, instances], for episodes that have just ended."""
        players, finals = len(self.game.players), self.buffers.final_states
        values = {name: finals[name][instances].T for name in self.game.measures}
        return {name: each[:players] if each.ndim > 1 else np.tile(each, (players, 1)) for name, each in values.items()}

    def scripted_actions(self) -> Array:
        """What the scripted players would do now, shaped like `buffers.actions`."""
        actions = np.zeros_like(self.buffers.actions)
        self._run_scripts(self.buffers, self.world, actions)
        return actions

    def picture(self, instance: int, width: int = 960, height: int = 540, ending: bool = False) -> Array:
        """A new uint8 [height, width, 3] picture of an instance, or of its last `ending`. The first one compiles."""
        states = self.buffers.final_states if ending else self.buffers.states
        return self._renderer.picture(states[instance], width, height)

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self.game, self.world)

    @cached_property
    def _run_scripts(self) -> Callable[[loops.Buffers, World, Array], None]:
        return loops.compile_scripts(self.game)


def _allocate(game: Game, players: list[BehaviorSpec], count: int) -> loops.Buffers:
    stacks = np.zeros((len(players), max(len(spec.sensors) for spec in players), 2), np.int64)
    for player, spec in enumerate(players):
        stacks[player, : len(spec.sensors)] = [(sensor.size // sensor.stack, sensor.stack) for sensor in spec.sensors]
    action_width = max(spec.actions.parts for spec in players)
    observation_shape = (len(players), count, stacks.prod(axis=2).sum(axis=1).max())
    return loops.Buffers(
        states=np.zeros(count, game.state_dtype()),
        statuses=np.zeros(count, np.int8),
        actions=np.zeros((len(players), count, action_width), np.float32),
        rewards=np.zeros((len(players), count), np.float32),
        observations=np.zeros(observation_shape, np.float32),
        frames=np.zeros((count, stacks[:, :, 0].sum(axis=1).max()), np.float32),
        stacks=stacks,
        final_states=np.zeros(count, game.state_dtype()),
        final_observations=np.zeros(observation_shape, np.float32),
        blank_state=np.zeros(1, game.state_dtype()),
    )
