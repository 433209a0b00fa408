"""Periodic grain maps from statistics: a Laguerre tessellation whose cells are fitted to log-normal volumes."""

from itertools import product
from math import prod

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from simwright.core.errors import InputError
from simwright.domains.plasticity.case import Array

MOST_VOXELS, MOST_GRAINS, WIDEST_SPREAD = 256**3, 20_000, 0.6
_FITTED_VOXELS = 250
"""For each grain, on the coarser grid where volumes are fitted."""


def voxels(
    count: int,
    grid: tuple[int, int, int],
    seed: int,
    size_spread: float = 0,
    aspect: tuple[float, float, float] = (1, 1, 1),
) -> NDArray[np.int32]:
    """The grain at [x, y, z], counted from 0. Voxels are cubes, and every grain has at least one.

    `size_spread` is the standard deviation of ln(equivalent diameter), a circle's where the grid is one voxel thick; 0
    asks for equal grains. `aspect` is the grains' relative length along each axis.
    """
    total = prod(grid)
    if min(grid) < 1 or total > MOST_VOXELS:
        raise InputError(f"A grid needs 1 to {MOST_VOXELS:,} voxels, not {' × '.join(map(str, grid))}.")
    if not 1 <= count <= min(total, MOST_GRAINS):
        raise InputError(f"A grid of {total:,} voxels takes 1 to {min(total, MOST_GRAINS):,} grains, not {count:,}.")
    if not 0 <= size_spread <= WIDEST_SPREAD:
        raise InputError(f"The spread of ln(grain diameter) must be 0 to {WIDEST_SPREAD}, not {size_spread:g}.")
    if not all(0 < length < np.inf for length in aspect) or seed < 0:
        raise InputError(f"The aspect needs positive lengths and the seed cannot be negative: {aspect} and {seed}.")
    if count == 1:
        return np.zeros(grid, np.int32)
    generator, wide = np.random.default_rng(seed), np.array(grid) > 1
    dimensions = int(wide.sum())
    # Grains are equiaxed in this box, and their mean volume is 1.
    box = np.divide(grid, aspect) * wide
    box *= (count / box[wide].prod()) ** (1 / dimensions)
    quantiles = ndtri((generator.permutation(count) + 0.5) / count)
    target = np.exp(dimensions * size_spread * quantiles / quantiles.std())
    target /= target.mean()
    seeds, powers = generator.random((count, 3)) * box, 0.3 * target ** (2 / dimensions)
    share = min(1, (max(_FITTED_VOXELS * count, 4 * count / target.min(), 4096) / total) ** (1 / dimensions))
    coarse, reach = tuple(int(np.ceil(n * share)) for n in grid), 1.0
    gain, lack = np.ones(count), np.zeros(count)
    for pace in np.linspace(2, 0.1, 50 if total > 16 * count else 8).clip(0, 1):  # slowing lets small grains settle
        labels, reach = _tessellate(seeds, powers, box, coarse, reach)
        cells = np.bincount(labels.ravel(), minlength=count)
        volumes = cells * count / labels.size
        # A small grain among large ones responds weakly, so its steps lengthen for as long as they point one way.
        gain = np.where(lack * (target - volumes) > 0, 1.4 * gain, gain / 2).clip(1, 1 / np.minimum(target, 1))
        lack = target - volumes
        powers += 0.4 * pace * gain * lack / np.maximum(target, volumes) ** (1 - 2 / dimensions)
        for axis, index in enumerate(np.indices(coarse, sparse=True)):
            if wide[axis]:  # towards the centroid, which keeps grains compact
                offsets = (index + 0.5) / coarse[axis] - seeds[labels, axis] / box[axis]
                pull = np.bincount(labels.ravel(), (offsets - np.rint(offsets)).ravel(), count)
                seeds[:, axis] += pace**2 * box[axis] * pull / np.maximum(cells, 1)
    labels, _ = _tessellate(seeds, powers, box, grid, reach)
    return _with_every_grain(labels, count, generator)


def _tessellate(
    seeds: Array, powers: Array, box: Array, grid: tuple[int, ...], reach: float
) -> tuple[NDArray[np.int32], float]:
    """Each voxel takes the seed of least distance² - power. Also returns the largest such value, as the next `reach`.

    A seed visits only the block where its value can be below `reach`, which is doubled if that proves too little.
    """
    squares, spans = [], []
    for axis, n in enumerate(grid):
        spacing = box[axis] / n or 1.0
        place = seeds[:, axis] / spacing - 0.5
        square = (((np.arange(n) - place[:, None] + n / 2) % n - n / 2) * box[axis] / n) ** 2
        squares.append((square - powers[:, None] / 3).astype(np.float32))
        radius = np.sqrt((powers + reach).clip(0)) / spacing
        first = np.ceil(place - radius).astype(int)
        ends = first % n + np.minimum(np.floor(place + radius).astype(int) + 1 - first, n)
        bounds = zip((first % n).tolist(), ends.tolist(), strict=True)
        spans.append([(slice(a, b),) if b <= n else (slice(a, n), slice(b - n)) for a, b in bounds])
    least, labels = np.full(grid, np.inf, np.float32), np.zeros(grid, np.int32)
    for grain, (x, y, z, *pieces) in enumerate(zip(*squares, *spans, strict=True)):
        for block in product(*pieces):
            value, so_far = x[block[0], None, None] + (y[block[1], None] + z[block[2]]), least[block]
            labels[block][value < so_far] = grain
            np.minimum(so_far, value, out=so_far)
    if (needed := float(least.max())) > reach:
        return _tessellate(seeds, powers, box, grid, min(needed + 0.01, 2 * reach))
    return labels, max(needed, 0) + 0.15


def _with_every_grain(labels: NDArray[np.int32], count: int, generator: np.random.Generator) -> NDArray[np.int32]:
    """A grain too small for the grid takes one voxel from a grain that can spare it."""
    flat = labels.reshape(-1)
    if len(missing := np.flatnonzero(np.bincount(flat, minlength=count) == 0)):
        spare = np.delete(np.arange(flat.size), np.unique(flat, return_index=True)[1])
        flat[generator.choice(spare, len(missing), replace=False)] = missing
    return labels
