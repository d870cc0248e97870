"""Lists a room's fixed parts: floor, ceiling, walls, doors, raised blocks and pits, in few and large faces."""

import numpy as np

from playfield.games.tower import catalogue, layout
from playfield.games.tower.layout import CELL, DOOR_HEIGHT, DOOR_WIDTH, GROUND, NONE, PIT, ROOM_HEIGHT, SIDES, WALL
from playfield.games.tower.models import FRAME_HEIGHT, FRAME_WIDTH, OVERLAP
from playfield.games.tower.textures import DOOR_COLOURS
from playfield.kit.art import PLAIN, SQUARE
from playfield.kit.game import Record
from playfield.kit.poses import Y
from playfield.kit.scene import Scene
from playfield.kit.solids import WHITE, apparent_size, solid
from playfield.kit.vectors import Vector, moved, scaled

_DOOR_COLOURS = np.array(DOOR_COLOURS)
_ROOM_TINTS = np.array([0xFFFFFF, 0xFFF0E0, 0xE4EEFF, 0xE8F6E8, 0xF6E6EA])  # so that rooms can be told apart
_DULL_FRAME, _DULL_SIGN, _UNLIT, _ABYSS, _HIGH_TINT = 0x33353E, 0x8C8C8C, 0x24232A, 0x020203, 0xE0ECF8
_SIGN_SIDE, _EXIT_DEPTH = 2.8, 1.5


def list_room(scene: Scene, state: Record, index: int, theme: int, open_doors: int, detail: int) -> None:
    """`open_doors` has a bit for each door whose far side is being listed too."""
    room, size = state.rooms[index], state.cells * CELL
    tint = _ROOM_TINTS[(int(state.look >> np.uint64(48)) + index) % len(_ROOM_TINTS)]
    _level(scene, room.x, room.z, size, -size, ROOM_HEIGHT, WHITE, catalogue.CEILINGS[theme])
    _list_ground(scene, room, state.cells, theme)
    for side in range(4):
        out, number = (SIDES[side][0], 0.0, SIDES[side][1]), room.doors[side]
        middle = moved((room.x + size / 2, GROUND, room.z + size / 2), out, size / 2)
        door, half = state.doors[max(number, 0)], size / 2
        along = (door.x - middle[0]) * out[2] - (door.z - middle[2]) * out[0]
        left, right = along - FRAME_WIDTH / 2, along + FRAME_WIDTH / 2
        # The texture starts at a piece's first end, so the one after a door runs back from the corner.
        pieces = (-half, half if number == NONE else left, 0.0), (half, right, 0.0), (left, right, FRAME_HEIGHT)
        for piece in range(1 if number == NONE else 3):
            start, end, foot = pieces[piece]
            if abs(end - start) > OVERLAP:
                _upright(scene, middle, out, start, end, foot, ROOM_HEIGHT, tint, catalogue.WALLS[theme], 2 * CELL)
        if number != NONE:
            sill = moved(middle, (out[2], 0.0, -out[0]), along)
            _list_door(scene, door, index, sill, out, open_doors >> number & 1 == 1, detail)


def _level(scene: Scene, x: float, z: float, width: float, depth: float, y: float, colour: int, texture: int) -> None:
    """A rectangle from its south-west corner. With a negative depth it faces down."""
    way = 1.0 if depth > 0 else -1.0
    right, ahead = (width + 2 * OVERLAP, 0.0, 0.0), (0.0, 0.0, depth + 2 * OVERLAP * way)
    solid(
        scene, SQUARE, ((x + width / 2, y, z + abs(depth) / 2), right, ahead, (0.0, -way, 0.0)), colour, texture, CELL
    )


def _upright(
    scene: Scene,
    origin: Vector,
    out: Vector,
    start: float,
    end: float,
    foot: float,
    top: float,
    colour: int,
    texture: int,
    tile: float,
) -> None:
    """A rectangle that is seen by looking along `out`, with its ends so far to the right of `origin`."""
    right, width = (out[2], 0.0, -out[0]), end - start + (2 * OVERLAP if end > start else -2 * OVERLAP)
    centre = moved(moved(origin, right, (start + end) / 2), Y, (foot + top) / 2)
    solid(
        scene, SQUARE, (centre, scaled(right, width), scaled(Y, top - foot + 2 * OVERLAP), out), colour, texture, tile
    )


