"""Between a Minari dataset's episodes, which are in Gymnasium's spaces, and a demonstration."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces.utils import is_space_dtype_shape_equiv
from pydantic import TypeAdapter

from playfield.envs.catalog import load_game
from playfield.envs.outside.actions import ActionCodec
from playfield.envs.outside.codec import MASK, Codec
from playfield.envs.outside.names import behavior_of
from playfield.envs.outside.observations import ObservationCodec
from playfield.envs.outside.parts import leaves, row_of
from playfield.envs.spaces import action_space, joined, observation_space, separated
from playfield.formats import demo_layout
from playfield.formats.minari_layout import PREFIX, dataset_exists, dataset_folder
from playfield.formats.minari_reading import Dataset, Episode, Header, explained
from playfield.formats.minari_writing import write_dataset
from playfield.games import GAMES
from playfield.spec.behavior import BehaviorSpec, Sensor
from playfield.spec.demonstration import Demonstration
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array

logger = logging.getLogger("playfield")


def read_dataset(name: str | os.PathLike[str], like: BehaviorSpec | None = None) -> tuple[Demonstration, Header]:
    """A game's vector sensors are joined in a dataset. They are parted as in `like`, or as in the game that made it."""
    folder = dataset_folder(name)
    if not dataset_exists(name):
        wanted = os.fspath(name).removeprefix(PREFIX)
        raise PlayfieldError(f"There is no dataset at {folder}. If it is a public one, run: minari download {wanted}")
    with explained(name):
        dataset = Dataset(folder)
        header = dataset.header
        codec = Codec(header.observation_space, header.action_space, os.fspath(name))
        behavior, own_sensors = _origin(header, folder)
        candidates = (replace(codec.spec, sensors=each) for each in (like.sensors if like else (), own_sensors))
        parted = next((spec for spec in candidates if _are_joined_in(header, spec)), None)
        spec = parted or codec.spec

        def admit(rows: int) -> None:
            if rows > demo_layout.MAX_RECORDS:
                raise ValueError(f"it is over the limit of {demo_layout.MAX_RECORDS:,} records")
            demo_layout.require_within_limits(spec, rows, dataset.file_bytes)

        def columns(episode: Episode) -> Iterator[Array]:
            yield from _reports(episode, codec)
            yield from (
                separated(episode.observations, spec) if parted else codec.observations.encode(episode.observations)
            )

        demo_layout.require_few_sensors(len(spec.sensors))
        if not (episodes := [list(columns(each)) for each in dataset.episodes(admit, bool(spec.actions.branches))]):
            raise ValueError("its episodes have no steps")
    for part in codec.observations.left_out:
        logger.warning(f"Leaving out {part}, in {name}.")
    rewards, done, cut_short, masks, continuous, discrete, *seen = map(np.concatenate, zip(*episodes, strict=True))
    return Demonstration.from_records(
        behavior,
        spec,
        agents=np.repeat(np.arange(len(episodes)), [len(each[0]) for each in episodes]),
        observations=seen,
        actions=Actions(continuous, discrete),
        masks=None if masks.all() else masks,
        rewards=rewards,
        done=done,
        cut_short=cut_short,
    ), header


