"""A mesh of curved simplices, as Simwright hands it over, and its refinement.

Every MPI rank holds all of it and refines it alike, so that no result depends on how it is then shared out.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from .simplex import Array, lagrange

_SHIFT = 32  # an edge is one integer: its lower vertex, shifted, plus its higher one


@dataclass(frozen=True)
class Cells:
    vertices: Array
    corners: Array
    regions: Array
    patches: Array
    """For each cell and corner, the boundary patch of the opposite face, or -1. An interface is on one side only."""
    degree: int
    shapes: Array
    """For each curved cell of the first mesh, where the points of `even(dimension, degree)` lie."""
    roots: Array
    """For each cell, the one of those that it lies in, or -1."""
    within: Array
    """For each cell and corner, its barycentric coordinates there."""

    @classmethod
    def first(cls, vertices: Array, corners: Array, degree: int, curved: Array, **rest: Array) -> "Cells":
        roots, width = np.full(len(corners), -1), corners.shape[1]
        roots[curved] = np.arange(len(curved))
        within = np.broadcast_to(np.eye(width), (len(corners), width, width))
        return cls(vertices, corners.astype(np.int64), degree=int(degree), roots=roots, within=within, **rest)

    def __len__(self) -> int:
        return len(self.corners)

    @property
    def dimension(self) -> int:
        return int(self.vertices.shape[1])

    @cached_property
    def sizes(self) -> Array:
        """The longest edge of each cell."""
        ends = combinations(self.corners.T, 2)
        return np.max([np.linalg.norm(self.vertices[a] - self.vertices[b], axis=1) for a, b in ends], axis=0)

    def positions(self, weights: Array) -> Array:
        """Of the same barycentric points in every cell, on the true shape."""
        points, curved = weights @ self.vertices[self.corners], np.flatnonzero(self.roots >= 0)
        for some in np.array_split(curved, 1 + len(curved) * len(weights) // 20_000):
            points[some] = lagrange(self.degree, weights @ self.within[some]) @ self.shapes[self.roots[some]]
        return points

    def nodes(self, weights: Array, shares: Array) -> tuple[Array, Array]:
        """These points, each once, and every cell's numbers for them. `shares` are their whole lattice coordinates."""
        if (degree := shares.max()) == 1:
            return self.vertices, self.corners[:, weights.argmax(axis=1)]
        keys = np.sort(np.where(shares, self.corners[:, None] * (degree + 1) + shares, 0), axis=2)
        _, first, numbers = np.unique(keys.reshape(-1, keys.shape[2]), True, True, axis=0)
        return self.positions(weights).reshape(-1, self.dimension)[first], numbers.reshape(len(self), -1)

    def outline(self) -> Array:
        """Pairs of vertices: boundaries and interfaces in 2D, and in 3D the seams between curved patches."""
        cells, faces = np.nonzero(self.patches >= 0)
        sides = self.corners[cells][np.arange(self.dimension + 1) != faces[:, None]].reshape(len(cells), -1)
        if self.dimension == 2:
            return sides
        if self.dimension == 1 or not len(self.shapes):
            return np.empty((0, 2), int)
        edges, counts = np.unique(
            np.unique(np.column_stack([_edges(sides).ravel(), self.patches[cells, faces].repeat(3)]), axis=0)[:, 0],
            return_counts=True,
        )
        return np.column_stack(np.divmod(edges[counts > 1], 1 << _SHIFT))

    def split(self, marked: Array) -> "Cells":
        """Halve all edges of the marked cells, and the longest edge of any cell that this touches.

        Each cell is cut along its longest marked edge first. Neighbours agree on that order, so no node hangs.
        """
        edges, own = np.unique(_edges(self.corners), return_inverse=True)
        own, ends = own.reshape(len(self), -1), np.divmod(edges, 1 << _SHIFT)
        lengths = np.linalg.norm(self.vertices[ends[0]] - self.vertices[ends[1]], axis=1)
        rank = np.argsort(np.argsort(lengths.astype(np.float32), kind="stable"))
        longest, cut = own[np.arange(len(self)), rank[own].argmax(axis=1)], np.zeros(len(edges), bool)
        cut[own[marked]] = True
        while not cut[needed := longest[cut[own].any(axis=1)]].all():
            cut[needed] = True
        edges, rank = edges[cut], rank[cut]
        middles = (self.vertices[ends[0][cut]] + self.vertices[ends[1][cut]]) / 2
        mesh = replace(self, vertices=np.vstack([self.vertices, middles]))
        while len(edges):
            keys = _edges(mesh.corners)
            found = np.searchsorted(edges, keys).clip(max=len(edges) - 1)
            urgency = np.where(edges[found] == keys, rank[found], -1)
            cells = np.flatnonzero(urgency.max(axis=1) >= 0)
            if not len(cells):
                break
            which = urgency[cells].argmax(axis=1)
            mesh = mesh._bisected(cells, which, len(self.vertices) + found[cells, which])
        curved = mesh.roots >= 0
        mesh.vertices[mesh.corners[curved]] = mesh.positions(np.eye(self.dimension + 1))[curved]
        return mesh

    def _bisected(self, cells: Array, edges: Array, middles: Array) -> "Cells":
        """Each of these cells keeps one half, and the other half is appended."""
        parents = np.concatenate([np.arange(len(self)), cells])
        corners, patches, within = self.corners[parents], self.patches[parents], self.within[parents]
        a, b = np.array(list(combinations(range(self.dimension + 1), 2)))[edges].T
        between = (self.within[cells, a] + self.within[cells, b]) / 2
        for half, moved, kept in ((cells, a, b), (len(self) + np.arange(len(cells)), b, a)):
            corners[half, moved], within[half, moved], patches[half, kept] = middles, between, -1
        inherited = {"regions": self.regions[parents], "roots": self.roots[parents]}
        return replace(self, corners=corners, patches=patches, within=within, **inherited)


def _edges(corners: Array) -> Array:
    pairs = combinations(corners.T, 2)
    return np.column_stack([(np.minimum(a, b) << _SHIFT) + np.maximum(a, b) for a, b in pairs])
