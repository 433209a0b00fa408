"""Reading numbers off a solution of any external engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from .part import Zone
from .physics import Place
from .readings import LINE_POINTS, Reading, body_scale, rim_scale
from .sampling import Points
from .simplex import Array, barycentric, even, inside, on_faces
from .system import System


def _scale(system: System, quantity: Any, value: float) -> float:
    if "probes" not in system.found:
        zone, places, _ = system.quadrature(2, 5000)
        system.found["probes"] = Points(system, zone.cells, places[None])
    return body_scale(system.found["probes"].scalar(quantity), value)


def _located(system: System, places: Array) -> Points:
    """A point on a curved boundary may lie just outside the mesh, and is then moved in."""
    if (key := places.tobytes()) not in system.found:
        cells, weights, gaps = system.locate(places)
        mesh = system.part.mesh
        reach = np.where(mesh.roots[cells] < 0, 1e-5 * system.part.extent, mesh.sizes[cells] / 8**system.curve_order)
        if (outside := gaps > reach + 1e-5 * system.part.extent).any():
            raise ValueError(f"The point {places[outside][0].round(6).tolist()} lies outside the body.")
        system.found[key] = Points(system, cells, weights[:, None])
    return system.found[key]


@dataclass(frozen=True)
class Value:
    quantity: Any
    point: Sequence[float]

    def read(self, system: System) -> Reading:
        at = _located(system, np.array([self.point], float))
        value = float(at.scalar(self.quantity)[0, 0])
        return Reading(value, _scale(system, self.quantity, value), int(at.cells[0]))


@dataclass(frozen=True)
class Line:
    quantity: Any
    start: Sequence[float]
    end: Sequence[float]

    def read(self, system: System) -> Reading:
        values = _located(system, np.linspace(self.start, self.end, LINE_POINTS)).scalar(self.quantity)[:, 0]
        return Reading(values.tolist(), _scale(system, self.quantity, float(abs(values).max())))


@dataclass(frozen=True)
class Maximum:
    quantity: Any
    zone: Zone
    sign: int = 1

    def read(self, system: System) -> Reading:
        zone, dimension = self.zone, system.dimension_of(self.zone)
        grid = even(dimension, system.order + (system.order > 1))
        values = self.sign * system.over(zone, grid, lambda at: at.scalar(self.quantity))
        if not np.isfinite(values).all():
            return Reading(float("nan"), 1.0)

        def shortfall(found: Array, axis: int | None = None) -> Array:
            """Coarse enough that round-off, and so the number of ranks, does not choose among equal peaks."""
            return np.floor((found.max(axis=axis, keepdims=True) - found) / (1e-10 * abs(values).max() + 1e-300))

        # Zoom in on the best points of several elements, since the peak lies between samples.
        chosen = np.argsort(shortfall(values.max(axis=1)), kind="stable")[:12]
        best, rows = grid[shortfall(values[chosen], 1).argmin(axis=1)], np.arange(len(chosen))
        faces = None if zone.faces is None else zone.faces[chosen]
        corners = np.eye(dimension + 1)[None] if faces is None else on_faces(np.eye(dimension + 1), faces)
        offsets = np.array(list(product((0, -1, -0.5, 0.5, 1), repeat=dimension)))
        for zoom in range(8):
            near = inside(barycentric(best[:, None, 1:] + offsets / (system.order + 1) / 3**zoom))
            at = Points(system, zone.cells[chosen], near @ corners, faces)
            found = self.sign * at.scalar(self.quantity)
            peaks = shortfall(found, 1).argmin(axis=1)
            best = near[rows, peaks]
        peak = int(shortfall(found[rows, peaks]).argmin())
        value = self.sign * float(found[peak, peaks[peak]])
        scale = _scale(system, self.quantity, value) if faces is None else rim_scale(values, value)
        place = at.x[peak, peaks[peak]]
        return Reading(value, scale, int(at.cells[peak]), (place * (abs(place) > 1e-13 * system.part.extent)).tolist())


@dataclass(frozen=True)
class Minimum(Maximum):
    sign: int = -1


@dataclass(frozen=True)
class Integral:
    quantity: Any
    zone: Zone
    mean: bool = False

    def read(self, system: System) -> Reading:
        total, gross, measure = system.integrate(self.zone, lambda at: (v := at.scalar(self.quantity), abs(v), 1))
        if self.mean and self.zone.faces is None:
            return Reading(total / measure, _scale(system, self.quantity, total / measure))
        divisor = measure if self.mean else 1
        return Reading(total / divisor, max(abs(total), 0.02 * gross, 1e-300) / divisor)


@dataclass(frozen=True)
class Mean(Integral):
    mean: bool = True


@dataclass(frozen=True)
class Flux:
    """The integral of flux·n: from the residual where the unknown is fixed, and elsewhere from the boundary's loads.

    Both converge twice as fast as the gradient does.
    """

    flux: Any
    unknown: str
    at: Place
    component: int | None = None
    factor: float = 1.0

    def read(self, system: System) -> Reading:
        part, column = system.part, system.equations.columns[self.unknown][self.component or 0]
        wanted, held, total = part.patches(self.at), set(system.held.get(column, ())), 0.0
        for term, patches in system.terms(column):
            if loaded := (patches or set()) & (wanted - held):
                total -= system.integrate(part.faces(loaded), lambda at, term=term: [at(term)], body=False)[0]  # type: ignore[misc]
        if wanted & held:
            lift = np.zeros(len(system.values))
            lift[system.nodes_on(part.faces(wanted & held))[0]] = 1
            total += float(system.residual()[:, column] @ lift)

            def outflow(at: Points) -> list[Array]:
                row = at(self.flux) if self.component is None else at(self.flux)[:, :, self.component]
                return [(row[..., : part.mesh.dimension] * at.normal).sum(axis=2) * at.field(lift[:, None])[..., 0]]

            # The lifted function reaches onto the fixed boundaries next door, whose share is taken off again.
            total -= system.integrate(part.faces(held - wanted), outflow)[0] if held - wanted else 0
        gross = system.integrate(part.faces(wanted), lambda at: [at.scalar(self.flux)])[0]
        return Reading(self.factor * total, abs(self.factor) * max(abs(total), 1e-3 * gross, 1e-300))