def save_dataset(name: str | os.PathLike[str], demonstration: Demonstration, header: Header | None) -> Demonstration:
    """In the spaces of `header`, or where those can't hold it, in the ones that a game with its sensors would have.

    Returns what the dataset holds. As from Minari's collector, each episode has a step, and one left unfinished is
    truncated.
    """
    if not demonstration.acted.any():
        raise PlayfieldError(f"Can't write {name}: there is no step with an action.")
    demonstration = _as_collected(demonstration)
    spec, own = demonstration.spec, dict[str, Any](behavior=demonstration.name)
    try:
        demo_layout.require_within_limits(spec, len(demonstration), demo_layout.MAX_BYTES)
    except ValueError as error:
        raise PlayfieldError(f"Can't write {name}: {error}.") from error
    header = header or Header(observation_space(spec), action_space(spec.actions))
    codec = None if _are_joined_in(header, spec) else ObservationCodec(header.observation_space)
    if codec and (codec.left_out or _shapes(codec.sensors) != _shapes(spec.sensors)):
        codec, header = None, Header(observation_space(spec), header.action_space)
    if not codec:
        own["sensors"] = [asdict(sensor) for sensor in spec.sensors]
    actions, episodes = ActionCodec(header.action_space), []
    lasts, (continuous, discrete) = np.flatnonzero(~demonstration.acted), demonstration.actions
    for first, last in zip([0, *lasts[:-1] + 1], lasts, strict=True):
        rows, steps = slice(first, last + 1), slice(first, last)
        seen = [values[rows] for values in demonstration.observations]
        episodes.append(
            Episode(
                codec.decode(seen) if codec else joined(seen, spec),
                actions.decode(Actions(continuous[steps], discrete[steps])),
                demonstration.rewards[steps],
                terminated=demonstration.terminal[last - 1],
                truncated=demonstration.truncated[last - 1],
                masks=None if demonstration.masks is None else demonstration.masks[rows],
            )
        )
    description = f"Episodes of {demonstration.name}, written by Playfield."
    write_dataset(dataset_folder(name), replace(header, own=json.dumps(own)), episodes, description)
    return demonstration


def _as_collected(demonstration: Demonstration) -> Demonstration:
    if len(played := np.unique(demonstration.episodes[demonstration.acted])) < demonstration.episode_count:
        demonstration = demonstration.select(played)
    is_last_step = demonstration.acted & ~np.roll(demonstration.acted, -1)
    return replace(demonstration, truncated=is_last_step & ~demonstration.terminal)


def _reports(episode: Episode, codec: Codec) -> tuple[Array, ...]:
    """What `Demonstration.from_records` takes: a row for each observation, which tells of the action before it."""
    rows = len(episode.rewards) + 1
    rewards, done = np.zeros(rows, np.float32), np.zeros(rows, np.bool_)
    rewards[1:], done[-1] = episode.rewards, episode.terminated or episode.truncated
    actions = codec.actions.blank(rows)
    actions.continuous[:-1], actions.discrete[:-1] = codec.actions.encode(episode.actions)
    masks, given = (
        np.ones((rows, codec.actions.choices), np.bool_),
        codec.mask_in(episode.observations, {MASK: episode.masks}),
    )
    if isinstance(given, np.ndarray) and given.shape == masks.shape:
        masks[:] = given
    elif given is not None:
        masks[:] = [codec.actions.allowed(row_of(given, row)) for row in range(rows)]
    return rewards, done, done & (not episode.terminated), masks, *actions


def _origin(header: Header, folder: Path) -> tuple[str, tuple[Sensor, ...]]:
    """The behavior's name, and its sensors if the dataset is of one of Playfield's games."""
    if header.own:
        own = json.loads(header.own)
        return str(own["behavior"]), TypeAdapter(tuple[Sensor, ...]).validate_python(own.get("sensors", ()))
    env = json.loads(header.env_spec or "{}")
    for name, listing in GAMES.items():
        if env and listing.gymnasium_id == env["id"]:
            parameters = {key: value for key, value in env["kwargs"].items() if key not in ("game", "render_mode")}
            with suppress(PlayfieldError):  # another version's parameters
                behavior, spec = next(iter(load_game(name, parameters).behaviors().items()))
                return behavior, spec.sensors
    return behavior_of(str(env.get("id", folder.resolve().name))), ()


def _are_joined_in(header: Header, spec: BehaviorSpec) -> bool:
    """Whether the observations are laid out as a game with these sensors would show them to Gymnasium."""
    size = sum(int(np.prod(space.shape or 0)) for _, space in leaves(header.observation_space))
    if not spec.sensors or any(min(sensor.shape, default=0) < 1 or sensor.stack < 1 for sensor in spec.sensors):
        return False
    if sum(sensor.size for sensor in spec.sensors) != size:  # first, so that no space is made of a damaged size
        return False
    return is_space_dtype_shape_equiv(observation_space(spec), header.observation_space)


def _shapes(sensors: Sequence[Sensor]) -> list[tuple[str, tuple[int, ...]]]:
    return [(sensor.kind, sensor.shape) for sensor in sensors]
