"""Actors for an environment that shows its behaviors only as they appear."""

from collections.abc import Callable

from playfield.envs.environment import Environment
from playfield.learn.collector import Actor, Collector


class _Cast(dict[str, Actor]):
    def __init__(self, actor_for: Callable[[str], Actor]) -> None:
        self._actor_for = actor_for

    def __missing__(self, behavior: str) -> Actor:
        return self.setdefault(behavior, self._actor_for(behavior))


def open_cast(env: Environment, actor_for: Callable[[str], Actor], seed: int) -> Collector:
    """A collector that has been reset. `actor_for` is asked once for each behavior."""
    collector = Collector(env, _Cast(actor_for))
    collector.reset(seed)
    return collector
