"""A uniform grid of cells, cut into tiles. Axes are in the order x, y, z; a 2D grid is one cell thick."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from simwright.domains.phase_field.solver.lanes import WIDTH

ROWS = 8
LAYERS_3D = 4


@dataclass(frozen=True)
class Grid:
    cells: tuple[int, ...]
    size: tuple[float, ...]
    periodic: tuple[bool, ...]

    @property
    def dimension(self) -> int:
        return len(self.cells)

    @cached_property
    def spacing(self) -> NDArray[np.float64]:
        return np.divide(self.size, self.cells)

    @cached_property
    def tile(self) -> NDArray[np.int64]:
        """Cells of a whole tile along x, y and z."""
        return np.array([WIDTH, ROWS, LAYERS_3D if self.dimension == 3 else 1])

    @cached_property
    def cells_3d(self) -> NDArray[np.int64]:
        return np.array([*self.cells, 1][:3])

    @cached_property
    def tiles(self) -> NDArray[np.int64]:
        return -(-self.cells_3d // self.tile)

    @cached_property
    def corners(self) -> NDArray[np.int64]:
        """The first cell of each tile; x runs fastest."""
        return np.ascontiguousarray(np.indices(self.tiles[::-1].tolist()).reshape(3, -1)[::-1].T * self.tile)

    @cached_property
    def extents(self) -> NDArray[np.int64]:
        """Cells of each tile that lie inside the grid."""
        return np.minimum(self.tile, self.cells_3d - self.corners)

    @cached_property
    def _beyond(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Per tile, axis and side (below, itself, above): the tile next to it, and the adjoining cell there."""
        cell = np.stack([self.corners - 1, self.corners, self.corners + self.extents], axis=2)
        count = self.cells_3d[:, None]
        # A closed wall mirrors the cell next to it, which is the no-flux condition.
        wraps = np.array([*self.periodic, False][:3])[:, None]
        return np.divmod(np.where(wraps, cell % count, cell.clip(0, count - 1)), self.tile[:, None])

    @cached_property
    def halo(self) -> NDArray[np.int8]:
        return self._beyond[1].astype(np.int8)

    @cached_property
    def neighbours(self) -> NDArray[np.int32]:
        """The 9 (2D) or 27 (3D) tiles around each tile, itself in the middle; x runs fastest."""
        x, y, z = np.moveaxis(self._beyond[0].astype(np.int32), 1, 0)
        z = z if self.dimension == 3 else z[:, 1:2]
        nx, ny = self.tiles[:2].astype(np.int32)
        around = (z[:, :, None, None] * ny + y[:, None, :, None]) * nx + x[:, None, None, :]
        return np.ascontiguousarray(around.reshape(len(x), -1))

    @cached_property
    def tile_centres(self) -> NDArray[np.float64]:
        return (self.corners + self.extents / 2)[:, : self.dimension] * self.spacing

    @property
    def tile_radius(self) -> float:
        return float(np.linalg.norm(self.tile[: self.dimension] * self.spacing)) / 2

    @cached_property
    def laplacian(self) -> NDArray[np.float64]:
        """Weights (centre, x, y, z, xy, xz, yz) of the 9- or 19-point stencil whose leading error is isotropic."""
        x, y, z = [*self.spacing**-2.0, 0.0][:3]
        xy = (x + y) / 12
        xz, yz = ((x + z) / 12, (y + z) / 12) if self.dimension == 3 else (0.0, 0.0)
        faces = [x - 2 * (xy + xz), y - 2 * (xy + yz), z - 2 * (xz + yz)]
        return np.array([-2 * sum(faces) - 4 * (xy + xz + yz), *faces, xy, xz, yz])

    @property
    def stiffest_mode(self) -> float:
        """The largest eigenvalue of minus the Laplacian. Its symbol is multilinear, so a corner attains it."""
        x, y, z = np.meshgrid(*[[-2, 2]] * 3)
        return float(-np.tensordot(self.laplacian, [x * 0 + 1, x, y, z, x * y, x * z, y * z], 1).min())
