"""Fields in NumPy archives and CSV tables, whose coordinates are named t, x, y and z."""

import math
import re
import zipfile
from collections.abc import Mapping
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from simwright.toolkit.fields.cells import uniform
from simwright.toolkit.fields.mesh import MOST_VALUES, Array, Fields, Mesh

_SPELLINGS = {"time": "t", "times": "t", "nodes": "points"}
_SPELLINGS |= dict.fromkeys(("triangles", "elements"), "cells")


def read_npz(path: Path) -> Fields:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > 8 * MOST_VALUES:
            raise ValueError(f"it unpacks to more than {8 * MOST_VALUES / 1e6:.0f} MB")
    with np.load(path, allow_pickle=False) as arrays:
        return _arranged({name: np.asarray(arrays[name]) for name in arrays.files})


def read_csv(path: Path) -> Fields:
    with path.open(encoding="utf-8-sig") as file:
        header = file.readline().lstrip("# ").strip()
        rows = [line.replace(",", " ") for line in file if line.strip()]
    names = [name.strip("\"' ") for name in re.split(r"\s*,\s*" if "," in header else r"\s+", header)]
    if not rows or len(rows[0].split()) != len(names):
        raise ValueError("it needs a first line that names its columns, such as x,u, and then rows of numbers")
    return _arranged(dict(zip(names, np.loadtxt(rows, ndmin=2).T, strict=True)))


def _arranged(given: Mapping[str, Array]) -> Fields:
    arrays: dict[str, Array] = {}
    for name, values in given.items():
        spelt = _SPELLINGS.get(name, name)
        if values.dtype.kind == "c":
            arrays |= {f"{name}_real": values.real, f"{name}_imag": values.imag}
        elif values.size > 1 and values.dtype.kind in "fiub":
            arrays[name if spelt in given else spelt] = values.astype(float)
    # Where both x and its mesh grid X are there, the grid tells the order of the indices.
    for axis in "xyz":
        if arrays.get(axis.upper(), np.empty(0)).ndim > 1:
            arrays[axis] = arrays.pop(axis.upper())
    axes = "".join(axis for axis in "txyz" if axis in arrays)
    if "cells" in arrays:
        return _on_cells(arrays)
    # In a trajectory, x and y may be what is solved for.
    is_path = axes and (axes[0] == "t" or (np.diff(arrays[axes[0]].ravel()) > 0).all())
    for count in range(len(axes), 0, -1)[: None if is_path else 1]:
        coordinates = {axis: arrays[axis] for axis in axes[:count]}
        rest = {name: values for name, values in arrays.items() if name not in coordinates}
        if found := _from_axes(coordinates, rest) or _from_rows(coordinates, rest):
            return found
    shapes = ", ".join(f"{name} {values.shape}" for name, values in given.items())
    raise ValueError(
        f"it has {shapes}. It needs coordinates named t, x, y or z that form a full grid, and fields indexed in that"
        " order; or `points` and `cells`"
    )


def _fitted(arrays: Mapping[str, Array], shape: tuple[int, ...], order: list[int]) -> dict[str, Array]:
    """Those that have this shape, with any components first. `order` is the likeliest place of each index."""
    found, rank = {}, len(shape)
    for name, values in arrays.items():
        options = [values] * (values.ndim == rank) or [values, np.moveaxis(values, -1, 0)] * (values.ndim == rank + 1)
        lead = list(range(values.ndim - rank))
        turned = (
            option.transpose([*lead, *(len(lead) + i for i in each)])
            for each in (order, *permutations(range(rank)))
            for option in options
        )
        if (fit := next((each for each in turned if each.shape[-rank:] == shape), None)) is not None:
            found[name] = fit[0] if lead and len(fit) == 1 else fit
        elif values.shape == (math.prod(shape),) and rank > 1:
            found[name] = values.reshape([shape[i] for i in np.argsort(order)]).transpose(order)
    return found


def _from_axes(coordinates: Mapping[str, Array], arrays: Mapping[str, Array]) -> Fields | None:
    lines, order = [], list(range(len(coordinates)))
    for index, values in enumerate(coordinates.values()):
        varying = [i for i in range(values.ndim) if np.ptp(values, axis=i).any()]
        if len(varying) != 1:
            return None
        lines.append(np.moveaxis(values, varying[0], 0).reshape(values.shape[varying[0]], -1)[:, 0])
        if values.ndim > 1:
            order[index] = varying[0] + len(coordinates) - values.ndim
    if sorted(order) != list(range(len(order))) or not all(np.isfinite(line).all() for line in lines):
        return None
    nodal = _fitted(arrays, tuple(map(len, lines)), order)
    nodes, picks = zip(*(np.unique(line, return_index=True) for line in lines), strict=True)
    # A time may be written twice, where an integration was restarted. More repeats mean rows of a grid.
    if not nodal or any(len(pick) <= 0.6 * len(line) for pick, line in zip(picks, lines, strict=True)):
        return None
    meshes = tuple(Mesh.line(axis, line) for axis, line in zip(coordinates, nodes, strict=True))
    picked: Any = (..., *np.ix_(*picks))
    return Fields(meshes, {name: values[picked] for name, values in nodal.items()})


def _from_rows(coordinates: Mapping[str, Array], arrays: Mapping[str, Array]) -> Fields | None:
    shape = next(iter(coordinates.values())).shape
    if any(values.shape != shape or not np.isfinite(values).all() for values in coordinates.values()):
        return None
    found = {axis: np.unique(values.ravel(), return_inverse=True) for axis, values in coordinates.items()}
    found = {axis: each for axis, each in found.items() if len(each[0]) > 1}
    grid, columns = [len(line) for line, _ in found.values()], {k: v for k, v in arrays.items() if v.shape == shape}
    if not found or not columns or math.prod(grid) != math.prod(shape):
        return None
    places = np.ravel_multi_index([where for _, where in found.values()], grid)
    if len(np.unique(places)) != len(places):
        return None
    meshes, order = tuple(Mesh.line(axis, line) for axis, (line, _) in found.items()), np.argsort(places)
    return Fields(meshes, {name: values.ravel()[order].reshape(grid) for name, values in columns.items()})


def _on_cells(arrays: dict[str, Array]) -> Fields:
    cells, times = arrays.pop("cells"), arrays.pop("t", None)
    if "points" not in arrays and "x" not in arrays:
        raise ValueError("beside `cells` it needs `points`, with a row for each")
    points = arrays.pop("points") if "points" in arrays else np.array([arrays.pop(a) for a in "xyz" if a in arrays])
    points = np.atleast_2d(points)
    points = points.T if len(points) < points.shape[1] else points
    cells = cells.T if cells.shape[1] > 10 else cells
    shape = (len(points),) if times is None else (len(times), len(points))
    found = uniform(points, cells, _fitted(arrays, shape, list(range(len(shape)))))
    if times is not None and not (np.diff(times) > 0).all():
        raise ValueError("its times do not rise")
    return found if times is None else Fields((Mesh.line("t", times), *found.meshes), found.nodal)
