"""The error of a result, from how it changed over a sequence of ever better solutions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from typing import Any

FEWEST_LEVELS = 3
_FLOOR = 1e-12


@dataclass(frozen=True)
class Estimate:
    error: float
    """Relative to the result's scale; infinite while it cannot be told."""
    singular: bool = False


def changes_of(values: Sequence[Any], scale: float) -> list[float]:
    """From each value, a number or a curve, to the next."""

    def distance(old: Any, new: Any) -> float:
        if old is None or new is None:
            return inf
        return float(
            max(abs(a - b) for a, b in zip(old, new, strict=True)) if isinstance(new, list) else abs(old - new)
        )

    return [distance(old, new) / scale for old, new in pairwise(values)]


def from_changes(changes: Sequence[float]) -> float:
    """The sum of the changes still to come, if they go on shrinking as they have, and never less than the last.

    One change can be small by chance, so the one before it also counts, at the rate that the sequence has shown.
    """
    if len(changes) < FEWEST_LEVELS - 1:
        return inf
    before, last = changes[-2:]
    if max(before, last) < 100 * _FLOOR:
        return max(last, _FLOOR)
    if not before + last < inf:
        return inf
    ratio = min(last / before if before else 1.0, 0.8)
    expected = min(before / changes[-3], 0.5) if len(changes) > 2 and 0 < changes[-3] < inf else 0.1
    return max(last * max(1.0, 1.5 * ratio / (1 - ratio)), before * max(expected, 0.02) / 2, _FLOOR)


def estimate(values: Sequence[Any], scale: float, sizes: Sequence[float | None], shrinkage: float = 100) -> Estimate:
    """`sizes` are those of the element that holds a point value or a peak, and must fall by `shrinkage` to tell."""
    return Estimate(from_changes(changes_of(values, scale)), _is_singular(values, scale, sizes, shrinkage))


def shrinkage_for(dimension: int) -> float:
    """In 3D a singular edge cannot be refined as far as a corner in 2D, so faster growth has to tell instead."""
    return 100 if dimension < 3 else 2


def _is_singular(values: Sequence[Any], scale: float, sizes: Sequence[float | None], shrinkage: float) -> bool:
    """It keeps growing, and no slower, while its element shrinks."""
    known = [size for size in sizes if size]
    if len(known) < max(len(values), 5) or known[-1] > known[0] / shrinkage:
        return False
    last = [abs(value) for value in values[-5:]]
    early, late = last[2] - last[0], last[4] - last[2]
    steady = last == sorted(last) and late > 0.9 * early > 0.005 * scale
    return steady and (known[-1] < known[-5] / 8 or late > 0.15 * last[2])
