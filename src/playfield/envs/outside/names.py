"""What outside environments are called: `gym:ID`, `pettingzoo:MODULE`, and `object:TITLE` for an adopted object."""

import itertools
import re
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import gymnasium
from gymnasium.vector import VectorEnv

from playfield.spec.errors import PlayfieldError

if TYPE_CHECKING:
    from playfield.envs.environment import Environment

GYM_PREFIX, ZOO_PREFIX, OBJECT_PREFIX = "gym:", "pettingzoo:", "object:"
_ZOOS_OWN = re.compile(r"(pettingzoo\.(atari|butterfly|classic|mpe|sisl)|mpe2)(\.\w+_v\d+)?")
_adopted: dict[str, object] = {}


def is_outside(name: str) -> bool:
    return name.startswith((GYM_PREFIX, ZOO_PREFIX, OBJECT_PREFIX))


def module_and_id(name: str) -> tuple[str | None, str | None]:
    """The module that opening it imports, and its id in a registry. PettingZoo's ids have a slash or a hyphen."""
    if not name.startswith((GYM_PREFIX, ZOO_PREFIX)):
        return None, None
    module, colon, last = name.partition(":")[2].rpartition(":")
    if colon or name.startswith(GYM_PREFIX) or re.search("[/-]", last):
        return module if colon else None, last
    return last, None


def names_code(name: str) -> bool:
    """Whether opening it imports a module that the name chooses, which only the user may ask for."""
    module, _ = module_and_id(name)
    return module is not None and not (name.startswith(ZOO_PREFIX) and _ZOOS_OWN.fullmatch(module))


def title_of(name: str) -> str:
    """For a run's default name."""
    rest = name.partition(":")[2]
    if name.startswith(ZOO_PREFIX):
        return re.split("[:./]", rest)[-1]
    return rest if name.startswith(GYM_PREFIX) else rest.partition("#")[0]


def is_same(name: str, other: str) -> bool:
    """Whether a run of one may go on in the other. A notebook's cell makes a new object each time that it is run."""
    are_adopted = name.startswith(OBJECT_PREFIX) and other.startswith(OBJECT_PREFIX)
    return title_of(name) == title_of(other) if are_adopted else name == other


def is_parallel(thing: object) -> bool:
    return "pettingzoo" in sys.modules and isinstance(thing, sys.modules["pettingzoo"].ParallelEnv)


def require_playable(thing: object, source: str) -> None:
    if isinstance(thing, gymnasium.Env | VectorEnv) or is_parallel(thing):
        return
    if hasattr(thing, "agent_iter"):
        raise turn_based(source)
    raise PlayfieldError(
        f"{source} is of type {type(thing).__name__}. Playfield takes a Gymnasium Env or VectorEnv, a PettingZoo "
        "ParallelEnv, or a function that makes one."
    )


def turn_based(source: str) -> PlayfieldError:
    return PlayfieldError(
        f"{source} is turn-based, and Playfield plays PettingZoo's parallel environments. If its agents in fact move "
        "together, convert it with pettingzoo.utils.aec_to_parallel."
    )


def behavior_of(env_id: str) -> str:
    """A Gymnasium id without its module and its namespace."""
    return re.split("[:/]", env_id)[-1]


def own_title(env: Any) -> str:
    """What an environment calls itself."""
    inner = env.unwrapped
    title = inner.spec.id if getattr(inner, "spec", None) else getattr(env, "metadata", {}).get("name")
    if not title and getattr(inner, "envs", None):  # a SyncVectorEnv
        return own_title(inner.envs[0])
    return behavior_of(str(title or type(inner).__name__))


def adopt(thing: Any) -> str:
    """A name, good in this process, for an environment or for a function that makes one."""
    if callable(thing):
        title = getattr(getattr(thing, "func", thing), "__name__", "env").replace("<lambda>", "env")
    else:
        require_playable(thing, "The environment")
        title = own_title(thing)
    names = (f"{OBJECT_PREFIX}{title}{f'#{number}' if number > 1 else ''}" for number in itertools.count(1))
    return next(name for name in names if _adopted.setdefault(name, thing) is thing)


def adopted(name: str) -> Any:
    if name not in _adopted:
        raise PlayfieldError(
            f"{name} was an object in a Python program, which no file holds. Give it again from Python, with env=, "
            "or name a registered one with --env."
        )
    return _adopted[name]


def open_outside(
    name: str, count: int, parameters: Mapping[str, Any], *, drawn: bool = False, frame_skip: int = 1, threads: int = 1
) -> Environment:
    """`count` copies, in at most `threads` processes. `drawn` says that `render` will be called."""
    from playfield.envs.outside.opening import open_source
    from playfield.envs.outside.sources import Source

    return open_source(Source(name, parameters, frame_skip), count, drawn, threads)
