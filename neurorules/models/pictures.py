"""Images as `data:` addresses, small enough for a page to hold hundreds."""

from __future__ import annotations

import base64
import io

import numpy as np

from neurorules.errors import DataError
from neurorules.formats.images import checked_inputs
from neurorules.formats.images.pictures import picture

_LONGEST_SIDE = 56


class Pictures:
    """The inputs of examples, all on one scale of brightness. A user's own encoder may read other things."""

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
        image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        image.save(file := io.BytesIO(), "PNG", optimize=True)
        return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
