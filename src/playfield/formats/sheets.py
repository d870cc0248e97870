"""Lay images out as labelled rows of one picture."""

import io
from collections.abc import Mapping

from PIL import Image, ImageDraw, ImageFont

from playfield.spec.steps import Array

_SIDE, _GAP, _LABEL_WIDTH = 144, 6, 130


def frame_sheet(rows: Mapping[str, Array], channels: int) -> bytes:
    """A PNG. The first row is the game's. Of the others' stacks it shows the newest frame, of this many `channels`."""
    step, columns = _SIDE + _GAP, max(map(len, rows.values()))
    sheet = Image.new("RGB", (_LABEL_WIDTH + columns * step, len(rows) * step + _GAP), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    for row, (label, images) in enumerate(rows.items()):
        pen.text((_GAP, row * step + step // 2), label, "black", font, anchor="lm")
        for column, image in enumerate(images):
            frame = image[..., -channels:] if row else image
            picture = Image.fromarray(frame[..., :3] if frame.shape[2] in (3, 4) else frame[..., -1])
            place = _LABEL_WIDTH + column * step, _GAP + row * step
            sheet.paste(picture.resize((_SIDE, _SIDE), Image.Resampling.NEAREST), place)
    sheet.save(content := io.BytesIO(), "png")
    return content.getvalue()
