"""Check what a user's game declares, before anything is compiled, and cite the line that declares it."""

import ast
import inspect
import itertools
import linecache
import sys
from annotationlib import Format
from numbers import Real
from typing import Any

import numpy as np

from playfield.kit import areas
from playfield.kit.game import Game, GameParameters, Player, World
from playfield.kit.mistakes import GameError, Place, blaming, is_users, mistake, nearest, place_of
from playfield.kit.plain import mapped
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError, suggest

COMPILED = ("reset", "step", "observe", "look", "script", "teach", "draw", "draw_rival")

_ORDINARY = ("behaviors", "build_levels", "labels", "controls", "obey")
_KITS_FIELDS = ("random", "level", "steps", "outcomes")
_FIELD = 'such as ("x", "f4") or ("grid", "i4", (8, 8))'


def build_game(kind: type[Game], parameters: GameParameters) -> Game:
    """`kind(parameters)`, or a `GameError` that says what is wrong with the class."""
    if not is_users(kind):
        return kind(parameters)
    _require_methods(kind)
    with blaming():
        game = kind(parameters)
        if not hasattr(game, "parameters"):
            raise wrong(kind, "__init__", "`__init__` must first call `super().__init__(parameters)`.")
        _require_ordinary_methods(game)
        _require_timing(game)
        _require_players(game)
        try:
            behaviors = game.behaviors()
        except PlayfieldError as error:
            culprit = "observation_size" if "observation_size" in str(error) else "actions"
            raise wrong(kind, culprit, str(error)) from None
        _require_behaviors(game, behaviors)
        _require_cast(game, behaviors)
        _require_fields(game)
        _require_measures(game)
    return game


def world_of(game: Game) -> World:
    """A user's game's, with level data that compiled code can read and can't write."""

    def frozen(value: Any) -> Any:
        if isinstance(value, tuple):
            return mapped(frozen, value)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufcV" and not value.dtype.hasobject:
            view = np.asarray(value).view()
            view.flags.writeable = False
            return view
        if isinstance(value, int | float | str | np.generic | None):
            return value
        what = f"an array of {value.dtype}" if isinstance(value, np.ndarray) else f"a {type(value).__name__}"
        problem = f"`build_levels` gave {what}. It must give arrays of numbers, or tuples or a NamedTuple of them."
        raise wrong(type(game), "build_levels", problem)

    with blaming():
        world = game.build_world()
    return world._replace(levels=frozen(world.levels))


def wrong(kind: type[Game], attribute: str, problem: str) -> GameError:
    """An error at the line that gives a game this attribute, or else at its `class`."""
    owner = next((each for each in kind.__mro__ if attribute in vars(each) and is_users(each)), kind)
    method = place_of(getattr(owner, attribute)) if attribute in vars(owner) else None
    return mistake(method or _declaration(owner, attribute), problem)


def _declaration(kind: type, attribute: str) -> Place | None:
    """Unlike `inspect`, this finds a notebook's class too, by the file of a method."""
    functions = filter(inspect.isfunction, (getattr(kind, name, None) for name in vars(kind)))
    files = (each.__code__.co_filename for each in functions if each.__qualname__.startswith(kind.__qualname__))
    file = next(files, getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
    linecache.checkcache(file)
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:  # it has been edited since, or holds a notebook's commands
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef) and node.name == kind.__name__:
            stores = (each for each in ast.walk(node) if isinstance(getattr(each, "ctx", None), ast.Store))
            named = (each for each in stores if attribute in (getattr(each, "id", 0), getattr(each, "attr", 0)))
            return file, getattr(next(named, node), "lineno", node.lineno)
    return None


def _signature(name: str) -> list[str]:
    return list(inspect.signature(getattr(Game, name)).parameters)


def _takes(function: Any, arguments: list[str]) -> bool:
    try:  # its annotations may name what only a type checker imports
        inspect.signature(function, annotation_format=Format.FORWARDREF).bind(*arguments)
    except TypeError, ValueError:
        return False
    return True


