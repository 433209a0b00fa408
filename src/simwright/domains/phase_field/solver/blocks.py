"""The kernels that keep blocks only where there are boundaries.

A tile inside a grain has no block, only an owner. Links to it, and to tiles that a grain has not reached, point at
two constant blocks at the start of the field.
"""

from typing import Any

import numpy as np
from numba import njit

from simwright.domains.phase_field.solver import lanes
from simwright.domains.phase_field.solver.grid import ROWS
from simwright.domains.phase_field.solver.lanes import WIDTH, load, store
from simwright.domains.phase_field.solver.stencil import DEFICIT, FACES, GRADIENT, PEAK, VOLUME, kernel

ZEROS, ONES, FIRST_BLOCK = 0, 1, 2
NOBODY = -1
# An order parameter below this is dropped. The energy lost goes as its square, far below any curvature's pull.
NEGLIGIBLE = 1e-3


@njit(inline="always")
def _find(grain: int, tile: int, starts: Any, grains: Any, owners: Any) -> int:
    found = ONES if owners[tile] == grain else ZEROS
    for block in range(starts[tile], starts[tile + 1]):
        if grains[block] == grain:
            found = block
    return found


@kernel
def choose(
    starts: Any,
    grains: Any,
    owners: Any,
    neighbours: Any,
    measured: Any,
    new_starts: Any,
    new_grains: Any,
    new_owners: Any,
) -> bool:
    """List the grains that each tile needs next: those it holds, and those at its door. False if they do not fit."""
    middle = neighbours.shape[1] // 2
    end = new_starts[0] = FIRST_BLOCK
    for tile in range(len(owners)):
        begin, filled = end, owners[tile] != NOBODY
        for face in range(-1, 6 if middle == 13 else 4):
            step = 1 if face < 2 else 3 if face < 4 else 9
            other = tile if face < 0 else neighbours[tile, middle + (step if face % 2 else -step)]
            column = PEAK if other == tile else FACES + (face ^ 1)
            owned = owners[other] != NOBODY
            for block in range(starts[other] - owned, starts[other + 1]):
                if not owned and measured[block, column] <= NEGLIGIBLE:
                    continue
                grain = owners[other] if owned else grains[block]
                if face < 0 and not owned:
                    filled = measured[block, DEFICIT] <= 2 * NEGLIGIBLE
                listed = False
                for slot in range(begin, end):
                    listed |= new_grains[slot] == grain
                if not listed:
                    if end == len(new_grains):
                        return False
                    new_grains[end] = grain
                    end += 1
        new_owners[tile] = NOBODY
        if end == begin + 1 and filled:
            new_owners[tile], end = new_grains[begin], begin
        new_starts[tile + 1] = end
    return True


@kernel
def link(lo: int, hi: int, starts: Any, grains: Any, owners: Any, neighbours: Any, links: Any) -> None:
    for tile in range(lo, hi):
        for block in range(starts[tile], starts[tile + 1]):
            for side in range(neighbours.shape[1]):
                links[block, side] = _find(grains[block], neighbours[tile, side], starts, grains, owners)


@kernel
def move(
    lo: int,
    hi: int,
    starts: Any,
    grains: Any,
    owners: Any,
    new_starts: Any,
    new_grains: Any,
    extents: Any,
    old: Any,
    new: Any,
) -> None:
    """Copy each block to its new place, within the [0, 1] that the equation keeps and a collapsing grain overshoots."""
    size = old.shape[1]
    for tile in range(lo, hi):
        for block in range(new_starts[tile], new_starts[tile + 1]):
            source = _find(new_grains[block], tile, starts, grains, owners)
            for cell in range(0, size, WIDTH):
                eta = lanes.minimum(lanes.maximum(load(old, source * size + cell), 0), 1)
                store(new, block * size + cell, lanes.first(eta, extents[tile, 0], 0))


@kernel
def tally(grains: Any, owners: Any, extents: Any, measured: Any, peaks: Any, volumes: Any) -> float:
    """Gather a survey by grain, and return the sum of |grad eta| over all cells and grains."""
    gradient = 0.0
    for block in range(FIRST_BLOCK, len(grains)):
        peaks[grains[block]] = max(peaks[grains[block]], measured[block, PEAK])
        volumes[grains[block]] += measured[block, VOLUME]
        gradient += measured[block, GRADIENT]
    for tile in range(len(owners)):
        if owners[tile] != NOBODY:
            peaks[owners[tile]] = 1.0
            volumes[owners[tile]] += extents[tile, 0] * extents[tile, 1] * extents[tile, 2]
    return gradient


@kernel
def paint(
    lo: int,
    hi: int,
    starts: Any,
    grains: Any,
    owners: Any,
    corners: Any,
    extents: Any,
    field: Any,
    labels: Any,
    squares: Any,
) -> None:
    """Write out, cell by cell, the strongest grain and the sum of the squared order parameters."""
    for tile in range(lo, hi):
        i, j, k = corners[tile, 0], corners[tile, 1], corners[tile, 2]
        for z in range(extents[tile, 2]):
            for y in range(extents[tile, 1]):
                for x in range(extents[tile, 0]):
                    label, best = owners[tile], np.float32(-1)
                    summed = np.float32(label != NOBODY)
                    for block in range(starts[tile], starts[tile + 1]):
                        eta = field[block, (z * ROWS + y) * WIDTH + x]
                        summed += eta * eta
                        if eta > best:
                            label, best = grains[block], eta
                    labels[k + z, j + y, i + x], squares[k + z, j + y, i + x] = label, summed
