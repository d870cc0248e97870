"""`playfield demo`: record, describe, trim, merge and convert demonstrations. Only recording imports PyTorch."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from playfield.config.sensing import Sensing
from playfield.envs.catalog import name_of, open_environment
from playfield.envs.demonstrations import Recording, header_of, join_recordings, load_recording
from playfield.envs.environment import Environment
from playfield.formats.demo_writing import write_demo
from playfield.formats.demos import Pairing, read_demo_file
from playfield.formats.minari_layout import PREFIX, dataset_exists, dataset_folder, is_dataset, is_dataset_name
from playfield.formats.minari_writing import require_minari
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.comparison import require_same_spec
from playfield.spec.demonstration import Demonstration
from playfield.spec.errors import PlayfieldError, suggest

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class DemoInfo:
    """`steps` are the records that have an action, and `reward_mean` is over the `finished` episodes."""

    path: str
    behavior: str
    pairing: Pairing
    records: int
    steps: int
    episodes: int
    finished: int
    reward_mean: float | None
    episode_rewards: list[float] = field(repr=False)
    masked: bool
    spec: BehaviorSpec = field(repr=False)

    def as_data(self) -> dict[str, Any]:
        data = {name: value for name, value in vars(self).items() if name != "spec"}
        sensors = [{"name": sensor.name, "kind": sensor.kind, "shape": sensor.shape} for sensor in self.spec.sensors]
        return {**data, "sensors": sensors, "actions": asdict(self.spec.actions)}


def record_demo(
    model: PathLike,
    output: PathLike,
    *,
    env: object = None,
    episodes: int = 65,
    seed: int = 0,
    noise: float | None = None,
    parameters: Mapping[str, Any] | None = None,
    deterministic: bool = False,
    behavior: str | None = None,
    force: bool = False,
) -> DemoInfo:
    """Record a model, "scripted" or "random" on training levels, with the parameters that the model trained with.

    `output` is a .demo file or a Minari dataset: `minari:ID`, or a folder whose name ends in a version, as `laps-v0`.
    With probability `noise` a random action is taken, while the player's own is recorded. By default only the scripted
    player slips, as often as its game says.
    """
    from playfield.learn.actors import ScriptedActor
    from playfield.learn.recording import record
    from playfield.run.choosing import choose_game, model_and_game
    from playfield.run.hardware import default_threads, one_torch_thread
    from playfield.run.players import load_player
    from playfield.run.scores import Exam

    if noise is not None and not 0 <= noise <= 1:
        raise PlayfieldError(f"noise is a probability, from 0 to 1, not {noise}.")
    model, named = model_and_game(model, None if env is None else name_of(env))
    path, player = _claim_output(output, force), load_player(model)
    chosen, origin = choose_game(player, named)
    parameters = {**(origin.parameters if origin else {}), **(parameters or {})}

    threads = default_threads()
    with one_torch_thread(), Exam(chosen, parameters, episodes, seed, threads, sensing=player.sensing).env as game:
        names, recorded = list(game.behaviors), _choose_behavior(game, behavior)
        others = load_player("scripted") if player.behaviors else player  # for sides that a model lacks
        cast = {name: player if name == recorded or name in player.behaviors else others for name in names}
        actors = {
            name: ScriptedActor(game, name, teaching=True)  # what a pupil can copy
            if model == "scripted"
            else cast[name].actor(game, name, seed + i, deterministic, threads)
            for i, name in enumerate(names)
        }
        slips = noise if noise is not None else game.demo_noise if model == "scripted" else 0.0
        demonstration = record(game, recorded, actors, episodes, seed, slips)
        if path.suffix == ".demo":
            return _save(path, Recording(demonstration))
        if np.any(slips):
            logging.getLogger("playfield").warning(
                "Some steps took a random action, and the dataset holds the player's own. That suits cloning. "
                "For offline reinforcement learning, record with --noise 0."
            )
        header = header_of(game, recorded, parameters, is_plain=player.sensing == Sensing())
        return _save(path, Recording(demonstration, header))


def demo_info(demo: PathLike, *, pairing: Pairing | None = None) -> DemoInfo:
    """What is in a file or a dataset. A file's `pairing`, "lagged" or "aligned", is worked out unless it is given."""
    if is_dataset(demo):
        return _describe(dataset_folder(demo), load_recording(demo).demonstration, "aligned")
    if Path(demo).is_dir():
        raise PlayfieldError(f"{demo} is a folder. Name one .demo file, or a Minari dataset.")
    return _describe(Path(demo), *read_demo_file(Path(demo), pairing))


