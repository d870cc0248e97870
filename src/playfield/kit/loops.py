"""The compiled loops over a batch of instances. Each game gets its own copies, with its functions bound in."""

from typing import NamedTuple

from playfield.kit.compiling import borrowed, copy_values
from playfield.kit.game import PLAYING, TRUNCATED, Game, Record, World, timed_step
from playfield.kit.kernels import Kernel
from playfield.kit.mistakes import is_users
from playfield.kit.random import integer
from playfield.kit.sampling import draw_rules
from playfield.spec.steps import Array

# Replaced by a game's own when its copy is compiled.
reset_game, step_game, observe_game, script_game = Game.reset, Game.step, Game.observe, Game.script

RESTART = -1  # as a status: start an episode on the level that is already in its record
RETIRED = -2  # as a status: stand still until the batch is reset
CUT_SHORT = -3  # as a status: the next step is the episode's last


class Buffers(NamedTuple):
    """A batch's arrays. Players come first, so that a behavior's agents are one block."""

    states: Array  # [instances]
    statuses: Array  # [instances]
    actions: Array  # [players, instances, values]
    rewards: Array  # [players, instances]
    observations: Array  # [players, instances, values]: the vector sensors, each with its stack
    frames: Array  # [instances, values]: where `observe` writes
    stacks: Array  # [players, sensors, (frame size, frames)]
    final_states: Array  # of the episodes that have just ended
    final_observations: Array
    blank_state: Array  # [1]
    skipped_states: Array  # [frame skip - 1]: those that the first instance passed through in its last step
    draws: Array  # how the parameters that vary are drawn. Without any, all instances play by `world.rules`
    rules: Array  # [instances]: as drawn for each one's episode
    final_rules: Array


def rules_of(buffers: Buffers, world: World, instance: int, ending: bool = False) -> Record:
    """An instance's in this episode, or in the one that has just ended. (Numba can't return a `World` of them.)"""
    own = buffers.final_rules if ending else buffers.rules
    return own[instance] if len(buffers.draws) else world.rules


def advance(buffers: Buffers, world: World, start: int, stop: int, restart_at_once: bool) -> int:
    """Step a slice of the instances and return how many ended.

    A step repeats its actions for the skipped frames, and sums their rewards. One that ends starts again at once, or
    else in place of its next step.
    """
    buffers, world = borrowed(buffers), borrowed(world)
    ended, frame = 0, buffers.frames[start]  # one row for the whole slice, so that it stays in the cache
    for instance in range(start, stop):
        state, status = buffers.states[instance], buffers.statuses[instance]
        own_world = World(rules_of(buffers, world, instance), world.levels)
        rewards = buffers.rewards[:, instance]
        rewards[:] = 0.0
        if status == RETIRED:
            continue
        restart = status == RESTART or (status > PLAYING and not restart_at_once)
        is_last = status == CUT_SHORT
        buffers.statuses[instance] = PLAYING
        # One pass steps or restarts. Both share the calls below, which halves the compile time.
        while True:
            if restart:
                if status != RESTART:
                    state.level = world.rules.first_level + integer(state, world.rules.levels)
                random, level = state.random, state.level
                buffers.states[instance] = buffers.blank_state[0]
                state.random, state.level = random, level
                buffers.observations[:, instance] = 0.0
                draw_rules(buffers.rules, instance, buffers.draws, random)
                reset_game(state, own_world)
            else:
                for skipped in range(len(buffers.skipped_states) + 1):
                    if skipped and instance == 0:
                        buffers.skipped_states[skipped - 1] = state
                    state.steps += 1
                    status = step_game(state, own_world, buffers.actions[:, instance], rewards)
                    if status != PLAYING:
                        break
                status = buffers.statuses[instance] = TRUNCATED if is_last and status == PLAYING else status
            for player in range(len(rewards)):
                clear_for_game(frame)
                observe_game(state, own_world, player, frame)
                _push_frame(buffers.observations[player, instance], frame, buffers.stacks[player])
            if restart or status == PLAYING:
                break
            ended += 1
            buffers.final_states[instance] = state
            if len(buffers.draws):
                buffers.final_rules[instance] = buffers.rules[instance]
            for player in range(len(rewards)):
                copy_values(buffers.observations[player, instance], buffers.final_observations[player, instance])
            if not restart_at_once:
                break
            restart = True
    return ended


def run_scripts(buffers: Buffers, world: World, actions: Array) -> None:
    buffers, world = borrowed(buffers), borrowed(world)
    for player in range(actions.shape[0]):
        for instance in range(actions.shape[1]):
            own_world = World(rules_of(buffers, world, instance), world.levels)
            script_game(buffers.states[instance], own_world, player, actions[player, instance])


def compile_advance(game: Game) -> Kernel:
    step, clear = timed_step(game), _zero if is_users(game.observe) else clear_for_game
    return Kernel(advance, reset_game=game.reset, step_game=step, observe_game=game.observe, clear_for_game=clear)


def compile_scripts(game: Game, teaching: bool) -> Kernel:
    return Kernel(run_scripts, script_game=game.teach if teaching and game.teach is not Game.teach else game.script)


def clear_for_game(frame: Array) -> None:
    """The built-in games write all of a frame. In another, a value left alone would be the last instance's."""


def _zero(frame: Array) -> None:
    for index in range(len(frame)):
        frame[index] = 0.0


def _push_frame(observation: Array, frame: Array, stacks: Array) -> None:
    for sensor in range(len(stacks)):
        size, count = stacks[sensor, 0], stacks[sensor, 1]
        for _ in range(count - 1):
            copy_values(observation[size : 2 * size], observation)
            observation = observation[size:]
        copy_values(frame[:size], observation)
        observation, frame = observation[size:], frame[size:]
