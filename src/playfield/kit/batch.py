"""Many instances of one game, stepped together into preallocated arrays."""

import time
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from playfield.kit import loops
from playfield.kit.cameras import Cameras
from playfield.kit.declarations import world_of
from playfield.kit.game import PLAYING, Game, World
from playfield.kit.random import scramble
from playfield.kit.rendering import Renderer
from playfield.kit.sampling import Spread, draw_table
from playfield.kit.threads import map_slices
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.steps import Array

_SECONDS_PER_THREAD = 120e-6  # less work takes about as long as waking a thread


class GameBatch:
    """Fill `buffers.actions`, call `step`, and read the other buffers. The next step overwrites them."""

    def __init__(self, game: Game, count: int, threads: int = 1, frame_skip: int = 1) -> None:
        self.advance = loops.compile_advance(game)
        self._scripts = {teaching: loops.compile_scripts(game, teaching) for teaching in (False, True)}
        self.game, self.count, self.threads = game, count, 1 if self.advance.is_plain else threads
        self.behaviors = game.behaviors()
        self.world = world_of(game) if self.advance.is_guarded else game.build_world()
        players = [self.behaviors[player.behavior] for player in game.players]
        self.frame_skip = frame_skip * game.frame_skip
        self.steps_per_second = game.steps_per_second / self.frame_skip
        if "frame_skip" in self.world.rules.dtype.names:  # its script needs to know how far an action takes it
            self.world.rules["frame_skip"] = self.frame_skip
        self.buffers = _allocate(game, self.world, players, count, self.frame_skip)
        sees = any(sensor.kind == "image" for spec in players for sensor in spec.sensors)
        self.cameras = Cameras(game, players, count) if sees else None
        self._seconds_each = 1e-6

    def reset(self, seed: int, starts: Array | None = None) -> None:
        """Start every instance. What one plays depends on `seed` and its number in `starts`, by default its own."""
        self.deal(seed, np.arange(self.count) if starts is None else starts)
        self.step()

    def deal(self, seed: int, numbers: Array, instances: slice | Array = slice(None)) -> None:
        """Have these instances start afresh in their next step, each by `seed` and its one of the `numbers`."""
        parameters, states = self.game.parameters, self.buffers.states
        key, numbers = np.random.SeedSequence(seed).generate_state(1, np.uint64), numbers.astype(np.uint64)
        states["random"][instances] = scramble(key + numbers)
        # The first levels are dealt in turn, so that 100 instances cover 100 different ones.
        states["level"][instances] = parameters.first_level + (key % parameters.levels + numbers) % parameters.levels
        self.buffers.statuses[instances] = loops.RESTART

    def step(self, restart_at_once: bool = True) -> int:
        """Return how many instances ended. Those start again at once, or else in place of their next step."""

        def timed_play(part: slice) -> int:
            start, ended = time.perf_counter(), self.play(part, restart_at_once)
            if part.start == 0:  # it follows a faster step at once, and a slower one by degrees
                self._seconds_each = min((time.perf_counter() - start + 1e-9) / part.stop, 1.1 * self._seconds_each)
            return ended

        if self.threads == 1:
            return self.play(slice(0, self.count), restart_at_once)
        # Timing can choose the threads, since they make no difference to the result.
        smallest = 1 + int(_SECONDS_PER_THREAD / self._seconds_each)
        return sum(map_slices(timed_play, self.count, self.threads, smallest))

    def play(self, part: slice, restart_at_once: bool) -> int:
        """One thread's share of `step`."""
        ended = self.advance(self.buffers, self.world, part.start, part.stop, restart_at_once)
        if self.cameras:
            self.cameras.photograph(self.buffers, self.world, part)
        return ended

    def foresee(self, actions: Array) -> list[Array]:
        """The first instance now, and after each frame that these actions [players, parts] would play, as arrays of one
        state. The batch stays as it is.
        """
        buffers, now = loops.Buffers(*(each.copy() for each in self.buffers)), self.buffers.states[:1].copy()
        buffers.actions[:, 0] = actions
        self.advance(buffers, self.world, 0, 1, False)
        skipped = buffers.states["steps"][0] - now["steps"][0] - 1
        return [now, *(buffers.skipped_states[frame : frame + 1] for frame in range(skipped)), buffers.states[:1]]

    def vary(self, spreads: Mapping[str, Spread]) -> None:
        """Have each instance draw these parameters for itself, from its next episode on. Nothing checks them."""
        self.buffers = self.buffers._replace(draws=draw_table(spreads, self.buffers.rules.dtype))

    def cut_short(self, instances: Array) -> None:
        """Make the next step the last of these instances' episodes."""
        self.buffers.statuses[instances] = loops.CUT_SHORT

    def retire(self, instances: Array) -> None:
        """Have these stand still, at no cost, until the next `reset`."""
        self.buffers.statuses[instances] = loops.RETIRED

    def playing(self) -> Array:
        return np.flatnonzero(self.buffers.statuses == PLAYING)

    def ended(self) -> Array:
        """The instances whose episode ended in the last step."""
        return np.flatnonzero(self.buffers.statuses > PLAYING)

    def sensed(self, players: slice, instances: slice | Array, ending: bool = False) -> tuple[Array, ...]:
        """Each sensor of these players of one behavior, [players x instances, ...]. All instances' are views."""
        values = (self.buffers.final_observations if ending else self.buffers.observations)[players, instances]
        rows, parts, start = values.reshape(values.shape[0] * values.shape[1], values.shape[2]), [], 0
        for sensor in self.behaviors[self.game.players[players.start].behavior].sensors:
            if self.cameras and sensor.kind == "image":
                part = (self.cameras.final_images if ending else self.cameras.images)[players, instances]
            else:
                part = rows[:, start : (start := start + sensor.size)]
            parts.append(part.reshape(-1, *sensor.shape))
        return tuple(parts)

    def measures(self, instances: Array) -> dict[str, Array]:
        """Each of the game's measures, [players, instances], for episodes that have just ended."""
        players, finals = len(self.game.players), self.buffers.final_states
        values = {name: finals[name][instances].T for name in self.game.measures}
        return {name: each[:players] if each.ndim > 1 else np.tile(each, (players, 1)) for name, each in values.items()}

    def scripted_actions(self, teaching: bool = False) -> Array:
        """What the scripted players would do now, or would teach, shaped like `buffers.actions`."""
        actions = np.zeros_like(self.buffers.actions)
        self._scripts[teaching](self.buffers, self.world, actions)
        return actions

    def picture(self, instance: int, width: int = 960, height: int = 540, ending: bool = False) -> Array:
        """A new uint8 [height, width, 3] picture of an instance, or of its last `ending`. The first one compiles."""
        states = self.buffers.final_states if ending else self.buffers.states
        rules = loops.rules_of(self.buffers, self.world, instance, ending)
        return self.renderer.picture(states[instance], width, height, rules)

    def skipped_pictures(self, width: int = 960, height: int = 540) -> list[Array]:
        """Of the frames that the first instance passed over in its last step."""
        ending = self.buffers.statuses[0] != PLAYING
        now = (self.buffers.final_states if ending else self.buffers.states)["steps"][0]
        rules = loops.rules_of(self.buffers, self.world, 0, ending)
        frames = (now - 1) % (len(self.buffers.skipped_states) + 1) if now else 0
        return [self.renderer.picture(state, width, height, rules) for state in self.buffers.skipped_states[:frames]]

    @cached_property
    def renderer(self) -> Renderer:
        return Renderer(self.game, self.world)


def _allocate(game: Game, world: World, players: list[BehaviorSpec], count: int, frame_skip: int) -> loops.Buffers:
    stacks = np.zeros((len(players), max(len(spec.sensors) for spec in players), 2), np.int64)
    for player, spec in enumerate(players):
        for index, sensor in enumerate(spec.sensors):
            if sensor.kind != "image":
                stacks[player, index] = sensor.size // sensor.stack, sensor.stack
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
        skipped_states=np.zeros(frame_skip - 1, game.state_dtype()),
        draws=draw_table({}, world.rules.dtype),
        rules=np.full(count, world.rules, world.rules.dtype),
        final_rules=np.full(count, world.rules, world.rules.dtype),
    )
