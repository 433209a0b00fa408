"""Which lattice and families a list of slip and twin systems belongs to."""

import numpy as np

from simwright.domains.plasticity.case import Array, Lattice
from simwright.domains.plasticity.lattices import FAMILIES, systems

_IDEAL = (8 / 3) ** 0.5
_SLOPES = (1, 2 / 3**0.5, 1 / 3**0.5)  # of the planes {11-22}, {10-11} and {10-12}, over c/a


def overlap(first: tuple[Array, Array], second: tuple[Array, Array]) -> Array:
    """Of each pair of systems (directions, normals): 1 for the same one, and -1 for its reverse."""
    return (first[0] @ second[0].T) * (first[1] @ second[1].T)


def _named(own: tuple[Array, Array], twins: int, lattice: Lattice, c_over_a: float | None) -> list[str]:
    names = np.full(len(own[0]), "other", object)
    is_twin = np.arange(len(names)) >= len(names) - twins
    for family in FAMILIES[lattice]:
        # Files carry as few as three digits.
        fits = abs(overlap(own, systems(lattice, family, c_over_a or _IDEAL))).max(axis=1) > 1 - 2e-5
        names[fits & (is_twin == (family == "twin"))] = family
    return list(names)


def identify(directions: Array, normals: Array, twins: int) -> tuple[Lattice, tuple[str, ...], float | None] | None:
    """The lattice that explains most of them, their families, and c/a where an inclined plane shows it."""
    inclined = normals[abs(normals[:, 2]) > 0.01]
    ratios = np.outer(np.hypot(*inclined[:, :2].T) / abs(inclined[:, 2]), 1 / np.array(_SLOPES)).round(6).ravel()
    candidates: list[tuple[Lattice, float | None]] = [("fcc", None), ("bcc", None)]
    candidates += [("hcp", ratio) for ratio in list(dict.fromkeys(r for r in ratios.tolist() if 1.4 < r < 2)) or [None]]
    named = [(lattice, tuple(_named((directions, normals), twins, lattice, c)), c) for lattice, c in candidates]
    best = min(named, key=lambda each: each[1].count("other"))
    return None if set(best[1]) == {"other"} else best
