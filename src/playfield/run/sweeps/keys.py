"""Find the keys that a user varies, and refuse what could never be trained."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from playfield.config.schema import BehaviorSettings, Config
from playfield.config.space import Range, Values, Varied
from playfield.envs.catalog import game_class, is_compiled, open_environment
from playfield.run.sweeps.variants import PARAMETER, Document, changed
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError, suggest

_FIXED = {
    "every trial has to play the same validation set": ("game.env", "game.held_out", "game.held_out_interval"),
    "a sweep never plays the test set": ("game.test",),
    "the sweep chooses seeds and folders": ("env_settings", "checkpoint_settings"),
    "--cores sets it": ("torch_settings.threads",),
}
_LEVELS = "levels", "first_level"  # validation has its own


def first_behavior(config: Config) -> BehaviorSettings:
    return next(iter(config.behaviors.values()), config.default_settings or BehaviorSettings())


def own_values(config: Config) -> dict[str, Any]:
    """By every key that `--set` takes. Of several behaviors, the first gives its values to the keys that they share."""
    env, values = config.game.env or "", dict(_leaves(config.model_dump()))
    if is_compiled(env):
        defaults = game_class(env).Parameters.model_construct().model_dump(mode="json", warnings=False)
        values = {PARAMETER + name: value for name, value in defaults.items()} | values
    return dict(_leaves(first_behavior(config).model_dump())) | values


def settle_space(document: Document, varied: Iterable[Varied]) -> tuple[dict[str, Values], list[str]]:
    """The space by full key, and the game parameters that validation takes from the original.

    Those are all that leave the agent's sensors and actions alone. Or else the most generous reward would win.
    """
    config, _ = changed(document, {})
    known, behaviors, space, unscored = own_values(config), _behaviors(config), {}, []
    for name, values, place in varied:
        try:
            key = _full_key(name, known, config.game.env or "")
            space[key] = values = _with_its_kind(document, key, values)
            specs = [_try(document, key, value) for value in values.examples]
        except PlayfieldError as error:
            lines = (line.partition(": ")[2] if line.startswith("--set") else line for line in str(error).splitlines())
            raise PlayfieldError(f"{place}: {' '.join(dict.fromkeys(lines))}") from None
        if all(spec == behaviors for spec in specs) and (name := key.removeprefix(PARAMETER)) not in _LEVELS:
            unscored.append(name)
    return space, unscored


def _full_key(name: str, known: Mapping[str, Any], env: str) -> str:
    """A game's parameter needs no prefix, and any other key may lose its start."""
    first, _, rest = name.partition(".")
    if first == "environment_parameters" and rest and "." not in rest:
        return PARAMETER + rest
    if first not in Config.model_fields and first not in BehaviorSettings.model_fields:
        name = _ending_with(name, known, env)
    for reason, keys in _FIXED.items():
        if name.startswith(tuple(f"{key}." for key in keys)) or name in keys:
            raise PlayfieldError(f"{name} can't vary, since {reason}.")
    return name


def _ending_with(name: str, known: Mapping[str, Any], env: str) -> str:
    if PARAMETER + name in known:
        return PARAMETER + name
    if matches := [key for key in known if key.endswith(f".{name}")]:
        least = min(key.count(".") for key in matches)
        first, *others = (key for key in matches if key.count(".") == least)
        if others:
            raise PlayfieldError(f"'{name}' could be {' or '.join([first, *others])}. Write it in full.")
        return first
    hint = suggest(name.rpartition(".")[2], (key.rpartition(".")[2] for key in known))
    if is_compiled(env) or "." in name:
        raise PlayfieldError(
            f"there is no key or game parameter '{name}'. {hint if hint.endswith('?') else ''}".strip()
        )
    return PARAMETER + name  # only the environment knows its own


def _with_its_kind(document: Document, key: str, values: Values) -> Values:
    """A range is of whole numbers if its key takes no others. An outside environment can't say, so its ends do."""
    if not isinstance(values, Range) or (key.startswith(PARAMETER) and not is_compiled(document["game"]["env"])):
        return values
    if not (values.low.is_integer() and values.high.is_integer()):
        return values.model_copy(update={"whole": False})
    try:
        _try(document, key, values.low + 0.5)
    except PlayfieldError:
        return values.model_copy(update={"whole": True})
    return values.model_copy(update={"whole": False})


def _try(document: Document, key: str, value: Any) -> Mapping[str, BehaviorSpec] | None:
    """Returns the game's behaviors, if it is one of the game's parameters."""
    config, _ = changed(document, {key: value})
    return _behaviors(config) if key.startswith(PARAMETER) else None


def _behaviors(config: Config) -> dict[str, BehaviorSpec]:
    with open_environment(config.game.env or "", 1, config.game.parameters) as env:
        if env.is_contest:
            raise PlayfieldError(
                "A sweep needs a score to compare. In a game between teams, a side scores best when the other is worst."
            )
        return dict(env.behaviors)


def _leaves(section: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in section.items():
        yield from _leaves(value, f"{above}{key}.") if isinstance(value, dict) else [(above + key, value)]
