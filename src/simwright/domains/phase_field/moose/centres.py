"""MOOSE's random stream."""

import numpy as np
from numpy.typing import NDArray


def voronoi_centres(count: int, seed: int, size: tuple[float, ...]) -> NDArray[np.float64]:
    """The centres of `PolycrystalVoronoi`: MT19937, two 32-bit outputs a real, three reals a grain even in 2D."""
    words = np.random.RandomState(seed).randint(0, 2**32, (count, 3, 2), dtype=np.uint32)
    return (words @ [2.0**-32, 2.0**-64])[:, : len(size)] * size
