"""Element shapes, and a mesh as its file gives it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Shape:
    """Faces are listed in Abaqus order (S1, S2, ...). Those of a solid turn anticlockwise as seen from inside."""

    dim: int
    corners: int
    faces: tuple[tuple[int, ...], ...]

    @property
    def edges(self) -> list[tuple[int, int]]:
        pairs = (pair for face in self.faces for pair in zip(face, face[1:] + face[:1], strict=True))
        return sorted({(min(pair), max(pair)) for pair in pairs})


LINE = Shape(1, 2, ())
TRIANGLE = Shape(2, 3, ((0, 1), (1, 2), (2, 0)))
QUADRILATERAL = Shape(2, 4, ((0, 1), (1, 2), (2, 3), (3, 0)))
TETRAHEDRON = Shape(3, 4, ((0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)))
PYRAMID = Shape(3, 5, ((0, 1, 2, 3), (0, 4, 1), (1, 4, 2), (2, 4, 3), (3, 4, 0)))
WEDGE = Shape(3, 6, ((0, 1, 2), (3, 5, 4), (0, 3, 4, 1), (1, 4, 5, 2), (2, 5, 3, 0)))
HEXAHEDRON = Shape(3, 8, ((0, 1, 2, 3), (4, 7, 6, 5), (0, 4, 5, 1), (1, 5, 6, 2), (2, 6, 7, 3), (3, 7, 4, 0)))


@dataclass(frozen=True)
class Block:
    """Elements of one type. Each row holds point indices: the corners, then any mid-edge nodes, then the rest."""

    shape: Shape
    nodes: NDArray

    @property
    def corners(self) -> NDArray:
        return self.nodes[:, : self.shape.corners]


@dataclass
class FileMesh:
    """Points are (n, 3). Element sets count through the blocks in order, and face sets hold rows of corner points."""

    points: NDArray
    blocks: list[Block]
    element_sets: dict[str, NDArray] = field(default_factory=dict)
    face_sets: dict[str, list[NDArray]] = field(default_factory=dict)
    node_sets: dict[str, NDArray] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def is_curved(points: NDArray, block: Block) -> bool:
    """Whether a mid-edge node is off its chord by over 0.1% of the chord, which allows for rounded coordinates.

    The formats order these nodes differently, so each is compared with every edge of its element.
    """
    edges = block.shape.edges
    for column in block.nodes[:, block.shape.corners :][:, : len(edges)].T:
        off = np.arange(len(column))
        for a, b in edges:
            start = points[block.nodes[off, a]]
            chord = points[block.nodes[off, b]] - start
            area = np.linalg.norm(np.cross(points[column[off]] - start, chord), axis=1)
            off = off[area > 1e-3 * (chord**2).sum(axis=1)]
        if len(off):
            return True
    return False


def match_rows(rows: NDArray) -> tuple[NDArray, NDArray]:
    """The first row of each distinct set of points, and for every row the number of its set."""
    keys = np.sort(rows, axis=1)
    order = np.lexsort(keys.T)
    keys = keys[order]
    new = np.ones(len(rows), dtype=bool)
    new[1:] = (keys[1:] != keys[:-1]).any(axis=1)
    numbers = np.empty(len(rows), dtype=int)
    numbers[order] = np.cumsum(new) - 1
    return order[new], numbers


def place(points: NDArray) -> str:
    """The centre of some points, for a message."""
    return "(" + ", ".join(f"{x:.6g}" for x in points.mean(axis=0)) + ")"
