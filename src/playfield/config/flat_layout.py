"""The layout of ML-Agents up to 0.16: behaviors at the top level beside `default`, and their keys side by side."""

from collections.abc import Callable, Container, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from playfield.config.entries import Entry
from playfield.config.fields import NotASwitch
from playfield.config.network import MemorySettings, NetworkSettings
from playfield.config.schema import BehaviorSettings, Config
from playfield.config.trainers import HYPERPARAMETERS
from playfield.spec.errors import suggest

_RENAMED = {
    "trainer": "trainer_type",
    "pretraining": "behavioral_cloning",
    "play_against_current_self_ratio": "play_against_latest_model_ratio",
}
_REWARD_KEYS = ("gamma", "use_curiosity", "curiosity_strength", "curiosity_enc_size")  # from before reward_signals
_SCENE_STEP_KEYS = (*_REWARD_KEYS, "pretraining")  # gone by 0.14, which began to count each agent's steps
_SAC_PACE = "It has no equivalent: steps_per_update says how many agent steps there are to a gradient step."
_RETIRED = {
    **dict.fromkeys(["num_update", "train_interval", "reward_signal_num_update"], _SAC_PACE),
    **dict.fromkeys(["summary_path", "model_path", "output_path"], "Use --run-id and --results-dir."),
}
_SIGNAL_RETIRED = ("num_epoch", "samples_per_update")
_HYPERPARAMETERS = {key: model for model in reversed(HYPERPARAMETERS.values()) for key in model.model_fields}
_KEYS = [
    *BehaviorSettings.model_fields,
    *NetworkSettings.model_fields,
    *MemorySettings.model_fields,
    *_HYPERPARAMETERS,
    *_SCENE_STEP_KEYS,
    "trainer",
    "use_recurrent",
]


def is_flat(document: Mapping[str, Any]) -> bool:
    if "behaviors" in document or "default_settings" in document:
        return False
    return any(
        name not in Config.model_fields and isinstance(section, Mapping) and (name == "default" or "trainer" in section)
        for name, section in document.items()
    )


def nest(sections: Mapping[str, Entry], warn: Callable[[str], None]) -> dict[str, Any]:
    """The file in the modern layout. Each behavior is complete, since `default` merges only one level deep."""
    others = (*Config.model_fields, "default", "curriculum", "parameter_randomization")
    listed = {name: own for name, own in sections.items() if name not in others and isinstance(own.value, dict | None)}
    nested: dict[str, Any] = {name: own for name, own in sections.items() if name not in listed}
    default = nested.pop("default", Entry(None))
    if "default" in sections:
        nested["default_settings"] = _behavior(default, {}, warn)
    nested["behaviors"] = {name: _behavior(own, default.section, warn) for name, own in listed.items()}
    written = (entry for own in [default, *listed.values()] for entry in own.section.values())
    if old := next((entry for entry in written if entry.name in _SCENE_STEP_KEYS), None):
        warn(
            old.says(
                f"'{old.name}' dates this file from ML-Agents 0.13 or before, when a step was one of the whole scene. "
                "Now each agent's steps count: multiply max_steps and summary_freq by the number of agents."
            )
        )
    return nested


def _behavior(own: Entry, default: Mapping[str, Entry], warn: Callable[[str], None]) -> Entry:
    keys = _renamed(default) | _renamed(own.section)
    trainer = HYPERPARAMETERS.get(str(keys.get("trainer_type", Entry("ppo")).value).lower())
    if trainer is None:  # that is an error, and its keys would only add noise
        return own.holding({"trainer_type": keys["trainer_type"]})

    def take(names: Container[str]) -> dict[str, Any]:
        return {key: keys.pop(key) for key in list(keys) if key in names}

    hyperparameters = keys.pop("hyperparameters", Entry(None)).section | take(trainer.model_fields)
    if "learning_rate_schedule" in hyperparameters and "beta_schedule" in trainer.model_fields:
        for schedule in ("beta_schedule", "epsilon_schedule"):  # they fell whatever the learning rate did
            hyperparameters.setdefault(schedule, "linear")
    network = keys.pop("network_settings", Entry(None)).section | take(NetworkSettings.model_fields)
    memory = take(MemorySettings.model_fields)
    if recurrent := keys.pop("use_recurrent", None):
        network["memory"] = _switched(recurrent, memory)
    signals = _signals(keys.pop("reward_signals", Entry(None)), take(_REWARD_KEYS), warn)
    settings = take(BehaviorSettings.model_fields)
    if (play := settings.get("self_play")) and play.section:
        settings["self_play"] = play.holding(_renamed(play.section))

    for key, entry in keys.items():
        if key in own.section:  # what it merely inherits is reported for `default`
            warn(entry.says(_why_ignored(key)))
    sections = {"hyperparameters": hyperparameters, "network_settings": network, "reward_signals": signals}
    return own.holding(settings | sections)


def _signals(written: Entry, older: Mapping[str, Entry], warn: Callable[[str], None]) -> Any:
    if written.value is None:
        discount = {"gamma": older["gamma"]} if "gamma" in older else {}
        if "use_curiosity" not in older:
            return {"extrinsic": discount}
        names = {"curiosity_strength": "strength", "curiosity_enc_size": "encoding_size"}
        own = {"strength": 0.01} | discount | {new: older[old] for old, new in names.items() if old in older}
        return {"extrinsic": discount, "curiosity": _switched(older["use_curiosity"], own)}

    for entry in older.values():
        warn(entry.says(f"ignoring '{entry.name}': reward_signals takes its place."))
    signals = written.section
    if pace := signals.pop("reward_signal_num_update", None):
        warn(pace.says(_why_ignored(pace.name)))
    for name, signal in signals.items():
        for key in (each for each in _SIGNAL_RETIRED if each in signal.section):
            warn(signal.section[key].says(f"ignoring '{key}' in {name}. It is no longer used."))
            signals[name] = signal = signal.holding({k: entry for k, entry in signal.section.items() if k != key})
    return written.holding(signals) if written.section else written


def _switched(switch: Entry, section: Mapping[str, Any]) -> Entry:
    """The section that a key such as `use_recurrent` turns on, or null."""
    try:
        return switch.holding(dict(section) if TypeAdapter(bool).validate_python(switch.value) else None)
    except ValidationError:
        return switch.holding(NotASwitch(switch.value))


def _renamed(section: Mapping[str, Entry]) -> dict[str, Entry]:
    return {_RENAMED.get(key, key): entry for key, entry in section.items()}


def _why_ignored(key: str) -> str:
    if key in _RETIRED:
        return f"ignoring '{key}'. {_RETIRED[key]}"
    if key in _HYPERPARAMETERS:
        return f"ignoring '{key}'. It belongs to {_HYPERPARAMETERS[key].variant.replace('trainer_type', 'trainer')}."
    hint = suggest(key[:100], _KEYS)
    return f"ignoring unknown key '{key[:100]}'. {hint if hint.endswith('?') else ''}".strip()
