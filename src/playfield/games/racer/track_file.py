"""Users' tracks: `{"points": [[x, z], ...], "closed": true, "width": 10}`."""

import json
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from playfield.config.fields import Number
from playfield.config.reading import validate
from playfield.games.racer.outlines import Outline
from playfield.spec.errors import PlayfieldError, suggest

MAX_BYTES = 2_000_000


def _check_pair(point: object) -> object:
    if not isinstance(point, list) or len(point) != 2:
        raise ValueError("must be a pair, [x, z]")
    return point


Coordinate = Annotated[Number, Field(ge=-1e7, le=1e7)]
Point = Annotated[tuple[Coordinate, Coordinate], BeforeValidator(_check_pair)]


class TrackFile(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    points: list[Point] = Field(min_length=2, max_length=10_000)
    closed: bool = True
    width: Number = Field(10.0, ge=3, le=50)
    name: str | None = None


def _is_note(key: str, value: object) -> bool:
    """Text under a key of the author's own, which is unlike any of ours."""
    return isinstance(value, str) and not suggest(key[:100], TrackFile.model_fields).endswith("?")


def _likely_cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "The file is empty"
    if after.startswith(("//", "/*", "#", "`")):
        return "Remove comments and ``` lines"
    return "Remove the comma before the bracket" if before.endswith(",") and after.startswith(("]", "}")) else error.msg


def read_outline(path: Path) -> Outline:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise PlayfieldError(f"{path} is too large for a track: the limit is {MAX_BYTES:,} bytes.")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise PlayfieldError(f"Can't read the track {path}: {error.strerror}.") from error
    except json.JSONDecodeError as error:
        raise PlayfieldError(f"{path}, line {error.lineno}: this isn't JSON. {_likely_cause(error)}.") from error
    except (ValueError, RecursionError) as error:
        raise PlayfieldError(f"{path} isn't JSON: {error}.") from error
    if not isinstance(document, dict):
        raise PlayfieldError(f'{path} must look like {{"points": [[x, z], ...], "closed": true, "width": 10}}.')
    settings = {key: value for key, value in document.items() if not _is_note(key, value)}
    track = validate(TrackFile, settings, lambda _: str(path))

    # Drawing tools repeat points, and close a loop by repeating its first.
    points = np.array(track.points)
    points = points[np.append(True, np.linalg.norm(np.diff(points, axis=0), axis=1) > 1e-6)]
    if track.closed and np.linalg.norm(points[-1] - points[0]) <= 1e-6:
        points = points[:-1]
    if len(points) < 2 + track.closed:
        raise PlayfieldError(f'{path}: a loop needs 3 different points, and a track with "closed": false needs 2.')
    return Outline(str(path), points, track.closed, track.width)
