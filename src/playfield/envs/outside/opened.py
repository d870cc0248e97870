"""What all outside environments have in common, once they are open."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

from playfield.envs.environment import Environment
from playfield.envs.outside.codec import Codec
from playfield.envs.outside.faults import blame
from playfield.envs.outside.sources import Source
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError

_players: dict[int, OutsideEnvironment] = {}  # who last reset each of the user's own objects, by its id


class OutsideEnvironment(Environment):
    def __init__(self, source: Source, codecs: dict[str, Codec], env: Any) -> None:
        self.name, self.frame_skip, self.codecs, self._source = source.name, source.frame_skip, codecs, source
        self.behaviors = {behavior: codec.spec for behavior, codec in codecs.items()}
        frames_per_second = getattr(env, "metadata", {}).get("render_fps") or self.steps_per_second
        self.steps_per_second, self._losses = frames_per_second / source.frame_skip, 0
        for codec in codecs.values():
            for part in codec.observations.left_out:
                _warn_once(f"{self.name}: leaving out {part}, which a network can't read.")

    @property
    def losses(self) -> int:
        return self._losses

    def show_as(self, behavior: str, spec: BehaviorSpec) -> None:
        if behavior not in self.codecs or _shapes(spec) == _shapes(self.behaviors[behavior]):
            return
        if _shapes(spec) == _shapes(flat := self.codecs[behavior].flattened().spec):
            self._flatten(behavior)
            self.behaviors = {**self.behaviors, behavior: flat}

    def close(self) -> None:
        if not self._is_instance_busy():
            _players.pop(id(self._source.instance), None)

    def _attempt(self, work: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return work(*arguments)
        except PlayfieldError, MemoryError:
            raise
        except Exception as error:
            raise blame(error, f"{self._source.name} failed") from error

    def _flatten(self, behavior: str) -> None:
        self.codecs[behavior] = self.codecs[behavior].flattened()

    def _is_instance_busy(self) -> bool:
        return _players.get(id(self._source.instance), self) is not self

    def _borrow_instance(self) -> None:
        """Whoever was playing it, such as training before an exam, loses its episodes."""
        if self._is_instance_busy():
            _players[id(self._source.instance)]._losses += 1
        _players[id(self._source.instance)] = self


def _shapes(spec: BehaviorSpec) -> list[tuple[int, ...]]:
    return [sensor.shape for sensor in spec.sensors]


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("playfield").warning(message)
