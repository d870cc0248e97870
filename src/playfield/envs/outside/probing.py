"""What can be learnt of an outside environment in a few hundredths of a second."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gymnasium.vector import VectorEnv
from gymnasium.wrappers import TimeLimit

from playfield.envs.outside.copies import CopiesEnvironment
from playfield.envs.outside.opening import equal_batch
from playfield.envs.outside.sources import Source
from playfield.envs.outside.timing import play_at_random
from playfield.envs.outside.vectors import VectorEnvironment
from playfield.spec.behavior import BehaviorSpec

_GAMES_IN_A_VECTOR = 32


class Probe(NamedTuple):
    behaviors: Mapping[str, BehaviorSpec]
    seconds: float  # that one game takes for a step of random actions, in one process
    time_limit: int | None  # in steps, if it declares one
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
        seconds, agents = play_at_random(env, made)
    return Probe(env.behaviors, seconds / games, time_limit, agents // games, games if is_fixed else None)


def _time_limit(env: Any) -> int | None:
    layer = env
    while not isinstance(layer, TimeLimit) and layer is not env.unwrapped and hasattr(layer, "env"):
        layer = layer.env
    limit = layer._max_episode_steps if isinstance(layer, TimeLimit) else getattr(env.unwrapped, "max_cycles", None)
    return limit if isinstance(limit, int) else None