def _lacks(kind: type[Game], name: str, why: str = "") -> GameError:
    usage = f"{name}({', '.join(_signature(name))})"
    others = [each for each in vars(kind) if not hasattr(Game, each)]
    if hint := nearest(name, others):
        return wrong(kind, hint.split("'")[1], f"{kind.__name__} needs `{usage}`{why}. Is this it, misspelt?")
    return wrong(kind, name, f"{kind.__name__} needs `{usage}`{why}.")


def _require_methods(kind: type[Game]) -> None:
    for name in sorted(kind.__abstractmethods__.intersection(vars(Game))):
        raise _lacks(kind, name)
    for name in COMPILED:
        method, wanted = inspect.getattr_static(kind, name), _signature(name)
        usage = f"`def {name}({', '.join(wanted)})`"
        if not isinstance(method, staticmethod):
            raise wrong(kind, name, f"`{name}` is compiled, so it has no `self`. Write `@staticmethod` over {usage}.")
        if not _takes(method.__func__, wanted):
            raise wrong(kind, name, f"`{name}` must take just these arguments: {usage}.")


def _require_ordinary_methods(game: Game) -> None:
    for name in _ORDINARY:
        wanted = _signature(name)
        if not _takes(getattr(game, name), wanted[1:]):
            problem = f"`{name}` is an ordinary method, without `@staticmethod`: `def {name}({', '.join(wanted)})`."
            raise wrong(type(game), name, problem)


def _require_timing(game: Game) -> None:
    if not (isinstance(game.steps_per_second, Real) and game.steps_per_second > 0):
        raise wrong(type(game), "steps_per_second", "`steps_per_second` must be a number above 0.")


def _require_behaviors(game: Game, behaviors: Any) -> None:
    if problem := _behaviors_problem(behaviors):
        raise wrong(type(game), "behaviors", problem)
    images = {tuple(each.shape for each in spec.sensors if each.kind == "image") for spec in behaviors.values()}
    if images != {()}:
        shapes = max(images)
        if len(images) > 1 or len(shapes) > 1 or shapes[0][2:] != (3,):
            problem = "If one behavior has an image sensor, each must have one, all of one shape: (height, width, 3)."
            raise wrong(type(game), "behaviors", problem)
        if game.look is Game.look:
            raise _lacks(type(game), "look", " for its image sensor")
        if game.art and game.camera_samples == areas.EXACT:
            raise wrong(type(game), "camera_samples", "A game with `art` is seen in 3D, which can't be EXACT.")
    if game.observe is Game.observe and any(each.kind != "image" for s in behaviors.values() for each in s.sensors):
        raise _lacks(type(game), "observe", " to fill its sensors")


def _behaviors_problem(behaviors: Any) -> str | None:
    if not (isinstance(behaviors, dict) and _holds(tuple(behaviors.values()), BehaviorSpec)):
        return '`behaviors` must return a dict such as {"Player": BehaviorSpec(sensors, actions)}.'
    for spec in behaviors.values():
        if not _holds(spec.sensors, Sensor):
            return 'The sensors must be a tuple of `Sensor`. One alone needs a comma: (Sensor("eyes", (4,)),).'
        if problem := next(filter(None, map(_sensor_problem, spec.sensors)), None):
            return problem
        actions = spec.actions
        if not isinstance(actions, ActionSpec):
            return "The actions must be such as `ActionSpec(continuous=2)` or `ActionSpec(branches=(3,))`."
        if not (isinstance(actions.branches, tuple) and _are_counts((actions.continuous + 1, *actions.branches))):
            return (
                "`continuous` must be a count, and `branches` a tuple of counts, such as (3,) for one choice of three."
            )
        if not actions.parts:
            return "There are no actions. Give `ActionSpec` some `continuous` values or `branches`."
    return None


