"""The numbers of the tower's meshes and textures."""

from collections.abc import Callable

import numpy as np

from playfield.games.tower import models, textures
from playfield.games.tower import new_themes as new
from playfield.games.tower import old_themes as old
from playfield.kit.art import Art
from playfield.kit.meshes import Mesh

COARSE, FINE = 0, 1  # levels of detail
BAR_STRIPES = 6

_THEMES = (
    (old.ancient_wall, old.ancient_floor, old.ancient_ceiling, old.ancient_block),
    (old.moorish_wall, old.moorish_floor, old.moorish_ceiling, old.moorish_block),
    (new.industrial_wall, new.industrial_floor, new.industrial_ceiling, new.industrial_block),
    (new.modern_wall, new.modern_floor, new.modern_ceiling, new.modern_block),
    (new.future_wall, new.future_floor, new.future_ceiling, new.future_block),
)

ART = Art()


def _at_each_detail(build: Callable[[bool], Mesh]) -> int:
    """Add a level of detail to this number."""
    return min(ART.mesh(build, fine) for fine in (False, True))


KEY, ORB, POST, ENEMY, TORSO, LEG, ARM, BLOB_SHADOW = map(
    _at_each_detail,
    (models.key, models.orb, models.post, models.enemy, models.torso, models.leg, models.arm, models.blob_shadow),
)
DOOR_FRAME = _at_each_detail(models.door_frame)
LIT_SQUARE, LIT_CUBE = ART.mesh(models.lit_square), ART.mesh(models.lit_cube)
LOW_BLOCK, HIGH_BLOCK = ART.mesh(models.raised_block, 1), ART.mesh(models.raised_block, 2)
BAR = ART.mesh(models.bar, BAR_STRIPES)

WALLS, FLOORS, CEILINGS, BLOCKS = (np.array([*map(ART.texture, builds)]) for builds in zip(*_THEMES, strict=True))
SIGNS, LEAVES = (
    np.array([ART.texture(build, kind) for kind in range(len(textures.DOOR_COLOURS))])
    for build in (textures.sign, textures.leaf)
)
STAIRS, PIT_SIDE, HAZARD_STRIPES = map(ART.texture, (textures.stairs, textures.pit_side, textures.hazard_stripes))
PLATFORM, PUSH_BLOCK = ART.texture(textures.platform), ART.texture(textures.push_block)
PLATE, RESET_PAD = ART.texture(textures.plate), ART.texture(textures.reset_pad)
