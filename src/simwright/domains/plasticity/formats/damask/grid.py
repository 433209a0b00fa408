"""The grid: a VTK image whose cell array `material` counts from 0, with x running fastest."""

import base64
import math
import re
import zlib
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from simwright.core.refusals import InputError
from simwright.domains.plasticity.formats.text import listed, text_of
from simwright.domains.plasticity.formats.validity import check_points

Size = tuple[float, float, float]


def _values(root: ElementTree.Element, array: ElementTree.Element, count: int) -> NDArray[np.generic]:
    text = array.text or ""
    order: Literal["<", ">"] = ">" if root.get("byte_order") == "BigEndian" else "<"
    if array.get("format") == "ascii":
        return np.array(text.split(), float)
    if array.get("format") != "binary" or root.get("compressor", "vtkZLibDataCompressor") != "vtkZLibDataCompressor":
        raise ValueError("only inline data are supported, plain or compressed with zlib")
    # The header may be encoded, and padded, apart from the data.
    raw = b"".join(map(base64.b64decode, re.findall("[^=]+=*", "".join(text.split()))))
    word = np.dtype(root.get("header_type", "UInt32").lower()).newbyteorder(order)
    kind, data = np.dtype(array.attrib["type"].lower()).newbyteorder(order), raw[word.itemsize :]
    if "compressor" in root.attrib:
        header = np.frombuffer(raw, word, 3 + int(np.frombuffer(raw, word, 1)[0]))
        unpacked, start = bytearray(), header.nbytes
        for length in header[3:].tolist():
            room = max(count * kind.itemsize - len(unpacked), 0) + kind.itemsize
            unpacked += zlib.decompressobj().decompress(raw[start : (start := start + length)], room)
        data = bytes(unpacked)
    return np.frombuffer(data, kind)


def read_grid(path: Path) -> tuple[NDArray[np.int64], Size]:
    """The material at [x, y, z], and the lengths of the edges."""
    try:
        root = ElementTree.fromstring(text_of(path).lstrip())
        image, array = root.find("ImageData"), root.find(".//CellData/DataArray[@Name='material']")
        if image is None or array is None:
            raise ValueError("it has no cell data named 'material'")
        if [float(x) for x in image.get("Direction", "1 0 0 0 1 0 0 0 1").split()] != np.eye(3).ravel().tolist():
            raise ValueError("a Direction other than the axes is not supported")
        cells = np.diff(np.array(image.attrib["WholeExtent"].split(), int).reshape(3, 2)).ravel().tolist()
        x, y, z = (np.array(image.attrib["Spacing"].split(), float) * cells).tolist()
        if min(cells) < 1 or not all(0 < edge < math.inf for edge in (x, y, z)):
            raise ValueError("it has no extent along an axis")
        check_points(cells, "WholeExtent")
        values = _values(root, array, math.prod(cells)).astype(float)
        if len(values) != math.prod(cells) or (values % 1).any() or not 0 <= values.min() <= values.max() < 2**31:
            raise ValueError(f"'material' must hold {math.prod(cells):,} whole numbers, none negative")
    except (ElementTree.ParseError, zlib.error, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path.name} cannot be read as a grid: {str(error).rstrip('.')}.") from None
    return values.astype(np.int64).reshape(cells[::-1]).T, (x, y, z)


def grid_text(materials: NDArray[np.int32], size: Size) -> str:
    """With one tag a line, which DAMASK's parser needs."""
    data = materials.T.astype("<i4").tobytes()
    packed = zlib.compress(data, 1)
    header = np.array([1, len(data), len(data), len(packed)], "<u4").tobytes()
    extent = " ".join(f"0 {count}" for count in materials.shape)
    return f"""<?xml version="1.0"?>
<VTKFile type="ImageData" version="0.1" byte_order="LittleEndian" header_type="UInt32" compressor="vtkZLibDataCompressor">
  <ImageData WholeExtent="{extent}" Origin="0 0 0" Spacing="{listed(np.divide(size, materials.shape), " ")}">
    <Piece Extent="{extent}">
      <CellData>
        <DataArray type="Int32" Name="material" format="binary">
          {(base64.b64encode(header) + base64.b64encode(packed)).decode()}
        </DataArray>
      </CellData>
    </Piece>
  </ImageData>
</VTKFile>
"""  # noqa: E501
