"""Lists of orientations, one grain a line. A header names the convention, unless the numbers leave only one."""

import re

import numpy as np
from scipy.spatial.transform import Rotation

from simwright.core.errors import InputError
from simwright.domains.plasticity.case import Array, Microstructure
from simwright.domains.plasticity.microstructure import tables
from simwright.domains.plasticity.microstructure.textures import fractions, from_bunge, from_rodrigues

_SPELLINGS = {
    "bunge": ["phi1 phi phi2", "euler1 euler2 euler3", "eulerangles0 eulerangles1 eulerangles2"],
    "rodrigues": ["rx ry rz", "r1 r2 r3"],
    "quaternion": ["q0 q1 q2 q3", "qw qx qy qz", "w x y z"],
}
_WEIGHTS = re.compile(r"w|wt|wgt|.*(weight|vol|area|fraction).*")
_UNITS = re.compile(r"\(.*?\)|\[.*?\]|°|(?<![a-z])(in )?(deg(ree)?s?|rad(ian)?s?)(?![a-z])")
_ADVICE = (
    "Name the columns in a first line: 'phi1_deg Phi_deg phi2_deg' or 'phi1_rad Phi_rad phi2_rad' for Bunge angles, "
    "'rx ry rz' for Rodrigues vectors, or 'qw qx qy qz' for quaternions, with 'id' and 'weight' if it has them."
)


def parse(lines: list[str]) -> tuple[Microstructure, list[str]]:
    """With notes that say how it was understood."""
    start = tables.first_row(lines)
    header, table = _header(lines, start), tables.numbers(lines, start)
    if re.search(r"\b(kocks|roe|canova)\b|^\s*[kr]\s+\d+\s*$", "\n".join(header), re.MULTILINE):
        raise InputError("Its Euler angles are not Bunge's. Convert them to Bunge's phi1, Phi and phi2.")
    if table.shape[1] == 4 and table[0, 0] < 0 and len(table) > 1 and _are_ids(table[1:, 0]):
        header, table = ["**"], table[1:]  # some of PRISMS's own files have stray numbers for a header
    names = _named(header) or _guessed(header, table)
    if len(names) != table.shape[1]:
        raise InputError(f"Its header names {len(names)} columns, but its rows have {table.shape[1]}. {_ADVICE}")
    kind, used = _convention(names) or ("", [])
    orientations, meaning = _orientations(kind, table[:, [names.index(name) for name in used]], " ".join(header))
    others = {name: table[:, i] for i, name in enumerate(names) if name not in used}
    if any(name.startswith("phase") and np.ptp(values) for name, values in others.items()):
        raise InputError("It lists several phases. Keep the rows of one.")
    weight = next(filter(_WEIGHTS.fullmatch, others), None)
    weights = fractions(others.pop(weight) if weight else np.ones(len(table)), len(table))
    weighting = f"weighted by column {names.index(weight) + 1}" if weight else "of equal weight"
    notes = [f"Read {len(table):,} orientations as {meaning}, {weighting}."]
    if unused := [name for name in others if not re.fullmatch(r"(grain)?(id)?", name)]:
        notes.append(f"Columns not used: {', '.join(unused)}.")
    return Microstructure(orientations, weights), notes


def resembles(lines: list[str]) -> bool:
    """Without a header that tells, a list is a table of 3 to 6 columns whose rows do not follow a curve."""
    start = tables.first_row(lines)
    header = _header(lines, start)
    if start == len(lines) or any(line.lstrip().startswith(("{", "[")) for line in header[:1]):
        return False
    if _named(header) or re.search(r"rodrigues|bunge|euler|quaternion", " ".join(header)):
        return True
    if re.search(r"stress|strain|time|force|load|[mg]pa\b|\b[et]xx\b", " ".join(header)):
        return False
    try:
        table = tables.numbers(lines[: start + 200], start)
    except InputError:
        return False
    vectors = table.shape[1] == 3 and (np.ptp(np.linalg.norm(table, axis=1)) < 0.01 or abs(table).max() < 3.2)
    return table.shape[1] <= 6 and not vectors and not _is_curve(table)


def _is_curve(table: Array) -> bool:
    """Two columns or more change steadily."""
    if len(table) < 4:
        return False
    steps, iqr = np.diff(table, axis=0), np.ptp(np.percentile(table, [25, 75], axis=0), axis=0)
    smooth = (np.median(abs(steps), axis=0) < 0.2 * iqr) & (len(steps) > 20)
    rising = ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)) & steps.any(axis=0)
    return bool((smooth | rising).sum() >= 2)


def text(orientations: Array, weights: Array) -> str:
    quaternions = Rotation.from_matrix(orientations).as_quat(canonical=True, scalar_first=True).round(12) + 0.0
    rows = np.c_[quaternions, fractions(weights, len(orientations))].tolist()
    return "qw qx qy qz weight\n" + "".join("{:.12f} {:.12f} {:.12f} {:.12f} {:.12e}\n".format(*row) for row in rows)


