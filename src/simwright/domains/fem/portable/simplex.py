"""Points and polynomials on the reference simplex. Points are barycentric: their last axis adds up to one."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .readings import lattice

Array = NDArray[Any]


def barycentric(points: Array) -> Array:
    """From reference coordinates, in which corner 0 is the origin."""
    return np.concatenate([1 - points.sum(axis=-1, keepdims=True), points], axis=-1)


@cache
def even(dimension: int, divisions: int) -> Array:
    return barycentric(lattice(dimension, divisions))


def inside(weights: Array) -> Array:
    """The same points, with those that lie outside moved onto the rim."""
    kept = weights.clip(0)
    return kept / kept.sum(axis=-1, keepdims=True)


@cache
def rule(dimension: int, degree: int) -> tuple[Array, Array]:
    """Stroud's conical product of Gauss-Jacobi rules: points and weights."""
    from scipy.special import roots_jacobi

    points, weights = np.ones((1, 1)), np.ones(1)
    for power in range(dimension):
        roots, shares = roots_jacobi(degree // 2 + 1, power, 0)
        points = np.array([[*(1 - s) * point, s] for point, s in product(points, (roots + 1) / 2)])
        weights = np.outer(weights, shares / 2 ** (power + 1)).ravel()
    return points, weights


def on_faces(weights: Array, faces: Array) -> Array:
    """Points of a face as points of its cell, for each of these faces. Face k lies opposite corner k."""
    return np.array([np.insert(weights, k, 0, axis=1) for k in range(weights.shape[1] + 1)])[faces]


def lagrange(degree: int, weights: Array) -> Array:
    """The polynomials that are one at each point of `even` in turn, by Silvester's product, along a new last axis."""
    factors = (degree * weights[..., None] - np.arange(degree)) / np.arange(1, degree + 1)
    products = np.concatenate([np.ones((*weights.shape, 1)), factors.cumprod(axis=-1)], axis=-1)
    powers = np.rint(degree * even(weights.shape[-1] - 1, degree)).astype(int)
    values = products[..., 0, powers[:, 0]]
    for corner in range(1, weights.shape[-1]):
        values = values * products[..., corner, powers[:, corner]]
    return values
