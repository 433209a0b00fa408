"""Mullins's law on patches of grain faces: a face moves at its curvature times the reduced mobility.

In 2D the law integrates to a count of sides. In 3D it does not, so curvature and motion are measured where they are.
"""

from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from simwright.domains.phase_field.problems.grain_growth.history import Floats, Picture

_PROBES = 150
_SHARPEST = 0.2  # curvature x interface width, beyond which a quadratic fits a patch badly
_FITTED, _CLEAR = 1.3, 2.0  # in interface widths: the patch's radius, and the distance kept from a third grain


def probe_faces(before: Picture, after: Picture, width: float, periodic: bool) -> tuple[Floats, Floats]:
    """The curvature of each of a seeded sample of patches, and how far it moved toward its centre of curvature."""
    shape = np.array(before.labels.shape)
    places = np.random.default_rng(0).integers(0, shape, (200_000, len(shape)))
    places = places[before.squares[tuple(places.T)] < 0.55][: 10 * _PROBES]
    reach = np.ceil(_CLEAR * width / before.spacing).astype(int)
    offsets = np.indices(2 * reach + 1).reshape(len(shape), -1).T - reach
    distance = np.linalg.norm(offsets * before.spacing, axis=1)
    offsets, near = offsets[distance <= _CLEAR * width], distance[distance <= _CLEAR * width] <= _FITTED * width
    points = offsets[near] * before.spacing

    found = []
    for place in places:
        index = place + offsets
        # A closed wall is a mirror.
        index = index % shape if periodic else np.minimum(abs(index + 0.5) - 0.5, 2 * shape - 1 - index).astype(int)
        cells = np.ravel_multi_index(index.T, tuple(shape), mode="clip")
        labels = np.stack([picture.labels.take(cells) for picture in (before, after)])
        low, high = labels.min(), labels.max()
        if low == high or ((labels != low) & (labels != high)).any():
            continue
        squares = np.stack([picture.squares.take(cells[near]) for picture in (before, after)])
        if patch := _measure(points, labels[:, near] == low, squares, width):
            found.append(patch)
        if len(found) == _PROBES:
            break
    curvature, moved = np.array(found).reshape(-1, 2).T
    return curvature, moved


def _measure(points: Floats, inside: NDArray[np.bool_], squares: NDArray, width: float) -> tuple[float, float] | None:
    """Fit the signed distance to the face, which the profile gives where it is steep, by a quadratic at both times."""
    pairs = list(combinations_with_replacement(range(points.shape[1]), 2))
    basis = np.column_stack([np.ones(len(points)), points, *(points[:, i] * points[:, j] for i, j in pairs)])
    steep = (squares > 0.54) & (squares < 0.93)
    fits, curvatures, slopes = [], [], []
    for band, side, square in zip(steep, inside, squares, strict=True):
        if min((band & side).sum(), (band & ~side).sum()) < 2 * basis.shape[1]:
            return None
        outward = np.where(side[band], -1, 1) * width / 2 * np.arctanh(np.sqrt(2 * square[band] - 1))
        fit = np.linalg.lstsq(basis[band], outward)[0]
        hessian = np.zeros((points.shape[1],) * 2)
        hessian[tuple(zip(*pairs, strict=True))] = fit[-len(pairs) :]
        hessian += hessian.T
        gradient = fit[1 : 1 + points.shape[1]]
        slope = np.linalg.norm(gradient)
        across = np.eye(len(gradient)) - np.outer(gradient, gradient) / slope**2
        bending = across @ hessian @ across / slope
        # A saddle bends much but has little mean curvature, which the fit then gets wrong.
        if np.linalg.norm(bending) * width > _SHARPEST:
            return None
        fits.append(fit)
        slopes.append(slope)
        curvatures.append(np.trace(bending))
    moved = (basis[steep.any(axis=0)] @ (fits[1] / slopes[1] - fits[0] / slopes[0])).mean()
    return float(np.mean(curvatures)), float(moved)
