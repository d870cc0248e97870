"""How to start Unity and talk to it: ML-Agents' `env_settings` and `engine_settings`, and the flags over them."""

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from playfield.config.reading import validate
from playfield.config.schema import EngineSettings, EnvSettings, Section
from playfield.envs.catalog import is_environment
from playfield.envs.unity.builds import find_program
from playfield.spec.errors import PlayfieldError, suggest

LOOPBACK = "127.0.0.1"
EDITOR_PORT = 5004
MAX_PLAYERS = 1024
_LARGEST = 2**31 - 1  # of the engine's numbers


@dataclass(frozen=True)
class Launch:
    env: EnvSettings
    engine: EngineSettings
    listen: str = LOOPBACK  # never from a file, so that only the user can open a port to the network

    @classmethod
    def of(cls, build: str | None, options: Mapping[str, Any], seed: int = 0) -> Launch:
        """For playing without a config, where a failure isn't to be hidden by a restart. None is the Editor."""
        # With a capture rate, game time follows the frames and not the clock.
        engine = EngineSettings(capture_frame_rate=0) if options.get("time_scale") == 1 else EngineSettings()
        env = EnvSettings(env_path=build, seed=seed, max_lifetime_restarts=0)
        return cls(env, engine).changed(options)

    def changed(self, options: Mapping[str, Any]) -> Launch:
        """`options` are named as the flags are, with underscores."""
        known = [*EnvSettings.model_fields, *EngineSettings.model_fields, "listen"]
        for name in options.keys() - known:
            raise PlayfieldError(f"Unity has no option '{name}'. {suggest(name, known)}")
        env, engine = _changed(self.env, options), _changed(self.engine, options)
        launch = replace(self, env=env, engine=engine, listen=options.get("listen", self.listen))
        launch._check()
        return launch

    @property
    def program(self) -> Path | None:
        """None for the Editor."""
        if self.env.env_path is None:
            return None
        if program := find_program(self.env.env_path):
            return program
        raise PlayfieldError(f"There is no Unity build for this system at '{self.env.env_path}'.")

    def port(self, player: int) -> int:
        return EDITOR_PORT if self.env.env_path is None else self.env.base_port + player

    def arguments(self, player: int, log: Path) -> list[str]:
        is_blind = self.engine.no_graphics or (self.engine.no_graphics_monitor and player > 0)
        arguments = ["-nographics", "-batchmode"] * is_blind + ["--mlagents-port", str(self.port(player))]
        return arguments + ([] if self.own_log else ["-logFile", str(log.absolute())]) + (self.env.env_args or [])

    @property
    def own_log(self) -> Path | None:
        """Where `env_args` send the log, if they do."""
        arguments = [*(self.env.env_args or []), "-"]
        return next((Path(arguments[i + 1]) for i, each in enumerate(arguments) if each.lower() == "-logfile"), None)

    def _check(self) -> None:
        count = self.env.num_envs
        if count > 1 and self.program is None:
            raise PlayfieldError(f"num_envs is {count}, and there is only one Editor. Name a build with --env.")
        if count > MAX_PLAYERS or self.port(count - 1) > 65535:
            raise PlayfieldError(f"num_envs can be at most {min(MAX_PLAYERS, 65536 - self.env.base_port)} here.")
        for name, value in self.engine:
            if value > _LARGEST:
                raise PlayfieldError(f"{name} can be at most {_LARGEST:,}, not {value:g}.")
        try:
            ipaddress.ip_address(self.listen)
        except ValueError:
            raise PlayfieldError(f"--listen takes an IP address, such as 0.0.0.0, not '{self.listen}'.") from None


def refuse_options(env: str, options: Mapping[str, Any]) -> None:
    for name in options:
        if not is_environment(env):
            raise PlayfieldError(f"There is no Unity build for this system at '{env}'.")
        raise PlayfieldError(f"--{name.replace('_', '-')} is for Unity, and the environment is {env}.")


def _changed[Settings: Section](settings: Settings, options: Mapping[str, Any]) -> Settings:
    own = {name: value for name, value in options.items() if name in type(settings).model_fields}
    return validate(type(settings), settings.model_dump() | own, lambda path: f"--{path[0]}".replace("_", "-"))
