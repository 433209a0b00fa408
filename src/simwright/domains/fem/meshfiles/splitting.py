"""Conforming subdivision of elements into triangles and tetrahedra.

Every quadrilateral face is cut through its lowest-numbered point, so the two elements that share it agree. A solid is
then the cone from its own lowest-numbered point over those triangles (a pulling triangulation).
"""

import numpy as np
from numpy.typing import NDArray

from simwright.core.errors import InputError

from .elements import QUADRILATERAL, Shape, place

FLAT = 1e-12  # a determinant below this share of the element's extent to the power dim is rounding error


def determinants(points: NDArray, simplices: NDArray) -> NDArray:
    """Signed sizes times dim!, for simplices along the last axis."""
    return np.linalg.det(points[simplices[..., 1:]] - points[simplices[..., :1]])


def distinct(simplices: NDArray) -> NDArray:
    """False for the simplices that repeat a point, as parts of a collapsed brick do."""
    return np.diff(np.sort(simplices, axis=-1), axis=-1).min(axis=-1) > 0


def from_lowest(quadrilaterals: NDArray) -> NDArray:
    return np.take_along_axis(quadrilaterals, (quadrilaterals.argmin(axis=1)[:, None] + np.arange(4)) % 4, axis=1)


def split_faces(faces: NDArray) -> NDArray:
    """Edges, triangles or quadrilaterals as (faces, parts, points of a part)."""
    return from_lowest(faces)[:, [[0, 1, 2], [0, 2, 3]]] if faces.shape[1] == 4 else faces[:, None]


def split(points: NDArray, shape: Shape, corners: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The points (with any new ones last), positively oriented simplices, and the element each one came from."""
    floor = FLAT * np.ptp(points[corners], axis=1).max(axis=1) ** shape.dim
    elements = np.arange(len(corners))
    if shape.corners == shape.dim + 1:
        parts = corners[:, None]
    elif shape is QUADRILATERAL:
        parts = _halves(points, corners)
    else:
        parts = _cones(shape, corners, corners.min(axis=1))
    cells, parents, failed = _orient(points, parts, floor)
    if failed.any() and shape.dim == 3 and shape.corners > 4:
        # A warped solid may not see all its faces from a corner. Cutting from its centre leaves the faces as they were.
        elements = elements[failed]
        parts = _cones(shape, corners[elements], len(points) + np.arange(len(elements)))
        points = np.vstack([points, points[corners[elements]].mean(axis=1)])
        more, owners, failed = _orient(points, parts, floor[elements])
        cells, parents = np.vstack([cells, more]), np.concatenate([parents, elements[owners]])
    if failed.any():
        raise InputError(
            f"{failed.sum()} element(s) have zero size or are twisted, the first at "
            f"{place(points[corners[elements[failed][0]]])}; check their nodes or mesh again."
        )
    return points, cells, parents


def _halves(points: NDArray, corners: NDArray) -> NDArray:
    """In a plane either diagonal conforms. The more even cut is also the one that stays inside a dart."""
    one, other = corners[:, [[0, 1, 2], [0, 2, 3]]], corners[:, [[0, 1, 3], [1, 2, 3]]]
    better = determinants(points, other).prod(axis=1) > determinants(points, one).prod(axis=1) * (1 + 1e-9)
    return np.where(better[:, None, None], other, one)


def _cones(shape: Shape, corners: NDArray, apex: NDArray) -> NDArray:
    bases = np.concatenate([split_faces(corners[:, face]) for face in shape.faces], axis=1)
    return np.dstack([bases, np.broadcast_to(apex[:, None], bases.shape[:2])])


def _orient(points: NDArray, parts: NDArray, floor: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The simplices and parents of the elements whose parts all turn one way, and a mask of the other elements."""
    real = distinct(parts)
    sizes = np.zeros(real.shape)
    sizes[real] = determinants(points, parts[real])
    sign = np.sign(sizes.sum(axis=1))
    failed = (real & (sizes * sign[:, None] <= floor[:, None])).any(axis=1) | (sign == 0)
    real &= ~failed[:, None]
    cells, parents = parts[real], np.nonzero(real)[0]
    mirrored = sign[parents] < 0
    cells[mirrored, :2] = cells[mirrored, 1::-1]
    return cells, parents, failed