def _list_door(
    scene: Scene, door: Record, room: int, sill: Vector, out: Vector, is_seen_through: bool, detail: int
) -> None:
    if apparent_size(scene, moved(sill, Y, ROOM_HEIGHT / 2), 0.62 * ROOM_HEIGHT) == 0:
        return
    right, is_way_back = (out[2], 0.0, -out[0]), door.after == room
    kind, is_dull = layout.ENTRANCE if is_way_back else door.kind, is_way_back or door.passed != 0
    is_exit = kind == layout.EXIT
    depth = _EXIT_DEPTH if is_exit and door.opening > 0 else WALL / 2
    frame = sill, right, Y, scaled(out, depth / (WALL / 2))
    solid(scene, catalogue.DOOR_FRAME + detail, frame, _DULL_FRAME if is_dull else _DOOR_COLOURS[kind], PLAIN, 0.0)

    width, height = DOOR_WIDTH + 4 * OVERLAP, DOOR_HEIGHT + 4 * OVERLAP
    for part in range(3):
        if part == 0:
            size, y, z = (_SIGN_SIDE, _SIGN_SIDE), FRAME_HEIGHT + _SIGN_SIDE / 2, -0.03
            colour, texture = _DULL_SIGN if is_dull and not is_way_back else WHITE, catalogue.SIGNS[kind]
        elif part == 1 and door.opening < 1:  # the leaf slides up into the wall
            size, y, z = (width, height), DOOR_HEIGHT * (0.5 + door.opening), WALL / 2 - OVERLAP
            colour, texture = WHITE, catalogue.LEAVES[kind]
        elif part == 2 and door.opening > 0 and not is_seen_through:
            size, y, z = (width, height), DOOR_HEIGHT / 2, depth
            colour, texture = (WHITE, catalogue.STAIRS) if is_exit else (_UNLIT, PLAIN)
        else:
            continue
        pose = moved(moved(sill, Y, y), out, z), scaled(right, size[0]), scaled(Y, size[1]), out
        solid(scene, catalogue.LIT_SQUARE, pose, colour, texture, 0.0)


def _list_ground(scene: Scene, room: Record, cells: int, theme: int) -> None:
    """The floor is cut into rectangles round the pits, each as wide and then as deep as it can be."""
    pits = 0  # a bit for each cell, row by row
    for row in range(cells):
        for column in range(cells):
            height = room.heights[column, row]
            if height < GROUND:
                pits |= 1 << row * cells + column
                _list_pit(scene, room, cells, column, row)
            elif height > GROUND:
                is_high = height > layout.LOW
                storey = height / (2.0 if is_high else 1.0)
                centre = room.x + (column + 0.5) * CELL, storey / 2, room.z + (row + 0.5) * CELL
                pose = centre, (CELL + OVERLAP, 0.0, 0.0), (0.0, storey, 0.0), (0.0, 0.0, CELL + OVERLAP)
                mesh, colour = (catalogue.HIGH_BLOCK, _HIGH_TINT) if is_high else (catalogue.LOW_BLOCK, WHITE)
                solid(scene, mesh, pose, colour, catalogue.BLOCKS[theme], 0.0)
    done = pits
    for row in range(cells):
        for column in range(cells):
            first, width, depth = row * cells + column, 0, 0
            while column + width < cells and done >> first + width & 1 == 0:
                width += 1
            strip = (1 << width) - 1 << first
            while width > 0 and row + depth < cells and done & strip << depth * cells == 0:
                done |= strip << depth * cells
                depth += 1
            if width > 0:
                x, z = room.x + column * CELL, room.z + row * CELL
                _level(scene, x, z, width * CELL, depth * CELL, GROUND, WHITE, catalogue.FLOORS[theme])
    if pits:
        _level(scene, room.x, room.z, cells * CELL, cells * CELL, PIT, _ABYSS, PLAIN)


def _list_pit(scene: Scene, room: Record, cells: int, column: int, row: int) -> None:
    centre = room.x + (column + 0.5) * CELL, GROUND, room.z + (row + 0.5) * CELL
    for x, z in SIDES:
        beside = column + int(x), row + int(z)
        if 0 <= beside[0] < cells and 0 <= beside[1] < cells and room.heights[beside] < GROUND:
            continue
        edge = moved(centre, (x, 0.0, z), CELL / 2)
        if (edge[0] - scene.eye[0, 0]) * x + (edge[2] - scene.eye[0, 2]) * z > 0:
            _upright(scene, edge, (x, 0.0, z), -CELL / 2, CELL / 2, PIT, GROUND, WHITE, catalogue.PIT_SIDE, 0.0)
