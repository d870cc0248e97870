"""What a plan needs when its game is Unity."""

from collections.abc import Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any

from playfield.config.schema import BehaviorSettings, Config
from playfield.envs.environment import located
from playfield.envs.unity.builds import was_built_by_unity
from playfield.envs.unity.launch import Launch
from playfield.formats.minari_layout import dataset_exists
from playfield.run.hardware import require_device
from playfield.run.players import load_player
from playfield.run.trainers import SCRIPTED
from playfield.spec.errors import PlayfieldError


def settle_launch(config: Config, named: str | None, build: str | None, options: Mapping[str, Any]) -> Launch:
    """Put the flags into the config. `named` and `build` are from the command line, which overrules a file's build."""
    chosen = {"env_path": build} if build else {"env_path": None, "num_envs": 1} if named else {}
    launch = Launch(config.env_settings, config.engine_settings).changed({**chosen, **options})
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


def require_ingredients(config: Config) -> None:
    """Likewise what no behavior could train without. Which ones the scene has is still unknown."""
    saving, hardware = config.checkpoint_settings, config.torch_settings
    require_device(hardware.device or "cpu", hardware.precision or "fp32")
    if (start := saving.initialize_from) and not any(Path(each, start).exists() for each in (".", saving.results_dir)):
        load_player(start, Path(saving.results_dir))
    missing = [_missing_demo(each) for each in (*config.behaviors.values(), config.default_settings) if each]
    if missing and all(missing):
        raise PlayfieldError(f"There is no demonstration at {missing[0]}. Its path starts from the working folder.")


def _missing_demo(settings: BehaviorSettings) -> str | None:
    sections = filter(None, [settings.behavioral_cloning, settings.reward_signals.gail])
    paths = (each.demo_path for each in sections)
    return next((path for path in paths if not (Path(path).exists() or dataset_exists(path))), None)
