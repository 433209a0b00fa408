"""Initial microstructures, as MOOSE defines them, sampled at the cell centres."""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from simwright.domains.phase_field.solver.blocks import FIRST_BLOCK
from simwright.domains.phase_field.solver.grid import ROWS, Grid
from simwright.domains.phase_field.solver.lanes import WIDTH
from simwright.domains.phase_field.solver.polycrystal import Polycrystal
from simwright.domains.phase_field.solver.stencil import kernel


def voronoi(grid: Grid, centres: NDArray[np.float64], width: float, threads: int) -> Polycrystal:
    """`width` is MOOSE's `int_width`, above 0: the width of a tanh profile, which is cut off at that distance."""
    periods = np.multiply(grid.size, grid.periodic)
    tree = KDTree(centres, boxsize=periods)
    nearest, _ = tree.query(grid.tile_centres, workers=threads)
    near = tree.query_ball_point(grid.tile_centres, nearest + 2 * (grid.tile_radius + width), workers=threads)
    per_tile = np.fromiter(map(len, near), np.int64)
    crystal = Polycrystal(grid, len(centres), per_tile, np.fromiter(chain.from_iterable(near), np.int32), threads)
    layout = crystal.starts, crystal.grains, grid.corners, grid.extents
    crystal.over_tiles(_fill_voronoi, *layout, centres, grid.spacing, periods, width, crystal.field)
    return crystal


@kernel
def _fill_voronoi(
    lo: int, hi: int, starts: Any, grains: Any, corners: Any, extents: Any, centres: Any, spacing: Any, periods: Any,
    width: float, field: Any,
) -> None:  # fmt: skip
    for tile in range(lo, hi):
        first, count = starts[tile], starts[tile + 1] - starts[tile]
        if count == 0:
            continue
        offsets = np.zeros((3, WIDTH, count))  # from each centre to each row, column and layer of the tile
        for axis in range(len(spacing)):
            for cell in range(extents[tile, axis]):
                for i in range(count):
                    offset = (corners[tile, axis] + cell + 0.5) * spacing[axis] - centres[grains[first + i], axis]
                    period = periods[axis]
                    offsets[axis, cell, i] = offset - period * np.rint(offset / period) if period else offset
        squared, close = np.empty(count), np.empty(count, np.bool_)
        for cell in range(field.shape[1]):
            x, y, z = cell % WIDTH, cell // WIDTH % ROWS, cell // (WIDTH * ROWS)
            if x >= extents[tile, 0] or y >= extents[tile, 1] or z >= extents[tile, 2]:
                continue
            nearest = 0
            for i in range(count):
                squared[i] = offsets[0, x, i] ** 2 + offsets[1, y, i] ** 2 + offsets[2, z, i] ** 2
                if squared[i] < squared[nearest]:
                    nearest = i
            for i in range(count):
                close[i] = i == nearest or _inside(offsets, squared, x, y, z, nearest, i) < width
            for i in range(count):
                if close[i]:
                    eta = 1.0
                    for j in range(count):
                        if close[j] and j != i:
                            eta *= 0.5 * (1 + np.tanh(2 * _inside(offsets, squared, x, y, z, i, j) / width))
                    field[first + i, cell] = eta


@kernel
def _inside(offsets: Any, squared: Any, x: int, y: int, z: int, i: int, j: int) -> float:
    """How far the cell lies on grain i's side of the bisector of grains i and j."""
    dx = offsets[0, x, i] - offsets[0, x, j]
    dy = offsets[1, y, i] - offsets[1, y, j]
    dz = offsets[2, z, i] - offsets[2, z, j]
    return (squared[j] - squared[i]) / (2 * np.sqrt(dx * dx + dy * dy + dz * dz))


def circle(grid: Grid, centre: tuple[float, ...], radius: float, width: float, threads: int) -> Polycrystal:
    """Grain 0 is a disc or sphere inside grain 1, with `SmoothCircleIC`'s cosine profile over `width`."""

    def distance(coordinates: list[NDArray[np.float64]]) -> NDArray[np.float64]:
        offsets = [abs(x - c) for x, c in zip(coordinates, centre, strict=True)]
        wrapped = zip(offsets, grid.size, grid.periodic, strict=True)
        return np.sqrt(sum((np.minimum(d, size - d) if wraps else d) ** 2 for d, size, wraps in wrapped))

    beyond, reach = distance(list(grid.tile_centres.T)) - radius, grid.tile_radius + width
    present = np.stack([beyond <= reach, beyond >= -reach], axis=1)
    crystal = Polycrystal(grid, 2, present.sum(axis=1), np.nonzero(present)[1], threads)
    tiles = np.flatnonzero(present.all(axis=1))
    cells = np.indices(grid.tile[::-1].tolist()).reshape(3, -1)[::-1]
    r = distance([(grid.corners[tiles, a, None] + cells[a] + 0.5) * h for a, h in enumerate(grid.spacing)])
    eta = (1 + np.cos(np.pi * ((r - radius) / width + 0.5).clip(0, 1))) / 2
    in_grid = cells[0] < grid.extents[tiles, 0, None]
    pairs = crystal.field[FIRST_BLOCK : len(crystal.grains)]
    pairs[0::2], pairs[1::2] = eta * in_grid, (1 - eta) * in_grid
    return crystal