def _header(lines: list[str], start: int) -> list[str]:
    """A line that is mostly numbers is a damaged row, which must not pass for a title."""
    for number, line in enumerate(lines[:start], 1):
        cells = tables.numeric_cells(line)
        if sum(cells) >= max(2, 0.6 * len(cells)) and not tables.is_comment(line) and not line.startswith("*"):
            raise InputError(f"Line {number} should hold three or more numbers alone, but is '{line.strip()[:80]}'.")
    return [line.lower() for line in lines[:start] if line.strip(" \t,;")]


def _convention(names: list[str]) -> tuple[str, list[str]] | None:
    options = ((kind, spelling.split()) for kind, spellings in _SPELLINGS.items() for spelling in spellings)
    return next(((kind, used) for kind, used in options if all(names.count(name) == 1 for name in used)), None)


def _named(header: list[str]) -> list[str] | None:
    """The columns, from the last line that names those of a convention."""
    for line in reversed(header):
        plain = _UNITS.sub("", line.replace("φ", "phi"))
        cells = re.split(r"[,;\t|]", plain) if re.search(r"[,;\t|]", plain) else plain.replace("grain id", "id").split()
        names = [name for cell in cells if (name := re.sub(r"[\W_]|rodrigues( vector)?", "", cell))]
        if _convention(names):
            return names
    return None


def _guessed(header: list[str], table: Array) -> list[str]:
    said, width, last = " ".join(header), table.shape[1], table[:, -3:]
    if width == 4 and _are_ids(table[:, 0]):
        # No Euler angle Phi is negative, and half of all Rodrigues vectors are shorter than 2.3.
        signed = (last < 0).any(axis=0).all() and len(table) > 2 and np.median(abs(last)) < 5
        if not re.search("bunge|euler|phi", said) and ("rodrigues" in said or said.startswith("**") or signed):
            return ["id", "rx", "ry", "rz"]
    numbered = width > 3 and len(table) > 2 and _are_ids(table[:, 0]) and bool((np.diff(table[:, 0]) == 1).all())
    if width == 3 and "rodrigues" in said:
        return ["rx", "ry", "rz"]
    angles = table[:, int(numbered) :]
    labelled = bool(header) and len(re.findall(r"[^\s,;]+", _UNITS.sub("", header[-1]))) == width
    unclear = (labelled and not re.search("bunge|euler", said)) or re.search("rodrigues|quaternion", said)
    if angles.shape[1] == 4 and len(table) > 2 and _are_ids(angles[:, 0]) and angles[:, 3].max() > 1:
        unclear = True  # the first column may be ids with gaps, or phi1 in whole degrees
    if _is_curve(angles) and not re.search("bunge|euler", said):
        unclear = True
    if unclear or angles.shape[1] > 4 or angles.min() < 0 or np.allclose(np.linalg.norm(angles, axis=1), 1, atol=0.01):
        raise InputError(f"The meaning of its {width} columns is not clear. {_ADVICE}")
    return ["id"] * numbered + ["phi1", "phi", "phi2", "weight"][: angles.shape[1]]


def _are_ids(column: Array) -> bool:
    return bool((column >= 0).all() and (column % 1 == 0).all() and len(np.unique(column)) == len(column))


def _orientations(kind: str, values: Array, header: str) -> tuple[Array, str]:
    if kind == "rodrigues":
        return from_rodrigues(values), "Rodrigues vectors (crystal to sample, as in PRISMS)"
    if kind == "quaternion":
        lengths = np.linalg.norm(values, axis=1)
        if abs(lengths[row := abs(lengths - 1).argmax()] - 1) > 0.01:
            raise InputError(f"The quaternion in row {row + 1} has the length {lengths[row]:.3g}, not 1.")
        meaning = "quaternions (crystal to sample, as in DAMASK, with q0 or qw the scalar)"
        return Rotation.from_quat(values, scalar_first=True).as_matrix(), meaning
    degrees, radians = (bool(re.search(rf"(?<![a-z]){u}(?![a-z])", header)) for u in ("(deg(ree)?s?|°)", "rad(ian)?s?"))
    largest = abs(values).max(axis=0)
    if degrees == radians:
        degrees = largest.max() > 6.3 or not largest.any()
        if not degrees and not (len(values) >= 8 and largest[1] < 3.15 < largest.max()):
            raise InputError(f"Its angles could be degrees or radians. {_ADVICE}")
    unit = "degrees" if degrees else "radians"
    if (largest > np.multiply([2, 1, 2], 180.01 if degrees else 3.15)).any():
        shown = ", ".join(f"{angle:g}" for angle in largest)
        raise InputError(f"Its columns reach {shown}, too much for Bunge angles in {unit}. {_ADVICE}")
    return from_bunge(np.radians(values) if degrees else values), f"Bunge angles in {unit}"
