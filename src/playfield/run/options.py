"""Python's forms of what the command line takes as text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from playfield.config.fields import to_plain_value
from playfield.envs.catalog import is_environment, is_unity, name_of
from playfield.spec.errors import PlayfieldError

Settings = Mapping[str, Any] | Sequence[str]


@dataclass(frozen=True)
class Workers:
    count: int
    address: str | None  # of a Ray cluster; otherwise they run on this machine


def workers_of(count: int | None, address: str | None) -> Workers | None:
    """None if this process is to do the work itself."""
    if count is None and address:
        raise PlayfieldError("--address needs --workers N, to say how many of the cluster's cores to train on.")
    if count is not None and not (isinstance(count, Integral) and count >= 1):
        raise PlayfieldError(f"--workers must be a whole number from 1 up, not {count!r}.")
    return Workers(int(count), address) if count and (count > 1 or address) else None


def assignments(settings: Settings) -> list[str]:
    """As `--set` takes them. A mapping within a mapping changes only the keys that it has, unless it is empty."""
    if not isinstance(settings, Mapping):
        return [settings] if isinstance(settings, str) else list(settings)
    found = []
    for key, value in settings.items():
        if isinstance(value, Mapping) and value:
            found += assignments({f"{key}.{inner}": each for inner, each in value.items()})
        else:
            found.append(f"{key}={json.dumps(plain(value, f'The setting {key}'), ensure_ascii=False)}")
    return found


def named_target(target: object, env: object) -> tuple[str, dict[str, Any] | None, str | None]:
    """What `train` was given: the target's name, or else the config itself, and the environment's name."""
    env = None if env is None else name_of(env)
    if isinstance(target, Mapping):
        game = target.get("game")
        if isinstance(game, Mapping) and game.get("env") is not None:  # the user's own code names it, so it is trusted
            target = {**target, "game": {**game, "env": (own := name_of(game["env"]))}}
            env = env or own
        return "", plain(target, "A config"), env
    if target is None:
        return env if env and is_environment(env) and not is_unity(env) else "", None, env
    return name_of(target), None, env


def plain(value: Any, name: str) -> Any:
    """A copy as YAML could have given it: a path becomes text, a tuple a list, and NumPy's numbers Python's."""
    try:
        return to_plain_value(value)
    except ValueError as error:
        raise PlayfieldError(f"{name} {error}.") from None
