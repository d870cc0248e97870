"""`playfield.load`: a model that acts on observations as Gymnasium gives them, in a loop of the user's own."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from playfield.config.reading import plain_parameters
from playfield.envs.catalog import name_of, open_environment
from playfield.envs.images import ImageFilter
from playfield.envs.outside.actions import ActionCodec
from playfield.envs.outside.codec import MASK
from playfield.envs.outside.names import is_outside
from playfield.envs.outside.observations import ObservationCodec
from playfield.envs.outside.parts import leaves, pick, row_of
from playfield.envs.spaces import action_space, observation_keys
from playfield.formats.models import encoder_weights, weights_of
from playfield.learn.actors import PolicyActor
from playfield.learn.collector import Actor
from playfield.nets.policy import Policy
from playfield.run.choosing import choose_game, model_and_game
from playfield.run.players import Player, load_player
from playfield.run.scores import check_seed
from playfield.spec.behavior import BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError, suggest
from playfield.spec.steps import Array, Decisions, Endings, Step

_Reader = Callable[[Any], tuple[list[Array], bool]]  # gives a batch for each sensor, and whether it was given one


class Agent:
    """What `load` returns. It keeps each row's memory, stacked images and held action from one call to the next."""

    behavior: str
    policy: Policy | None  # an ONNX file has none

    def __init__(
        self, player: Player, behavior: str, spec: BehaviorSpec, actor: Actor, read: _Reader, codec: ActionCodec
    ) -> None:
        self.behavior, self._name = behavior, player.name
        model = player.models.get(behavior) or next(iter(player.models.values()), None)
        self.policy = model.policy if model else None
        self._spec, self._actor, self._read, self._codec, self._sensing = spec, actor, read, codec, player.sensing
        self._filters: dict[tuple[int, ...], ImageFilter] = {}  # by the shape that they take
        self._make_room(0)

    def act(self, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """The action for one observation, or a batch of them for a vector environment's. Call it at every step.

        It keeps to any `action_mask` in `info` or in the observation.
        """
        try:
            sensed, is_batch = self._read(observation)
        except (ValueError, KeyError, IndexError, TypeError) as error:
            raise PlayfieldError(f"{self._name} can't read this observation: {error}") from error
        if len(sensed[0]) != len(self._ages):
            self.reset()
            self._make_room(len(sensed[0]))
        if len(due := np.flatnonzero(self._ages % self._sensing.frame_skip == 0)):
            masks = self._masks(observation if _has_mask(observation) else info, due, is_batch)
            seen = tuple(self._sense(index, values[due], due) for index, values in enumerate(sensed))
            decisions = Decisions(agents=due, observations=seen, rewards=np.zeros(len(due), np.float32), masks=masks)
            self._held.continuous[due], self._held.discrete[due] = self._actor.act(decisions)
        self._ages += 1
        return self._codec.decode(self._held) if is_batch else self._codec.decode_each(self._held)[0]

    def reset(self, rows: ArrayLike | None = None) -> None:
        """The next observation begins an episode: for every row, or for those that a mask or their numbers pick."""
        if not len(self._ages):
            return
        everyone = np.arange(len(self._ages))
        ended = everyone if rows is None else everyone[np.atleast_1d(rows)] if np.size(rows) else everyone[:0]
        self._ages[ended] = 0
        for stacks in self._stacks.values():
            stacks[ended] = 0
        nothing = Decisions(agents=ended[:0], observations=(), rewards=np.zeros(0, np.float32))
        rewards, truncated = np.zeros(len(ended), np.float32), np.zeros(len(ended), np.bool_)
        self._actor.observe(Step(nothing, Endings(agents=ended, observations=(), rewards=rewards, truncated=truncated)))

    def encoder_state(self) -> dict[str, torch.Tensor]:
        """The trained weights of the module that was given as `encoder`, for its `load_state_dict`."""
        if not (self.policy and self.policy.design.encoder):
            raise PlayfieldError(f"{self._name} holds no weights of an encoder of your own.")
        return {name: torch.from_numpy(each) for name, each in encoder_weights(weights_of(self.policy)).items()}

    def __repr__(self) -> str:
        return f"<Agent {self.behavior} from {self._name}>"

    def _make_room(self, count: int) -> None:
        self._ages, self._held = np.zeros(count, np.int64), self._codec.blank(count)
        self._stacks = {
            index: np.zeros((count, *sensor.shape), np.uint8)
            for index, sensor in enumerate(self._spec.sensors)
            if sensor.kind == "image" and self._sensing.changes_images
        }

    def _sense(self, index: int, values: Array, rows: Array) -> Array:
        sensor, shape = self._spec.sensors[index], values.shape[1:]
        if index in self._stacks:
            if shape not in self._filters:
                self._filters[shape] = ImageFilter(Sensor(sensor.name, shape, "image"), self._sensing)
            shape = self._filters[shape].sensor.shape
        if shape != sensor.shape:
            raise PlayfieldError(f"{self._name} takes '{sensor.name}' as {list(sensor.shape)}, not {list(shape)}.")
        if index not in self._stacks:
            return values
        self._filters[values.shape[1:]].push(values, self._stacks[index], rows)
        return self._stacks[index][rows]

    def _masks(self, holder: Any, rows: Array, is_batch: bool) -> Array | None:
        if not (self._codec.choices and _has_mask(holder)):
            return None
        masks, given = np.ones((len(rows), self._codec.choices), np.bool_), holder.get(f"_{MASK}")
        for place, row in enumerate(rows.tolist()):
            if not is_batch or given is None or given[row]:  # a vector environment says which rows have one
                masks[place] = self._codec.allowed(row_of(holder[MASK], row) if is_batch else holder[MASK])
        return masks


def load(
    model: str | os.PathLike[str],
    *,
    env: object = None,
    behavior: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    deterministic: bool = False,
    seed: int = 0,
) -> Agent:
    """A run, a model file, an ONNX file or `pretrained:PRESET` as an `Agent`, which samples unless `deterministic`.

    An outside environment, by default the model's own, is opened once with `parameters` to read its spaces.
    """
    check_seed(seed)
    model, named = model_and_game(model, None if env is None else name_of(env))
    player = load_player(model)
    if not player.behaviors:
        raise PlayfieldError(f"{player.name} has no network to load. Give a run, a model file or pretrained:PRESET.")
    origin = player.origin
    if not is_outside(named or (origin and origin.env) or ""):
        return _of_a_game(player, _chosen(behavior, player.behaviors), seed, deterministic)
    name, origin = choose_game(player, named)
    changes = (origin.parameters if origin else {}) | plain_parameters(parameters)
    with open_environment(name, 1, changes, player.sensing) as opened:
        behavior = _chosen(behavior, list(opened.behaviors))
        actor = player.actor(opened, behavior, seed, deterministic)
        codec = getattr(opened, "inner", opened).codecs[behavior]  # type: ignore[union-attr]
        return Agent(player, behavior, opened.behaviors[behavior], actor, _outside(codec.observations), codec.actions)


def _of_a_game(player: Player, behavior: str, seed: int, deterministic: bool) -> Agent:
    """Its spaces follow from the model, so the game isn't opened."""
    actor: Actor
    if model := player.models.get(behavior):
        spec, actor = model.policy.design.spec, PolicyActor.on_show(model.policy, seed, deterministic)
    else:
        from playfield.learn.onnx_actor import OnnxActor

        spec = player.onnx_models[behavior].spec
        actor = OnnxActor(player.onnx_models[behavior], spec, seed, deterministic)
    return Agent(player, behavior, spec, actor, _ours(spec), ActionCodec(action_space(spec.actions)))


def _chosen(behavior: str | None, known: list[str]) -> str:
    if behavior is None and len(known) > 1:
        raise PlayfieldError(f"Say which side to load, with behavior= {' or '.join(map(repr, known))}.")
    if behavior not in (None, *known):
        raise PlayfieldError(f"There is no behavior '{behavior}'. {suggest(str(behavior), known)}")
    return behavior or known[0]


def _ours(spec: BehaviorSpec) -> _Reader:
    keys = observation_keys(spec)

    def read(observation: Any) -> tuple[list[Array], bool]:
        sensed, is_batch = dict[int, Array](), False
        for key, indices in keys.items():
            given, first = (
                observation[key] if isinstance(observation, Mapping) else observation,
                spec.sensors[indices[0]],
            )
            values = np.asarray(given)
            values = values if first.kind == "image" and values.dtype == np.uint8 else values.astype(np.float32)
            is_batch = values.ndim > len(first.shape)
            edges = np.cumsum([spec.sensors[index].shape[0] for index in indices[:-1]], dtype=int)
            sensed |= zip(indices, np.split(values if is_batch else values[None], edges, axis=1), strict=True)
        return [sensed[index] for index in range(len(sensed))], is_batch

    return read


def _outside(codec: ObservationCodec) -> _Reader:
    path, shape = next((path, space.shape) for path, space in leaves(codec.space) if space.shape is not None)

    def read(observation: Any) -> tuple[list[Array], bool]:
        is_batch = np.ndim(pick(observation, path)) > len(shape)
        return list(codec.encode(observation) if is_batch else codec.encode_one(observation)), is_batch

    return read


def _has_mask(holder: Any) -> bool:
    return isinstance(holder, Mapping) and MASK in holder
