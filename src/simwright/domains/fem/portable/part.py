"""A body as Simwright hands it to an external engine: its meshes, and which patches and regions each name means."""

import json
from dataclasses import dataclass

import numpy as np

from .cells import Cells
from .physics import Place
from .simplex import Array


@dataclass(frozen=True, eq=False)
class Zone:
    """Whole cells, or one face of each."""

    cells: Array
    faces: Array | None = None


class MeshedPart:
    def __init__(self, path: str) -> None:
        with np.load(path) as file:
            about, names = json.loads(str(file["about"])), [key.split("/") for key in file if "/" in key]
            self.meshes = [
                Cells.first(**{name: file[f"{level}/{name}"] for level, name in names if int(level) == number})
                for number in range(about["meshes"])
            ]
        self.mesh = self.meshes[0]
        self.extent: float = about["extent"]
        self.axisymmetric: bool = about["axisymmetric"]
        self.shape_error: float = about["shape_error"]
        self._patches: dict[str, list[int]] = about["boundaries"]
        self._regions: dict[str, list[int]] = about["regions"]

    def patches(self, at: Place) -> set[int]:
        return {index for name in ([at] if isinstance(at, str) else at) for index in _look_up(self._patches, name)}

    def regions(self, name: str) -> list[int]:
        return _look_up(self._regions, name)

    def faces(self, patches: set[int]) -> Zone:
        return Zone(*np.nonzero(np.isin(self.mesh.patches, list(patches))))

    def boundary(self, at: Place) -> Zone:
        return self.faces(self.patches(at))

    def region(self, name: str) -> Zone:
        return Zone(np.flatnonzero(np.isin(self.mesh.regions, self.regions(name))))


def _look_up(known: dict[str, list[int]], name: str) -> list[int]:
    if name not in known:
        raise ValueError(f"the mesh has no '{name}'. It has: {', '.join(known)}. Add it to mesh.json, and mesh again")
    return known[name]
