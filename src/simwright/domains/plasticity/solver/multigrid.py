"""The stiffness of a box of hexahedra, and its inverse: exact for a small box, and by a V-cycle for a large one.

A matrix is [node, axis, 27 neighbours x 3 axes]. A coarser grid has every second node, and mean tangents."""

from itertools import product
from math import prod, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from simwright.domains.plasticity.case import Array
from simwright.domains.plasticity.solver.kinematics import applied, cofactor, kernel, rows, stress_change
from simwright.domains.plasticity.solver.voxels import CORNERS, corner_nodes, gradient

_SLOTS = (CORNERS - CORNERS[:, None] + 1) @ [27, 9, 3]  # where corner b stands in the row of corner a
_SELF = 39
_MOST_WORK = 1e7  # nodes x bandwidth^2 of a grid that is solved directly
_SHIFT = 1e-8  # of the diagonal, so that rigid modes can be factored


@kernel
def _assemble(corners: Any, slopes: Array, deformation: Array, tangent: Array, free: Array, out: Array) -> None:
    """The tangent's part of the stiffness, on the deformed mesh. What is held keeps only its diagonal."""
    spatial, stresses, row, none = np.empty((8, 24)), np.empty((24, 72)), np.empty(72), (0.0, 0.0, 0.0)
    out[:] = 0
    for e in range(len(corners)):
        for q in range(8):
            p = 8 * e + q
            c, volume = cofactor(rows(deformation, p))
            for b in range(8):
                g = applied(c, (slopes[q, b, 0], slopes[q, b, 1], slopes[q, b, 2]), 1 / volume)
                x, y = stress_change(tangent, p, (g, none, none)), stress_change(tangent, p, (none, g, none))
                z = stress_change(tangent, p, (none, none, g))
                for j in range(3):
                    m = 3 * q + j
                    spatial[b, m] = g[j] * volume
                    for i in range(3):
                        k = 24 * i + 3 * b
                        stresses[m, k], stresses[m, k + 1], stresses[m, k + 2] = x[i][j], y[i][j], z[i][j]
        for a in range(8):
            for k in range(72):
                value = 0.0
                for m in range(24):
                    value += spatial[a, m] * stresses[m, k]
                row[k] = value
            node = np.uint32(corners[e, a])
            for b in range(8):
                other, slot = np.uint32(corners[e, b]), np.uint32(_SLOTS[a, b])
                for i in range(3):
                    for j in range(3):
                        kept = 1.0 if a == b and i == j else free[node, i] * free[other, j]
                        out[node, i, slot + j] += kept * row[24 * i + 3 * b + j]


@kernel
def _force(matrix: Array, neighbours: Any, u: Array, node: int) -> tuple[float, float, float]:
    x = y = z = 0.0
    for slot in range(27):
        other = np.uint32(neighbours[node, slot])
        for j in range(3):
            k, value = 3 * slot + j, u[other, j]
            x, y, z = x + matrix[node, 0, k] * value, y + matrix[node, 1, k] * value, z + matrix[node, 2, k] * value
    return x, y, z


@kernel
def _multiply(matrix: Array, neighbours: Any, u: Array, out: Array) -> None:
    for node in range(len(u)):
        out[node, 0], out[node, 1], out[node, 2] = _force(matrix, neighbours, u, node)


@kernel
def _sweep(matrix: Array, neighbours: Any, load: Array, u: Array, is_backward: bool) -> None:
    """Gauss-Seidel, a node at a time."""
    own = matrix[:, :, _SELF : _SELF + 3]
    for count in range(len(u)):
        node = len(u) - 1 - count if is_backward else count
        x, y, z = _force(matrix, neighbours, u, node)
        c, determinant = cofactor(rows(own, node))
        move = applied(c, (load[node, 0] - x, load[node, 1] - y, load[node, 2] - z), 1 / determinant)
        for i in range(3):
            u[node, i] += move[i]


