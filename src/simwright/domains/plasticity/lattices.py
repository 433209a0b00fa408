"""Slip and twin systems, generated from one of each family by the lattice's symmetry."""

from functools import cache
from itertools import permutations, product

import numpy as np

from simwright.domains.plasticity.case import Array, Lattice

# Direction and plane. A twin's direction has the sense in which it shears.
FAMILIES: dict[Lattice, dict[str, tuple[tuple[int, ...], tuple[int, ...]]]] = {
    "fcc": {"octahedral": ((0, 1, -1), (1, 1, 1)), "twin": ((-2, 1, 1), (1, 1, 1))},
    "bcc": {
        "110": ((1, -1, 1), (0, 1, 1)),
        "112": ((-1, 1, 1), (2, 1, 1)),
        "123": ((1, 1, -1), (1, 2, 3)),
        "twin": ((-1, 1, 1), (2, 1, 1)),
    },
    "hcp": {
        "basal": ((2, -1, -1, 0), (0, 0, 0, 1)),
        "prismatic": ((2, -1, -1, 0), (0, 1, -1, 0)),
        "pyramidal_a": ((-1, 2, -1, 0), (1, 0, -1, 1)),
        "pyramidal_ca1": ((-2, 1, 1, 3), (1, 0, -1, 1)),
        "pyramidal_ca": ((-1, -1, 2, 3), (1, 1, -2, 2)),
        "twin": ((-1, 0, 1, 1), (1, 0, -1, 2)),
    },
}


@cache
def symmetry(lattice: Lattice) -> Array:
    """The proper rotations that leave it as it is."""
    if lattice == "hcp":
        turns = [(np.cos(angle), np.sin(angle)) for angle in np.arange(6) * np.pi / 3]
        return np.array([[[c, -s * f, 0], [s, c * f, 0], [0, 0, f]] for f in (1, -1) for c, s in turns])
    signed = [
        np.eye(3)[list(order)] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)
    ]
    return np.array([matrix for matrix in signed if np.linalg.det(matrix) > 0])


def unit_vector(indices: tuple[int, ...], is_plane: bool, c_over_a: float | None = None) -> Array:
    """Of a direction or a plane's normal: three cubic indices, or four hexagonal ones."""
    vector = np.array(indices, float)
    if len(indices) == 4:
        h, k, _, last = indices
        assert c_over_a
        vector = np.array([h, (h + 2 * k) / 3**0.5, last / c_over_a if is_plane else last * c_over_a / 1.5])
    return vector / np.linalg.norm(vector)


def systems(lattice: Lattice, family: str, c_over_a: float | None = None) -> tuple[Array, Array]:
    """Directions and normals. Slip goes both ways, so each of its systems is listed once."""
    direction, plane = FAMILIES[lattice][family]
    directions = symmetry(lattice) @ unit_vector(direction, False, c_over_a)
    normals = symmetry(lattice) @ unit_vector(plane, True, c_over_a)
    overlap = (directions @ directions.T) * (normals @ normals.T)
    first = ~np.tril((overlap if family == "twin" else abs(overlap)) > 1 - 1e-9, -1).any(axis=1)
    return directions[first], normals[first]


def stiffness(c11: float, c12: float, c44: float, c13: float | None = None, c33: float | None = None) -> Array:
    """Cubic, or with c13 and c33 hexagonal."""
    matrix = np.diag([c11, c11, c33 or c11, c44, c44, c44 if c33 is None else (c11 - c12) / 2]).astype(float)
    matrix[0, 1] = matrix[1, 0] = c12
    matrix[:2, 2] = matrix[2, :2] = c12 if c13 is None else c13
    return matrix
