"""A batch as Gymnasium and PettingZoo see it: each player has a space of observations and one of actions.

Vector sensors are joined into one array. A player that has an image too observes a dictionary of the two.
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from playfield.kit.batch import GameBatch
from playfield.kit.game import Game
from playfield.spec.behavior import ActionSpec, BehaviorSpec
from playfield.spec.steps import Array

RENDER_MODES = ["rgb_array"]

_LOW, _HIGH = np.array(-1, np.float32), np.array(1, np.float32)  # NumPy converts plain numbers on every call


class CheckedBatch(GameBatch):
    """Call `start`, and then for each step `act` for every player and `step`. It keeps no views, so copies work."""

    def __init__(self, game: Game, count: int = 1, threads: int = 1) -> None:
        super().__init__(game, count, threads)
        specs = [self.behaviors[player.behavior] for player in game.players]
        self.observation_spaces = [_observation_space(spec) for spec in specs]
        self.action_spaces = [_action_space(spec.actions) for spec in specs]
        self._vector_sizes = [sum(each.size for each in spec.sensors if each.kind != "image") for spec in specs]
        self._action_specs, self._started = [spec.actions for spec in specs], False

    def start(self, random: np.random.Generator) -> None:
        self.reset(int(random.integers(2**63)))
        self._started = True

    def act(self, player: int, actions: Any, instances: int | slice = 0) -> None:
        """Set a player's actions. Continuous ones are clipped, and any other outside its space is refused."""
        if not self._started:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        spec, space = self._action_specs[player], self.action_spaces[player]
        actions = np.concatenate(actions, axis=-1) if spec.continuous and spec.branches else np.asarray(actions)
        target = self.buffers.actions[player, instances, : spec.parts]
        if actions.shape != target.shape:
            raise ValueError(f"Expected the shape {target.shape} for actions in {space}, got {actions.shape}.")
        # Counting is several times quicker than `all` for a few values.
        if actions.dtype.kind not in "fiub" or np.count_nonzero(np.isfinite(actions)) < actions.size:
            raise ValueError(f"Actions in {space} must be finite numbers, got {actions}.")
        if spec.branches:
            choices = actions[..., spec.continuous :]
            if not _are_choices(choices, spec.branches):
                raise ValueError(f"An action is outside {space}.")
            target[..., spec.continuous :] = choices
            actions, target = actions[..., : spec.continuous], target[..., : spec.continuous]
        if spec.continuous:
            np.maximum(np.minimum(actions, _HIGH), _LOW, out=target)  # and this than `clip`

    def observation(self, player: int, instances: int | slice = 0, ending: bool = False, copy: bool = True) -> Any:
        """What a player observes, or observed when its episode ended."""
        values = (self.buffers.final_observations if ending else self.buffers.observations)[player, instances]
        values = values[..., : self._vector_sizes[player]]
        values = values.copy() if copy else values
        if not self.cameras:
            return values
        image = (self.cameras.final_images if ending else self.cameras.images)[player, instances]
        image = image.copy() if copy else image
        return {"image": image, "vector": values} if values.size else image

    def final_measures(self, player: int) -> dict[str, Any]:
        """A player's measures, once the first instance has ended."""
        return {name: values[player].item() for name, values in self.measures(np.array([0])).items()}


def _observation_space(spec: BehaviorSpec) -> spaces.Space[Any]:
    parts: dict[str, spaces.Space[Any]] = {
        sensor.kind: spaces.Box(0, 255, sensor.shape, np.uint8) for sensor in spec.sensors if sensor.kind == "image"
    }
    if vectors := [sensor for sensor in spec.sensors if sensor.kind != "image"]:
        bounds = [np.full((2, sensor.size), [[sensor.low], [sensor.high]], np.float32) for sensor in vectors]
        parts["vector"] = spaces.Box(*np.hstack(bounds))
    return spaces.Dict(parts) if len(parts) > 1 else parts.popitem()[1]


def _action_space(spec: ActionSpec) -> spaces.Space[Any]:
    parts: list[spaces.Space[Any]] = [spaces.Box(-1, 1, (spec.continuous,))] if spec.continuous else []
    parts += [spaces.MultiDiscrete(list(spec.branches))] if spec.branches else []
    return spaces.Tuple(parts) if len(parts) > 1 else parts[0]


def _are_choices(actions: Array, branches: tuple[int, ...]) -> bool:
    if actions.dtype.kind == "f" and (actions != np.floor(actions)).any():
        return False
    return actions.min() >= 0 and all(actions[..., branch].max() < size for branch, size in enumerate(branches))
