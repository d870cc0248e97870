"""The check itself."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from playfield.config.explaining import counted
from playfield.envs.catalog import load_game
from playfield.envs.game_files import MODULE
from playfield.envs.own_games import file_of
from playfield.kit.batch import GameBatch
from playfield.kit.declarations import wrong
from playfield.kit.game import PLAYING, TRUNCATED, Game
from playfield.kit.mistakes import explain, place_of, users_line
from playfield.run.game_checks import purity
from playfield.run.game_checks.actions import Policy, at_random, by_script, random_actions, stubbornly
from playfield.run.game_checks.findings import Findings
from playfield.run.game_checks.inspector import Inspector
from playfield.run.game_checks.replay import plain_twin, quietly
from playfield.spec.behavior import Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

COUNT = 128  # instances, and so episodes of each player
LEAST_STEPS = 1000  # of each instance, in each way of playing
LONGEST = 20_000  # steps of an episode that seems to have no end

_PICTURED_STEPS = 20  # pixels take most of a step's time, and show only whether `look` runs
_PLAIN_STEPS = 50
_SAMPLE_EVERY = 50
_TIMING_SECONDS = 0.3
_TIME_LIMIT = "Set `max_episode_steps`, or return TRUNCATED once `state.steps` is large."


def examine(name: str, parameters: Mapping[str, Any]) -> Findings:
    """An exception in the game ends the check, since its state is then unknown."""
    findings = Findings()
    try:
        game = load_game(name, parameters)
        batch = GameBatch(game, COUNT)
        _describe(batch, findings)
        with np.errstate(all="ignore"):  # what isn't finite is reported anyway
            _play_all(batch, findings)
        if type(game).__module__ == MODULE and (file := file_of(name)):
            purity.check_constants(type(game), Path(file.path), findings)
        if not findings.errors:
            rate = float(f"{speed(GameBatch(game, COUNT if _has_images(batch) else 8 * COUNT)):.2g}")
            findings.topics["speed"] = [f"{rate:,.0f} steps a second on one thread, without a network"]
    except PlayfieldError as error:
        findings.errors.append(str(error))
    return findings


def _play_all(batch: GameBatch, findings: Findings) -> None:
    game, inspector, shared = batch.game, Inspector(batch, findings), purity.contents(batch.world)
    cameras = batch.cameras
    for name, policy in {"random": at_random, "stubborn": stubbornly, "scripted": by_script}.items():
        if policy is not by_script or game.has_script:
            batch.cameras = cameras
            _play(name, policy, inspector, findings)
    if purity.contents(batch.world) != shared:
        findings.error(place_of(game.step), "Playing changes `world`, which all instances share.")
    if not inspector.has_rewarded:
        problem = "No reward was ever given, so there may be nothing to learn from. Add to `rewards[player]`."
        findings.warn(place_of(game.step), problem)
    inspector.report_unwritten()
    purity.check_repeats(batch, findings)
    if game.has_picture:
        purity.check_drawing(batch, inspector.samples, findings)
    if not batch.advance.is_guarded:
        _play_uncompiled(batch, findings)


def _play(name: str, policy: Callable[[GameBatch], Policy], inspector: Inspector, findings: Findings) -> None:
    """Each instance's first episode is scored, so that short ones aren't favoured."""
    batch, buffers = inspector.batch, inspector.batch.buffers
    act, rewards, lengths = policy(batch), np.zeros(buffers.rewards.shape), np.zeros(batch.count, int)
    truncated = 0
    batch.deal(0, np.arange(batch.count))
    inspector.step()
    for step in range(1, LONGEST + 1):
        act()
        if policy is by_script:
            inspector.inspect_script()
        inspector.step(thoroughly=step <= LEAST_STEPS or step % _SAMPLE_EVERY == 0)
        rewards += np.where(lengths == 0, buffers.rewards, 0.0)
        first_ends = (lengths == 0) & (buffers.statuses > PLAYING)
        lengths[first_ends], truncated = step, truncated + (buffers.statuses[first_ends] == TRUNCATED).sum()
        if step == _PICTURED_STEPS:
            batch.cameras = None
        if step < LEAST_STEPS and step % _SAMPLE_EVERY == 1:
            inspector.samples.append(buffers.states[[step % batch.count]])
        if step >= LEAST_STEPS:
            if lengths.all():
                break
            batch.retire(np.flatnonzero(lengths))
    if not lengths.all():
        _report_endless(batch, name, int((lengths == 0).sum()), findings)
    if policy is not stubbornly:
        findings.topics[f"{name} play"] = _summary(batch.game, rewards, lengths, truncated)


def _report_endless(batch: GameBatch, name: str, count: int, findings: Findings) -> None:
    rules = batch.world.rules
    has_limit = "max_episode_steps" in rules.dtype.names and rules["max_episode_steps"] > 0
    if not has_limit and findings.is_new("endless"):
        player = "a player that holds its actions" if name == "stubborn" else f"the {name} player"
        problem = f"With {player}, {count} of {batch.count} episodes hadn't ended after {LONGEST:,} steps."
        report = findings.warn if name == "scripted" else findings.error  # a good player may earn its time
        report(place_of(batch.game.step), f"{problem} They can't be scored. {_TIME_LIMIT}")


def _summary(game: Game, rewards: Array, lengths: Array, truncated: int) -> list[str]:
    behaviors = np.array([player.behavior for player in game.players])
    means = {name: rewards[behaviors == name] for name in dict.fromkeys(behaviors.tolist())}
    lines = [
        f"reward {own.mean():.4g} ± {own.std():.3g}{f' for {name}' * (len(means) > 1)}" for name, own in means.items()
    ]
    if len(ended := lengths[lengths > 0]):
        span = f"{ended.min():,} to {ended.max():,}"
        lines.append(f"episodes of {ended.mean():,.0f} steps ({span}), {truncated / len(ended):.0%} of them truncated")
    return lines


def _play_uncompiled(batch: GameBatch, findings: Findings) -> None:
    """A built-in game is compiled without bounds checks, so Python makes them for a few steps."""
    twin, random = plain_twin(batch), np.random.default_rng(3)
    twin.deal(1, np.arange(twin.count))
    try:
        for _ in range(_PLAIN_STEPS):
            twin.buffers.actions[:] = random_actions(twin, random)
            with quietly():
                twin.play(slice(0, 1), True)
    except IndexError as error:
        findings.errors.append(str(explain(error, users_line(error))))


def speed(batch: GameBatch) -> float:
    """Steps in a second of this thread's time, so that other programs make little difference."""
    random = np.random.default_rng(4)
    choices, steps = [random_actions(batch, random) for _ in range(16)], 0
    batch.reset(0)
    start = time.thread_time()
    while (seconds := time.thread_time() - start) < _TIMING_SECONDS:
        batch.buffers.actions[:] = choices[steps % len(choices)]
        batch.step()
        steps += 1
    return steps * batch.count / seconds


