"""What an engine reads from a grain-growth run. Lengths are in nm and times in ns."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simwright.core.errors import OutputError
from simwright.toolkit.image_data import read_image

Floats = NDArray[np.float64]


def clock(ns: float) -> tuple[float, str]:
    """The unit in which to show a time, and its size in ns."""
    return next(((size, unit) for size, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs")) if ns >= 10 * size), (1, "ns"))


def time_text(ns: float) -> str:
    size, unit = clock(ns)
    return f"{float(f'{ns / size:.4g}'):g} {unit}"


@dataclass(frozen=True)
class Picture:
    labels: NDArray[np.int32]
    """The grain in each cell, indexed [y, x] or [z, y, x]."""
    squares: NDArray[np.float32]
    """The sum of the squared order parameters: 1 inside a grain, 1/2 on a boundary."""
    spacing: Floats
    """In the order of the indices."""


@dataclass(frozen=True)
class Frame:
    step: int
    """Its row in the history."""
    volumes: Floats | None
    """Area or volume by grain; 0 once it has vanished."""
    image: Path | None
    length_unit: float

    def picture(self) -> Picture | None:
        """Read anew at each call, since the pictures of a run need not fit in memory together."""
        if self.image is None:
            return None
        image = read_image(self.image)
        if not {"unique_grains", "bnds"} <= image.fields.keys():
            raise OutputError(f"{self.image.name} lacks a field")
        spacing = np.array(image.spacing[::-1]) * self.length_unit
        return Picture(image.fields["unique_grains"], image.fields["bnds"], spacing)


@dataclass(frozen=True)
class History:
    """A part is None, or empty, where the input did not ask for it."""

    time: Floats
    grains: Floats | None
    boundary: Floats | None
    """Total length (2D) or area (3D) of the boundaries."""
    frames: list[Frame]
