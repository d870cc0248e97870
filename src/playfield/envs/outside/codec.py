"""Between a pair of Gymnasium's spaces and a behavior, in both directions."""

from collections.abc import Mapping
from typing import Any

from gymnasium import spaces

from playfield.envs.outside.actions import ActionCodec
from playfield.envs.outside.observations import ObservationCodec
from playfield.envs.outside.parts import Space
from playfield.spec.behavior import BehaviorSpec

MASK = "action_mask"


class Codec:
    """`observations` and `actions` each `encode` Gymnasium's batches as ours, and `decode` ours as Gymnasium's."""

    def __init__(
        self, observation_space: Space, action_space: Space, owner: str = "The environment", flat: bool = False
    ) -> None:
        self.observations = ObservationCodec(observation_space, owner, flat)
        self.actions = ActionCodec(action_space, owner)
        self.spec, self._owner = BehaviorSpec(self.observations.sensors, self.actions.spec), owner
        self.observes_mask = isinstance(observation_space, spaces.Dict) and MASK in observation_space.spaces

    def flattened(self) -> Codec:
        return Codec(self.observations.space, self.actions.space, self._owner, flat=True)

    def mask_in(self, observation: Any, info: Mapping[str, Any]) -> Any:
        """The `action_mask` as it was given, if there is one and it has choices to forbid."""
        if not self.actions.choices:
            return None
        return observation[MASK] if self.observes_mask else info.get(MASK)
