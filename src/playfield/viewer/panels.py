"""What the page is told beside each picture, as plain data."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from playfield.envs.catalog import portable
from playfield.spec.behavior import Sensor
from playfield.spec.steps import Array
from playfield.viewer.knobs import describe_knobs
from playfield.viewer.seats import Seat
from playfield.viewer.staging import Staging
from playfield.viewer.table import Table

_LARGEST = 1e30
_MOST_VALUES = 128  # of a vector sensor's newest frame


def describe_staging(staging: Staging) -> dict[str, Any]:
    """What stays the same until the page chooses again."""
    game, (table, side) = staging.table.batch and staging.table.batch.game, staging.studied
    return {
        "title": staging.entry.title,
        "env": portable(staging.env),
        "mode": staging.mode,
        "modes": staging.modes,
        "side": staging.behavior,
        "sides": staging.behaviors,
        "cameras": game.cameras if game else (),
        "playing_camera": game.playing_camera if game else 0,
        "controls": [each._asdict() for each in staging.keyboard.controls] if staging.keyboard else [],
        "labels": [each._asdict() for each in table.labels(side)],
        "knobs": describe_knobs(game.parameters if game else None),
        "recording": staging.log is not None,
    }


def describe_scores(staging: Staging) -> list[dict[str, Any]]:
    return [_score(staging, table, side) for table in staging.tables for side in table.seats]


def describe_mind(seat: Seat) -> dict[str, Any]:
    """What a player senses, and what it is about to do."""
    thought, sensors = seat.thought, zip(seat.spec.sensors, seat.observations, strict=True)
    return {
        "title": seat.title,
        "senses": [_sense(sensor, values) for sensor, values in sensors],
        "action": _numbers(np.hstack(seat.actions)[0]),
        "spans": thought and _numbers(thought.spans),
        "probabilities": thought and list(map(_numbers, thought.probabilities)),
        "value": None if not thought or thought.value is None else _numbers(thought.value),
        "reward": _numbers(seat.last_reward),
    }


def encoded(pixels: Array, kind: str, **options: Any) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, kind, **options)
    return content.getvalue()


def _score(staging: Staging, table: Table, side: str) -> dict[str, Any]:
    seat, result = table.seats[side], table.results.get(side)
    role = table.env.sides[side].behavior if len(staging.behaviors) > 1 else None
    return {
        "title": seat.title,
        "role": role,
        "is_person": seat.is_person,
        "reward": _numbers(seat.reward),
        "seconds": table.seconds,
        "outcome": result.outcome if result and table.env.inner.is_contest else None,
        "measures": result and {name: _numbers(value) for name, value in result.measures.items()},
    }


def _sense(sensor: Sensor, values: Array) -> dict[str, Any]:
    newest = values[..., -(values.shape[-1] // sensor.stack) :]
    if sensor.kind != "image":
        return {"name": sensor.name, "values": _numbers(newest.ravel()[:_MOST_VALUES])}
    pixels = newest if newest.shape[-1] == 3 else newest[..., 0]
    picture = base64.b64encode(encoded(pixels, "PNG", compress_level=0)).decode()
    return {"name": sensor.name, "picture": picture, "size": newest.shape[:2]}


def _numbers(values: Any) -> Any:
    """JSON has no NaN and no infinity."""
    return np.nan_to_num(np.asarray(values, np.float64), posinf=_LARGEST, neginf=-_LARGEST).round(4).tolist()
