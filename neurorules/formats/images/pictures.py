"""Image files as arrays of one shape, and arrays as pictures."""

from __future__ import annotations

import base64
import io
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from neurorules.errors import DataError, NeurorulesWarning
from neurorules.files import PathLike, read_bytes, replacing
from neurorules.formats.images.arrays import checked_inputs

# Only formats that Pillow decodes itself: for PostScript it would start another program.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pbm", ".pgm", ".ppm")

_TILE = 56
_GAP = 4
_BACKGROUND = "#cfdcec"  # unlike the white or the black around a symbol
_FONT_SIZE = 18


def read_picture(path: Path, max_side: int) -> Image.Image:
    """The picture as a viewer shows it, in 8-bit grey or colour, shrunk to at most `max_side`."""
    content = read_bytes(path)
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as opened:
            picture = _eight_bit(ImageOps.exif_transpose(opened))
    except Image.UnidentifiedImageError:
        raise DataError(f"{path} is not an image in one of the formats {', '.join(FORMATS)}") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise DataError(f"{path} cannot be decoded ({error})") from None
    picture.thumbnail((max_side, max_side))
    return picture


def _eight_bit(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I") or picture.mode == "F":
        pixels = np.asarray(picture, dtype=np.float64)
        white = next((top for top in (1, 255) if picture.mode == "F" and pixels.max() <= top), 65535)
        return Image.fromarray((pixels * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    coloured = picture.convert("RGB")
    pixels = np.asarray(coloured)
    return coloured.convert("L") if (pixels == pixels[..., :1]).all() else coloured


def stack_pictures(pictures: Sequence[Image.Image], shape: Sequence[int] | None, name: str) -> np.ndarray:
    """(pictures, channels, height, width), in `shape` or else in the commonest size."""
    if shape is None:
        width, height = Counter(picture.size for picture in pictures).most_common(1)[0][0]
        shape = (3 if any(picture.mode == "RGB" for picture in pictures) else 1, height, width)
    channels, height, width = shape
    if channels not in (1, 3, 4):
        raise DataError(f"{name}: the model reads {channels} channels, which image files do not have")
    if resized := sum(picture.size != (width, height) for picture in pictures):
        message = f"{name}: {resized:,} of {len(pictures):,} images were resized to {width} × {height} pixels"
        warnings.warn(message, NeurorulesWarning, stacklevel=2)
    mode = {1: "L", 3: "RGB", 4: "RGBA"}[channels]
    arrays = [
        np.atleast_3d(np.asarray(picture.convert(mode).resize((width, height)))) for picture in pictures
    ]
    return np.stack(arrays).transpose(0, 3, 1, 2)


def write_sheet(path: PathLike, rows: Mapping[str, np.ndarray]) -> None:
    """Write a PNG. Each row has its caption and its images, (images, channels, height, width)."""
    shown = np.concatenate(list(rows.values())).astype(np.float64)
    darkest, span = shown.min(), np.ptp(shown) or 1.0
    scale = _TILE / max(shown.shape[2:])
    height, width = (max(1, round(side * scale)) for side in shown.shape[2:])
    font = ImageFont.load_default(_FONT_SIZE)
    margin = round(max(map(font.getlength, rows))) + 6 * _GAP
    pitch = max(height, _FONT_SIZE) + _GAP
    size = (margin + max(map(len, rows.values())) * (width + _GAP), len(rows) * pitch + _GAP)
    sheet = Image.new("RGB", size, _BACKGROUND)
    for row, (caption, images) in enumerate(rows.items()):
        top = _GAP + row * pitch
        ImageDraw.Draw(sheet).text((3 * _GAP, top + (pitch - _GAP - _FONT_SIZE) // 2), caption, "black", font)
        for column, image in enumerate(images):
            tile = picture((image - darkest) / span).resize((width, height), Image.Resampling.NEAREST)
            sheet.paste(tile, (margin + column * (width + _GAP), top))
    with replacing(path) as file:
        sheet.save(file, "PNG")


def picture(planes: np.ndarray) -> Image.Image:
    pixels = planes[:3].transpose(1, 2, 0) if len(planes) in (3, 4) else planes.mean(axis=0)
    return Image.fromarray((255 * pixels).round().astype(np.uint8))


class Pictures:
    """Examples as small `data:` addresses, on one scale of brightness. Other inputs have none."""

    def __init__(self, inputs: np.ndarray) -> None:
        self._images: np.ndarray | None = None
        try:
            self._images = checked_inputs(inputs, "inputs")
        except DataError:
            return
        self._darkest = float(self._images.min())
        self._span = float(self._images.max()) - self._darkest or 1.0

    @property
    def noun(self) -> str:
        return "input" if self._images is None else "image"

    def address(self, example: int, slot: int) -> str | None:
        if self._images is None:
            return None
        image = picture((self._images[example, slot].astype(np.float64) - self._darkest) / self._span)
        image.thumbnail((_TILE, _TILE))
        image.save(file := io.BytesIO(), "PNG", optimize=True)
        return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
