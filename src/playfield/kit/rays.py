"""Fans of rays against segments, and grids that list the segments near a point."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from playfield.kit.compiling import compiled
from playfield.kit.geometry import squared_distance_to_segment
from playfield.spec.steps import Array


def cast_fan(rays_x: Array, rays_z: Array, nearness: Array, x0: float, z0: float, x1: float, z1: float) -> None:
    """Test unit rays from the origin against a segment. `nearness` keeps each ray's largest 1 / distance.

    Reciprocals need one division a segment instead of one a ray, and a hit behind the origin comes out negative.
    When the arrays are fields of a record their length is a constant, and this compiles to a few vector operations.
    """
    area = x0 * z1 - z0 * x1
    if area == 0.0:  # seen edge on
        return
    scale = np.float32(1.0) / area
    for ray in range(len(nearness)):
        side0 = rays_x[ray] * z0 - rays_z[ray] * x0
        side1 = rays_x[ray] * z1 - rays_z[ray] * x1
        hit = max((side1 - side0) * scale, np.float32(0.0)) if side0 * side1 <= np.float32(0.0) else np.float32(0.0)
        # This is `max`, which as such compiles to a masked store and takes AMD processors three times as long.
        nearness[ray] = (hit + nearness[ray] + abs(hit - nearness[ray])) * np.float32(0.5)


class SegmentGrids(NamedTuple):
    """For each level, its segments and a grid whose cells list those within reach of any point in the cell."""

    segments: Array  # [all levels' segments, 4]
    first_segment: Array  # [levels + 1]
    corners: Array  # [levels, 2]
    layouts: Array  # [levels, (first cell, columns, rows)]
    cell_size: np.float32
    cell_starts: Array  # [all cells + 1], into `members`
    members: Array  # rows of `segments`


def nearby(grids: SegmentGrids, level: int, x: float, z: float) -> Array:
    """Rows of `grids.segments` that include all of the level's within reach of (x, z)."""
    first_cell, columns, rows = grids.layouts[level, 0], grids.layouts[level, 1], grids.layouts[level, 2]
    column = min(max(int((x - grids.corners[level, 0]) / grids.cell_size), 0), columns - 1)
    row = min(max(int((z - grids.corners[level, 1]) / grids.cell_size), 0), rows - 1)
    cell = first_cell + row * columns + column
    return grids.members[grids.cell_starts[cell] : grids.cell_starts[cell + 1]]


def build_grids(levels: Sequence[Array], reach: float, cell_size: float) -> SegmentGrids:
    """Index each level's [n, 4] segments. Smaller cells give shorter lists and take more memory."""
    corners = np.array([segments.reshape(-1, 2).min(axis=0) - reach for segments in levels], np.float32)
    far_corners = np.array([segments.reshape(-1, 2).max(axis=0) + reach for segments in levels])
    shapes = ((far_corners - corners) // cell_size + 1).astype(np.int64)
    first_cells = np.concatenate([[0], np.cumsum(shapes.prod(axis=1))])
    grids = SegmentGrids(
        segments=np.concatenate(levels, dtype=np.float32),
        first_segment=np.cumsum([0, *map(len, levels)]),
        corners=corners,
        layouts=np.column_stack([first_cells[:-1], shapes]),
        cell_size=np.float32(cell_size),
        cell_starts=np.zeros(first_cells[-1] + 1, np.uint32),
        members=np.zeros(0, np.uint32),
    )
    # Once to count each cell's members, then again to fill them in, which moves each cell's end back to its start.
    visit = compiled(_visit_cells)
    visit(grids, float(reach))
    np.cumsum(grids.cell_starts, out=grids.cell_starts)
    grids = grids._replace(members=np.zeros(grids.cell_starts[-1], np.uint32))
    visit(grids, float(reach))
    return grids


def _visit_cells(grids: SegmentGrids, reach: float) -> None:
    size = grids.cell_size
    radius = reach + size * 0.7072  # from a cell's centre
    for level in range(len(grids.layouts)):
        first_cell, columns, rows = grids.layouts[level, 0], grids.layouts[level, 1], grids.layouts[level, 2]
        left, bottom = grids.corners[level, 0], grids.corners[level, 1]
        for index in range(grids.first_segment[level], grids.first_segment[level + 1]):
            segment = grids.segments[index]
            for row in _cells_reached(segment[1] - bottom, segment[3] - bottom, reach, size, rows):
                for column in _cells_reached(segment[0] - left, segment[2] - left, reach, size, columns):
                    x, z = left + (column + 0.5) * size, bottom + (row + 0.5) * size
                    if squared_distance_to_segment(x, z, segment) > radius * radius:
                        continue
                    cell = first_cell + row * columns + column
                    if len(grids.members) == 0:
                        grids.cell_starts[cell] += 1
                    else:
                        grids.cell_starts[cell] -= 1
                        grids.members[grids.cell_starts[cell]] = index


def _cells_reached(start: float, end: float, reach: float, size: np.float32, count: int) -> range:
    return range(max(int((min(start, end) - reach) / size), 0), min(int((max(start, end) + reach) / size) + 1, count))
