"""Read runs, gather those that differ only by seed, and say what sets each group apart."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from playfield.config.reading import load_config
from playfield.config.schema import Config, EvolutionSettings
from playfield.formats.events import Scalars, read_scalars
from playfield.run.folder import RunFolder
from playfield.run.stored import SEED_SUFFIX

CLONING_TAG = "Held Out/Pretraining Loss"  # only `clone` logs it
# Where and how a run was carried out and recorded, as opposed to what it learnt from.
_INCIDENTAL = ("checkpoint_settings", "torch_settings", "engine_settings", "env_settings", "default_settings", "debug")
_BOOKKEEPING = ("summary_freq", "checkpoint_interval", "keep_checkpoints", "even_checkpoints", "threaded")
_MOST_IN_A_LABEL = 3

Settings = dict[str, str]  # each value as text, by dotted key


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    config: Config
    scalars: dict[str, Scalars]  # by behavior

    @classmethod
    def read(cls, folder: RunFolder) -> Run:
        config = load_config(folder.config)
        return cls(folder, config, {name: read_scalars(folder.behavior(name)) for name in config.behaviors})

    @property
    def name(self) -> str:
        return self.folder.path.resolve().name

    @property
    def key(self) -> str:
        """Unlike the name, this differs between any two runs."""
        return str(self.folder.path)

    @property
    def seed(self) -> int:
        return self.config.env_settings.seed

    @property
    def is_clone(self) -> bool:
        return any(CLONING_TAG in scalars for scalars in self.scalars.values())

    @property
    def evolved(self) -> dict[str, EvolutionSettings]:
        """By behavior, for those that evolve."""
        settings = {name: each.hyperparameters for name, each in self.config.behaviors.items()}
        return {name: own for name, own in settings.items() if isinstance(own, EvolutionSettings) and not self.is_clone}


@dataclass(frozen=True)
class Group:
    runs: list[Run]
    differences: Settings  # its values of the settings that aren't the same in all groups of its environment
    label: str  # the first few of them, in short

    @property
    def name(self) -> str:
        if len(self.runs) == 1:
            return self.runs[0].name
        return ", ".join(dict.fromkeys(SEED_SUFFIX.sub("", run.name) for run in self.runs))


def group_runs(runs: Sequence[Run]) -> list[Group]:
    """A second run with the same settings and seed is no new sample, so it goes into another group."""
    members: defaultdict[tuple[frozenset[tuple[str, str]], int], list[Run]] = defaultdict(list)
    repeats: Counter[object] = Counter()
    for run in runs:
        settings = frozenset(settings_of(run).items())
        members[settings, repeats[settings, run.seed]].append(run)
        repeats[settings, run.seed] += 1
    groups = []
    for own in members.values():
        rivals = [
            settings_of(first) for first, *_ in members.values() if first.config.game.env == own[0].config.game.env
        ]
        groups.append(Group(own, *_set_apart(settings_of(own[0]), rivals)))
    return groups


def settings_of(run: Run) -> Settings:
    """What shaped the run's learning. A setting that all its behaviors share is listed once, as `--set` takes it."""
    config = run.config
    behaviors = {
        name: dict(_leaves(each.model_dump(exclude={*_BOOKKEEPING}))) for name, each in config.behaviors.items()
    }
    settings = {"command": "clone" if run.is_clone else "train"}
    for name, own in behaviors.items():
        for key, value in own.items():
            shared = all(other.get(key) == value for other in behaviors.values())
            settings[key if shared else f"behaviors.{name}.{key}"] = value
    start = config.checkpoint_settings.initialize_from
    rest = config.model_dump(exclude={"behaviors", *_INCIDENTAL})
    rest["env_settings"] = config.env_settings.model_dump(include={"env_path", "env_args", "num_envs", "num_areas"})
    return settings | dict(_leaves(rest | {"initialize_from": start and SEED_SUFFIX.sub("", start)}))


def _leaves(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in section.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _set_apart(own: Settings, everyones: Sequence[Settings]) -> tuple[Settings, str]:
    keys = dict.fromkeys(key for settings in everyones for key in settings)
    differing = [key for key in keys if len({settings.get(key) for settings in everyones}) > 1]
    differing.sort(key=lambda key: sum(settings.get(key) == own.get(key) for settings in everyones))  # rarest first
    differences = {key: own[key] for key in differing if key in own} or dict.fromkeys(differing, "default")
    leaves = {key: key.rpartition(".")[2] for key in differences}
    uses = Counter(leaves.values())
    words = [f"{leaves[key] if uses[leaves[key]] == 1 else key}={value}" for key, value in differences.items()]
    more = f" and {len(words) - _MOST_IN_A_LABEL} more" if len(words) > _MOST_IN_A_LABEL else ""
    return differences, ", ".join(words[:_MOST_IN_A_LABEL]) + more
