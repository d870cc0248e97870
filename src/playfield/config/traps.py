"""Settings that are valid one by one, and together don't do what they seem to."""

from collections.abc import Iterator
from typing import NamedTuple

from playfield.config.behavior import LearnedSignalSettings
from playfield.config.fields import KeyPath
from playfield.config.origins import cited
from playfield.config.parameters import CompletionCriteria, lessons_of
from playfield.config.schema import BehaviorSettings, Config, EvolutionSettings, PPOSettings, SACSettings
from playfield.config.validation import Complaint, nearest_place
from playfield.spec.errors import suggest

_FINAL_EPSILON = 0.1


class Trap(NamedTuple):
    keys: tuple[str, ...]  # dotted. The first that was written is cited
    text: str


def find_traps(config: Config) -> list[Complaint]:
    found = [_cite(config, (), trap) for trap in _run_traps(config)]
    for path, settings in settings_in_use(config).items():
        found += [_cite(config, path, trap) for trap in _behavior_traps(settings)]
    for name, parameter in config.environment_parameters.items():
        for number, lesson in enumerate(lessons_of(parameter)[:-1]):
            assert lesson.completion_criteria
            path = ("environment_parameters", name, "curriculum", number, "completion_criteria")
            found += [_cite(config, path, trap) for trap in _lesson_traps(config, lesson.completion_criteria)]
    return found


def settings_in_use(config: Config) -> dict[KeyPath, BehaviorSettings]:
    """By where they are. Beside listed behaviors, modern `default_settings` are often only a part to build on."""
    listed: dict[KeyPath, BehaviorSettings] = {("behaviors", name): own for name, own in config.behaviors.items()}
    if config.default_settings and (not listed or config.layout == "flat"):
        return {("default_settings",): config.default_settings, **listed}
    return listed


def _cite(config: Config, section: KeyPath, trap: Trap) -> Complaint:
    paths = [(*section, *key.split(".")) for key in trap.keys]
    path = next((each for each in paths if config.locate(*each)), paths[0])
    return Complaint(path, cited(nearest_place(path, lambda keys: config.locate(*keys)), trap.text))


def _run_traps(config: Config) -> Iterator[Trap]:
    if not config.behaviors and not config.default_settings:
        yield Trap(("behaviors",), "there are no behaviors and no default_settings, so nothing can be trained.")
    for name in (each for each in config.behaviors if "?team=" in each):
        yield Trap((f"behaviors.{name}",), f"a behavior is listed without its team: write {name.partition('?')[0]}.")
    saving = config.checkpoint_settings
    for key in (each for each in ("force", "initialize_from") if saving.resume and getattr(saving, each)):
        yield Trap((f"checkpoint_settings.{key}",), f"{key} has no effect, since resume is true.")


def _behavior_traps(settings: BehaviorSettings) -> Iterator[Trap]:
    own, steps = settings.hyperparameters, settings.max_steps
    if isinstance(own, EvolutionSettings):
        return
    yield from _buffer_traps(settings, own)
    yield from _signal_traps(settings)
    if not own.learning_rate:
        yield Trap(("hyperparameters.learning_rate",), "learning_rate is 0, so the policy never changes.")
    if isinstance(own, PPOSettings) and own.epsilon_schedule == "linear" and own.epsilon < _FINAL_EPSILON:
        yield Trap(
            ("hyperparameters.epsilon",),
            f"epsilon ({own.epsilon:g}) will rise: a linear epsilon_schedule ends at {_FINAL_EPSILON}. "
            "Make that constant to hold it.",
        )
    if (play := settings.self_play) and play.save_steps >= steps:
        yield Trap(
            ("self_play.save_steps", "max_steps"),
            f"save_steps ({play.save_steps:,}) is not below max_steps ({steps:,}), so no snapshot joins the opponents.",
        )
    if (cloning := settings.behavioral_cloning) and not cloning.strength:
        yield Trap(("behavioral_cloning.strength",), "strength is 0, so behavioral_cloning has no effect.")


def _buffer_traps(settings: BehaviorSettings, own: PPOSettings | SACSettings) -> Iterator[Trap]:
    steps = settings.max_steps
    if own.buffer_size < own.batch_size and settings.trainer_type != "a2c":
        yield Trap(
            ("hyperparameters.buffer_size", "hyperparameters.batch_size"),
            f"buffer_size ({own.buffer_size:,}) is below batch_size ({own.batch_size:,}), so no batch is ever full.",
        )
    first_update = ("buffer_init_steps", "batch_size") if isinstance(own, SACSettings) else ("buffer_size",)
    for key in (each for each in first_update if getattr(own, each) > steps):
        yield Trap(
            ("max_steps", f"hyperparameters.{key}"),
            f"max_steps ({steps:,}) is below {key} ({getattr(own, key):,}), so the run ends before its first update.",
        )


def _signal_traps(settings: BehaviorSettings) -> Iterator[Trap]:
    signals = {name: signal for name, signal in settings.reward_signals if signal}
    if not (any(signal.strength for signal in signals.values()) or settings.behavioral_cloning or settings.teacher):
        keys = tuple(f"reward_signals.{name}.strength" for name in signals)
        yield Trap(keys, "strength is 0 in all reward_signals, so there is nothing to learn from.")
    for name, signal in signals.items():
        if not isinstance(signal, LearnedSignalSettings):
            continue
        network = signal.network_settings
        if signal.encoding_size not in (None, network.hidden_units):
            yield Trap(
                (f"reward_signals.{name}.encoding_size",),
                f"encoding_size has no effect: {name} has network_settings, with {network.hidden_units} hidden_units.",
            )
        if network.memory:
            yield Trap((f"reward_signals.{name}.network_settings.memory",), f"{name} has no use for memory.")


def _lesson_traps(config: Config, criteria: CompletionCriteria) -> Iterator[Trap]:
    name = criteria.behavior
    if criteria.measure == "progress" and criteria.threshold >= 1:
        yield Trap(("threshold",), "a progress threshold of 1 is the end of the run, so the next lesson never starts.")
    if name not in config.behaviors and config.behaviors:
        hint = suggest(name, config.behaviors)
        if not config.default_settings or hint.endswith("?"):  # otherwise the scene may well have it
            yield Trap(("behavior",), f"this lesson waits on the behavior '{name}', which isn't listed. {hint}")
            return
    settings = config.behaviors.get(name, config.default_settings)
    if settings and criteria.min_lesson_length > settings.max_steps:
        yield Trap(
            ("min_lesson_length",),
            f"min_lesson_length counts episodes, and {criteria.min_lesson_length:,} don't fit in max_steps "
            f"({settings.max_steps:,}), so the next lesson never starts.",
        )
