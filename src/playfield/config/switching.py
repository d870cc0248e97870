"""What `--set trainer_type=...` does to hyperparameters that were written for another trainer."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from playfield.config.fields import KeyPath
from playfield.config.origins import Origins
from playfield.config.overrides import SET, assign
from playfield.config.trainers import HYPERPARAMETERS

_KEYS = {key for model in HYPERPARAMETERS.values() for key in model.model_fields}
_FOREIGN = {trainer: _KEYS - model.model_fields.keys() for trainer, model in HYPERPARAMETERS.items()}


def suit_trainer(document: dict[str, Any], origins: Origins, warn: Callable[[str], None]) -> dict[str, Any]:
    """If the file has keys that the new trainer lacks, all its hyperparameters go: PPO's `buffer_size` isn't SAC's.

    POCA takes PPO's, and loses only `shared_critic`. Whatever `--set` gave stays.
    """
    switched = list(_switched(document, origins))
    written = {path: {k for k in own if not origins.find((*path, k)).startswith(SET)} for path, _, own in switched}
    unsuited = {trainer for path, trainer, _ in switched if written[path] & _FOREIGN[trainer]}
    for path, trainer, own in switched:
        if trainer in unsuited:
            dropped, what = written[path], "hyperparameters, which are"
        else:
            dropped = written[path] & {"shared_critic"} if trainer == "poca" and own.get("shared_critic") else set()
            what = "shared_critic, which is"
        if dropped:
            warn(f"{origins.find((*path[:-1], 'trainer_type'))}: ignoring the config's {what} for another trainer.")
            kept = {key: value for key, value in own.items() if key not in dropped}
            document = assign(document, tuple(map(str, path)), kept, place="")
    return document


def _switched(document: Mapping[str, Any], origins: Origins) -> Iterator[tuple[KeyPath, str, Mapping[str, Any]]]:
    """Each section of hyperparameters whose trainer `--set` chose, with its path and that trainer."""
    default, behaviors = (_section(document.get(key)) for key in ("default_settings", "behaviors"))
    sections: dict[KeyPath, Any] = {("behaviors", name): own for name, own in behaviors.items()}
    for path, own in (sections | {("default_settings",): default}).items():
        trainer = str(_section(own).get("trainer_type", default.get("trainer_type"))).lower()
        if trainer in HYPERPARAMETERS and origins.find((*path, "trainer_type")).startswith(SET):
            yield (*path, "hyperparameters"), trainer, _section(_section(own).get("hyperparameters"))


def _section(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}
