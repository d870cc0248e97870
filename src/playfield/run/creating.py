"""`playfield new`: a small working game and its preset, to make one's own."""

import keyword
import os
import re
from pathlib import Path
from typing import NamedTuple

from playfield.envs.catalog import name_of
from playfield.formats.files import writing
from playfield.spec.errors import PlayfieldError

_TEMPLATE = Path(__file__).parent / "template" / "coins.py"
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # which no file on Windows may be called


class NewGame(NamedTuple):
    game: Path
    preset: Path


def new_game(name: str | os.PathLike[str]) -> NewGame:
    """Write `NAME.py` and `NAME.yaml`, unless either exists. `name` may begin with folders."""
    folder, stem = Path(name).parent, Path(name).name.removesuffix(".py")
    if not re.fullmatch(r"[^\W\d_][\w -]{0,63}(?<! )", stem) or _DEVICES.fullmatch(stem):
        raise PlayfieldError(f"'{stem}' can't be a game's name. Start with a letter, and use letters, digits, _ or -.")
    made = NewGame(folder / f"{stem}.py", folder / f"{stem}.yaml")
    if taken := next(filter(os.path.lexists, made), None):
        raise PlayfieldError(f"{taken} already exists. Choose another name, or move it away.")
    for path in made:
        with writing(path):
            folder.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(_renamed(_TEMPLATE.with_suffix(path.suffix).read_text("utf-8"), stem))
    name_of(made.game)  # it is the user's own, so its preset may name it
    return made


def _renamed(text: str, stem: str) -> str:
    title = "".join(word[:1].upper() + word[1:] for word in re.split(r"[ _-]", stem))
    if keyword.iskeyword(title) or re.search(rf"\b{title}\b", text.replace("Coins", "")) or not title.isidentifier():
        title = "MyGame"  # it would hide a name that the file uses
    return text.replace("Coins", title).replace("coins.py", f"{stem}.py")
