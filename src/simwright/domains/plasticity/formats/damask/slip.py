"""DAMASK's slip families, and its numbering of the ways in which two systems meet."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from simwright.domains.plasticity import lattices
from simwright.domains.plasticity.case import Array, Lattice
from simwright.domains.plasticity.formats.families import overlap

NAMES: dict[Lattice, tuple[str, ...]] = {
    "fcc": ("octahedral", "non_octahedral"),
    "bcc": ("110", "112", "123"),
    "hcp": ("basal", "prismatic", "pyramidal_a", "pyramidal_ca1", "pyramidal_ca"),
}
# How the first system of each family is hardened by every system. Symmetry gives the other rows.
_FIRST_ROWS = {
    "fcc": (
        "1 3 4 4 7 5 6 2 2 6 5 7 10 11 12 13 10 11",
        "10 11 11 10 10 11 11 10 12 12 13 13 1 8 9 9 9 9",
    ),
    "bcc": (
        "1 3 6 6 2 4 5 7 4 2 7 5 18 18 11 8 14 13 17 9 13 14 9 17 28 25 28 28 28 28 28 25 28 25 28 28 25 28 28 28"
        " 28 28 25 28 28 28 25 28",
        "19 19 10 8 15 16 12 9 9 12 16 15 1 20 24 24 2 22 21 23 23 21 22 2 28 28 26 28 28 26 28 28 28 28 26 28 28"
        " 26 28 28 26 28 28 28 28 28 28 26",
        "28 25 28 28 28 28 25 28 28 28 28 25 28 28 26 28 28 26 28 28 26 28 28 28 1 28 28 28 28 28 27 28 28 28 28"
        " 27 28 28 27 28 28 27 28 28 28 27 28 28",
    ),
    "hcp": (
        "1 2 2 3 4 4 9 10 9 9 10 9 20 22 21 20 22 21 20 21 22 20 21 22 47 47 48 47 47 48",
        "7 8 8 5 6 6 11 12 11 11 12 11 23 25 24 23 25 24 23 24 25 23 24 25 49 49 50 49 49 50",
        "18 18 19 16 16 17 13 14 14 15 14 14 26 27 28 29 27 28 27 29 28 27 26 28 51 52 51 51 52 51",
        "44 46 45 41 43 42 37 38 39 40 38 39 30 32 32 34 32 32 33 35 32 36 31 32 53 54 55 53 54 56",
        "68 69 68 66 67 66 64 64 65 64 64 65 60 61 62 60 63 62 62 63 60 62 61 60 57 58 58 59 58 58",
    ),
}
# Where DAMASK 3.1 departs from that symmetry. They are kept, so that the same input gives the same answer.
_IRREGULAR: dict[str, dict[tuple[int, int], int]] = {"bcc": {(17, 15): 21, (18, 15): 22}, "hcp": {(24, 10): 65}}


def _family(lattice: Lattice, name: str, c_over_a: float | None) -> tuple[Array, Array]:
    if name != "non_octahedral":
        return lattices.systems(lattice, name, c_over_a or 1.6)
    directions = np.array([np.roll((1, sign, 0), shift) for shift in range(3) for sign in (1, -1)]) / 2**0.5
    return directions, directions[np.arange(6) ^ 1]


def sizes(lattice: Lattice) -> list[int]:
    return [len(_family(lattice, name, None)[0]) for name in NAMES[lattice]]


def all_systems(lattice: Lattice, c_over_a: float | None = None) -> tuple[Array, Array]:
    """Family by family as in DAMASK, and within each as in `lattices.systems`."""
    directions, normals = zip(*(_family(lattice, name, c_over_a) for name in NAMES[lattice]), strict=True)
    return np.vstack(directions), np.vstack(normals)


@cache
def interactions(lattice: Lattice) -> NDArray[np.int64]:
    """The place in `h_sl-sl`, counted from 1, of each pair [hardened, slipping] of `all_systems`."""
    directions, normals = all_systems(lattice)
    types, firsts = np.zeros((len(normals),) * 2, np.int64), np.cumsum([0, *sizes(lattice)[:-1]])
    rows = [row.split() for row in _FIRST_ROWS[lattice]]
    for turn in lattices.symmetry(lattice):
        image = abs(overlap((directions @ turn.T, normals @ turn.T), (directions, normals))).argmax(axis=1)
        types[np.ix_(image[firsts], image)] = np.array(rows, int)
    for pair, kind in _IRREGULAR.get(lattice, {}).items():
        types[pair] = kind
    return types
