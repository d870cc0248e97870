"""What can be learnt of an outside environment in a few hundredths of a second."""

import statistics
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import VectorEnv
from gymnasium.wrappers import TimeLimit

from playfield.envs.outside.copies import CopiesEnvironment
from playfield.envs.outside.opening import equal_batch, open_source
from playfield.envs.outside.parts import Space
from playfield.envs.outside.sources import Source
from playfield.envs.outside.timing import play_at_random
from playfield.envs.outside.vectors import VectorEnvironment
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError

_GAMES_IN_A_VECTOR = 32


class Probe(NamedTuple):
    behaviors: Mapping[str, BehaviorSpec]
    seconds: float  # that one game takes for a step of random actions, in one process
    time_limit: int | None  # in steps, if it declares one
    random_length: float | None  # of the random episodes that ended in the first few dozen steps
    agents: int  # in a game, at its start
    own_count: int | None  # of games, if that can't be chosen


def probe(name: str, parameters: Mapping[str, Any] | None = None) -> Probe:
    source = Source(name, parameters or {})
    made = source.make(count=_GAMES_IN_A_VECTOR)
    time_limit = _time_limit(made) or (source.spec.max_episode_steps if source.spec else None)
    if not isinstance(made, VectorEnv) and (batch := equal_batch(source, made, _GAMES_IN_A_VECTOR)):
        made.close()
        made = batch
    games = made.num_envs if isinstance(made, VectorEnv) else 1
    is_fixed = (
        source.is_lent or (isinstance(made, VectorEnv) and games != _GAMES_IN_A_VECTOR) or made is source.instance
    )
    with (
        VectorEnvironment(source, made, games)
        if isinstance(made, VectorEnv)
        else CopiesEnvironment(source, made, [range(1)])
    ) as env:
        seconds, agents, lengths = play_at_random(env, made)
    length = statistics.fmean(lengths) if lengths else None
    return Probe(env.behaviors, seconds / games, time_limit, length, agents // games, games if is_fixed else None)


def spaces_of(name: str, parameters: Mapping[str, Any] | None = None) -> tuple[Space, Space, EnvSpec | None]:
    """The observation and action spaces of an environment with one behavior, and what makes it, if it has an id."""
    source = Source(name, parameters or {})
    with open_source(source, 1) as env:
        codec, *others = env.codecs.values()
    if others:
        raise PlayfieldError(f"{name} has several behaviors, each with its own spaces: {', '.join(env.codecs)}.")
    spec = source.spec and replace(source.spec, kwargs=source.spec.kwargs | source.parameters)
    if spec and "max_episode_steps" in spec.kwargs:
        spec.max_episode_steps = spec.kwargs.pop("max_episode_steps")
    return codec.observations.space, codec.actions.space, spec


def _time_limit(env: Any) -> int | None:
    layer = env
    while not isinstance(layer, TimeLimit) and layer is not env.unwrapped and hasattr(layer, "env"):
        layer = layer.env
    limit = layer._max_episode_steps if isinstance(layer, TimeLimit) else getattr(env.unwrapped, "max_cycles", None)
    return limit if isinstance(limit, int) else None
