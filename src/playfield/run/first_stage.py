"""A config's `first_stage`: a run of its own, whose weights the main one starts from."""

import json
from typing import Any

from playfield.config.schema import Config
from playfield.nets.policy import IMAGE_KEYS, SHAPE_KEYS
from playfield.spec.errors import PlayfieldError

FIRST_STAGE = "first_stage"  # its folder, inside the run's


def first_stage_settings(config: Config) -> list[str]:
    """The config's `first_stage`, as `--set` would say it."""

    def leaves(key: str, value: Any) -> list[str]:
        if isinstance(value, dict) and value:
            return [leaf for name, item in value.items() for leaf in leaves(f"{key}.{name}" if key else name, item)]
        return [f"{key}={json.dumps(value)}"]

    return leaves("", config.first_stage) if config.first_stage else []


def check_first_stage(config: Config, first: Config) -> None:
    for name in [*config.behaviors] or ["default_settings"]:
        if getattr(first.behavior(name).hyperparameters, "architecture_rate", 0):
            raise PlayfieldError("first_stage needs architecture_rate 0: the second stage goes on with its weights.")
        for section, key in SHAPE_KEYS + IMAGE_KEYS:
            # Evolution has no critic, so it counts as sharing one.
            before, after = (getattr(getattr(each.behavior(name), section), key, True) for each in (first, config))
            if before != after:
                raise PlayfieldError(
                    f"first_stage can't change {section}.{key}: the second stage goes on with its weights."
                )
    if first.game.sensing != config.game.sensing:
        raise PlayfieldError("first_stage can't change game.sensing: the second stage goes on with its weights.")
