"""A Gymnasium observation space as sensors: one for each image, and then one vector of everything else."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from playfield.envs.outside.parts import Path, Space, assemble, leaves, pick, row_of, spelt
from playfield.spec.behavior import Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

_SMALLEST_SIDE = 20  # that the default encoder takes. A smaller grid is better read as a vector
_MOST_CHANNELS = 16


class _Image(NamedTuple):
    path: Path
    space: spaces.Box
    axes: tuple[int, ...]  # of the space: height, width, and those that become channels

    @property
    def sensor(self) -> Sensor:
        height, width, *channels = (self.space.shape[axis] for axis in self.axes)
        name, shape = ".".join(map(str, self.path)) or "observation", (height, width, math.prod(channels))
        return Sensor(name, shape, "image", is_raw=self.space.dtype != np.uint8)

    def as_given(self, images: Array) -> Array:
        """A view of the sensor's batch, with the space's axes."""
        split = images.reshape(len(images), *(self.space.shape[axis] for axis in self.axes))
        return split.transpose(0, *np.argsort(self.axes) + 1)


class _Values(NamedTuple):
    path: Path
    space: Space
    columns: slice  # of the vector


class ObservationCodec:
    """A batch is as a vector environment gives it. If `flat`, only a whole uint8 Box of three axes is an image."""

    def __init__(self, space: Space, owner: str = "The environment", flat: bool = False) -> None:
        self.space, self._owner, size = space, owner, 0
        self._images: list[_Image] = []
        self._values: list[_Values] = []
        self.left_out: list[str] = []
        for path, part in leaves(space):
            if isinstance(part, spaces.Box) and (axes := _image_axes(part, not path, flat)):
                self._images.append(_Image(path, part, axes))
            elif _is_readable(part, flat):
                self._values.append(_Values(path, part, slice(size, size := size + spaces.flatdim(part))))
            else:
                self.left_out.append(f"{spelt('observation', path)}, a {type(part).__name__}")
        vector = [Sensor("observation", (size,))] if self._values else []
        self.sensors = (*(image.sensor for image in self._images), *vector)
        if not self.sensors:
            raise PlayfieldError(f"{owner} observes {space}, which has no fixed size in numbers.")

    def blank(self, count: int) -> tuple[Array, ...]:
        return tuple(np.zeros((count, *sensor.shape), sensor.dtype) for sensor in self.sensors)

    def writer(self, sensed: Sequence[Array]) -> Callable[[int, Any], None]:
        """A function that puts one observation in a row of `sensed`."""
        writers: list[tuple[Path, Callable[[int, Any], None]]]
        writers = [(each.path, each.as_given(sensed[index]).__setitem__) for index, each in enumerate(self._images)]
        writers += [(each.path, _value_writer(each.space, sensed[-1][:, each.columns])) for each in self._values]
        if not writers[0][0]:
            return writers[0][1]

        def write(row: int, observation: Any) -> None:
            for path, write_part in writers:
                write_part(row, pick(observation, path))

        return write

    def encode(self, batch: Any) -> tuple[Array, ...]:
        """An array for each sensor."""
        parts: list[_Image | _Values] = [*self._images, *self._values]
        sensed = self.blank(count := len(pick(batch, parts[0].path)))
        for image, target in zip(self._images, sensed, strict=False):
            image.as_given(target)[:] = pick(batch, image.path)
        for path, space, columns in self._values:
            values, target = pick(batch, path), sensed[-1][:, columns]
            if isinstance(space, spaces.Box | spaces.MultiBinary):
                target[:] = np.asarray(values).reshape(target.shape)
            else:
                write = _value_writer(space, target)
                for row in range(count):
                    write(row, values[row])
        return sensed

    def encode_one(self, observation: Any) -> tuple[Array, ...]:
        """A batch of one."""
        self.require_shapes(observation)
        self.writer(sensed := self.blank(1))(0, observation)
        return sensed

    def encode_rows(self, batch: Any, rows: Array) -> tuple[Array, ...]:
        """Of a batch whose other rows may hold nothing."""
        write = self.writer(sensed := self.blank(len(rows)))
        for place, row in enumerate(rows.tolist()):
            write(place, row_of(batch, row))
        return sensed

    def decode(self, sensed: Sequence[Array]) -> Any:
        """The batch that gives these. A part that was left out is None."""
        images = zip(self._images, sensed, strict=False)
        parts = {image.path: image.as_given(values).astype(image.space.dtype) for image, values in images}
        for path, space, columns in self._values:
            parts[path] = np.array([spaces.unflatten(space, row) for row in sensed[-1][:, columns]])
        return assemble(self.space, parts)

    def require_shapes(self, observation: Any) -> None:
        """NumPy would otherwise spread one value over a whole row."""
        for path, space in leaves(self.space):
            if isinstance(space, spaces.Box):
                given, shape = np.shape(pick(observation, path)), space.shape
                if math.prod(given) != math.prod(shape):
                    raise PlayfieldError(
                        f"{self._owner} gave {spelt('observation', path)} the shape {given}, not {shape}."
                    )

    def require_finite(self, sensed: Sequence[Array]) -> None:
        for index, values in enumerate(sensed):
            if values.dtype != np.uint8 and np.count_nonzero(finite := np.isfinite(values)) < values.size:
                row, column, *_ = np.argwhere(~finite)[0].tolist()
                if index < len(self._images):
                    place = spelt("observation", self._images[index].path)
                else:
                    path, space, columns = next(each for each in self._values if column < each.columns.stop)
                    within = np.unravel_index(column - columns.start, space.shape or ())
                    place = spelt("observation", (*path, *map(int, within)))
                raise PlayfieldError(f"{self._owner} gave {values[row][~finite[row]][0]} as {place}.")


def _image_axes(space: spaces.Box, is_whole: bool, flat: bool) -> tuple[int, ...] | None:
    """Where a Box has its height, its width, and then any frames and channels. None if it is no image."""
    shape, rank = space.shape, len(space.shape)
    is_plain_image = is_whole and rank == 3 and space.dtype == np.uint8
    if flat or not 2 <= rank <= 4:
        return (0, 1, 2) if is_plain_image else None
    leads = rank == 2 or (shape[-1] > 4 and shape[-3] <= min(_MOST_CHANNELS, min(shape[-2:]) / 2))
    sides = (rank - 2, rank - 1) if leads else (rank - 3, rank - 2)
    axes = (*sides, *(axis for axis in range(rank) if axis not in sides))
    if is_plain_image:
        return axes
    white = 255 if space.dtype == np.uint8 else 1 if np.issubdtype(space.dtype, np.floating) and rank > 2 else None
    is_large = min(shape[axis] for axis in sides) >= _SMALLEST_SIDE
    return axes if is_large and (space.low == 0).all() and (space.high == white).all() else None


def _is_readable(space: Space, flat: bool) -> bool:
    """Text flattens to its letters' numbers, which mean nothing to a network."""
    try:
        return space.is_np_flattenable and (flat or not isinstance(space, spaces.Text)) and spaces.flatdim(space) > 0
    except NotImplementedError:  # a space of the environment's own
        return False


def _value_writer(space: Space, target: Array) -> Callable[[int, Any], None]:
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        if len(space.shape) == 1:
            return target.__setitem__
        return lambda row, value: target.__setitem__(row, np.ravel(value))
    if isinstance(space, spaces.Discrete):
        start, size = int(space.start), int(space.n)

        def one_hot(row: int, value: Any) -> None:
            if not 0 <= value - start < size:
                raise ValueError(f"{value} is not in {space}")
            target[row] = 0
            target[row, value - start] = 1

        return one_hot
    return lambda row, value: target.__setitem__(row, spaces.flatten(space, value))
