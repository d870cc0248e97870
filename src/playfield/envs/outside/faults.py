"""Turn an exception inside someone's environment into a short message with their line."""

import linecache
import sysconfig
import traceback
from collections.abc import Sequence
from pathlib import Path

from playfield.spec.errors import PlayfieldError

Frame = tuple[str, int, str]  # file, line and function
_OURS = Path(__file__).parents[2]


class EnvironmentFault(PlayfieldError):
    """Its arguments are what happened, and the frames it happened in, outermost first.

    The line is looked up when the message is shown, since a worker can't read a notebook's cells.
    """

    def __str__(self) -> str:
        what, frames = self.args
        if not (frame := _culprit(frames)):
            return what
        file, line, function = frame
        code = linecache.getline(file, line).strip()
        return f'{what}\n  File "{file}", line {line}, in {function}' + (f"\n    {code}" if code else "")


def blame(error: BaseException, opening: str) -> PlayfieldError:
    """`opening` starts the sentence, as in "gym:Maze-v0 failed"."""
    if isinstance(error, PlayfieldError):
        return error
    cause = error.__cause__ if isinstance(error.__cause__, type(error)) else error  # `gymnasium.make` rewraps some
    frames = [(at.f_code.co_filename, line, at.f_code.co_name) for at, line in traceback.walk_tb(cause.__traceback__)]
    what = f"{type(cause).__name__}: {cause}".removesuffix(": ")
    if isinstance(error, Exception) and not _culprit(frames):
        what += "\nCheck that what its step and reset return fits its spaces and today's interface."
    return EnvironmentFault(f"{opening}: {what}", frames)


def _culprit(frames: Sequence[Frame]) -> Frame | None:
    """The innermost frame of the user's own code, or else of an installed environment's."""
    paths = [(Path(frame[0]), frame) for frame in frames if not frame[0].startswith("<frozen")]
    installed = {frame for path, frame in paths if {"site-packages", "dist-packages"} & set(path.parts)}
    theirs = [
        frame
        for path, frame in paths
        if not path.is_relative_to(_OURS)
        and "numpy" not in path.parts
        and (frame in installed or not path.is_relative_to(sysconfig.get_path("stdlib")))
    ]
    return next(reversed([frame for frame in theirs if frame not in installed] or theirs), None)
