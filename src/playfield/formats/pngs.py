"""Decode PNG pictures, quickly when they are of the kinds that Unity writes. A bad one raises ValueError."""

import io
import struct

from PIL import Image

_SIGNATURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"  # with the start of the header, which comes first
_SIZE, _FORMAT, _SECOND_CHUNK = 16, slice(24, 29), 33
_RAW_MODES = {b"\x08\x02\0\0\0": "RGB", b"\x08\x06\0\0\0": "RGBX"}  # 8 bits, not interlaced
_CHUNK = struct.Struct(">I4s")
_END = b"IEND\xaeB`\x82"


def png_size(png: bytes) -> tuple[int, int]:
    """Height and width."""
    if not png.startswith(_SIGNATURE) or len(png) < _SIZE + 8:
        raise ValueError("an image is not a PNG picture")
    width, height = struct.unpack_from(">II", png, _SIZE)
    return height, width


def decode_pngs(pngs: bytes, count: int, size: tuple[int, ...]) -> list[bytes]:
    """The RGB pixels of the first `count` of some pictures, which lie back to back."""
    *pictures, _ = pngs.split(_END, count)
    if len(pictures) < count:
        raise ValueError(f"an image has {len(pictures)} of its {count} PNG pictures")
    return [_decode(png + _END, size) for png in pictures]


def _decode(png: bytes, size: tuple[int, ...]) -> bytes:
    def require_size(height: int, width: int) -> None:
        if (height, width) != size:
            raise ValueError(f"a PNG picture is {height} x {width}, in an image of {size[0]} x {size[1]}")

    require_size(*png_size(png))
    if (mode := _RAW_MODES.get(png[_FORMAT])) and (data := _pixel_data(png)):
        try:  # opening a small picture as a file takes longer than decoding it
            return Image.frombytes("RGB", (size[1], size[0]), data, "zip", mode).tobytes()
        except ValueError as error:
            raise ValueError("a PNG picture can't be decoded") from error
    try:
        with Image.open(io.BytesIO(png), formats=["PNG"]) as picture:
            require_size(picture.height, picture.width)  # a second header would overrule the first
            return picture.convert("RGB").tobytes()
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError("a PNG picture can't be decoded") from error


def _pixel_data(png: bytes) -> bytes:
    """Still compressed. Empty if the picture has a second header."""
    parts, start = [], _SECOND_CHUNK
    while start + _CHUNK.size <= len(png):
        length, kind = _CHUNK.unpack_from(png, start)
        if kind == b"IHDR":
            return b""
        start += _CHUNK.size
        if kind == b"IDAT":
            parts.append(png[start : start + length])
        start += length + 4  # and a checksum, which the compressed data has as well
    return b"".join(parts)
