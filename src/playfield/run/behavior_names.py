"""Match the behaviors that a config lists with those that the environment has."""

import logging
from collections.abc import Sequence

from playfield.config.parameters import lessons_of
from playfield.config.schema import Config
from playfield.envs.environment import located
from playfield.spec.errors import suggest


def name_behaviors(config: Config, names: Sequence[str]) -> dict[str, str]:
    """List exactly these behaviors in the config. Returns the name under which each one's settings were written."""
    written = dict(zip(names, names, strict=True))
    is_sole = len(names) == len(config.behaviors) == 1 and not (config.layout == "flat" and config.default_settings)
    if is_sole and names[0] not in config.behaviors:
        (written[names[0]],) = config.behaviors
        logging.getLogger("playfield").warning(f"Training {names[0]} with the settings for {written[names[0]]}.")
    unused = set() if config.layout == "flat" else config.behaviors.keys() - written.values()  # it lists every example
    for name in unused:
        logging.getLogger("playfield").warning(f"There is no behavior '{name}' to train. {suggest(name, names)}")
    config.behaviors = {name: config.behavior(own).model_copy(deep=True) for name, own in written.items()}
    return written


def name_measured_behaviors(config: Config, written_as: dict[str, str]) -> None:
    """Have each lesson's criteria name a behavior as the environment does."""
    names = {written: name for name, written in written_as.items()} | {name: name for name in written_as}
    for parameter, own in config.environment_parameters.items():
        for number, lesson in enumerate(lessons_of(own)[:-1]):
            criteria = lesson.completion_criteria
            assert criteria
            if criteria.behavior not in names:
                keys = ("environment_parameters", parameter, "curriculum", number, "completion_criteria", "behavior")
                hint = suggest(criteria.behavior, written_as)
                raise located(config.locate(*keys), f"there is no behavior '{criteria.behavior}' to measure. {hint}")
            criteria.behavior = names[criteria.behavior]
