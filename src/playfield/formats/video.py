"""Write frames as a video (.mp4), or as an animation that loops (.gif, .webp)."""

import io
import itertools
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np

from playfield.formats.files import replacing
from playfield.formats.outputs import check_output_path
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

if TYPE_CHECKING:
    from av import VideoFrame


class _Format(NamedTuple):
    container: str
    codec: str
    codec_options: dict[str, str]
    pixel_format: str = "yuv420p"
    is_animation: bool = True


# Tuned for speed. Players guess the colour matrix from the size unless it is named, and PyAV converts with this one.
_H264_OPTIONS = {"preset": "superfast", "crf": "24", "x264-params": "bframes=0:aq-mode=0:colormatrix=smpte170m"}
_FORMATS = {
    ".mp4": _Format("mp4", "libx264", _H264_OPTIONS, is_animation=False),
    ".gif": _Format("gif", "gif", {"gifflags": "0"}, "pal8"),
    ".webp": _Format("webp", "libwebp", {"quality": "40", "compression_level": "3"}),
}
_MAX_ANIMATION_FPS = 30  # faster ones are large, and browsers slow down those with very short frames
_GIF_COLOURS = 48


def check_video_path(path: Path) -> None:
    """Raise the error that `write_video` would for this path, before any long work. Creates nothing."""
    check_output_path(path, "video", _FORMATS)


def write_video(path: Path, frames: Iterable[Array], fps: float) -> None:
    """Encode uint8 [height, width, 3] frames of one size as they come, to play at `fps`.

    An animation skips frames to stay within 30 a second. An .mp4 repeats the last row or column of an odd size.
    """
    check_video_path(path)
    # FFmpeg is given an open file, since it would read a name as a URL.
    with replacing(path) as temporary, temporary.open("wb") as file:
        _write(file, frames, fps, _FORMATS[path.suffix.lower()], str(path))


def small_mp4(frames: Iterable[Array], fps: float, bytes_per_second: int) -> bytes:
    """An .mp4 to embed in a page. Detail is given up to keep to the rate, with one second's worth to spare."""
    bits, file = str(8 * bytes_per_second), io.BytesIO()
    options = _H264_OPTIONS | {"preset": "veryfast", "crf": "26", "maxrate": bits, "bufsize": bits}
    _write(file, frames, fps, _FORMATS[".mp4"]._replace(codec_options=options), "a clip")
    return file.getvalue()


def _write(file: BinaryIO, frames: Iterable[Array], fps: float, kind: _Format, name: str) -> None:
    import av

    if not 0.01 <= fps <= 1000:
        raise PlayfieldError(f"A video needs 0.01 to 1,000 frames a second, not {fps:g}.")
    stride = math.ceil(fps / _MAX_ANIMATION_FPS) if kind.is_animation else 1
    pictures = itertools.islice(_checked(frames), 0, None, stride)
    try:
        _encode(file, pictures, Fraction(fps / stride).limit_denominator(1001), kind)
    except av.FFmpegError as error:
        raise PlayfieldError(f"Can't encode {name}: {error.strerror}.") from error


def _checked(frames: Iterable[Array]) -> Iterator[Array]:
    shape = None
    for frame in frames:
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or frame.size == 0:
            raise PlayfieldError(f"A video's frames must be uint8 [height, width, 3], not {frame.dtype} {frame.shape}.")
        if shape not in (None, frame.shape):
            raise PlayfieldError(f"A video's frames must be one size, but {frame.shape} follows {shape}.")
        shape = frame.shape
        yield frame
    if shape is None:
        raise PlayfieldError("There are no frames to make a video from.")


def _encode(file: BinaryIO, pictures: Iterator[Array], rate: Fraction, kind: _Format) -> None:
    import av

    with av.open(file, "w", kind.container, container_options={"loop": "0"} if kind.is_animation else {}) as container:
        stream = container.add_stream(kind.codec, rate, kind.codec_options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.pix_fmt, codec.thread_type = kind.pixel_format, "FRAME"  # encodes while the caller draws the next
        for number, picture in enumerate(pictures):
            frame = _frame(picture, kind)
            if number == 0:
                codec.width, codec.height = frame.width, frame.height
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _frame(picture: Array, kind: _Format) -> VideoFrame:
    from av import VideoFrame

    if kind.pixel_format == "pal8":
        return VideoFrame.from_ndarray(_with_palette(picture), "pal8")
    height, width, _ = picture.shape
    if not kind.is_animation and (height % 2 or width % 2):  # H.264 stores colour for squares of 2 x 2
        picture = np.pad(picture, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
    return VideoFrame.from_numpy_buffer(np.ascontiguousarray(picture), "rgb24")


def _with_palette(picture: Array) -> tuple[Array, Array]:
    """Indices, and [256, (alpha, red, green, blue)]. There is no dithering, which would shimmer and not compress."""
    from PIL import Image

    colours = _main_colours(picture)
    swatch = Image.new("P", (1, 1))
    swatch.putpalette(colours.tobytes())
    indices = np.asarray(Image.fromarray(picture).quantize(palette=swatch, dither=Image.Dither.NONE))
    palette = np.full((256, 4), 255, np.uint8)
    palette[: len(colours), 1:] = colours
    return indices, palette


def _main_colours(picture: Array) -> Array:
    """Each is the picture's own colour with the most error left, so flat areas stay exact and never flicker."""
    packed, counts = np.unique(np.dot(picture[::2, ::2], (65536, 256, 1)), return_counts=True)
    channels = np.array([packed >> 16, packed >> 8 & 255, packed & 255])
    errors, chosen = counts * 3 * 256**2, []
    for _ in range(min(_GIF_COLOURS, len(counts))):
        chosen.append(channels[:, errors.argmax()])
        errors = np.minimum(errors, counts * ((channels - chosen[-1][:, None]) ** 2).sum(axis=0))
    return np.array(chosen, np.uint8)
