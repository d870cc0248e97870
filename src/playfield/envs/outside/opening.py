"""Choose how to run an outside environment: as a vector, or as copies in one process or several."""

import itertools
from contextlib import suppress
from typing import Any

from gymnasium.vector import VectorEnv

from playfield.envs.outside import names
from playfield.envs.outside.copies import CopiesEnvironment
from playfield.envs.outside.opened import OutsideEnvironment
from playfield.envs.outside.sources import SIDES, Source
from playfield.envs.outside.timing import seconds_a_step
from playfield.envs.outside.vectors import VectorEnvironment
from playfield.spec.errors import PlayfieldError

_FEWEST_IN_A_VECTOR = 16  # fewer copies step faster in turn than through NumPy
_LEAST_SHARE_SECONDS = 200e-6  # of each step, for a process to be worth its messages
_MESSAGE_SECONDS = 50e-6  # that a worker loses in each step, while this process is already playing


def open_source(source: Source, count: int, drawn: bool = False, threads: int = 1) -> OutsideEnvironment:
    made = source.make(drawn, count)
    if isinstance(made, VectorEnv):
        return VectorEnvironment(source, made, count)
    if source.is_lent:
        env = CopiesEnvironment(source, made, [range(1)], drawn)
        env.own_count = 1
        return env

    def open_copies(first: Any) -> CopiesEnvironment:
        return CopiesEnvironment(source, first, _shares(source, count, threads), drawn)

    if not drawn and count >= _FEWEST_IN_A_VECTOR and (batch := equal_batch(source, made, count)):
        made.close()
        return VectorEnvironment(source, batch, count, singles=lambda: open_copies(source.make()))
    return open_copies(made)


def match_parameters(name: str) -> dict[str, Any]:
    """What gives it opposing teams, if it has several agents."""
    if name.startswith(names.OBJECT_PREFIX):
        thing = names.adopted(name)
        return {SIDES: True} if callable(thing) or names.is_parallel(thing) else {}
    return {SIDES: True} if name.startswith(names.ZOO_PREFIX) else {}


def equal_batch(source: Source, single: Any, count: int) -> VectorEnv[Any, Any, Any] | None:
    """The id's own vector environment, if nothing suggests that it plays another game than `single`."""
    if not (source.spec and source.spec.vector_entry_point) or source.frame_skip > 1:
        return None
    with suppress(PlayfieldError):  # such as for a parameter that it lacks, or a wrapper in the id
        batch = source.make_batch(count)
        own_spaces = batch.single_observation_space, batch.single_action_space
        if own_spaces == (single.observation_space, single.action_space) and "autoreset_mode" in batch.metadata:
            return batch
        batch.close()
    return None


def _shares(source: Source, count: int, threads: int) -> list[range]:
    """The copies for each process."""
    if min(count, threads) == 1:
        return [range(count)]
    seconds = seconds_a_step(source)
    processes = max(1, min(threads, count, int(count * seconds / _LEAST_SHARE_SECONDS)))
    each = (count - _MESSAGE_SECONDS / seconds) / processes
    edges = [0, *(count - max(round(each * left), left) for left in reversed(range(processes)))]
    return list(itertools.starmap(range, itertools.pairwise(edges)))
