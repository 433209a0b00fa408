"""From VTK's cells to simplices."""

from collections.abc import Iterator, Mapping

import numpy as np

from simwright.toolkit.fields.mesh import Array, Fields, Mesh

_KINDS = {
    "line": (1, (3, 4, 21, 35, 68)),
    "triangle": (2, (5, 22, 34, 69)),
    "quad": (2, (9, 23, 28, 70)),
    "pixel": (2, (8,)),
    "polygon": (2, (7,)),
    "tetrahedron": (3, (10, 24, 71)),
    "hexahedron": (3, (12, 25, 29, 72)),
    "voxel": (3, (11,)),
    "wedge": (3, (13, 26, 32, 73)),
    "pyramid": (3, (14, 27)),
}
_BY_CODE = {code: (dimension, kind) for kind, (dimension, codes) in _KINDS.items() for code in codes}
# Quadratic cells are split at their further nodes. Of other higher-order cells only the corners are used.
_SPLITS = {
    ("triangle", 6): "035 314 542 345",
    ("quad", 9): "048 087 415 458 852 826 786 763",
    ("tetrahedron", 10): "0467 4158 6529 7893 6845 6859 6897 6874",
}
_CORNERS = {"triangle": "012", "quad": "012 023", "pixel": "013 032", "tetrahedron": "0123"}
_FACES = {
    "hexahedron": "0123 4567 0154 1265 2376 3047",
    "voxel": "0132 4576 0154 1375 3267 2046",
    "wedge": "012 345 0143 1254 2035",
    "pyramid": "0123 014 124 234 304",
}


def _table(text: str) -> list[list[int]]:
    return [list(map(int, word)) for word in text.split()]


def _cones(cells: Array, faces: list[list[int]]) -> Iterator[tuple[Array, Array]]:
    """Each face is fanned from its lowest node and joined to the cell's lowest, so that neighbours agree."""
    apex = cells[:, : max(map(max, faces)) + 1].min(1)
    for face in faces:
        rows = np.flatnonzero((cells[:, face] != apex[:, None]).all(1))
        nodes = cells[rows][:, face]
        turned = np.take_along_axis(nodes, (nodes.argmin(1)[:, None] + np.arange(len(face))) % len(face), 1)
        for i in range(1, len(face) - 1):
            yield np.c_[apex[rows], turned[:, [0, i, i + 1]]], rows


def _simplices(code: int, cells: Array) -> Iterator[tuple[Array, Array]]:
    """With the rows that they come from."""
    kind, width = _BY_CODE[code][1], cells.shape[1]
    if kind in _FACES:
        yield from _cones(cells, _table(_FACES[kind]))
        return
    if kind == "line":
        chain = list(range(width)) if code == 4 else [0, *range(2, width), 1]
        parts = [chain[i : i + 2] for i in range(width - 1)]
    elif kind == "polygon":
        parts = [[0, i, i + 1] for i in range(1, width - 1)]
    else:
        parts = _table(_SPLITS.get((kind, width), _CORNERS[kind]))
    yield from ((cells[:, part], np.arange(len(cells))) for part in parts)


def unstructured(
    points: Array,
    cells: tuple[Array, Array, Array],
    nodal: Mapping[str, Array],
    cellwise: Mapping[str, Array],
    joined: bool = True,
) -> Fields:
    """`cells` are VTK's connectivity, widths and types, and the last index of a field is its point or cell.

    If `joined`, points at one place become one, with the mean of their values.
    """
    (connectivity, widths, types), points = cells, points.astype(float)
    if not np.isfinite(points).all():
        raise ValueError("some coordinates are not finite")
    codes = [int(code) for code in np.unique(types) if code > 2]
    if not codes or any(code not in _BY_CODE for code in codes):
        raise ValueError(f"it needs lines, triangles, quadrilaterals or solid cells, and has the VTK types {codes}")
    dimension, extents = max(_BY_CODE[code][0] for code in codes), np.ptp(points, axis=0)
    spanned = np.flatnonzero(extents > 1e-10 * extents.max())
    if len(spanned) != dimension:
        raise ValueError("its cells form a curve or a surface that does not lie along the axes")
    points, place = points[:, spanned], np.arange(len(points))
    if joined:
        # The odd offset keeps round numbers away from the edges of the bins.
        bins = np.floor((points - points.min(0)) / extents[spanned] * 1e9 + 0.377).astype(np.int64)
        order = np.lexsort(bins.T[::-1])
        place[order] = np.r_[0, np.diff(bins[order], axis=0).any(1).cumsum()]
    found, starts = [], np.cumsum(widths) - widths
    for code in (code for code in codes if _BY_CODE[code][0] == dimension):
        for width in np.unique(widths[types == code]):
            rows = np.flatnonzero((types == code) & (widths == width))
            block = place[connectivity[starts[rows, None] + np.arange(width)]]
            found += [(part, rows[parents]) for part, parents in _simplices(code, block)]
    simplices, parents = (np.concatenate(each) for each in zip(*found, strict=True))
    counts, axes = np.bincount(place), "".join("xyz"[i] for i in spanned)

    def merged(values: Array) -> Array:
        sums = [np.bincount(place, row) for row in values.reshape(-1, len(place))]
        return (np.array(sums) / counts).reshape(*values.shape[:-1], -1)

    points = merged(points.T).T
    solid = Mesh(axes, points, simplices).volumes > 1e-14 * np.ptp(points[simplices], axis=1).prod(1)
    simplices, parents = simplices[solid], parents[solid]
    if dimension == 1:
        order = np.argsort(points[simplices, 0].sum(1))
        simplices, parents = simplices[order], parents[order]
    used, simplices = np.unique(simplices, return_inverse=True)
    if not len(used):
        raise ValueError("its cells have no volume")

    def trimmed(values: Array) -> Array:
        """VTK pads vectors to three components."""
        padded = values.shape[:-1] == (3,) and dimension == 2 and not np.delete(values, spanned, 0).any()
        return values[spanned] if padded else values

    return Fields(
        (Mesh(axes, points[used], simplices.reshape(-1, dimension + 1)),),
        {name: trimmed(merged(values)[..., used]) for name, values in nodal.items()},
        {name: trimmed(values[..., parents]) for name, values in cellwise.items()},
    )


def uniform(points: Array, cells: Array, nodal: Mapping[str, Array]) -> Fields:
    """From a table of cells of one kind, which their width and the points' dimension tell."""
    dimension = int((np.ptp(points, axis=0) > 0).sum())
    codes = {(1, 2): 3, (2, 3): 5, (2, 4): 9, (2, 6): 22, (3, 4): 10, (3, 8): 12, (3, 10): 24}
    if (dimension, cells.shape[1]) not in codes or cells.min() < 0 or cells.max() >= len(points):
        raise ValueError("`cells` must have a row for each cell, with the numbers of its corners from 0")
    widths, types = (np.full(len(cells), each) for each in (cells.shape[1], codes[dimension, cells.shape[1]]))
    return unstructured(points, (cells.ravel().astype(np.int64), widths, types), nodal, {})
