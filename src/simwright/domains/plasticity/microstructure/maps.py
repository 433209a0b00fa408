"""From a measured orientation at each point of a grid to grains of one phase."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.transform import Rotation

from simwright.core.errors import InputError
from simwright.domains.plasticity.case import Array, Lattice, Microstructure
from simwright.domains.plasticity.lattices import symmetry

MOST_POINTS = 200**3
BOUNDARY_DEGREES = 5.0
DOMINANT = 0.95
"""The share of the indexed points that one phase must have."""
UNINDEXED, ABSENT = -1, -2
_CHUNK = 65536
Integers = NDArray[np.int64]


class Scan(NamedTuple):
    microstructure: Microstructure
    lattice: Lattice | None
    notes: list[str]


class Phase(NamedTuple):
    name: str
    lattices: tuple[Lattice, ...]
    """Those that fit what the file says of it."""


@dataclass(eq=False)
class Map:
    """Arrays are [x, y, z, ...]."""

    bunge: Array
    """In radians, for a hexagonal crystal with x along a1."""
    phase: Integers
    """A key of `phases`, or UNINDEXED, or ABSENT where the file has no point."""
    phases: dict[int, Phase]
    spacing: tuple[float, float, float]
    notes: list[str]
    grain: Integers | None = None
    """Where the file has grains already."""


def segment(found: Map, hint: Lattice | None) -> Scan:
    """Grains have the mean orientation of their indexed points, and the weight of all their points."""
    notes = list(found.notes)
    number = _dominant(found, notes)
    phase = found.phases.get(number, Phase(f"phase {number}", ("fcc", "bcc", "hcp")))
    if not phase.lattices:
        raise InputError(f"Its phase, {phase.name}, is not fcc, bcc or hcp.")
    if hint and hint not in phase.lattices:
        raise InputError(f"Its phase, {phase.name}, is {' or '.join(phase.lattices)}, but the material is {hint}.")
    if not hint and len(phase.lattices) == 3:
        raise InputError("It does not give the crystal's symmetry, which finding grains needs. Name the lattice.")
    lattice = hint or (phase.lattices[0] if len(phase.lattices) == 1 else None)
    if not lattice:
        notes.append(f"The file says that {phase.name} is cubic, but not whether fcc or bcc.")
    group = Rotation.from_matrix(symmetry(hint or phase.lattices[0])).as_quat(scalar_first=True)
    good = found.phase == number
    points = _quaternions(found.bunge[good])
    if found.grain is None:
        members = _connected(points, good, group)
        notes.append(f"Neighbouring points within {BOUNDARY_DEGREES:g} degrees belong to one grain.")
    else:
        members = found.grain[good]
    _, first, members = np.unique(members, return_index=True, return_inverse=True)
    aligned = _product(points, group[_nearest(points, points[first[members]], group)[0]])
    aligned *= np.sign((aligned * points[first[members]]).sum(axis=1))[:, None]
    means = Rotation.from_quat(np.transpose([np.bincount(members, part) for part in aligned.T]), scalar_first=True)
    voxels = np.zeros(good.shape, np.int32)
    voxels[good] = members
    if not good.all():
        voxels = voxels[tuple(distance_transform_edt(~good, found.spacing, False, return_indices=True))]
    sizes = np.bincount(voxels[found.phase != ABSENT])
    grid = " × ".join(map(str, good.shape))
    notes.append(f"{len(sizes):,} grains of {phase.name} on {grid} points; {(sizes == 1).sum():,} have one point.")
    x, y, z = np.multiply(found.spacing, good.shape).tolist()
    return Scan(Microstructure(means.as_matrix(), sizes / sizes.sum(), voxels, (x, y, z)), lattice, notes)


def _dominant(found: Map, notes: list[str]) -> int:
    numbers, counts = np.unique(found.phase[found.phase >= 0], return_counts=True)
    total, lost = (found.phase != ABSENT).sum(), (found.phase == UNINDEXED).sum()
    if 2 * lost > total:
        raise InputError(f"{lost:,} of its {total:,} points are unindexed or of low confidence. Clean or crop it.")
    if lost:
        notes.append(
            f"{lost:,} of {total:,} points ({lost / total:.1%}) are unindexed or of low confidence, and join the grain "
            "of the nearest good point."
        )
    if len(numbers) > 1:
        names = [found.phases[n].name if n in found.phases else f"phase {n}" for n in numbers.tolist()]
        shares = ", ".join(f"{name} {n / counts.sum():.1%}" for name, n in zip(names[:8], counts[:8], strict=True))
        if counts.max() < DOMINANT * counts.sum():
            raise InputError(f"It has several phases ({shares}), and none has {DOMINANT:.0%}. Export one phase.")
        notes.append(f"It has several phases ({shares}). Points of the lesser ones join the nearest grain.")
    return int(numbers[counts.argmax()])


def _quaternions(bunge: Array) -> Array:
    if not np.isfinite(bunge).all():
        raise InputError("Some of its Euler angles are not finite.")
    return Rotation.from_euler("ZXZ", bunge).as_quat(scalar_first=True)


def _product(a: Array, b: Array) -> Array:
    left, right = (Rotation.from_quat(q, scalar_first=True) for q in (a, b))
    return (left * right).as_quat(scalar_first=True)


def _nearest(a: Array, b: Array, group: Array) -> tuple[Integers, Array]:
    """Which symmetry s brings a s nearest to b, and the cosine of half the angle that is left."""
    which, cosine = np.empty(len(a), np.int64), np.empty(len(a))
    for start in range(0, len(a), _CHUNK):
        part = slice(start, start + _CHUNK)
        overlap = abs(_product(a[part] * [1, -1, -1, -1], b[part]) @ group.T)
        which[part], cosine[part] = overlap.argmax(axis=1), overlap.max(axis=1)
    return which, cosine


def _connected(points: Array, good: NDArray[np.bool_], group: Array) -> Integers:
    """Points that are not good take their nearest good point's place, so that they cut no grain in two."""
    index = np.zeros(good.shape, np.int32)
    index[good] = np.arange(len(points))
    index = index[tuple(distance_transform_edt(~good, return_distances=False, return_indices=True))]
    links = []
    for axis in range(3):
        a, b = (np.moveaxis(index, axis, 0)[part].ravel() for part in (slice(-1), slice(1, None)))
        close = _nearest(points[a], points[b], group)[1] > np.cos(np.radians(BOUNDARY_DEGREES) / 2)
        links.append(np.stack([a[close], b[close]]))
    pairs = np.hstack(links)
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(len(points),) * 2)
    return connected_components(graph, directed=False)[1]
