"""The order parameters of a polycrystal, one a grain, stored only where there are boundaries."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from simwright.domains.phase_field.solver import blocks, stencil
from simwright.domains.phase_field.solver.blocks import FIRST_BLOCK, NOBODY, ONES, ZEROS
from simwright.domains.phase_field.solver.grid import Grid
from simwright.domains.phase_field.solver.lanes import WIDTH

# Handing work to a thread costs about as much as updating this many values.
_VALUES_PER_THREAD = 400_000


@dataclass(frozen=True)
class Census:
    peaks: NDArray[np.float64]
    """The largest value of each grain's order parameter."""
    volumes: NDArray[np.float64]
    """The integral of each grain's order parameter."""
    boundary: float
    """Length (2D) or area (3D) of all grain boundaries: half the integral of |grad eta|, summed over grains."""


class Polycrystal:
    census: Census
    """The latest."""

    def __init__(self, grid: Grid, count: int, per_tile: NDArray[np.int64], candidates: NDArray, threads: int) -> None:
        """`candidates` lists, tile after tile, the `per_tile` grains that may be there. Fill `field`, then `settle`."""
        self.grid, self.count = grid, count
        self._threads, self._pool = threads, ThreadPoolExecutor(threads)
        alone = per_tile == 1
        self.owners = np.where(alone, candidates[np.cumsum(per_tile) - 1], NOBODY).astype(np.int32)
        self.starts = np.cumsum([FIRST_BLOCK, *np.where(alone, 0, per_tile)])
        self.grains = np.r_[[NOBODY] * FIRST_BLOCK, candidates[~np.repeat(alone, per_tile)]].astype(np.int32)
        self.field, self._spare = self._allocate(len(self.grains)), self._allocate(0)
        self._links = np.empty((0, 0), np.int32)
        self._ranges = self._share(self.starts)

    def state(self) -> dict[str, Any]:
        """All that the next step depends on. The arrays are not copies."""
        layout = {"count": self.count, "starts": self.starts, "grains": self.grains, "owners": self.owners}
        return layout | {"field": self.field[: len(self.grains)], "census": vars(self.census)}

    @classmethod
    def from_state(cls, grid: Grid, state: Mapping[str, Any], threads: int) -> Self:
        crystal = cls(grid, state["count"], np.ones(1, np.int64), np.zeros(1, np.int32), threads)
        crystal.starts, crystal.grains, crystal.owners = state["starts"], state["grains"], state["owners"]
        crystal.field, crystal._spare = (crystal._allocate(len(crystal.grains)) for _ in range(2))
        crystal.field[: len(crystal.grains)] = state["field"]
        crystal.census, crystal._ranges = Census(**state["census"]), crystal._share(crystal.starts)
        crystal._link()
        return crystal

    def _allocate(self, count: int) -> NDArray[np.float32]:
        """Room for `count` blocks and some growth, on a cache-line boundary."""
        count, size = count + count // 16 + 16, int(self.grid.tile.prod())
        flat = np.zeros(count * size + WIDTH, np.float32)
        skip = -flat.ctypes.data // 4 % WIDTH
        field = flat[skip : skip + count * size].reshape(count, size)
        field[ZEROS], field[ONES] = 0, 1
        return field

    def _share(self, starts: NDArray[np.int64]) -> list[tuple[int, int]]:
        """Ranges of tiles with equal numbers of blocks, one for each thread that is worth using."""
        parts = min(self._threads, 1 + int(starts[-1]) * self.field.shape[1] // (2 * _VALUES_PER_THREAD) * 2)
        cuts = [int(np.searchsorted(starts, starts[-1] * part // parts)) for part in range(1, parts)]
        return list(pairwise([0, *cuts, len(starts) - 1]))

    def over_tiles(self, kernel: Callable[..., None], *args: Any) -> None:
        others = [self._pool.submit(kernel, *span, *args) for span in self._ranges[1:]]
        kernel(*self._ranges[0], *args)
        for other in others:
            other.result()

    def settle(self) -> Census:
        """Fit the blocks to a field that was just filled."""
        self._link()
        return self.follow_boundaries()

    def _link(self) -> None:
        self._links = np.empty((len(self.grains), self.grid.neighbours.shape[1]), np.int32)
        self.over_tiles(blocks.link, self.starts, self.grains, self.owners, self.grid.neighbours, self._links)

    def _fit_spare(self, count: int) -> None:
        if len(self._spare) < count:
            del self._spare
            self._spare = self._allocate(count)

    def stage(self, weights: NDArray[np.float32]) -> None:
        """Replace the field by `stencil.stage` of it and of the field before it."""
        grid = self.grid
        self.over_tiles(
            stencil.stage, self.starts, self._links, grid.extents, grid.halo, self.field, self._spare, weights
        )
        self.field, self._spare = self._spare, self.field

    def follow_boundaries(self) -> Census:
        """Measure the grains, then add blocks where a boundary is arriving and drop them where it has left."""
        grid = self.grid
        measured = np.empty((len(self.grains), stencil.SURVEY_COLUMNS), np.float32)
        slopes = (0.5 / grid.spacing).astype(np.float32)
        self.over_tiles(stencil.survey, self.starts, self._links, grid.extents, grid.halo, self.field, slopes, measured)
        peaks, volumes = np.zeros(self.count), np.zeros(self.count)
        gradient = blocks.tally(self.grains, self.owners, grid.extents, measured, peaks, volumes)

        old = self.starts, self.grains, self.owners
        starts, owners = np.empty_like(self.starts), np.empty_like(self.owners)
        grains = np.empty(2 * len(self.grains) + 64, np.int32)
        while not blocks.choose(*old, grid.neighbours, measured, starts, grains, owners):
            grains = np.empty(2 * len(grains), np.int32)
        self.starts, self.grains, self.owners = starts, grains[: starts[-1]], owners
        self._ranges = self._share(starts)
        self._fit_spare(len(self.grains))
        self.over_tiles(blocks.move, *old, starts, grains, grid.extents, self.field, self._spare)
        self.field, self._spare = self._spare, self.field
        self._fit_spare(len(self.grains))
        self._link()
        cell = float(grid.spacing.prod())
        self.census = Census(peaks, volumes * cell, gradient * cell / 2)
        return self.census

    def picture(self) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The grain in each cell and the sum of squared order parameters, indexed [y, x] or [z, y, x]."""
        grid = self.grid
        labels, squares = np.empty(grid.cells_3d[::-1], np.int32), np.empty(grid.cells_3d[::-1], np.float32)
        layout = self.starts, self.grains, self.owners, grid.corners, grid.extents
        self.over_tiles(blocks.paint, *layout, self.field, labels, squares)
        return labels.reshape(grid.cells[::-1]), squares.reshape(grid.cells[::-1])
