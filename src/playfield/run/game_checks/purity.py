"""Whether a seed decides all that a game does, and whether the game leaves alone what isn't its to change."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from playfield.envs.compiled import plain_fields
from playfield.envs.game_files import import_afresh
from playfield.kit.batch import GameBatch
from playfield.kit.declarations import COMPILED, wrong
from playfield.kit.fingerprints import constants_in
from playfield.kit.game import Game
from playfield.kit.mistakes import place_of
from playfield.kit.rendering import Framing
from playfield.run.game_checks.actions import random_actions
from playfield.run.game_checks.findings import Findings
from playfield.run.game_checks.replay import line_in_call
from playfield.spec.steps import Array

_STEPS = 200
_SEEDED = "Draw it from a generator with a seed, such as `np.random.default_rng(0)`."


def contents(value: Any) -> Any:
    """Of arrays, records and tuples of them, for comparing. Bytes, so that NaN equals itself, less any padding."""
    if isinstance(value, tuple):
        return [contents(each) for each in value]
    return {name: each.tobytes() for name, each in plain_fields("", np.asarray(value))}


def check_repeats(batch: GameBatch, findings: Findings) -> None:
    """Against a second copy of the game that is built anew, and has fewer instances beside each one."""
    game = batch.game
    other = GameBatch(type(game)(game.parameters), batch.count // 2 - 1)
    for part, method in (("levels", "build_levels"), ("rules", "Parameters")):
        if contents(getattr(batch.world, part)) != contents(getattr(other.world, part)):
            findings.errors.append(str(wrong(type(game), method, f"`world.{part}` differs in each run. {_SEEDED}")))
            return
    random, other.cameras = np.random.default_rng(2), None
    for each in (batch, other):
        each.reset(seed=7)
    for step in range(_STEPS):
        if difference := _difference(batch, other):
            culprit = game.observe if difference == "frame" else game.step if step else game.reset
            problem = f"With the same seed and actions, `{difference}` differs between two runs."
            findings.error(place_of(culprit), f"{problem} Look for `np.empty`, which holds whatever was there before.")
            return
        batch.buffers.actions[:] = random_actions(batch, random)
        other.buffers.actions[:] = batch.buffers.actions[:, : other.count]
        batch.step()
        other.step()


def check_constants(kind: type[Game], file: Path, findings: Findings) -> None:
    """A constant that is drawn as the file loads makes each command play another game."""
    again = getattr(import_afresh(file).module, kind.__name__, kind)
    for method in COMPILED:
        ours, theirs = constants_in(getattr(kind, method)), constants_in(getattr(again, method))
        for name in (name for name in ours if ours[name] != theirs.get(name)):
            if findings.is_new(f"constant {name}"):
                problem = f"`{name}` is different each time that the file is loaded. {_SEEDED}"
                findings.error(place_of(getattr(kind, method)), problem)


def check_drawing(batch: GameBatch, samples: list[Array], findings: Findings) -> None:
    game, renderer = batch.game, batch.renderer
    for index, sample in enumerate(samples):
        state = sample.copy()
        renderer.compose(state[0], 960, 540, framing=Framing(index % max(len(game.cameras), 1), index % 3 == 0))
        if name := _changed_field(state, sample):
            state[:], arguments = sample, (state[0], batch.world, renderer.scene)
            place = line_in_call(game.draw, arguments, partial(_changed_field, state, sample))
            hint = "Random numbers do that." if name == "state.random" else "Do that in `step`."
            problem = f"`draw` changes `{name}`, so watching a game would change how it goes. {hint}"
            findings.error(place or place_of(game.draw), problem)
            return


def _changed_field(one: Array, other: Array) -> str | None:
    ours, theirs = contents(one), contents(other)
    return next((f"state{name}" for name in ours if ours[name] != theirs[name]), None)


def _difference(batch: GameBatch, other: GameBatch) -> str | None:
    ours, theirs, count = batch.buffers, other.buffers, other.count
    if name := _changed_field(ours.states[:count], theirs.states):
        return name
    if contents(ours.rewards[:, :count]) != contents(theirs.rewards):
        return "rewards"
    return "frame" if contents(ours.observations[:, :count]) != contents(theirs.observations) else None
