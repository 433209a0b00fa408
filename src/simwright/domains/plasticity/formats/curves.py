"""Curves as text tables with named columns."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from simwright.core.refusals import OutputError
from simwright.domains.plasticity.case import Array, Solution
from simwright.domains.plasticity.formats.text import lines_of

_VOIGT = ("xx", "yy", "zz", "yz", "xz", "xy")
TENSORS = [letter + pair for letter in "ET" for pair in _VOIGT]
"""Green-Lagrange strain, and Cauchy stress in MPa."""


def tensor_columns(solution: Solution) -> dict[str, Array]:
    tensors = {"E": solution.strain, "T": solution.stress}
    return {name: tensors[name[0]][:, "xyz".index(name[1]), "xyz".index(name[2])] for name in TENSORS}


def tensor_of(columns: Mapping[str, Array], letter: str) -> Array:
    return np.column_stack([columns[letter + pair] for pair in _VOIGT])[:, [[0, 5, 4], [5, 1, 3], [4, 3, 2]]]


def write_columns(path: Path, columns: Mapping[str, Array], separator: str) -> None:
    path.write_text(separator.join(columns) + "\n" + lines_of(np.column_stack(list(columns.values())), separator))


def whole_lines(path: Path) -> list[str]:
    if not path.is_file():
        raise OutputError(f"{path.name} is missing")
    if not (text := path.read_text(encoding="utf-8-sig", errors="replace")).rstrip(" \t").endswith("\n"):
        raise OutputError(f"{path.name} is cut off in the middle of a line")
    return text.strip().split("\n")


def read_columns(path: Path, names: list[str], rows: int, separator: str | None = None) -> dict[str, Array]:
    header, *lines = whole_lines(path)
    if len(lines) != rows:
        state = "is cut off" if len(lines) < rows else "is not this input's"
        raise OutputError(f"{path.name} {state}: it has {len(lines)} rows, and the input asks for {rows}")
    try:
        values = np.loadtxt(
            lines, delimiter=separator, usecols=list(map(header.split(separator).index, names)), ndmin=2
        )
    except ValueError as error:
        raise OutputError(f"{path.name} cannot be read ({error})") from None
    if len(values) != rows or not np.isfinite(values).all():
        raise OutputError(f"{path.name} holds values that are missing or not finite")
    return dict(zip(names, values.T, strict=True))
