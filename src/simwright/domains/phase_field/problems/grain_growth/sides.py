"""The von Neumann-Mullins law for each grain of a 2D picture.

A grain's area changes at minus the total curvature of its sides, times the reduced mobility. Gauss-Bonnet turns that
into a count: 2 pi for the outline, less pi/3 at each triple junction and pi/2 where it meets a wall or a corner of the
box. For an inner grain with n sides this is (pi/3)(n - 6).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simwright.domains.phase_field.problems.grain_growth.history import Floats

_WALL = -1


@dataclass(frozen=True)
class Sides:
    rates: Floats
    """The law's d area / d tau; NaN for a grain at a junction that the picture does not resolve."""
    neighbours: Floats
    """A number that changes when a grain's neighbours do."""


def count_sides(labels: NDArray[np.int32], grains: int, periodic: bool) -> Sides:
    padded = np.pad(labels, (0, 1), "wrap") if periodic else np.pad(labels, 1, constant_values=_WALL)
    corners = padded[:-1, :-1], padded[:-1, 1:], padded[1:, 1:], padded[1:, :-1]
    mixed = (corners[0] != corners[1]) | (corners[0] != corners[2]) | (corners[0] != corners[3])
    cells = np.stack([corner[mixed] for corner in corners], axis=1)  # the four cells around a point, in a ring
    share = (cells[:, :, None] == cells[:, None, :]).sum(axis=2)
    distinct = (1 / share).sum(axis=1, keepdims=True).round()
    walls = (cells == _WALL).sum(axis=1, keepdims=True)
    diagonal = (share == 2) & (cells == np.roll(cells, 2, axis=1))

    # A staircase outline turns a right angle outward where the grain has one cell of four, and inward with three.
    turning = np.pi / 2 * ((share == 1) - (share == 3) / 3)
    kinks = np.where(walls > 0, np.pi / 2 * ((distinct == 3) | (walls == 3)), np.pi / 3 * (distinct == 3)) / share
    rates = np.where(diagonal | (distinct == 4), np.nan, kinks - turning)
    company = (np.sin(cells + 2.0) / share).sum(axis=1, keepdims=True)
    inside = cells != _WALL

    def by_grain(values: Floats) -> Floats:
        return np.bincount(cells[inside], values[inside], grains).astype(float).round(6)

    return Sides(by_grain(rates), by_grain(company * (distinct == 3) / share))
