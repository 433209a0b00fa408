"""A simplex mesh as Netgen's own."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .simplices import SimplexMesh

if TYPE_CHECKING:
    from netgen.meshing import Mesh


def to_netgen(mesh: SimplexMesh, facet_labels: NDArray, cell_labels: NDArray) -> "Mesh":
    """Labels are dense and count from 0, one for each facet and cell. Boundary i is named b{i}, and region j r{j}."""
    from netgen.meshing import Mesh

    dim = mesh.points.shape[1]
    result = Mesh(dim=dim)
    result.AddPoints(np.pad(mesh.points.astype(float), ((0, 0), (0, 3 - dim))))
    # Netgen's tetrahedra are left-handed.
    cells = mesh.cells[:, [0, 1, 3, 2]] if dim == 3 else mesh.cells
    for prefix, rank, elements, labels in ("r", dim, cells, cell_labels), ("b", dim - 1, mesh.facets, facet_labels):
        ordered = np.ascontiguousarray(elements[np.argsort(labels, kind="stable")], dtype=np.int32)
        for label, members in enumerate(np.split(ordered, np.cumsum(np.bincount(labels))[:-1])):
            index = result.AddRegion(f"{prefix}{label}", dim=rank)
            result.AddElements(dim=rank, index=index, data=members, base=0)
    return result
