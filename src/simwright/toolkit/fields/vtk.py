"""VTK's files. The XML ones are decoded here, since meshio refuses the version that DOLFINx writes, and any image."""

import base64
import math
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from simwright.toolkit.fields.cells import unstructured
from simwright.toolkit.fields.mesh import MOST_VALUES, Array, Fields, Mesh
from simwright.toolkit.image_data import read_index


def _beside(index: Path, named: Path) -> Path:
    if not named.resolve().is_relative_to(index.parent.resolve()):
        raise ValueError("it names a file outside its folder")
    return named


def snapshots(path: Path) -> list[tuple[float, Path]]:
    """Of a .pvd file, in order. Where a time is written twice, the later file counts."""
    found = sorted({time: _beside(path, file) for time, file in read_index(path)}.items())
    if not found or not all(math.isfinite(time) and file.suffix != ".pvd" for time, file in found):
        raise ValueError("it must list field files, each with its time")
    return found


def _from_base64(text: bytes) -> bytes:
    # A header may be padded apart from its data.
    return b"".join(base64.b64decode(part) for part in re.findall(rb"[^=]+=*", b"".join(text.split())))


class _Document:
    def __init__(self, path: Path) -> None:
        head, appended, rest = path.read_bytes().partition(b"<AppendedData")
        if b"<!ENTITY" in head or (appended and b"</VTKFile>" not in rest[-200:]):
            raise ValueError("it is cut off, or is not plain VTK")
        self.root = ElementTree.fromstring(head + b"</VTKFile>" * bool(appended))
        attributes, _, self._appended = rest.rpartition(b"</AppendedData")[0].partition(b"_")
        self._raw, self._left = b"raw" in attributes, 8 * MOST_VALUES
        self._offsets = [int(each.get("offset", 0)) for each in self.root.iter("DataArray")]

    def _type(self, name: str) -> np.dtype:
        return np.dtype(name.lower()).newbyteorder(">" if self.root.get("byte_order") == "BigEndian" else "<")

    def _unpacked(self, data: bytes) -> bytes:
        word, compressor = self._type(self.root.get("header_type", "UInt32")), self.root.get("compressor")
        first = int(np.frombuffer(data, word, 1)[0])
        if not compressor:
            return np.frombuffer(data, np.uint8, first, word.itemsize).tobytes()
        if "ZLib" not in compressor:
            raise ValueError("only zlib compression is read")
        start, blocks = (3 + first) * word.itemsize, []
        for size in np.frombuffer(data, word, 3 + first)[3:].tolist():
            blocks.append(zlib.decompressobj().decompress(data[start : start + size], self._left + 1))
            start, self._left = start + size, self._left - len(blocks[-1])
            if self._left < 0:
                raise ValueError(f"it unpacks to more than {8 * MOST_VALUES / 1e6:.0f} MB")
        return b"".join(blocks)

    def array(self, element: Element) -> Array:
        """Components first."""
        kind, text = self._type(element.attrib["type"]), element.text or ""
        if element.get("format", "ascii") == "ascii":
            values = np.array(text.split(), float if kind.kind == "f" else np.int64)
        elif element.get("format") == "binary":
            values = np.frombuffer(self._unpacked(_from_base64(text.encode())), kind)
        else:
            start = int(element.attrib["offset"])
            data = self._appended[start : min((each for each in self._offsets if each > start), default=None)]
            values = np.frombuffer(self._unpacked(data if self._raw else _from_base64(data)), kind)
        components = int(element.get("NumberOfComponents") or 1)
        return values.reshape(-1, components).T if components > 1 else values

    def arrays(self, piece: Element, section: str) -> dict[str, Array]:
        found = ((each.get("Name", ""), each) for each in piece.findall(f"{section}/DataArray"))
        return {name: self.array(each) for name, each in found if not name.startswith("vtk")}


def _image(document: _Document) -> Fields:
    grid = document.root[0]
    piece, extent = grid.findall("Piece")[0], np.array(grid.attrib["WholeExtent"].split(), int).reshape(3, 2)
    if math.prod((np.diff(extent)[:, 0] + 1).tolist()) > MOST_VALUES:
        raise ValueError(f"it has more than {MOST_VALUES:,} points")
    origin, spacing = (np.array(grid.attrib[key].split(), float) for key in ("Origin", "Spacing"))
    meshes = tuple(
        Mesh.line(axis, origin[i] + spacing[i] * np.arange(extent[i, 0], extent[i, 1] + 1))
        for i, axis in enumerate("xyz")
        if extent[i, 1] > extent[i, 0]
    )

    def section(name: str, fewer: int) -> dict[str, Array]:
        shape = [len(mesh.points) - fewer for mesh in meshes]  # x runs fastest
        return {key: v.reshape(*v.shape[:-1], *shape, order="F") for key, v in document.arrays(piece, name).items()}

    return Fields(meshes, section("PointData", 0), section("CellData", 1))


def _chained(parts: list[Mapping[str, Array]]) -> dict[str, Array]:
    return {name: np.concatenate([part[name] for part in parts], -1) for name in parts[0]}


def read_xml(path: Path, joined: bool) -> Fields:
    documents = [_Document(path)]
    if (root := documents[0].root).get("type") == "ImageData":
        return _image(documents[0])
    if root.get("type") == "PUnstructuredGrid":
        documents = [_Document(_beside(path, path.parent / each.attrib["Source"])) for each in root.iter("Piece")]
    pieces = [(document, piece) for document in documents for piece in document.root.iter("Piece")]
    points = [next(iter(document.arrays(piece, "Points").values())).T for document, piece in pieces]
    tables: list[Mapping[str, Array]] = []
    for index, (document, piece) in enumerate(pieces):
        cells = {name: values.astype(np.int64) for name, values in document.arrays(piece, "Cells").items()}
        nodes = cells["connectivity"] + sum(map(len, points[:index]))
        tables.append({"nodes": nodes, "widths": np.diff(cells["offsets"], prepend=0), "types": cells["types"]})
    nodal, cellwise = (_chained([d.arrays(piece, name) for d, piece in pieces]) for name in ("PointData", "CellData"))
    nodes, widths, types = _chained(tables).values()
    return unstructured(np.concatenate(points), (nodes, widths, types), nodal, cellwise, joined)


def read_legacy(path: Path, joined: bool) -> Fields:
    import meshio
    from meshio._vtk_common import meshio_to_vtk_type

    try:
        mesh = meshio.vtk.read(str(path))
    except (meshio.ReadError, AssertionError) as error:
        raise ValueError(str(error) or "it is not a VTK file") from None
    blocks = mesh.cells
    counts = [len(block.data) for block in blocks]
    cells = (
        np.concatenate([block.data.ravel() for block in blocks]),
        np.repeat([block.data.shape[1] for block in blocks], counts),
        np.repeat([meshio_to_vtk_type[block.type] for block in blocks], counts),
    )
    nodal = {name: np.squeeze(values.reshape(len(values), -1).T) for name, values in mesh.point_data.items()}
    cellwise = {name: np.squeeze(np.concatenate(parts).T) for name, parts in mesh.cell_data.items()}
    return unstructured(mesh.points, cells, nodal, cellwise, joined)
