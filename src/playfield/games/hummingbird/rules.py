"""How the birds start, drink, score and win. `world.levels` is true in Unity's layout."""

import math

from playfield.games.hummingbird import flight, island
from playfield.games.hummingbird.flight import BIRD, MAX_BIRDS, beak_tip, face, fly, push_out, turn
from playfield.games.hummingbird.island import FLOWERS_ON_A_PLANT, UP, build_island
from playfield.games.hummingbird.parameters import MAX_REACTION_TIME
from playfield.kit.game import ENDED, PLAYING, TICK, TRUNCATED, Record, World
from playfield.kit.geometry import clamped
from playfield.kit.random import integer, uniform
from playfield.kit.vectors import dot, facing, minus, moved, scaled, store, vector, yaw_and_pitch
from playfield.spec.steps import Array

MEMORY = round(MAX_REACTION_TIME / TICK) + 1

FIELDS = [
    ("ticks", "i8"),  # of flight, so not of the countdown
    ("nectar", "f8", (MAX_BIRDS,)),  # drunk so far
    ("won", "u1", (MAX_BIRDS,)),
    *flight.FIELDS,
    *island.FIELDS,
    ("past", BIRD, (MAX_BIRDS * MEMORY,)),  # for a scripted pilot with a reaction time; see `remembered`
]


def reset(state: Record, world: World) -> None:
    rules, birds = world.rules, len(state.outcomes)
    build_island(state, rules)
    at_flower = birds > 1 or uniform(state, 0.0, 1.0) < rules.spawn_at_flower  # luck shouldn't decide a match
    for player in range(birds):
        tries = 0
        while tries == 0 or push_out(state, rules, player):
            _spawn(state, rules, state.birds[player], at_flower and tries < 100)
            tries += 1
        _choose_target(state, rules, state.birds[player])
        state.past[player] = state.birds[player]


def step(state: Record, world: World, actions: Array, rewards: Array) -> int:
    rules, birds = world.rules, len(state.outcomes)
    if birds > 1 and countdown_left(state, rules) + TICK * rules.decision_ticks > TICK / 2:
        return PLAYING
    for _ in range(rules.decision_ticks):
        state.ticks += 1
        for place in range(birds):
            player = (place + state.ticks) % birds  # they take turns to go first
            bird, action = state.birds[player], actions[player]
            turn(bird, rules, clamped(-action[3] if world.levels else action[3], 1.0), clamped(action[4], 1.0))
            push = clamped(action[0], 1.0), clamped(action[1], 1.0), clamped(action[2], 1.0)
            rewards[player] += rules.hit_reward * fly(state, rules, player, push)
            rewards[player] += _drink(state, rules, player)
            if rules.reaction_time:
                state.past[state.ticks % MEMORY * MAX_BIRDS + player] = bird
        status = _judge(state, rules) if birds > 1 else TRUNCATED if state.ticks >= rules.episode_ticks else PLAYING
        if status != PLAYING:
            return status
    return PLAYING


def countdown_left(state: Record, rules: Record) -> float:
    """Seconds until a match starts, negative once it has."""
    return rules.countdown - state.steps * rules.decision_ticks * TICK


def remembered(state: Record, rules: Record, player: int) -> Record:
    """The bird as it was a reaction time ago."""
    delay = int(rules.reaction_time / TICK + 1e-3)
    return state.past[max(state.ticks - delay, 0) % MEMORY * MAX_BIRDS + player] if delay else state.birds[player]


def _spawn(state: Record, rules: Record, bird: Record, at_flower: bool) -> None:
    if at_flower:
        flower = state.flowers[integer(state, FLOWERS_ON_A_PLANT * rules.plants)]
        position = moved(vector(flower.centre), vector(flower.axis), uniform(state, 0.1, 0.2))
        yaw, pitch = yaw_and_pitch(scaled(vector(flower.axis), -1.0))
    else:
        position = scaled(facing(uniform(state, 0.0, math.tau), 0.0), uniform(state, 2.0, 7.0))
        position = moved(position, UP, uniform(state, 1.2, 2.5))
        yaw, pitch = uniform(state, -math.pi, math.pi), math.radians(uniform(state, -60.0, 60.0))
    store(bird.position, position)
    face(bird, yaw, pitch)


def _choose_target(state: Record, rules: Record, bird: Record) -> None:
    """The full flower nearest to the beak. When none is left, the last target stays."""
    tip, nearest = beak_tip(bird, rules), math.inf
    for index in range(FLOWERS_ON_A_PLANT * rules.plants):
        way = minus(vector(state.flowers[index].centre), tip)
        if dot(way, way) < nearest and state.flowers[index].nectar > 0.0:
            bird.target, nearest = index, dot(way, way)


def _drink(state: Record, rules: Record, player: int) -> float:
    """Sip from a flower that the beak is in, and return the reward."""
    bird, near = state.birds[player], state.surroundings[player]
    tip, bird.drinking = beak_tip(bird, rules), False
    for place in range(near.count):
        flower = state.flowers[near.flowers[place]]
        way = minus(vector(flower.centre), tip)
        if dot(way, way) > (rules.nectar_radius + rules.beak_reach) ** 2 or flower.nectar == 0.0:
            continue
        before, bird.drinking = flower.nectar, True
        flower.nectar = before - rules.sip if before > 1.01 * rules.sip else 0.0  # rounding leaves no last drop
        state.nectar[player] += 1.0 * before - flower.nectar
        for other in range(len(state.outcomes)):
            if flower.nectar == 0.0 and (other == player or state.birds[other].target == near.flowers[place]):
                _choose_target(state, rules, state.birds[other])
        alignment = max(-dot(vector(bird.forward), vector(flower.axis)), 0.0)
        return rules.drink_reward + rules.alignment_reward * alignment
    return 0.0


def _judge(state: Record, rules: Record) -> int:
    lead, rounding = state.nectar[0] - state.nectar[1], min(rules.sip, rules.flower_nectar, rules.match_nectar) / 100
    is_full = max(state.nectar[0], state.nectar[1]) > rules.match_nectar - rounding
    if not is_full and state.ticks < round(rules.match_time / TICK):
        return PLAYING
    if abs(lead) > rounding:
        winner = int(lead < 0.0)
        state.won[winner], state.outcomes[winner], state.outcomes[len(state.outcomes) - 1 - winner] = True, 1.0, -1.0
    return ENDED if is_full else TRUNCATED