def trim_demo(
    demo: PathLike,
    output: PathLike,
    *,
    episodes: slice = slice(None),
    min_reward: float | None = None,
    finished: bool = False,
    pairing: Pairing | None = None,
    force: bool = False,
) -> DemoInfo:
    """Keep those of `episodes` that earned `min_reward` or more and, if `finished`, were recorded to their end."""
    path, (whole, header) = _claim_output(output, force), load_recording(demo, pairing)
    rewards, kept = whole.episode_rewards(), np.arange(whole.episode_count)[episodes]
    if min_reward is not None:
        kept = kept[rewards[kept].astype(np.float32) >= np.float32(min_reward)]  # as precise as the file is
    if finished:
        kept = kept[whole.finished()[kept]]
    if not len(kept):
        raise PlayfieldError(
            f"That leaves none of the {len(rewards):,} episodes in {demo}. Their rewards are from {rewards.min():.2f} "
            f"to {rewards.max():.2f}, and {whole.finished().sum():,} are finished."
        )
    return _save(path, Recording(whole.select(kept), header))


def merge_demos(
    demos: Sequence[PathLike], output: PathLike, *, pairing: Pairing | None = None, force: bool = False
) -> DemoInfo:
    """Join files, folders of them or datasets, whose sensors and actions agree."""
    if not demos:
        raise PlayfieldError("Name the demonstrations to merge.")
    path, parts = _claim_output(output, force), [load_recording(demo, pairing) for demo in demos]
    return _save(path, join_recordings(parts, [os.fspath(demo) for demo in demos]))


def convert_demo(
    demo: PathLike,
    output: PathLike,
    *,
    env: object = None,
    parameters: Mapping[str, Any] | None = None,
    behavior: str | None = None,
    pairing: Pairing | None = None,
    force: bool = False,
) -> DemoInfo:
    """Write a .demo file as a Minari dataset, or the reverse.

    `env` is where it was recorded. A .demo file doesn't know its spaces, nor a dataset where a game's sensors part.
    """
    path = _claim_output(output, force)
    if env is None:
        if parameters or behavior:
            raise PlayfieldError("--param and --behavior need the environment too: add --env.")
        return _save(path, load_recording(demo, pairing))
    with open_environment(name_of(env), 1, parameters) as game:
        behavior = _choose_behavior(game, behavior)
        demonstration = load_recording(demo, pairing, like=game.behaviors[behavior]).demonstration
        require_same_spec(demonstration.spec, game.behaviors[behavior], os.fspath(demo), game.name)
        header = header_of(game, behavior, parameters or {})
    return _save(path, Recording(replace(demonstration, name=behavior), header))


def claim_demo(output: PathLike, force: bool, hint: str = "") -> Path:
    """Checked before any work is done. What is there may be someone's hour of play."""
    path = Path(output)
    if path.suffix != ".demo":
        raise PlayfieldError(f"The name of {path} must end in .demo, or ML-Agents won't open it.{hint}")
    _require_free(path, os.path.lexists(path), force)
    return path


def _claim_output(output: PathLike, force: bool) -> Path:
    """A .demo file, or a dataset's folder."""
    if not is_dataset_name(output):
        return claim_demo(output, force, f" For a Minari dataset, write {PREFIX}NAME-v0 or a folder NAME-v0.")
    require_minari()
    folder = dataset_folder(output)
    if not dataset_exists(folder) and os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise PlayfieldError(f"{folder} already exists, and is not a Minari dataset. Choose another name.")
    _require_free(folder, dataset_exists(folder), force)
    return folder


def _require_free(path: Path, exists: bool, force: bool) -> None:
    if exists and not force:
        raise PlayfieldError(f"{path} already exists. Choose another name, or replace it with --force.")


def _choose_behavior(game: Environment, behavior: str | None) -> str:
    names = list(game.behaviors)
    if behavior is None and len(names) > 1:
        raise PlayfieldError(f"Say which of {', '.join(names)} to record, with --behavior.")
    if behavior is not None and behavior not in names:
        raise PlayfieldError(f"{game.name} has no behavior called '{behavior}'. {suggest(behavior, names)}")
    return behavior or names[0]


def _save(path: Path, recording: Recording) -> DemoInfo:
    if path.suffix == ".demo":
        write_demo(path, recording.demonstration)
        return _describe(path, recording.demonstration, "lagged")
    from playfield.envs.datasets import save_dataset

    return _describe(path, save_dataset(path, *recording), "aligned")


def _describe(path: Path, demonstration: Demonstration, pairing: Pairing) -> DemoInfo:
    return DemoInfo(
        path=str(path),
        behavior=demonstration.name,
        pairing=pairing,
        records=len(demonstration),
        steps=int(demonstration.acted.sum()),
        episodes=demonstration.episode_count,
        finished=int(demonstration.finished().sum()),
        reward_mean=demonstration.reward_mean(),
        episode_rewards=demonstration.episode_rewards().tolist(),
        masked=demonstration.masks is not None,
        spec=demonstration.spec,
    )
