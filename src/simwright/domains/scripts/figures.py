"""The finest field, and how its defects and outputs converge."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from simwright.core.errors import InputError, OutputError
from simwright.core.problem import Figure, Solved
from simwright.toolkit import fields
from simwright.toolkit.fields.mesh import Array, Fields
from simwright.toolkit.figures import charts, colours, convergence_chart, legend

_MOST_FIELDS = 3


def _slab(points: Array, values: Array) -> tuple[Array, Array]:
    """The nodes nearest to the middle plane of a solid."""
    away = np.abs(points[:, 2] - (points[:, 2].min() + points[:, 2].max()) / 2)
    near = away <= np.quantile(away, min(1, 1.5 * len(points) ** (-1 / 3)))
    return points[near], values[near]


def _draw(chart: Any, file: Fields, name: str, values: Array) -> None:
    meshes, rank = file.meshes, len(file.meshes)
    if len(file.axes) == 1:
        rows = values.reshape(-1, values.shape[-1])[:8]
        for index, (row, colour) in enumerate(zip(rows, colours(len(rows)), strict=True)):
            chart.plot(meshes[0].points[:, 0], row, color=colour, label=f"{name}[{index}]" if len(rows) > 1 else None)
        legend(chart)
        return
    values = np.linalg.norm(values, axis=0) if values.ndim > rank else values
    if len(file.space) == 1:
        drawn = chart.pcolormesh(meshes[1].points[:, 0], meshes[0].points[:, 0], values, shading="gouraud")
    else:
        if file.times is not None:
            meshes, values = meshes[1:], values[-1]
        if len(meshes) > 1:
            plane = values[..., values.shape[2] // 2] if len(meshes) == 3 else values
            drawn = chart.pcolormesh(meshes[0].points[:, 0], meshes[1].points[:, 0], plane.T, shading="gouraud")
        elif len(file.space) == 2:
            drawn = chart.tripcolor(*meshes[0].points.T, values, triangles=meshes[0].cells, shading="gouraud")
        else:
            points, values = _slab(meshes[0].points, values)
            drawn = chart.scatter(points[:, 0], points[:, 1], c=values, s=np.clip(2e4 / len(values), 1, 60))
        chart.set_aspect("equal")
    chart.figure.colorbar(drawn, ax=chart).set_label(name, parse_math=False)


def _field_figure(point: Solved) -> Figure:
    file = fields.read(point.findings.details.path)
    held = [*file.nodal, *file.cellwise]
    names = ([name for name in point.findings.details.names if name in held] or held)[:_MOST_FIELDS]
    across = file.space + "t" * (file.times is not None)
    canvas, axes = charts(*[(across[0], across[1:2] or name.replace("$", "")) for name in names])
    if len(names) > 1 and len(across) > 1:
        canvas.subplots_adjust(right=0.93, wspace=0.6)
    for chart, name in zip(axes, names, strict=True):
        _draw(chart, file, name, file.at_nodes(name))
    where = ", at the end" * (file.times is not None and len(file.space) > 1) + ", midway in z" * (len(file.space) > 2)
    return Figure("field", f"The finest level{where}{f' ({point.label})' * bool(point.label)}.", canvas)


def figures(points: Sequence[Solved]) -> Iterator[Figure]:
    for point in [point for point in points if point.findings.details][-1:]:
        with suppress(OutputError, InputError):
            yield _field_figure(point)
        details = point.findings.details
        curves = {label: (details.counts, sizes) for label, sizes in details.curves.items()}
        grows = len(set(details.counts)) == len(details.counts)
        curves = curves if grows else {label: (range(1, len(s) + 1), s) for label, (_, s) in curves.items()}
        if chart := convergence_chart(curves, "number of points" if grows else "level", logarithmic=grows):
            yield Figure("convergence", "The defects, and each output's change from the level before.", chart)
