"""Fields on a product of simplicial meshes. A grid is a product of lines, and time is one more line."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from simwright.core.errors import InputError

Array = NDArray[Any]
MOST_VALUES = 50_000_000
_AT_ONCE = 400_000


@dataclass(frozen=True)
class Rule:
    """Points in one mesh, with the sparse matrices that take nodal values there."""

    points: Array
    weights: Array
    matrices: Mapping[str | None, Any]
    """For the derivative along each axis, and under None for the value."""
    normals: Array | None = None
    depths: Array | None = None
    """On a boundary: the height of the cell behind each point."""

    def __getitem__(self, rows: slice) -> "Rule":
        normals, depths = (None if each is None else each[rows] for each in (self.normals, self.depths))
        matrices = {axis: matrix[rows] for axis, matrix in self.matrices.items()}
        return Rule(self.points[rows], self.weights[rows], matrices, normals, depths)


def _gauss(dimension: int) -> Array:
    """Barycentric coordinates of the equally weighted points that integrate quadratics over a simplex."""
    low = (1 - (dimension + 2) ** -0.5) / (dimension + 1)
    return low + (1 - (dimension + 1) * low) * np.eye(dimension + 1)


@dataclass(frozen=True, eq=False)
class Mesh:
    axes: str
    """Such as "xy" or "t"."""
    points: Array
    cells: Array

    @classmethod
    def line(cls, axis: str, nodes: Array) -> Self:
        return cls(axis, np.asarray(nodes, float)[:, None], np.arange(len(nodes) - 1)[:, None] + np.arange(2))

    @cached_property
    def _edges(self) -> Array:
        return self.points[self.cells[:, 1:]] - self.points[self.cells[:, :1]]

    @cached_property
    def volumes(self) -> Array:
        return np.abs(np.linalg.det(self._edges)) / math.factorial(len(self.axes))

    @cached_property
    def _slopes(self) -> Array:
        """Of the barycentric coordinates: [cell, corner, axis]."""
        rest = np.linalg.inv(self._edges).transpose(0, 2, 1)
        return np.concatenate([-rest.sum(1, keepdims=True), rest], 1)

    def _matrix(self, nodes: Array, entries: Array) -> Any:
        starts = np.arange(0, nodes.size + 1, nodes.shape[1])
        return sparse.csr_array((entries.flatten(), nodes.flatten(), starts), (len(nodes), len(self.points)))

    def _polynomial(self, first: Array, count: int, at: Array) -> dict[str | None, Any]:
        """On a line: through `count` nodes from the `first`."""
        nodes = np.clip(first, 0, len(self.points) - count)[:, None] + np.arange(count)
        offsets = self.points[nodes, 0] - at[:, None]
        span = np.ptp(offsets, axis=1, keepdims=True)
        inverse = np.linalg.inv((offsets / span)[..., None] ** np.arange(count))
        return {None: self._matrix(nodes, inverse[:, 0]), self.axes: self._matrix(nodes, inverse[:, 1] / span)}

    @cached_property
    def nodes(self) -> Rule:
        """With lumped weights, and derivatives recovered from the cells around."""
        around = self._matrix(self.cells, np.repeat(self.volumes, self.cells.shape[1])).T
        total, count = around.sum(1), len(self.points)
        mean = sparse.diags_array(1 / total) @ around
        matrices: dict[str | None, Any] = {
            axis: (mean @ self._matrix(self.cells, self._slopes[..., i])).tocsr() for i, axis in enumerate(self.axes)
        }
        if len(self.axes) == 1 and count > 2:
            matrices = self._polynomial(np.arange(count) - 1, 3, self.points[:, 0])
        return Rule(self.points, total / self.cells.shape[1], matrices | {None: sparse.eye_array(count, format="csr")})

    def rule(self, cells: Array, shares: Array, weights: Array, smooth: bool = False) -> Rule:
        """At barycentric `shares` of cells. It interpolates linearly, or one order or two better if `smooth`."""
        corners = self.cells[cells]
        value = self._matrix(corners, shares)
        points = value @ self.points
        if smooth and len(self.axes) == 1:
            return Rule(points, weights, self._polynomial(cells - 1, min(4, len(self.points)), points[:, 0]))
        matrices: dict[str | None, Any] = {None: value}
        for i, axis in enumerate(self.axes):
            if smooth:
                recovered, reach = self.nodes.matrices[axis], points[:, None, i] - self.points[corners, i]
                matrices[axis] = value @ recovered
                matrices[None] = matrices[None] + self._matrix(corners, shares * reach / 2) @ recovered
            else:
                matrices[axis] = self._matrix(corners, self._slopes[cells, :, i])
        return Rule(points, weights, matrices)

    def inside(self, smooth: bool = False) -> Rule:
        count = self.cells.shape[1]
        cells, shares = np.repeat(np.arange(len(self.cells)), count), np.tile(_gauss(count - 1), (len(self.cells), 1))
        return self.rule(cells, shares, self.volumes[cells] / count, smooth)

    @cached_property
    def _outer_facets(self) -> tuple[Array, Array]:
        """Each as its cell and the corner opposite."""
        count = self.cells.shape[1]
        facets = np.sort(np.concatenate([np.delete(self.cells, corner, 1) for corner in range(count)]), 1)
        order = np.lexsort(facets.T)
        differs = np.r_[True, (np.diff(facets[order], axis=0) != 0).any(1), True]
        corner, cell = np.divmod(order[differs[:-1] & differs[1:]], len(self.cells))
        # At hanging nodes, and in NGSolve's subdivided solids, a facet has a neighbour that does not share its corners.
        slopes, origins = self._slopes[cell], self.points[self.cells[cell, 0]]
        centres = (self.points[self.cells[cell]].sum(1) - self.points[self.cells[cell, corner]]) / (count - 1)
        inward = slopes[np.arange(len(cell)), corner]
        depths = 1 / np.linalg.norm(inward, axis=1)
        inward, outer = inward * depths[:, None], np.ones(len(cell), bool)
        for near in KDTree(centres).query(centres, min(len(cell), 3 * count**2))[1].T:
            shares = np.einsum("fca,fa->fc", slopes[near], centres - origins[near]) + np.eye(count)[0]
            outer &= (shares.min(1) < -0.05) | ((inward * inward[near]).sum(1) > -0.95)
        return cell[outer], corner[outer]

    def boundary(self, smooth: bool = False) -> Rule:
        (cell, corner), dimension = self._outer_facets, len(self.axes)
        table = np.array([np.insert(_gauss(dimension - 1), i, 0, 1) for i in range(dimension + 1)])
        cells, inward = np.repeat(cell, dimension), np.repeat(self._slopes[cell, corner], dimension, 0)
        depths = 1 / np.linalg.norm(inward, axis=1)
        rule = self.rule(cells, table[corner].reshape(len(cells), -1), self.volumes[cells] / depths, smooth)
        return replace(rule, normals=-inward * depths[:, None], depths=depths)

    def around(self, node: int) -> Rule:
        """Dense and smooth, in the cells that touch a node."""
        cells, count = np.flatnonzero((self.cells == node).any(1)), self.cells.shape[1]
        lattice = np.array([each for each in np.ndindex(*[7] * count) if sum(each) == 6]) / 6
        cells, shares = np.repeat(cells, len(lattice)), np.tile(lattice, (len(cells), 1))
        return self.rule(cells, shares, np.ones(len(cells)), smooth=True)

    @cached_property
    def _boxes(self) -> tuple[Array, Array]:
        corners = self.points[self.cells]
        margin = 0.3 * np.ptp(corners, axis=1)
        return corners.min(1) - margin, corners.max(1) + margin

    def locate(self, point: Array) -> tuple[int, Array]:
        """Its cell and shares. A point of a curved boundary may lie a little outside the straight cells."""
        near = np.flatnonzero(((self._boxes[0] <= point) & (point <= self._boxes[1])).all(1))
        rest = np.linalg.solve(
            self._edges[near].transpose(0, 2, 1), (point - self.points[self.cells[near, 0]])[..., None]
        )[..., 0]
        shares = np.c_[1 - rest.sum(1), rest]
        low, high = self.points.min(0), self.points.max(0)
        slack = (1e-6 if len(self.axes) == 1 else 5e-3) * (high - low)
        if not len(near) or shares.min(1).max() < -0.2 or (np.abs(point - point.clip(low, high)) > slack).any():
            where = ", ".join(f"{axis} = {value:g}" for axis, value in zip(self.axes, point, strict=True))
            spans = ", ".join(f"{axis} from {a:g} to {b:g}" for axis, a, b in zip(self.axes, low, high, strict=True))
            raise InputError(f"The point {where} lies outside the mesh, which has {spans}.")
        best = shares.min(1).argmax()
        return int(near[best]), shares[best]

    def at(self, point: Array, smooth: bool = False) -> Rule:
        cell, shares = self.locate(point)
        return self.rule(np.array([cell]), shares[None], np.ones(1), smooth)

    def averaging(self) -> Any:
        """The matrix from values in cells to values at nodes."""
        around = self._matrix(self.cells, np.ones(self.cells.shape)).T
        return sparse.diags_array(1 / around.sum(1)) @ around


def transform(matrices: Sequence[Any], values: Array) -> Array:
    """Applies one matrix along each of the last axes."""
    for axis, matrix in enumerate(matrices, values.ndim - len(matrices)):
        moved = np.moveaxis(values, axis, 0)
        values = np.moveaxis((matrix @ moved.reshape(len(moved), -1)).reshape(-1, *moved.shape[1:]), 0, axis)
    return values


@dataclass(frozen=True)
class Fields:
    meshes: tuple[Mesh, ...]
    """Time comes first, if it is there."""
    nodal: Mapping[str, Array]
    """Indexed by component, if it has any, and then by the node of each mesh."""
    cellwise: Mapping[str, Array] = field(default_factory=dict)

    @property
    def axes(self) -> str:
        return "".join(mesh.axes for mesh in self.meshes)

    @property
    def space(self) -> str:
        return self.axes.removeprefix("t")

    @property
    def times(self) -> Array | None:
        return self.meshes[0].points[:, 0] if "t" in self.axes else None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(mesh.points) for mesh in self.meshes)

    @cached_property
    def box(self) -> dict[str, tuple[float, float]]:
        columns = (column for mesh in self.meshes for column in mesh.points.T)
        return {axis: (float(each.min()), float(each.max())) for axis, each in zip(self.axes, columns, strict=True)}

    def at_nodes(self, name: str) -> Array:
        if name in self.nodal:
            return self.nodal[name].astype(float, copy=False)
        means = [sparse.eye_array(len(m.points)) if m.axes == "t" else m.averaging() for m in self.meshes]
        return transform(means, self.cellwise[name].astype(float))


@dataclass(frozen=True)
class Sample:
    """The product of one rule for each mesh. What it gives is flat: components first, then all its points."""

    meshes: Sequence[Mesh]
    rules: Sequence[Rule]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(rule.weights) for rule in self.rules)

    def pieces(self) -> Iterator["Sample"]:
        """Small enough to hold many arrays of."""
        step = max(1, _AT_ONCE // math.prod(self.shape[1:]))
        for start in range(0, self.shape[0], step):
            yield Sample(self.meshes, [self.rules[0][start : start + step], *self.rules[1:]])

    def _spread(self, index: int, values: Array) -> Array:
        return np.broadcast_to(values.reshape(-1, *[1] * (len(self.rules) - index - 1)), self.shape).ravel()

    @cached_property
    def weights(self) -> Array:
        return reduce(np.multiply.outer, [rule.weights for rule in self.rules]).ravel()

    def coordinate(self, axis: str) -> Array:
        index = next(i for i, mesh in enumerate(self.meshes) if axis in mesh.axes)
        return self._spread(index, self.rules[index].points[:, self.meshes[index].axes.index(axis)])

    @cached_property
    def boundary(self) -> tuple[dict[str, Array], Array] | None:
        """On one: the outward normal by axis, and the depth of the cells."""
        for index, (mesh, rule) in enumerate(zip(self.meshes, self.rules, strict=True)):
            if rule.normals is not None and rule.depths is not None:
                normal = {axis: self._spread(index, rule.normals[:, i]) for i, axis in enumerate(mesh.axes)}
                return normal, self._spread(index, rule.depths)
        return None

    def _matrices(self, along: str | None) -> list[Any]:
        return [rule.matrices.get(along, rule.matrices[None]) for rule in self.rules]

    def of(self, nodal: Array, along: str | None = None) -> Array:
        """A field, or its derivative along an axis."""
        return transform(self._matrices(along), nodal).reshape(*nodal.shape[: -len(self.rules)], -1)

    def against_hats(self, values: Array, along: str | None = None) -> Array:
        """Its integral with each node's basis function, or with the derivative of that."""
        weighted = (values * self.weights).reshape(*values.shape[:-1], *self.shape)
        for index, matrix in reversed(list(enumerate(self._matrices(along)))):
            axis = values.ndim - 1 + index
            weighted = np.moveaxis(transform([matrix.T], np.moveaxis(weighted, axis, -1)), -1, axis)
        return weighted