@kernel
def _factor(matrix: Array, neighbours: Any, band: Array) -> None:
    """Cholesky's factor, [node, axis, the columns that end with the node's own], with its diagonal inverted."""
    own = band.shape[2] - 3
    band[:] = 0
    for node in range(len(band)):
        for slot in range(14):
            for i in range(3):
                for j in range(3):
                    band[node, i, own + 3 * (neighbours[node, slot] - node) + j] += matrix[node, i, 3 * slot + j]
        first = max(node - own // 3, 0)
        start = own + 3 * (first - node)
        a, b, c = band[node, 0, start:], band[node, 1, start:], band[node, 2, start:]
        for other in range(first, node + 1):
            # Nine sums at once, since it is loading that takes the time.
            done = 3 * (other - first)
            x, y, z = band[other, 0, own - done :], band[other, 1, own - done :], band[other, 2, own - done :]
            ax = ay = az = bx = by = bz = cx = cy = cz = 0.0
            for k in range(done):
                ax, ay, az = ax + a[k] * x[k], ay + a[k] * y[k], az + a[k] * z[k]
                bx, by, bz = bx + b[k] * x[k], by + b[k] * y[k], bz + b[k] * z[k]
                cx, cy, cz = cx + c[k] * x[k], cy + c[k] * y[k], cz + c[k] * z[k]
            sums, column = ((ax, ay, az), (bx, by, bz), (cx, cy, cz)), start + done
            for i in range(3):
                for j in range(3 if other < node else i + 1):
                    value = band[node, i, column + j] - sums[i][j]
                    for k in range(j):
                        value -= band[node, i, column + k] * band[other, j, own + k]
                    if other == node and i == j:
                        band[node, i, own + i] = 1 / sqrt(value + _SHIFT * band[node, i, own + i])
                    else:
                        band[node, i, column + j] = value * band[other, j, own + j]


@kernel
def _substitute(band: Array, v: Array) -> None:
    own = band.shape[2] - 3
    for count in range(2 * len(v)):
        row = min(count, 2 * len(v) - 1 - count)
        diagonal = own + row % 3
        length = min(row, diagonal)
        factors, earlier = band[row // 3, row % 3, diagonal - length :], v[row - length :]
        if count < len(v):
            value = v[row]
            for k in range(length):
                value -= factors[k] * earlier[k]
            v[row] = value * factors[length]
        else:
            value = v[row] = v[row] * factors[length]
            for k in range(length):
                earlier[k] -= factors[k] * value


class Stiffness:
    def __init__(self, free: NDArray[np.bool_], slopes: Array) -> None:
        """`free` is [x, y, z, axis] of the nodes."""
        nodes = free.shape[:3]
        self._shape = tuple(count - 1 for count in nodes)
        self._corners, self._slopes = corner_nodes(self._shape, nodes), slopes
        self._free, self._matrix = free.reshape(-1, 3).astype(float), np.empty((prod(nodes), 3, 81))
        numbers = np.arange(prod(nodes)).reshape(nodes)
        padded = np.pad(numbers, 1, constant_values=-1)
        around = np.stack(
            [padded[i:, j:, k:][: nodes[0], : nodes[1], : nodes[2]] for i, j, k in product(range(3), repeat=3)], axis=-1
        )
        self._neighbours = np.where(around < 0, numbers[..., None], around).reshape(-1, 27).astype(np.int32)
        width = nodes[1] * nodes[2] + nodes[2] + 1
        self._coarser: Stiffness | None = None
        if prod(nodes) * width**2 <= _MOST_WORK:
            self._band = np.empty((prod(nodes), 3, 3 * width + 3))
            return
        kept = [np.r_[0:count:2, count] for count in self._shape]
        x, y, z = (
            sparse.csr_array(np.transpose([np.interp(np.arange(each[-1] + 1), each, hat) for hat in np.eye(len(each))]))
            for each in kept
        )
        self._spread = sparse.csr_array(sparse.kron(x, sparse.kron(y, z, "csr"), "csr"))
        self._kept = numbers[np.ix_(*kept)].ravel()
        self._coarser = Stiffness(free[np.ix_(*kept)], slopes)
        places = 2 * np.indices(self._coarser._shape).reshape(3, -1, 1) + CORNERS.T[:, None]
        self._children = np.ravel_multi_index(tuple(places), self._shape, mode="clip").ravel()

    def update(self, positions: Array, tangent: Array) -> None:
        mapping = np.empty((len(tangent), 3, 3))
        gradient(self._corners, self._slopes, positions, np.zeros((3, 3)), mapping)
        _assemble(self._corners, self._slopes, mapping, tangent, self._free, self._matrix)
        if self._coarser:
            self._coarser.update(positions[self._kept], tangent.reshape(-1, 8, 6, 6).mean(axis=1)[self._children])
        else:
            _factor(self._matrix, self._neighbours, self._band)

    def times(self, u: Array) -> Array:
        _multiply(self._matrix, self._neighbours, u, out := np.empty_like(u))
        return out

    def inverse_times(self, load: Array) -> Array:
        if not self._coarser:
            _substitute(self._band, (u := load * self._free).reshape(-1))
            return u
        _sweep(self._matrix, self._neighbours, load := load * self._free, u := np.zeros_like(load), False)
        u += self._spread @ self._coarser.inverse_times(self._spread.T @ (load - self.times(u))) * self._free
        _sweep(self._matrix, self._neighbours, load, u, True)
        return u