def _sensor_problem(sensor: Sensor) -> str | None:
    dimensions = {"vector": 1, "set": 2, "table": 2, "image": 3}
    if sensor.kind not in dimensions:
        return f"Sensor '{sensor.name}' has the unknown kind {sensor.kind!r}. {suggest(str(sensor.kind), dimensions)}"
    if not _are_counts(sensor.shape):
        return f"The shape of sensor '{sensor.name}' must be a tuple of counts, such as (4,), not {sensor.shape!r}."
    if len(sensor.shape) != dimensions[sensor.kind]:
        hint = 'Flatten it, or set its kind: "table" has two, and "image" three.'
        return f"Sensor '{sensor.name}' is a {sensor.kind}, which can't have {len(sensor.shape)} dimensions. {hint}"
    if not _are_counts((sensor.stack,)) or sensor.shape[-1] % sensor.stack:
        return f"The shape of sensor '{sensor.name}' includes its stack, so it must be a multiple of {sensor.stack}."
    if not sensor.low < sensor.high:
        return f"The `low` of sensor '{sensor.name}' must be less than its `high`."
    return None


def _require_players(game: Game) -> None:
    if not _holds(game.players, Player):
        example = f'(Player("{type(game).__name__}"),)'
        raise wrong(type(game), "players", f"`players` must be a tuple of `Player`. One needs a comma: {example}.")


def _require_cast(game: Game, behaviors: dict[str, BehaviorSpec]) -> None:
    names = [name for name, _ in itertools.groupby(player.behavior for player in game.players)]
    for name in names:
        if name not in behaviors:
            raise wrong(type(game), "players", f"`behaviors` has no {name!r}. {suggest(str(name), behaviors)}")
        if names.count(name) > 1:
            raise wrong(type(game), "players", f"List the players of {name} next to each other.")
    for name in behaviors.keys() - names:
        raise wrong(type(game), "players", f"No player has the behavior '{name}'.")


def _require_fields(game: Game) -> None:
    fields, names = getattr(game, "fields", None), list(_KITS_FIELDS)
    if not isinstance(fields, list | tuple):
        raise wrong(type(game), "fields", f"`fields` must be a list of the state's fields, {_FIELD}.")
    for field in fields:
        if problem := _field_problem(field, names):
            raise wrong(type(game), "fields", problem)
        names.append(field[0])


def _field_problem(field: Any, taken: list[str]) -> str | None:
    try:
        kind = np.dtype([field])[0].base
    except TypeError, ValueError:
        return f"{field!r} is no field. One is a name, a NumPy type and perhaps a shape, {_FIELD}."
    if field[0] in taken:
        whose = "Every state already has" if field[0] in _KITS_FIELDS else "There is already"
        return f"{whose} a field called '{field[0]}'. Choose another name."
    if kind.kind not in "biufcV" or kind.hasobject or kind == np.float16:
        return f"The field '{field[0]}' can't be of type {kind.name}. Use numbers of 'f4', 'f8', 'i4', 'u1' or '?'."
    return None


def _require_measures(game: Game) -> None:
    state = game.state_dtype()
    if isinstance(game.measures, str):
        raise wrong(type(game), "measures", f'`measures` must be a tuple. One needs a comma: ("{game.measures}",).')
    if not isinstance(game.measures, tuple | list):
        raise wrong(type(game), "measures", "`measures` must be a tuple of fields' names. Leave it out for none.")
    for name in game.measures:
        if name not in (state.names or ()):
            raise wrong(type(game), "measures", f"The measure '{name}' is no field. {suggest(name, state.names or ())}")
        shape = state[name].shape
        if state[name].base.names or len(shape) > 1 or shape < (len(game.players),) * len(shape):
            raise wrong(type(game), "measures", f"The measure '{name}' must be one number, or one for each player.")


def _holds(items: Any, kind: type) -> bool:
    return isinstance(items, tuple | list) and len(items) > 0 and all(isinstance(each, kind) for each in items)


def _are_counts(numbers: Any) -> bool:
    return isinstance(numbers, tuple) and all(isinstance(each, int | np.integer) and each > 0 for each in numbers)
