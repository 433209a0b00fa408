"""Small test functions where the solution is steepest, and at the outputs' points.

A thin layer weighs next to nothing in the residual over the whole domain, and yet an output may lie in it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from simwright.domains.scripts.calculus import Level, size
from simwright.domains.scripts.statement import Statement
from simwright.toolkit.fields.mesh import Array

_WIDTHS = (2, 4, 12)
"""In cells of the coarsest level that is compared, which must resolve them."""


@dataclass(frozen=True)
class Spot:
    centre: dict[str, float]
    radii: dict[str, float]

    def bump(self, level: Level) -> Array:
        reach = sum(((level.nodes.sample.coordinate(a) - self.centre[a]) / self.radii[a]) ** 2 for a in self.centre)
        return (np.maximum(1 - reach, 0) ** 2).reshape(level.file.shape)

    def __str__(self) -> str:
        return ", ".join(f"{axis} = {value:.3g}" for axis, value in self.centre.items())


def _centres(statement: Statement, level: Level) -> Iterator[dict[str, float]]:
    file, nodes = level.file, level.nodes
    for name in statement.equations:
        for axis in file.axes:
            node = size(nodes.unknown(name, axis)).argmax()
            yield {each: float(nodes.sample.coordinate(each)[node]) for each in file.axes}
    for wanted in list(statement.outputs.values())[:10]:
        at = wanted.output.at if isinstance(wanted.output.at, list) else [wanted.output.at]
        place = {axis: value for axis, value in zip(file.space + "t", at, strict=False) if isinstance(value, float)}
        if place and place.keys() >= set(file.space):
            yield {axis: place.get(axis, file.box[axis][1]) for axis in file.axes}


def spots(statement: Statement, levels: Sequence[Level]) -> list[Spot]:
    found = []
    for centre in _centres(statement, levels[-1]):
        cell: dict[str, float] = {}
        for mesh in levels[-3].file.meshes:
            node = np.linalg.norm(mesh.points - [centre[axis] for axis in mesh.axes], axis=1).argmin()
            around = mesh.points[mesh.cells[(mesh.cells == node).any(1)]]
            cell |= dict(zip(mesh.axes, np.ptp(around, axis=1).max(0).tolist(), strict=True))
        found += [Spot(centre, {axis: width * step for axis, step in cell.items()}) for width in _WIDTHS]
    return [spot for index, spot in enumerate(found) if spot not in found[:index]][:60]
