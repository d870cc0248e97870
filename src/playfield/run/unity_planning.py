"""What a plan needs when its game is Unity."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from playfield.config.schema import BehaviorSettings, Config
from playfield.envs.environment import located
from playfield.envs.unity.builds import was_built_by_unity
from playfield.envs.unity.launch import Launch
from playfield.run.trainers import SCRIPTED


def settle_launch(config: Config, build: str | None, options: Mapping[str, Any]) -> Launch:
    """Put the flags into the config. `build` is the one that the user named, and not a file."""
    launch = Launch(config.env_settings, config.engine_settings).changed(
        {**options, **({"env_path": build} if build else {})}
    )
    if (program := launch.program) and not build and not was_built_by_unity(program):
        path = launch.env.env_path
        raise located(
            config.locate("env_settings", "env_path"),
            f"{path} is a program without a Unity build's data folder. If you trust it, add --env {path}.",
        )
    config.env_settings, config.engine_settings = launch.env, launch.engine
    return launch


def require_trainable(config: Config) -> None:
    """Raise, before anyone presses Play, what only a game in this process can do."""
    game = config.game
    own_games: dict[tuple[str, ...], object] = {("game", "held_out"): game.held_out, ("game", "test"): game.test}
    own_games["game", "sensing"] = game.sensing.changes_images or game.sensing.frame_skip > 1
    sections: dict[tuple[str, ...], BehaviorSettings | None] = {("default_settings",): config.default_settings}
    sections |= {("behaviors", name): each for name, each in config.behaviors.items()}
    for place, settings in sections.items():
        if settings is None:
            continue
        own_games[*place, "trainer_type"] = settings.trainer_type == "evolution"
        own_games[*place, "teacher"] = settings.teacher
        own_games[*place, "network_settings", "autoencoder"] = settings.network_settings.autoencoder
        for key in ("behavioral_cloning", "reward_signals.gail"):
            section = attrgetter(key)(settings)
            own_games[*place, *key.split("."), "demo_path"] = section and section.demo_path == SCRIPTED
    for keys, is_used in own_games.items():
        if is_used:
            hint = " Name a recording with --demo." * (keys[-1] == "demo_path")
            raise located(config.locate(*keys), f"this {keys[-1]} needs a game that Playfield runs, not Unity.{hint}")
