"""What games are built from: the Game base, compiling, geometry, rays, random numbers and drawing.

What most games need can be imported from here, and is loaded on first use.
"""

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playfield.kit.essentials import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if not (name.isidentifier() and importlib.util.find_spec(f"{__name__}.{name}")):  # a submodule is imported as ever
        essentials = importlib.import_module(f"{__name__}.essentials")
        # All at once, since compiling reads `kit.NAME` from the module's own dictionary.
        globals().update({each: getattr(essentials, each) for each in [*essentials.__all__, "__all__"]})
    if name not in globals():
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return globals()[name]
