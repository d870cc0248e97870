"""Say exactly where two behaviors differ."""

import itertools

from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError


def require_same_spec(own: BehaviorSpec, given: BehaviorSpec, owner: str, giver: str) -> None:
    """Raise an error with a sensor-by-sensor comparison, unless the shapes and the actions agree."""
    pairs = [
        (f"sensor {index}", *(f"{s.kind} {list(s.shape)}" if s else "none" for s in sensors))
        for index, sensors in enumerate(itertools.zip_longest(own.sensors, given.sensors))
    ]
    pairs.append(("actions", str(own.actions), str(given.actions)))
    if any(ours != theirs for _, ours, theirs in pairs):
        lines = [
            f"  {what}: {ours} in both" if ours == theirs else f"  {what}: it has {ours}, but {giver} has {theirs}"
            for what, ours, theirs in pairs
        ]
        raise PlayfieldError("\n".join([f"{owner} doesn't fit {giver}:", *lines]))
