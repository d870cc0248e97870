"""Turn outlines into roads, walls and checkpoints, and pack them as the level data that all cars share."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playfield.games.racer.outlines import BUILT_IN, TRAINING, Outline, random_outline
from playfield.games.racer.parameters import RacerParameters
from playfield.games.racer.track_file import read_outline
from playfield.kit import geometry
from playfield.kit.compiling import compiled
from playfield.kit.rays import SegmentGrids, build_grids
from playfield.spec.errors import PlayfieldError, suggest
from playfield.spec.steps import Array

CHECKPOINTS = 40
OPEN_START = 3.0  # how far into an open track its start is
OBSTACLE_SPACING = 10.0  # each obstacle has this much road to itself, so there is always a way through
OBSTACLE_FREE = 10.0  # at each end of a track
MIN_LENGTH, MAX_LENGTH = 20.0, 5000.0
_WALL_TOLERANCE = 0.04


class Track(NamedTuple):
    outline: Outline
    length: float
    stations: Array  # [n, (x, z, forward x, forward z)], evenly spaced about 1 apart; a loop's last is its first again
    walls: Array  # [n, 4]
    checkpoints: Array  # [40, 4], from the left wall to the right
    checkpoint_distances: Array  # [40], along the track


class Tracks(NamedTuple):
    """Every track that a batch may play."""

    choices: Array  # [n, (first track, tracks)]: an episode draws a choice, and its level picks from that
    shapes: Array  # [tracks] records of length, width and closed
    first_station: Array  # [tracks + 1]
    stations: Array
    checkpoint_distances: Array  # [tracks, 40]
    checkpoints: SegmentGrids  # track t's checkpoint i is row 40 t + i
    walls: SegmentGrids
    unity_layout: bool


class TrackError(PlayfieldError):
    """An outline that can't be made into a road."""


def build_track(outline: Outline) -> Track:
    origin = outline.points[0]  # tracks are moved here, since single precision is coarse far from zero
    curve = geometry.spline(outline.points - origin, outline.closed)
    length = float(geometry.distances_along(curve)[-1])
    if not MIN_LENGTH <= length <= MAX_LENGTH:
        raise TrackError(
            f"{outline.name} is {length:,.1f} long, and a track must be {MIN_LENGTH:.0f} to {MAX_LENGTH:,.0f}. "
            "Scale its points: the car is 1.5 long."
        )

    def stations_at(distances: Array) -> Array:
        around = np.concatenate([distances, distances - 0.25, distances + 0.25])
        here, behind, ahead = np.split(geometry.points_along(curve, around % length if outline.closed else around), 3)
        forward = ahead - behind
        return np.hstack([here, forward / np.maximum(np.linalg.norm(forward, axis=1, keepdims=True), 1e-9)])

    stations = stations_at(np.linspace(0, length, math.ceil(length) + 1))
    edges = road_edges(stations, outline.width)
    is_clear, overlap = compiled(_check_clearance)(stations, edges, outline.width, outline.closed)
    if overlap >= 0:
        x, z = stations[overlap, :2] + origin
        raise TrackError(
            f"{outline.name}: the road runs into itself near ({x:.0f}, {z:.0f}). "
            f"Its parts must be more than its width, {outline.width:g}, apart."
        )
    numbers = np.arange(CHECKPOINTS)
    distances = length * (numbers / CHECKPOINTS if outline.closed else (numbers + 1) / (CHECKPOINTS + 1))
    checkpoints = np.hstack([*road_edges(stations_at(distances), outline.width)])
    walls = _walls([edge[clear] for edge, clear in zip(edges, is_clear, strict=True)], outline)
    return Track(outline, length, stations, walls, checkpoints, distances)


def road_edges(stations: Array, width: float) -> Array:
    """The left and the right edge at each station, [2, n, 2]."""
    right = stations[:, [3, 2]] * (width / 2, -width / 2)
    return np.ascontiguousarray([stations[:, :2] - right, stations[:, :2] + right])


def _check_clearance(stations: Array, edges: Array, width: float, closed: bool) -> tuple[Array, int]:
    """Which edge points are off the road, as those inside a tight bend are not; and a station that a distant part of
    the road overlaps, or -1."""
    count = len(stations)
    is_clear = np.ones((2, count), np.bool_)
    for here in range(count):
        other = 0
        while other < count:
            x, z = stations[other, 0], stations[other, 1]
            distance = math.hypot(x - stations[here, 0], z - stations[here, 1])
            if distance < width:
                apart = min(abs(here - other), count - 1 - abs(here - other)) if closed else abs(here - other)
                if apart > 2 * width:
                    return is_clear, here
                for side in range(2):
                    if math.hypot(x - edges[side, here, 0], z - edges[side, here, 1]) < width / 2 - _WALL_TOLERANCE:
                        is_clear[side, here] = False
            other += max(1, int(distance - width))  # stations are at most 1 apart, so those skipped are too far
    return is_clear, -1