def _has_images(batch: GameBatch) -> bool:
    return any(sensor.kind == "image" for spec in batch.behaviors.values() for sensor in spec.sensors)


def _describe(batch: GameBatch, findings: Findings) -> None:
    game, topics = batch.game, findings.topics
    behaviors = [player.behavior for player in game.players]
    for name, spec in batch.behaviors.items():
        labels = game.labels(behaviors.index(name))
        if len(labels) != spec.actions.parts:
            problem = (
                f"`labels` gives {len(labels)}, and an action of {name} has {counted(spec.actions.parts, 'part')}."
            )
            raise wrong(type(game), "labels", problem)
        ranges = ["-1 to 1"] * spec.actions.continuous + [counted(size, "choice") for size in spec.actions.branches]
        topics[name] = [
            counted(behaviors.count(name), "player"),
            *(f"senses {_sensor(sensor)}" for sensor in spec.sensors),
            *(f"acts by {label.name}: {values}" for label, values in zip(labels, ranges, strict=True)),
        ]
    topics["parameters"] = [f"{name}: {value}" for name, value in game.parameters]
    topics["state"] = [f"{batch.buffers.states.itemsize:,} bytes an instance"]


def _sensor(sensor: Sensor) -> str:
    size = " x ".join(map(str, sensor.shape)) + (" values" if sensor.kind == "vector" else f" {sensor.kind}")
    bounds = f" from {sensor.low:g} to {sensor.high:g}" if np.isfinite([sensor.low, sensor.high]).any() else ""
    return f"{sensor.name}: {size}{bounds}" + (f", in {sensor.stack} frames" if sensor.stack > 1 else "")
