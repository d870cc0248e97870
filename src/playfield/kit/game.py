"""The base of every game: a state record, and plain Python functions that play one instance."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, get_args, get_origin

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from playfield.config.fields import Whole
from playfield.kit.art import Art
from playfield.kit.blending import Motion
from playfield.kit.controls import Control, Label, action_spec, plain_action, plain_controls, plain_labels
from playfield.kit.scene import DEFAULT_MAX_SHAPES, Scene
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

Record = Any  # a NumPy record, whose fields are known only at run time

TICK = 0.02  # seconds, as in Unity's physics

# What `Game.step` returns.
PLAYING, ENDED, TRUNCATED = 0, 1, 2


class GameParameters(BaseModel):
    """What users can set with `--param`. A game's subclass adds its rules and rewards."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    levels: Whole = Field(200, ge=1, le=1_000_000, description="How many generated levels to play")
    first_level: Whole = Field(0, ge=0, le=2_000_000_000, description="The number of the first of them")


class Player(NamedTuple):
    """One agent of an instance. Players with the same `group`, if it isn't 0, cooperate."""

    behavior: str
    team: int = 0
    group: int = 0


class World(NamedTuple):
    """What no instance may change: the numeric parameters, and the game's level data.

    A parameter that is a `Literal` of words is here as the number of its choice. One that training samples has
    the value that the instance drew for its episode.
    """

    rules: Record
    levels: Any