def require_untangled(track: Track) -> Track:
    """Refuse a knot too tight for `_check_clearance` to notice: its walls cross the road, or are inside out."""
    middle = track.stations[:, :2] if track.outline.closed else track.stations[2:-2, :2]
    if compiled(_is_off_road)(np.ascontiguousarray(middle), track.walls):
        raise TrackError(f"{track.outline.name} doubles back too tightly for its width, {track.outline.width:g}.")
    return track


def _is_off_road(points: Array, walls: Array) -> bool:
    for x, z in points:
        inside = False
        for wall in walls:
            if geometry.squared_distance_to_segment(x, z, wall) < 0.75**2:
                return True
            if (wall[1] > z) != (wall[3] > z):
                inside ^= x < wall[0] + (z - wall[1]) / (wall[3] - wall[1]) * (wall[2] - wall[0])
        if not inside:
            return True
    return False


def _walls(edges: list[Array], outline: Outline) -> Array:
    left, right = edges
    if min(len(left), len(right)) < 3:
        raise TrackError(f"{outline.name} is too small for its width, {outline.width:g}: it has no inner wall.")
    segments = []
    for loop in [left, right] if outline.closed else [np.vstack([left, right[::-1]])]:
        line = np.vstack([loop, loop[:1]])
        line = line[compiled(geometry.simplify)(line, _WALL_TOLERANCE)]
        segments.append(np.hstack([line[:-1], line[1:]]))
    return np.vstack(segments)


def random_track(level: int) -> Track:
    random = np.random.default_rng(level)
    while True:
        try:
            return build_track(random_outline(f"random track {level}", random))
        except TrackError:
            continue


def _tracks_named(name: str, parameters: RacerParameters) -> list[list[Track]]:
    """The choices that a name in the `track` parameter stands for."""
    if name == "train":
        return [[build_track(BUILT_IN[training])] for training in TRAINING]
    if name == "random":
        return [[random_track(parameters.first_level + level) for level in range(parameters.levels)]]
    if name in BUILT_IN:
        return [[build_track(BUILT_IN[name])]]
    if Path(name).suffix or Path(name).is_file():
        return [[require_untangled(build_track(read_outline(Path(name))))]]
    raise PlayfieldError(f"There is no track called '{name}'. {suggest(name, ['train', 'random', *BUILT_IN])}")


def obstacle_places(length: float) -> int:
    return max(int((length - 2 * OBSTACLE_FREE) / OBSTACLE_SPACING), 0)


def _check_obstacles_fit(track: Track, obstacles: int) -> None:
    room = obstacle_places(track.length) if track.outline.width >= 6 else 0
    if obstacles > room:
        raise PlayfieldError(
            f"obstacles={obstacles} is too many for {track.outline.name}, which has room for {room}. "
            f"Each needs {OBSTACLE_SPACING:.0f} of a road at least 6 wide."
        )


def build_tracks(parameters: RacerParameters) -> Tracks:
    named = {name: _tracks_named(name, parameters) for name in dict.fromkeys(parameters.track)}
    tracks: list[Track] = []
    spans: dict[str, list[tuple[int, int]]] = {name: [] for name in named}
    for name, choices in named.items():
        for choice in choices:
            spans[name].append((len(tracks), len(choice)))
            tracks += choice
    for track in tracks:
        _check_obstacles_fit(track, parameters.obstacles)
    shapes = [(track.length, track.outline.width, track.outline.closed) for track in tracks]
    return Tracks(
        choices=np.array([span for name in parameters.track for span in spans[name]]),
        shapes=np.array(shapes, np.dtype([("length", "f4"), ("width", "f4"), ("closed", "?")], align=True)),
        first_station=np.cumsum([0, *(len(track.stations) for track in tracks)]),
        stations=np.concatenate([track.stations for track in tracks], dtype=np.float32),
        checkpoint_distances=np.array([track.checkpoint_distances for track in tracks], np.float32),
        checkpoints=build_grids([track.checkpoints for track in tracks], parameters.ray_length, cell_size=4.0),
        walls=build_grids([track.walls for track in tracks], parameters.ray_length, cell_size=4.0),
        unity_layout=parameters.layout == "unity",
    )


def station_at(tracks: Tracks, track: int, distance: float) -> tuple[float, float, float, float]:
    """The centre line's point and direction at a distance along a track: round a loop, or up to an open end."""
    first, spans = tracks.first_station[track], tracks.first_station[track + 1] - tracks.first_station[track] - 1
    share = distance / tracks.shapes[track].length
    position = spans * (share % 1.0 if tracks.shapes[track].closed else min(max(share, 0.0), 1.0))
    index = min(int(position), spans - 1)
    here, ahead, part = tracks.stations[first + index], tracks.stations[first + index + 1], position - index
    return here[0] + part * (ahead[0] - here[0]), here[1] + part * (ahead[1] - here[1]), here[2], here[3]
