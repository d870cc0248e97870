"""Open demonstrations by the name that users give them: .demo files, or a Minari dataset."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium

from playfield.envs.catalog import is_compiled
from playfield.envs.environment import Environment, Wrapper
from playfield.envs.outside.names import GYM_PREFIX
from playfield.envs.own_games import CLASS_PREFIX
from playfield.envs.spaces import action_space, observation_space
from playfield.formats.demos import Pairing, read_demos
from playfield.formats.minari_layout import is_dataset
from playfield.formats.minari_reading import Header
from playfield.games import GAMES
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.demonstration import Demonstration, join

PathLike = str | os.PathLike[str]


class Recording(NamedTuple):
    demonstration: Demonstration
    header: Header | None = None  # its spaces and environment in Gymnasium, which a .demo file doesn't keep


def load_demos(name: PathLike, like: BehaviorSpec | None = None) -> Demonstration:
    """A .demo file, a folder of them, a dataset's folder or `minari:ID`. `like` is the behavior that it should fit."""
    return load_recording(name, like=like).demonstration


def load_recording(name: PathLike, pairing: Pairing | None = None, like: BehaviorSpec | None = None) -> Recording:
    if not is_dataset(name):
        return Recording(read_demos(Path(name), pairing))
    from playfield.envs.datasets import read_dataset

    demonstration, header = read_dataset(name, like)
    logging.getLogger("playfield").info(f"Read {len(demonstration):,} records from {name}.")
    return Recording(demonstration, header)


def join_recordings(parts: Sequence[Recording], labels: Sequence[str]) -> Recording:
    """The result has the spaces of the first that has any, and its environment if all that name one agree."""
    headers = [part.header for part in parts if part.header]
    header = headers[0] if headers else None
    if header and any(each.env_spec != header.env_spec for each in headers):
        header = Header(header.observation_space, header.action_space)
    return Recording(join([part.demonstration for part in parts], labels), header)


def header_of(env: Environment, behavior: str, parameters: Mapping[str, Any], is_plain: bool = True) -> Header:
    """How Gymnasium sees this behavior. Unless it `is_plain`, with no sensing, no environment there plays like it."""
    from playfield.envs.outside.opened import OutsideEnvironment

    env_spec = _env_spec(env, parameters) if is_plain else None
    while isinstance(env, Wrapper):
        env = env.inner
    if isinstance(env, OutsideEnvironment):
        codec = env.codecs[behavior]
        return Header(codec.observations.space, codec.actions.space, env_spec)
    spec = env.behaviors[behavior]
    return Header(observation_space(spec), action_space(spec.actions), env_spec)


def _env_spec(env: Environment, parameters: Mapping[str, Any]) -> str | None:
    """What Minari's `recover_environment` makes the environment from."""
    if env.name.startswith(GYM_PREFIX):
        env_id = env.name.removeprefix(GYM_PREFIX)
    elif not is_compiled(env.name) or env.name.startswith(CLASS_PREFIX):
        return None
    elif env.name in GAMES and (own_id := GAMES[env.name].gymnasium_id):
        env_id = own_id
    else:
        env_id, parameters = "playfield/Game-v0", {"game": env.name, **parameters}
    # A game may have several players, and a parameter may be more than JSON holds.
    with suppress(ValueError, TypeError), closing(gymnasium.make(env_id, **parameters)) as made:
        return made.spec.to_json() if made.spec else None
    return None
