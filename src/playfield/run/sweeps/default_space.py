"""The space that a sweep searches when it is given none: the keys that matter most, around the config's values."""

from playfield.config.schema import BehaviorSettings, Config, EvolutionSettings, PPOSettings
from playfield.config.space import Choices, Range, Values
from playfield.run.sweeps.keys import first_behavior
from playfield.spec.errors import PlayfieldError


def default_space(config: Config, is_timed: bool) -> dict[str, Values]:
    """`max_steps` varies only against the clock, since more steps nearly always score more."""
    if len({each.trainer_type for each in config.behaviors.values()}) > 1:
        raise PlayfieldError("These behaviors have different trainers, so say what to search, with --vary.")
    settings = first_behavior(config)
    space: dict[str, Values] = {f"hyperparameters.{key}": each for key, each in _hyperparameters(settings).items()}
    if isinstance(settings.hyperparameters, EvolutionSettings):
        return space
    if (signal := settings.reward_signals.extrinsic) and 0 < signal.gamma < 1:
        space["reward_signals.extrinsic.gamma"] = _near_one(signal.gamma)
    if is_timed:
        space["max_steps"] = Range(low=(settings.max_steps + 1) // 2, high=settings.max_steps * 3 // 2 + 1, whole=True)
    return space


def _hyperparameters(settings: BehaviorSettings) -> dict[str, Values]:
    own, memory = settings.hyperparameters, settings.network_settings.memory
    if isinstance(own, EvolutionSettings):
        least = max(own.survivors + 1, len(own.children), 4) if own.algorithm == "genetic" else 4
        return {"sigma": _around(own.sigma, 3, 1000), "population": _halved_or_doubled(own.population, least)}
    space: dict[str, Values] = {"learning_rate": _around(own.learning_rate or 3e-4, 3, 1)}
    if settings.trainer_type != "a2c":
        space["batch_size"] = _halved_or_doubled(own.batch_size, memory.sequence_length if memory else 1)
    if not isinstance(own, PPOSettings):
        rates = {"tau": _around(own.tau, 3, 1), "steps_per_update": _around(own.steps_per_update, 2)}
        return space | rates | {"init_entcoef": _around(own.init_entcoef, 5)}
    space |= {"buffer_size": _halved_or_doubled(own.buffer_size), "lambd": _near_one(min(own.lambd, 0.98))}
    if settings.trainer_type != "a2c":
        space["num_epoch"] = Range(low=max(1, own.num_epoch // 2), high=2 * own.num_epoch, whole=True)
    return space | ({"beta": _around(own.beta, 5)} if own.beta else {})


def _around(value: float, factor: float, most: float = float("inf")) -> Range:
    return Range(low=_short(value / factor), high=min(_short(value * factor), most), log=True)


def _near_one(value: float) -> Range:
    """It looks from half as far ahead to twice as far."""
    return Range(low=max(0, round(1 - _short(2 * (1 - value)), 12)), high=round(1 - _short((1 - value) / 2), 12))


def _halved_or_doubled(value: int, least: int = 1) -> Choices:
    return Choices(values=[each for each in (value // 2, value, value * 2) if each >= least])


def _short(value: float) -> float:
    return float(f"{value:.2g}")
