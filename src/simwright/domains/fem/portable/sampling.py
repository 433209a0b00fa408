"""A solution at any points of its mesh. All ranks know all its coefficients, and share out the larger tasks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from .part import MeshedPart, Zone
from .simplex import Array, barycentric, inside, on_faces, rule

_CHUNK = 20_000  # points that are evaluated at once


@dataclass(frozen=True)
class Points:
    """Barycentric `weights` are (1 or cells, points, corners). Whatever is found there is (cells, points, ...)."""

    space: "Sampler"
    cells: Array
    weights: Array
    faces: Array | None = None

    @cached_property
    def _shape(self) -> Array:
        return self.space.shape_basis(self.weights) @ self.space.nodes[self.space.cell_nodes[self.cells]]

    @property
    def x(self) -> Array:
        return self._shape[0]

    @cached_property
    def jacobian(self) -> Array:
        """One for each cell, if they are straight."""
        return np.moveaxis(self._shape[1:] if self.space.curve_order > 1 else self._shape[1:, :, :1], 0, -1)

    @cached_property
    def inverse(self) -> Array:
        return np.linalg.inv(self.jacobian)

    @cached_property
    def _inward(self) -> Array:
        """The gradient of the barycentric coordinate that is zero on the face."""
        slopes = np.concatenate([-self.inverse.sum(axis=2, keepdims=True), self.inverse], axis=2)
        return slopes[np.arange(len(self.cells)), :, self.faces]

    @property
    def normal(self) -> Array:
        if self.faces is None:
            raise ValueError("the normal exists only on a boundary")
        return -self._inward / np.linalg.norm(self._inward, axis=-1, keepdims=True)

    @property
    def stretch(self) -> Array:
        """The measure of the cell or face over that of the reference one."""
        volume = abs(np.linalg.det(self.jacobian))
        return volume if self.faces is None else volume * np.linalg.norm(self._inward, axis=-1)

    @cached_property
    def _basis(self) -> Array:
        return self.space.basis(self.weights)

    def field(self, coefficients: Array) -> Array:
        return self._basis[0] @ coefficients[self.space.cell_dofs[self.cells]]

    def gradient(self, coefficients: Array) -> Array:
        return np.moveaxis(self._basis[1:] @ coefficients[self.space.cell_dofs[self.cells]], 0, -1) @ self.inverse

    def __call__(self, quantity: Any) -> Array:
        values = self.space.evaluate(quantity, self)
        return np.broadcast_to(values, (len(self.cells), self.weights.shape[1], *values.shape[2:]))

    def scalar(self, quantity: Any) -> Array:
        """A vector stands for its magnitude."""
        values = self(quantity)
        return values if values.ndim == 2 else np.linalg.norm(values.reshape(*values.shape[:2], -1), axis=2)


class Sampler(ABC):
    """Lagrange elements on one mesh. Coefficients have a row for each node, and a column for each component."""

    part: MeshedPart
    comm: Any
    order: int
    curve_order: int
    nodes: Array
    cell_nodes: Array
    """Those of the geometry."""
    cell_dofs: Array
    weight: Any
    """The quantity that turns the mesh's measure into the body's."""

    @abstractmethod
    def basis(self, weights: Array) -> Array:
        """Values and then reference derivatives along a new first axis, with the functions along the last."""

    @abstractmethod
    def shape_basis(self, weights: Array) -> Array: ...

    @abstractmethod
    def evaluate(self, quantity: Any, points: Points) -> Array: ...

    def sample(self, read: Callable[[Points], Any], cells: Array, weights: Array, faces: Array | None = None) -> Array:
        """What `read` gives for these points, chunk by chunk, joined along its first axis."""
        size = max(_CHUNK // weights.shape[1], 1)
        chunks = [slice(start, start + size) for start in range(0, max(len(cells), 1), size)]
        rank, ranks = (self.comm.rank, self.comm.size) if len(chunks) > 1 else (0, 1)
        with np.errstate(all="ignore"):
            own = [
                read(Points(self, cells[c], weights[c] if len(weights) > 1 else weights, _some(faces, c)))
                for c in chunks[len(chunks) * rank // ranks : len(chunks) * (rank + 1) // ranks]
            ]
        return np.concatenate(list(chain(*self.comm.allgather(own))) if ranks > 1 else own)

    def dimension_of(self, zone: Zone) -> int:
        return self.part.mesh.dimension - (zone.faces is not None)

    def over(self, zone: Zone, weights: Array, read: Callable[[Points], Any]) -> Array:
        """At the same points of each cell or face."""
        spread = weights[None] if zone.faces is None else on_faces(weights, zone.faces)
        return self.sample(read, zone.cells, spread, zone.faces)

    def integrate(self, zone: Zone, read: Callable[[Points], Sequence[Any]], degree: int = 0, body: bool = True) -> Any:
        """Several integrals, over the body or else over the mesh."""
        places, shares = rule(self.dimension_of(zone), degree or 2 * self.order + 2 * (self.order > 1))

        def sums(at: Points) -> list[list[float]]:
            measure = at.stretch * shares * (at(self.weight) if body else 1)
            return [[(measure * integrand).sum() for integrand in read(at)]]

        return self.over(zone, places, sums).sum(axis=0).tolist()

    def quadrature(self, degree: int, most: int) -> tuple[Zone, Array, Array]:
        """Cells, points in them and weights that span the mesh, thinned to about `most` points."""
        count = len(self.part.mesh)
        places, shares = rule(self.part.mesh.dimension, degree if count < 10 * most else 0)
        zone = Zone(np.arange(0, count, 1 + count * len(shares) // most))
        return zone, places, self.over(zone, places, lambda at: at.stretch * shares)

    def locate(self, places: Array) -> tuple[Array, Array, Array]:
        """For each point the nearest cell, the barycentric coordinates in it, and how far from it the point lies."""
        from scipy.spatial import KDTree

        mesh, tree = self.part.mesh, KDTree(places)
        centres = mesh.vertices[mesh.corners].mean(axis=1)
        near = np.flatnonzero(tree.query(centres, distance_upper_bound=mesh.sizes.max())[0] < mesh.sizes)
        lists = tree.query_ball_point(centres[near], mesh.sizes[near])
        cells, which = near.repeat([len(each) for each in lists]), np.fromiter(chain(*lists), int)
        corners = mesh.vertices[mesh.corners[cells]]
        sides, reach = (corners[:, 1:] - corners[:, :1]).swapaxes(1, 2), places[which] - corners[:, 0]
        guess = barycentric(np.linalg.solve(sides, reach[..., None])[..., 0])
        # A curved cell may bulge well beyond its corners.
        likely = guess.min(axis=1) > np.where(mesh.roots[cells] < 0, -0.1, -1)
        cells, which, weights = cells[likely], which[likely], inside(guess[likely])[:, None]
        found = np.zeros(len(places), int), np.zeros((len(places), mesh.dimension + 1)), np.full(len(places), np.inf)
        if not len(cells):
            return found
        for _ in range(8 * (self.curve_order > 1)):
            both = self.sample(lambda at: np.concatenate([at.x[:, :, None], at.inverse], 2), cells, weights)[:, 0]
            step = (both[:, 1:] @ (places[which] - both[:, 0])[..., None])[..., 0]
            weights = inside(barycentric(weights[..., 1:] + step[:, None]))
        gaps = np.linalg.norm(self.sample(lambda at: at.x, cells, weights)[:, 0] - places[which], axis=1)
        ranked = np.lexsort((gaps.clip(1e-13 * self.part.extent), which))
        best = ranked[np.unique(which[ranked], return_index=True)[1]]
        for result, values in zip(found, (cells, weights[:, 0], gaps), strict=True):
            result[which[best]] = values[best]
        return found


def _some(items: Array | None, chunk: slice) -> Array | None:
    return None if items is None else items[chunk]
