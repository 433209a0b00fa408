"""The equations on one mesh at one order, and Newton's method on them. An engine assembles and inverts."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .part import Zone
from .physics import NotConverged, Physics
from .sampling import Points, Sampler
from .simplex import Array

_MOST_ITERATIONS = 40


@dataclass(frozen=True)
class Equations:
    part: Any
    """A `MeshedPart` whose `system(equations, order)` makes the engine's `System`."""
    shapes: Mapping[str, tuple[int, ...]]
    physics: Callable[..., Physics]
    """Called with the unknowns and their test functions."""
    linear: bool = False
    """With a matrix that does not change in time."""
    line_search: bool = False

    @cached_property
    def columns(self) -> dict[str, range]:
        ends = np.cumsum([0, *(np.prod(shape, dtype=int) for shape in self.shapes.values())])
        return {name: range(ends[i], ends[i + 1]) for i, name in enumerate(self.shapes)}


class System(Sampler):
    physics: Physics
    dof_weights: Array
    """Where in a cell its nodes lie."""

    def __init__(self, equations: Equations, order: int, shape: tuple[int, int]) -> None:
        self.equations, self.part, self.order = equations, equations.part, order
        self.values, self.past = np.zeros(shape), np.zeros(shape)
        self.time, self.rate, self.iterations = 0.0, 0.0, 0
        """dt(u) = rate (u - past)."""
        self.has_matrix = False
        self.found: dict[Any, Any] = {}
        """Points that have been located."""

    @abstractmethod
    def residual(self) -> Array: ...

    @abstractmethod
    def linearise(self) -> None: ...

    @abstractmethod
    def product(self, vector: Array) -> Array:
        """With the last matrix, fixed rows and columns included."""

    @abstractmethod
    def correction(self, residual: Array) -> Array:
        """The solution for the last matrix, which is zero where values are fixed. Raises NotConverged."""

    @abstractmethod
    def project_initial(self) -> None:
        """Make the values the nearest to the initial formulas, weighted as the time derivative is."""

    @abstractmethod
    def terms(self, column: int) -> list[tuple[Any, set[int] | None]]:
        """Each integrand for a test function of one in this component, and its patches if it is on a boundary."""

    @abstractmethod
    def gradient_of(self, quantity: Any) -> Any: ...

    @abstractmethod
    def close(self) -> None:
        """Free the matrices, on all ranks at once."""

    def nodes_on(self, zone: Zone) -> tuple[Array, Array]:
        """For each face, the numbers of its nodes and where in the cell they lie."""
        local = np.array([np.flatnonzero(abs(weights) < 1e-10) for weights in self.dof_weights.T])[zone.faces]
        return self.cell_dofs[zone.cells[:, None], local], self.dof_weights[local]

    @cached_property
    def held(self) -> dict[int, dict[int, int]]:
        """Column -> patch -> the number of the condition that fixes it there."""
        held: dict[int, dict[int, int]] = {}
        for number, fixed in enumerate(self.physics.fixed):
            columns = self.equations.columns[fixed.unknown]
            for column in columns if fixed.component is None else [columns[fixed.component]]:
                held.setdefault(column, {}).update(dict.fromkeys(self.part.patches(fixed.at), number))
        return held

    @cached_property
    def supports(self) -> list[tuple[int, Zone, Callable[[Points], Array]]]:
        """A column, some faces, and what reads its fixed value on them."""

        def reader(number: int, column: int) -> Callable[[Points], Array]:
            fixed = self.physics.fixed[number]
            index = self.equations.columns[fixed.unknown].index(column)
            return lambda at: values if (values := at(fixed.value)).ndim == 2 else values[..., index]

        return [
            (column, self.part.faces({p for p in patches if patches[p] == number}), reader(number, column))
            for column, patches in self.held.items()
            for number in sorted(set(patches.values()))
        ]

    @cached_property
    def fixed(self) -> Array:
        marks = np.zeros(self.values.shape, bool)
        for column, zone, _ in self.supports:
            marks[self.nodes_on(zone)[0], column] = True
        return marks

    @cached_property
    def _support_points(self) -> list[tuple[Array, Points]]:
        found = [(zone, *self.nodes_on(zone)) for _, zone, _ in self.supports]
        return [(nodes, Points(self, zone.cells, weights, zone.faces)) for zone, nodes, weights in found]

    def _fixed_range(self) -> tuple[Array, Array]:
        """The least and the greatest value that each fixed coefficient is given, which differ where two meet."""
        low, high = np.full(self.values.shape, np.inf), np.full(self.values.shape, -np.inf)
        with np.errstate(all="ignore"):
            for (column, _, read), (nodes, points) in zip(self.supports, self._support_points, strict=True):
                values = read(points)
                np.minimum.at(low[:, column], nodes, values)
                np.maximum.at(high[:, column], nodes, values)
        return np.where(self.fixed, low, 0), np.where(self.fixed, high, 0)

    def jumps(self) -> list[Array]:
        """Where a fixed value jumps. No order makes up for large elements there."""
        low, high = self._fixed_range()
        apart = (high - low > 1e-6 * np.ptp(self.values, axis=0) + 1e-12 * abs(self.values).max(axis=0)).any(axis=1)
        corners = self.dof_weights.argmax(axis=0)
        return list(self.part.mesh.vertices[np.unique(self.part.mesh.corners[apart[self.cell_dofs[:, corners]]])])

    def start(self) -> None:
        self.time, self.values[:] = 0.0, 0
        for name, value in self.physics.initial.items():
            sampled = self.over(self.part.region("all"), self.dof_weights, lambda at, value=value: at(value))  # type: ignore[misc]
            self.values[self.cell_dofs[..., None], self.equations.columns[name]] = np.atleast_3d(sampled)

    def relative(self, step: Array, sizes: Array | None = None) -> float:
        """The largest change of any unknown, against its own size."""
        return float((self.norms(step) / ((self.norms(self.values) if sizes is None else sizes) + 1e-300)).max())

    def norms(self, vector: Array) -> Array:
        return np.array([np.linalg.norm(vector[:, columns]) for columns in self.equations.columns.values()])

    def solve(self, tolerance: float = 1e-9) -> None:
        """Newton's method, which keeps its matrix while the steps shrink fast. Raises NotConverged."""
        low, high = self._fixed_range()
        jump, linear = ((low + high) / 2 - self.values) * self.fixed, self.equations.linear
        last, residual = np.inf, self.residual()
        for iteration in range(_MOST_ITERATIONS):
            if not np.isfinite(residual + jump).all():
                raise NotConverged(
                    "the equations are not finite: a formula divides by zero, or Newton's method diverged"
                )
            if fresh := not self.has_matrix:
                self.linearise()
            step = self.correction(residual) if iteration else self.correction(residual + self.product(jump)) - jump
            self.values -= step
            self.iterations += 1
            change = self.relative(step)
            # One exact solve settles a linear step in time. A steady one is repeated, to show what round-off left.
            if change < tolerance or (linear and self.rate and np.isfinite(change)):
                return
            before, residual = np.linalg.norm(residual[~self.fixed]), self.residual()
            for _ in range(8 if self.equations.line_search and iteration and change > 1e-6 else 0):
                if np.linalg.norm(residual[~self.fixed]) < before:
                    break
                step *= 0.5
                self.values += step
                residual = self.residual()
            if last / 2 < change < 1e-6 and (fresh or linear):
                return  # round-off
            if linear and iteration > 4:
                raise NotConverged("the linear system is singular, so the problem has no unique solution")
            self.has_matrix = linear or not (change > 0.3 * last or (change > 0.02 and not self.rate))
            last = change
        raise NotConverged(f"Newton's method did not converge in {_MOST_ITERATIONS} iterations")
