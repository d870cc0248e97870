"""A batch as Gymnasium and PettingZoo see it: each player has a space of observations and one of actions."""

from typing import Any

import gymnasium
import numpy as np

from playfield.envs.spaces import action_space, observation_space, write_action
from playfield.kit.batch import GameBatch
from playfield.kit.game import Game

RENDER_MODES = ["rgb_array"]


class CheckedBatch(GameBatch):
    """Call `start`, and then for each step `act` for every player and `step`. It keeps no views, so copies work."""

    def __init__(self, game: Game, count: int = 1, threads: int = 1) -> None:
        super().__init__(game, count, threads)
        specs = [self.behaviors[player.behavior] for player in game.players]
        self.observation_spaces = [observation_space(spec) for spec in specs]
        self.action_spaces = [action_space(spec.actions) for spec in specs]
        self._vector_sizes = [sum(each.size for each in spec.sensors if each.kind != "image") for spec in specs]
        self._action_specs, self._started = [spec.actions for spec in specs], False

    def start(self, random: np.random.Generator) -> None:
        self.reset(int(random.integers(2**63)))
        self._started = True

    def act(self, player: int, actions: Any, instances: int | slice = 0) -> None:
        """Set a player's actions. Continuous ones are clipped, and any other outside its space is refused."""
        if not self._started:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        spec = self._action_specs[player]
        write_action(actions, spec, self.action_spaces[player], self.buffers.actions[player, instances, : spec.parts])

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
