"""`playfield demo`: record, describe, trim and merge demonstrations. Only recording imports PyTorch."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from playfield.formats.demo_writing import write_demo
from playfield.formats.demos import Pairing, read_demo_file, read_demos
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.demonstration import Demonstration, join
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
    episode_rewards: list[float]
    masked: bool
    spec: BehaviorSpec

    def as_data(self) -> dict[str, Any]:
        data = {name: value for name, value in vars(self).items() if name != "spec"}
        sensors = [{"name": sensor.name, "kind": sensor.kind, "shape": sensor.shape} for sensor in self.spec.sensors]
        return {**data, "sensors": sensors, "actions": asdict(self.spec.actions)}


def record_demo(
    model: PathLike,
    output: PathLike,
    *,
    env: str | None = None,
    episodes: int = 65,
    seed: int = 0,
    noise: float | None = None,
    parameters: Mapping[str, Any] | None = None,
    deterministic: bool = False,
    behavior: str | None = None,
    force: bool = False,
) -> DemoInfo:
    """Record a model, "scripted" or "random" on training levels, with the parameters that the model trained with.

    With probability `noise` a random action is taken, while the player's own is recorded. By default only the scripted
    player slips, as often as its game says.
    """
    from playfield.learn.actors import ScriptedActor
    from playfield.learn.recording import record
    from playfield.run.evaluation import choose_game
    from playfield.run.hardware import default_threads, one_torch_thread
    from playfield.run.players import load_player
    from playfield.run.scores import Exam

    if noise is not None and not 0 <= noise <= 1:
        raise PlayfieldError(f"noise is a probability, from 0 to 1, not {noise}.")
    path, player = claim_demo(output, force), load_player(os.fspath(model))
    env, origin = choose_game(player, env)
    parameters = {**(origin.parameters if origin else {}), **(parameters or {})}

    threads = default_threads()
    with one_torch_thread(), Exam(env, parameters, episodes, seed, threads, sensing=player.sensing).env as game:
        names = list(game.behaviors)
        if behavior is None and len(names) > 1:
            raise PlayfieldError(f"Say which of {', '.join(names)} to record, with --behavior.")
        if behavior is not None and behavior not in names:
            raise PlayfieldError(f"{env} has no behavior called '{behavior}'. {suggest(behavior, names)}")
        others = load_player("scripted") if player.behaviors else player  # for sides that a model lacks
        cast = {name: player if name == (behavior or name) or name in player.behaviors else others for name in names}
        actors = {
            name: ScriptedActor(game, name, teaching=True)  # what a pupil can copy
            if model == "scripted"
            else cast[name].actor(game, name, seed + i, deterministic, threads)
            for i, name in enumerate(names)
        }
        slips = noise if noise is not None else game.demo_noise if model == "scripted" else 0.0
        return _save(path, record(game, behavior or names[0], actors, episodes, seed, slips))


def demo_info(demo: PathLike, *, pairing: Pairing | None = None) -> DemoInfo:
    """What is in a file. Its `pairing`, "lagged" or "aligned", is worked out unless it is given."""
    if Path(demo).is_dir():
        raise PlayfieldError(f"{demo} is a folder. Name one .demo file.")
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
    path, whole = claim_demo(output, force), read_demos(Path(demo), pairing)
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
    return _save(path, whole.select(kept))


def merge_demos(
    demos: Sequence[PathLike], output: PathLike, *, pairing: Pairing | None = None, force: bool = False
) -> DemoInfo:
    """Join files, or folders of them, whose sensors and actions agree."""
    if not demos:
        raise PlayfieldError("Name the demonstrations to merge.")
    path = claim_demo(output, force)
    return _save(path, join([read_demos(Path(demo), pairing) for demo in demos], [os.fspath(demo) for demo in demos]))


def claim_demo(output: PathLike, force: bool) -> Path:
    """Checked before any work is done. What is there may be someone's hour of play."""
    path = Path(output)
    if path.suffix != ".demo":
        raise PlayfieldError(f"The name of {path} must end in .demo, or ML-Agents won't open it.")
    if os.path.lexists(path) and not force:
        raise PlayfieldError(f"{path} already exists. Choose another name, or replace it with --force.")
    return path


def _save(path: Path, demonstration: Demonstration) -> DemoInfo:
    write_demo(path, demonstration)
    return _describe(path, demonstration, "lagged")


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
