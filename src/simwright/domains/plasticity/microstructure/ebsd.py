"""EDAX's .ang and Oxford's .ctf. The grid comes from the points' coordinates, since headers are often stale."""

import re

import numpy as np

from simwright.core.errors import InputError
from simwright.domains.plasticity.case import Array, Lattice
from simwright.domains.plasticity.microstructure import tables
from simwright.domains.plasticity.microstructure.maps import ABSENT, UNINDEXED, Integers, Map, Phase

LEAST_CONFIDENCE = 0.1
_CUBIC: tuple[Lattice, ...] = ("fcc", "bcc")
_SPACE_GROUPS: dict[str, tuple[Lattice, ...]] = {"225": ("fcc",), "229": ("bcc",)}
_FRAME = "Sample axes are those of the file's Euler angles, and are not turned to fit the map's x and y."


def ang(lines: list[str]) -> Map:
    """Columns: Bunge angles in radians, x, y, image quality, confidence index, phase."""
    start = next((i for i, line in enumerate(lines) if not tables.is_comment(line)), len(lines))
    header, table = "\n".join(lines[:start]), tables.numbers(lines, start, 8)
    blocks = re.split(r"(?m)^#\s*Phase\s+(\d+)", header)
    phases = {int(n): _edax_phase(block) for n, block in zip(blocks[1::2], blocks[2::2], strict=True)}
    phases = phases or {1: _edax_phase(header)}
    bunge, confidence, phase = table[:, :3], table[:, 6], table[:, 7].astype(int)
    if abs(bunge).max() > 4.01 * np.pi:
        raise InputError(f"Its angles reach {abs(bunge).max():g}, but an .ang file holds radians.")
    if phase.max() == 0 and len(phases) == 1:  # a lone phase is numbered 0 in the table
        phase[phase == 0] = next(iter(phases))
    least = LEAST_CONFIDENCE if (confidence > 0).any() else 0  # converters write 0 throughout
    phase[(confidence < least) | (bunge.max(axis=1) > 3.9 * np.pi)] = UNINDEXED
    phase[phase < (0 if 0 in phases else 1)] = UNINDEXED
    notes = [
        f"Read as EDAX .ang; a confidence index below {least:g} is low. {_FRAME} In EDAX's usual setting 2, the "
        "angles' x (RD) runs along the map's -y, and their y (TD) along its -x."
    ]
    return _on_grid(table[:, 3], table[:, 4], bunge, phase, phases, notes)


def ctf(lines: list[str]) -> Map:
    """Angles are in degrees, and phase 0 is not indexed."""
    cells = [re.split(r"\s*\t\s*", line.strip()) for line in lines[:500]]
    start = next((i for i, line in enumerate(lines[:500]) if "euler1" in line.lower()), None)
    names = re.findall(r"\w+", lines[start].lower()) if start is not None else []
    wanted = ["phase", "x", "y", "euler1", "euler2", "euler3"]
    if start is None or not set(wanted) <= set(names):
        raise InputError("It lacks the line of a .ctf file that names Phase, X, Y, Euler1, Euler2 and Euler3.")
    columns = [names.index(name) for name in wanted]
    table = tables.numbers(lines, start + 1, max(columns) + 1)[:, columns]
    described = [row for row in cells[:start] if len(row) > 3 and row[0].count(";") == row[1].count(";") == 2]
    phases = {number: _oxford_phase(row) for number, row in enumerate(described, 1)}
    if not phases:
        raise InputError("It lacks the tab-separated lines of a .ctf file that describe each phase.")
    phase, bunge = table[:, 0].astype(int), np.radians(table[:, 3:])
    if 0 < table[:, 3:].max() < 6.3 and len(table) > 20:
        raise InputError("Its angles are all below 6.3, like radians, but a .ctf file holds degrees.")
    notes = [f"Read as Oxford .ctf. {_FRAME} Oxford's two frames often differ by a half turn."]
    hexagonal = np.isin(phase, [number for number, one in phases.items() if one.lattices == ("hcp",)])
    if hexagonal.any():
        bunge[hexagonal, 2] += np.pi / 6
        notes.append("30 degrees were added to phi2, since Oxford has the crystal's x along a* and not along a1.")
    return _on_grid(table[:, 1], table[:, 2], bunge, np.where(phase > 0, phase, UNINDEXED), phases, notes)


def _edax_phase(block: str) -> Phase:
    def value(key: str) -> str:
        return match[1].strip() if (match := re.search(rf"(?m)^#\s*{key}:?[ \t]+(.*)", block)) else ""

    name, group = value("MaterialName") or "the phase", value("Symmetry")
    if group in ("43", "432", "m-3m", "m3m"):
        strongest = [index.lstrip("-") for index in value("hklFamilies").split()[:3]]
        first: dict[str, tuple[Lattice, ...]] = {"111": ("fcc",), "011": ("bcc",)}
        return Phase(name, _by_name(name) or first.get("".join(sorted(strongest)), _CUBIC))
    return Phase(name, ("hcp",) if group in ("62", "622", "6/mmm") else () if group else (*_CUBIC, "hcp"))


def _oxford_phase(row: list[str]) -> Phase:
    name, laue, space_group = [*row, ""][2:5]
    if laue == "11":
        return Phase(name, _SPACE_GROUPS.get(space_group) or _by_name(name) or _CUBIC)
    return Phase(name, ("hcp",) if laue == "9" else ())


def _by_name(name: str) -> tuple[Lattice, ...]:
    return tuple(lattice for lattice in _CUBIC if lattice in name.lower())


def _places(coordinates: Array) -> tuple[Integers, float]:
    """Indices and step. Gaps are counted one by one, since rounded coordinates would drift from one typical step."""
    values, which = np.unique(coordinates, return_inverse=True)
    if len(values) == 1:
        return which, 0.0
    gaps = np.diff(values)
    places = np.r_[0, np.rint(gaps / np.median(gaps)).clip(0, 1e9).cumsum()].astype(int)
    return places[which], float(np.ptp(values) / places[-1])


def _on_grid(x: Array, y: Array, bunge: Array, phase: Integers, phases: dict[int, Phase], notes: list[str]) -> Map:
    (i, dx), (j, dy) = _places(x), _places(y)
    if dx and dy and not np.ptp((i + j) % 2):
        i, dx = i // 2, 2 * dx
        notes.append("The grid is hexagonal. Every second row was moved by half a step, so each point is one voxel.")
    shape = (int(i.max()) + 1, int(j.max()) + 1, 1)
    if shape[0] * shape[1] > 4 * len(x):
        raise InputError("Its x and y do not fill a square or hexagonal grid.")
    if np.bincount(i * shape[1] + j).max() > 1:
        raise InputError("Several of its points have the same x and y. Give one slice.")
    angles, numbers = np.zeros((*shape, 3)), np.full(shape, ABSENT)
    angles[i, j, 0], numbers[i, j, 0] = bunge, phase
    if absent := numbers.size - len(x):
        notes.append(f"{absent:,} places of the grid have no point in the file. They join the nearest grain.")
    dx, dy = dx or dy or 1.0, dy or dx or 1.0
    notes.append(f"The coordinates give steps of {dx:.4g} and {dy:.4g} µm.")
    return Map(angles, numbers, phases, (dx, dy, dx), notes)
