"""The boundary of a simplex mesh, and the facets that a file names."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from simwright.core.errors import InputError

from .elements import FileMesh, match_rows, place
from .splitting import distinct, from_lowest, split_faces

OUTWARD = {2: [[0, 1], [1, 2], [2, 0]], 3: [[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]]}


def find_facets(
    source: FileMesh, points: NDArray, cells: NDArray
) -> tuple[NDArray, NDArray, dict[str, NDArray], list[str]]:
    """Exterior then named interior facets, which of them are exterior, their groups, and notes on what was left out."""
    dim = points.shape[1]
    sides = cells[:, OUTWARD[dim]].reshape(-1, dim)
    named = {name: _simplices(faces, dim) for name, faces in source.face_sets.items()}
    rows = np.vstack([sides, *named.values()])
    first, numbers = match_rows(rows)
    own, *wanted = np.split(numbers, np.cumsum([len(sides), *map(len, named.values())])[:-1])
    uses = np.bincount(own, minlength=len(first))
    _refuse_overlaps(points, sides, own, uses)

    outer = np.flatnonzero(uses == 1)
    inner = np.unique(numbers[len(sides) :])
    kept = np.concatenate([outer, inner[uses[inner] == 2]])
    facets = rows[first[kept]]
    boundary = facets[: len(outer)]
    if dim == 3:
        _refuse_crossed_faces(source, points, boundary)
    index = np.full(len(first), -1)
    index[kept] = np.arange(len(kept))

    groups, notes = {}, []
    for name, members in zip(named, wanted, strict=True):
        found = index[members]
        if (found < 0).any():
            notes.append(f"{(found < 0).sum()} of the {len(found)} facets of '{name}' lie on no cell and are left out.")
        if (found >= 0).any():
            groups[name] = np.unique(found[found >= 0])
    for name, nodes in source.node_sets.items():
        covered = np.flatnonzero(np.isin(boundary, nodes).all(axis=1))
        if name in groups:
            if not np.array_equal(covered, groups[name]):
                notes.append(f"'{name}' names both a surface and a different node set; the surface is used.")
        elif len(covered):
            groups[name] = covered
        else:
            notes.append(f"The node set '{name}' covers no boundary facet and is left out.")
    return facets, np.arange(len(kept)) < len(outer), groups, notes


def _simplices(faces: list[NDArray], dim: int) -> NDArray:
    parts = np.vstack([split_faces(rows).reshape(-1, dim) for rows in faces])
    return parts[distinct(parts)]


def _refuse_overlaps(points: NDArray, sides: NDArray, numbers: NDArray, uses: NDArray) -> None:
    """Neighbours lie on opposite sides of their common facet, so they list it with opposite parity."""
    parity = np.prod([np.sign(b - a) for a, b in combinations(sides.T, 2)], axis=0)
    wrong = (uses > 2) | (np.abs(np.bincount(numbers, parity, len(uses))) > 1)
    if wrong.any():
        where = place(points[sides[wrong[numbers]][0]])
        raise InputError(f"elements overlap or are folded over at {where}; check their nodes or mesh again.")


def _refuse_crossed_faces(source: FileMesh, points: NDArray, boundary: NDArray) -> None:
    """Two triangles set against a quadrilateral along its other diagonal would be read as a crack."""
    edges = np.sort(boundary[:, OUTWARD[2]], axis=2) @ [len(points), 1]
    quads = [block.corners[:, face] for block in source.blocks for face in block.shape.faces if len(face) == 4]
    if quads:
        faces = from_lowest(np.vstack(quads))
        crossed = distinct(faces) & np.isin(np.sort(faces[:, 1::2], axis=1) @ [len(points), 1], edges)
        if crossed.any():
            raise InputError(
                f"a quadrilateral face meets triangular ones at {place(points[faces[crossed][0]])}; "
                "join such elements with pyramids, or mesh with tetrahedra alone."
            )
