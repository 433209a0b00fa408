"""The mesh that the solver takes, and its making from a file's elements."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from simwright.core.errors import InputError

from .elements import FileMesh, is_curved, match_rows
from .facets import find_facets
from .splitting import split


@dataclass(frozen=True)
class SimplexMesh:
    """Straight-sided triangles or tetrahedra. Groups map a name to indices, and may overlap."""

    points: NDArray  # (n, dim), all in use; a mesh that is flat in z has dim 2
    cells: NDArray  # (m, dim + 1), positively oriented
    cell_groups: dict[str, NDArray]
    facets: NDArray  # (k, dim): every exterior facet, oriented outward, then the named interior ones
    exterior: NDArray  # (k,) bool
    facet_groups: dict[str, NDArray]
    notes: list[str]  # where this mesh differs from the file's


def to_simplices(source: FileMesh) -> SimplexMesh:
    points, cells, cell_groups = _cells(source, _coordinates(source))
    facets, exterior, facet_groups, left_out = find_facets(source, points, cells)
    used = np.bincount(cells.ravel(), minlength=len(points)) > 0
    renumber = np.cumsum(used) - 1
    points, cells, facets = points[used], renumber[cells], renumber[facets]

    notes = source.notes + left_out
    if any(is_curved(source.points, block) for block in source.blocks):
        notes.append("Curved second-order elements were straightened: only their corner nodes are used.")
    if (pieces := _pieces(cells, len(points))) > 1:
        notes.append(f"The mesh is in {pieces} pieces that share no nodes, so nothing passes between them.")
    return SimplexMesh(points, cells, cell_groups, facets, exterior, facet_groups, notes)


def _coordinates(source: FileMesh) -> NDArray:
    # The bound also refuses NaN, and keeps products of coordinates from overflowing.
    if (wrong := ~(np.abs(source.points) < 1e50).all(axis=1)).any():
        raise InputError(f"{wrong.sum()} node(s) have NaN or infinite coordinates; export the mesh again.")
    dim = source.blocks[0].shape.dim
    if dim == 2:
        extent = np.ptp(source.points[np.concatenate([block.corners.ravel() for block in source.blocks])], axis=0)
        if extent[2] > 1e-9 * extent.max():
            raise InputError(
                "it is a surface mesh in 3D. Mesh the volume (in Gmsh, also put it in a Physical Volume), "
                "or lay a 2D mesh in the x-y plane."
            )
    return source.points[:, :dim]


def _cells(source: FileMesh, points: NDArray) -> tuple[NDArray, NDArray, dict[str, NDArray]]:
    """Split shape by shape. Repeated elements become one: Gmsh 2.2 writes an element once for each of its groups."""
    shapes = list(dict.fromkeys(block.shape for block in source.blocks))
    kinds = np.repeat([shapes.index(b.shape) for b in source.blocks], [len(b.nodes) for b in source.blocks])
    merged = np.empty(len(kinds), dtype=int)
    cells, parents = [], []
    for kind, shape in enumerate(shapes):
        elements = np.flatnonzero(kinds == kind)
        corners = np.vstack([block.corners for block in source.blocks if block.shape is shape])
        first, numbers = match_rows(corners)
        merged[elements] = elements[first[numbers]]
        first = np.sort(first)
        points, simplices, owners = split(points, shape, corners[first])
        cells.append(simplices)
        parents.append(elements[first[owners]])
    parent = np.concatenate(parents)
    groups = {
        name: np.flatnonzero(np.isin(parent, merged[members]))
        for name, members in source.element_sets.items()
        if len(members)
    }
    return points, np.vstack(cells), groups


def _pieces(cells: NDArray, size: int) -> int:
    links = np.repeat(cells[:, 0], cells.shape[1] - 1), cells[:, 1:].ravel()
    return int(connected_components(coo_array((np.ones(len(links[0])), links), (size, size)), directed=False)[0])