class Game(ABC):
    """Subclass this, and the kit compiles the static methods and runs thousands of instances.

    They may use what Numba supports, and call any other such functions. Each gets the instance's `state`: a record
    with the game's `fields` and these of the kit's:

    - `random`, for `kit.random`;
    - `level`, drawn from the `levels` before each `reset`;
    - `steps`, counted from the start of the episode, including the current one;
    - `outcomes`, one for each player, which the game may set to 1 for a win and -1 for a loss.
    """

    Parameters: ClassVar[type[GameParameters]] = GameParameters
    players: tuple[Player, ...]  # by default one, whose behavior is named after the class
    fields: ClassVar[list[tuple[Any, ...]]] = []  # as for `numpy.dtype`; all are zero when `reset` is called
    observation_size: int = 0  # how many numbers `observe` writes. These two describe every player
    actions: Sequence[Label] = ()  # each is `continuous` or `discrete`
    max_episode_steps: int = 0  # truncates an episode, unless it is 0. A parameter of this name does so too
    measures: tuple[str, ...] = ()  # fields reported when an episode ends: one value, or one for each player
    match_parameters: ClassVar[dict[str, Any]] = {}  # what gives it opposing teams, if it has none by default
    steps_per_second: float = 50.0
    frame_skip: int = 1  # steps that each action is repeated for, if that is one of the game's parameters
    demo_noise: tuple[float, ...] = ()  # for each part of an action, how often a scripted demonstration slips
    art: ClassVar[Art | None] = None  # the meshes and textures of a 3D picture
    max_shapes: ClassVar[int] = DEFAULT_MAX_SHAPES  # in one picture
    camera_samples: ClassVar[int] = 1  # in each pixel of an image sensor, or `areas.EXACT`
    cameras: tuple[str, ...] = ()  # the names of those that `draw` has, which it chooses by `scene.viewpoint`
    draws_senses: ClassVar[bool] = False  # what `scene.senses` is, unless a viewer says
    motion: ClassVar[Motion] = Motion()
    playing_camera: ClassVar[int] = 0  # the one that a person starts with

    has_script: ClassVar[bool]

    def __init_subclass__(cls) -> None:
        if not (isinstance(cls.Parameters, type) and issubclass(cls.Parameters, GameParameters)):
            raise PlayfieldError(f"The parameters of {cls.__name__} must be `class Parameters(kit.GameParameters)`.")
        cls.has_script = cls.script is not Game.script
        if not hasattr(cls, "players"):
            cls.players = (Player(cls.__name__),)

    def __init__(self, parameters: GameParameters) -> None:
        self.parameters = parameters

    @property
    def has_picture(self) -> bool:
        return self.draw is not Game.draw

    def require_picture(self) -> None:
        if not self.has_picture:
            raise PlayfieldError(f"{type(self).__name__} can't be drawn. Give it a `draw` method.")

    def behaviors(self) -> dict[str, BehaviorSpec]:
        """What each behavior named in `players` senses and does. Override it for images, stacks or unlike players."""
        name = type(self).__name__
        if not (isinstance(self.observation_size, int) and self.observation_size > 0):
            raise PlayfieldError(f"{name} needs `observation_size`: how many numbers its `observe` writes.")
        spec = BehaviorSpec((Sensor("observations", (self.observation_size,)),), action_spec(self.actions, name))
        return {player.behavior: spec for player in self.players}

    def build_levels(self) -> Any:
        """Read-only arrays, or tuples of them, for `world.levels`."""
        return 0

    def build_world(self) -> World:
        numbers = {name: value for name, value in self.parameters if isinstance(value, int | float)}
        for name, value in self.parameters:
            kind = type(self.parameters).model_fields[name].annotation
            if isinstance(value, str) and get_origin(kind) is Literal:
                numbers[name] = get_args(kind).index(value)
            elif kind is float:  # its default may be written as a whole number
                numbers[name] = float(value)
        if self.max_episode_steps:
            numbers.setdefault("max_episode_steps", self.max_episode_steps)
        layout = [(name, np.float32 if isinstance(value, float) else np.int64) for name, value in numbers.items()]
        rules = np.rec.array([tuple(numbers.values())], dtype=np.dtype(layout, align=True))
        return World(rules[0], self.build_levels())

    def labels(self, player: int) -> list[Label]:
        """What a viewer calls each part of the player's action."""
        return list(self.actions) or plain_labels(self._actions_of(player))

    def controls(self, player: int) -> list[Control]:
        """The keys that a person plays with. Override it together with `obey`."""
        return plain_controls(self._actions_of(player), self.labels(player))

    def obey(self, state: Record, player: int, held: Mapping[str, int]) -> Sequence[float]:
        """The action that a person means, given -1, 0 or 1 for each of the `controls`. It isn't compiled."""
        return plain_action(self._actions_of(player), self.labels(player), held)

    def _actions_of(self, player: int) -> ActionSpec:
        return self.behaviors()[self.players[player].behavior].actions

    def state_dtype(self) -> np.dtype[np.void]:
        own = [("random", "u8"), ("level", "i8"), ("steps", "i8"), ("outcomes", "f4", (len(self.players),))]
        return _with_bytes_for_flags(np.dtype([*own, *self.fields], align=True))

    @staticmethod
    @abstractmethod
    def reset(state: Record, world: World, /) -> None:
        """Start an episode."""

    @staticmethod
    @abstractmethod
    def step(state: Record, world: World, actions: Array, rewards: Array, /) -> int:
        """Play `actions[player]` (continuous values, then choices), add to `rewards[player]`, and return a status."""

    @staticmethod  # noqa: B027  (a game may have only an image sensor)
    def observe(state: Record, world: World, player: int, frame: Array, /) -> None:
        """Write the newest frame of the player's vector sensors, one after another. The kit stacks them."""

    @staticmethod  # noqa: B027
    def look(state: Record, world: World, player: int, scene: Scene, /) -> None:
        """List what the player's image sensor sees, as `draw` does. The kit makes the pixels."""

    @staticmethod
    def script(state: Record, world: World, player: int, action: Array, /) -> None:
        """Write the scripted player's action."""
        raise PlayfieldError("This game has no scripted player. Give it a `script` method.")

    @staticmethod  # noqa: B027
    def teach(state: Record, world: World, player: int, action: Array, /) -> None:
        """Write an action for a pupil to copy, if `script` uses what a pupil can't know. By default it is `script`'s.

        It is called before each decision, whoever makes it, and may keep notes in fields of its own.
        """

    @staticmethod  # noqa: B027  (a game trains without it)
    def draw(state: Record, world: World, scene: Scene, /) -> None:
        """List a camera and shapes in `scene` with the functions of `kit.scene`, and leave `state` as it is."""

    @staticmethod  # noqa: B027
    def draw_rival(state: Record, rival: Record, world: World, scene: Scene, /) -> None:
        """Add to what `draw` listed the ghost of a rival, who plays the same level in a game of its own."""


def _with_bytes_for_flags(kind: np.dtype[Any]) -> np.dtype[Any]:
    """The same layout. Numba can't have an array of bools in a record."""
    if kind.subdtype:
        return np.dtype((np.uint8 if kind.base.kind == "b" else _with_bytes_for_flags(kind.base), kind.shape))
    if not kind.fields:
        return kind
    formats = [_with_bytes_for_flags(field[0]) for field in kind.fields.values()]
    offsets = [field[1] for field in kind.fields.values()]
    layout: Any = {"names": kind.names, "formats": formats, "offsets": offsets, "itemsize": kind.itemsize}
    return np.dtype(layout, align=kind.isalignedstruct)


def timed_step(game: Game) -> Callable[[Record, World, Array, Array], int]:
    """The game's `step`, which also truncates the episode if the game has `max_episode_steps`."""
    step = game.step
    if not (game.max_episode_steps or "max_episode_steps" in type(game.parameters).model_fields):
        return step

    def step_in_time(state: Record, world: World, actions: Array, rewards: Array) -> int:
        status = step(state, world, actions, rewards)
        return TRUNCATED if status == PLAYING and 0 < world.rules.max_episode_steps <= state.steps else status

    return step_in_time
