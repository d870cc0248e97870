"""How to make a copy of an outside environment, in this process or in a worker."""

import copy
import importlib.util
import inspect
import io
import sys
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import EzPickle
from gymnasium.vector import VectorEnv

from playfield.envs.outside import names
from playfield.envs.outside.faults import blame
from playfield.spec.errors import PlayfieldError, suggest

FLAT, SIDES = "flat_observations", "sides"  # parameters that are Playfield's, and don't reach the environment
_DRAWN = {"render_mode": "rgb_array"}
_OPENERS = ("playfield/Game", "playfield/Unity")  # ids whose parameters name a file to run


class Source:
    """It holds all that a worker needs, such as an id that only this program has registered."""

    def __init__(self, name: str, parameters: Mapping[str, Any], frame_skip: int = 1) -> None:
        self.name, self.frame_skip, self.parameters = name, frame_skip, dict(parameters)
        self.flat = bool(self.parameters.pop(FLAT, False))
        self._label, (self._module, self._id) = name.partition(":")[2], names.module_and_id(name)
        self._thing = names.adopted(name) if name.startswith(names.OBJECT_PREFIX) else None
        self.instance = None if callable(self._thing) else self._thing
        is_its_own = callable(self._thing) and SIDES in _argument_names(self._thing)
        self.sides = None if is_its_own or name.startswith(names.GYM_PREFIX) else self.parameters.pop(SIDES, None)
        if self.instance is not None and self.parameters:
            raise PlayfieldError(
                f"{name} has already been made, so it can't take {', '.join(self.parameters)}. "
                "Give a function that makes it, and the parameters go to that."
            )
        self.spec: EnvSpec | None = None
        if name.startswith(names.GYM_PREFIX):
            _refuse_code_in_parameters(self._id or "", self.parameters)
            self._attempt(self._import)
            self.spec = gymnasium.registry.get(self._id or "")
        self.is_lent = self.instance is not None and not can_copy(self.instance)

    def behavior(self, env: Any) -> str:
        return names.behavior_of(self._label) if self._thing is None else names.own_title(env)

    def make(self, drawn: bool = False, count: int = 1) -> Any:
        """A new copy. A vector environment has `count` games if it lets that be chosen."""
        env = self._attempt(lambda: self._make(_DRAWN if drawn else {}, count))
        names.require_playable(env, f"What {self.name} makes")
        can_draw = "rgb_array" in getattr(env, "metadata", {}).get("render_modes", ())
        if drawn and can_draw and self._thing is not None and env is not self.instance:
            env.unwrapped.render_mode = "rgb_array"
        return env

    def make_batch(self, count: int) -> VectorEnv[Any, Any, Any]:
        """With the id's vector entry point."""
        spec = self.spec or self._label
        return self._attempt(lambda: gymnasium.make_vec(spec, count, "vector_entry_point", **self.parameters))

    def _attempt(self, work: Callable[[], Any]) -> Any:
        maker = "Gymnasium" if self.name.startswith(names.GYM_PREFIX) else "Playfield"
        try:
            return work()
        except (gymnasium.error.Error, ImportError) as error:
            raise PlayfieldError(f"{maker} can't make {self._label}: {error}") from error
        except Exception as error:
            raise blame(error, f"{maker} can't make {self._label}") from error

    def _import(self) -> Any:
        if self._module is None:
            return None
        is_elsewhere = importlib.util.find_spec(self._module.partition(".")[0])
        if not is_elsewhere and names.names_code(self.name) and str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        return importlib.import_module(self._module)

    def _make(self, drawing: Mapping[str, Any], count: int) -> Any:
        if self.instance is not None:
            return self.instance if self.is_lent or isinstance(self.instance, VectorEnv) else copied(self.instance)
        if self._thing is not None:
            return self._call(self._thing, {**drawing, "num_envs": count})
        if self.name.startswith(names.ZOO_PREFIX):
            return self._zoo_maker()(**{**self.parameters, **drawing})
        self._import()
        if self.spec and not self.spec.entry_point:
            return self.make_batch(count)
        spec = replace(self.spec, order_enforce=False) if self.spec else self._label  # one call fewer in each step
        return gymnasium.make(spec, **{"disable_env_checker": True, **self.parameters, **drawing})

    def _call(self, function: Any, offers: Mapping[str, Any]) -> Any:
        """It gets those of the offers that it names."""
        named = _argument_names(function)
        return function(**{key: value for key, value in offers.items() if key in named} | self.parameters)

    def _zoo_maker(self) -> Callable[..., Any]:
        try:
            zoo = importlib.import_module("pettingzoo")
        except ModuleNotFoundError as error:
            raise PlayfieldError(f'{self.name} needs PettingZoo: pip install "playfield[pettingzoo]"') from error
        module = self._import()
        if self._id is not None:
            known = getattr(zoo, "parallel_registry", {})  # older versions have only modules
            if self._id in known:
                return lambda **parameters: zoo.make("parallel", self._id, **parameters)
            if self._id in getattr(zoo, "aec_registry", {}):
                raise names.turn_based(self.name)
            raise PlayfieldError(f"PettingZoo has no {self._id}. {suggest(self._id, known)}")
        if hasattr(module, "parallel_env"):
            return module.parallel_env
        if hasattr(module, "env") or hasattr(module, "raw_env"):
            raise names.turn_based(self.name)
        raise PlayfieldError(f"{self._module} has no parallel_env, the function that makes its environment.")


def _argument_names(function: Callable[..., Any]) -> list[str]:
    """Its annotations aren't evaluated, as they may name what only a type checker imports."""
    return list(inspect.signature(function, annotation_format=Format.FORWARDREF).parameters)


def _refuse_code_in_parameters(env_id: str, parameters: Mapping[str, Any]) -> None:
    """Parameters come from configs and models too, and these ids would take them for the user's own words."""
    if env_id.startswith(_OPENERS) or (env_id.startswith("playfield/") and "game" in parameters):
        raise PlayfieldError(
            f"A parameter of {env_id} can't choose the code to run. If you trust it, name the game's file or the Unity "
            "build itself, with --env."
        )


class _Inspector(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Connection):  # its copy would close the original's handle
            raise TypeError("a connection can't be copied")
        return super().reducer_override(value)


def can_copy(env: Any) -> bool:
    """Not if it holds a process, a socket, a lock or the like."""
    try:
        _Inspector(io.BytesIO()).dump(env)
    except Exception:
        return False
    return True


def copied(env: Any) -> Any:
    twin = copy.deepcopy(env)
    if isinstance(env.unwrapped, EzPickle):  # it was made anew, without the settings changed since
        for key, value in vars(env.unwrapped).items():
            if isinstance(value, int | float | str | EnvSpec):
                setattr(twin.unwrapped, key, value)
    return twin
