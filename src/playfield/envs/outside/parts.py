"""Take nested Dict and Tuple spaces apart, and put their values together again."""

from collections.abc import Iterator, Mapping
from typing import Any

from gymnasium import spaces

Path = tuple[Any, ...]  # keys and indices, from the whole space down to a part
Space = spaces.Space[Any]


def leaves(space: Space, path: Path = ()) -> Iterator[tuple[Path, Space]]:
    """In the order in which Gymnasium flattens them."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
            yield from leaves(part, (*path, key))
    else:
        yield path, space


def pick(value: Any, path: Path) -> Any:
    for key in path:
        value = value[key]
    return value


def assemble(space: Space, values: Mapping[Path, Any], path: Path = ()) -> Any:
    """A value of `space` from those of its leaves. One that is missing becomes None."""
    if isinstance(space, spaces.Dict):
        return {key: assemble(part, values, (*path, key)) for key, part in space.spaces.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(assemble(part, values, (*path, index)) for index, part in enumerate(space.spaces))
    return values.get(path)


def row_of(batch: Any, row: int) -> Any:
    """One copy's value, out of a vector environment's."""
    if isinstance(batch, Mapping):
        return {key: row_of(part, row) for key, part in batch.items()}
    return tuple(row_of(part, row) for part in batch) if isinstance(batch, tuple) else batch[row]


def spelt(whole: str, path: Path) -> str:
    """As in Python: `observation['arm'][0]`."""
    return whole + "".join(f"[{key!r}]" for key in path)
