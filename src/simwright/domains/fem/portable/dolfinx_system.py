"""A weak form assembled by DOLFINx and solved by PETSc, on any number of MPI ranks."""

from collections.abc import Mapping
from typing import Any

import basix.ufl
import numpy as np
import ufl
from dolfinx import fem, la, mesh
from dolfinx.fem import petsc
from mpi4py import MPI
from petsc4py import PETSc

from . import ufl_operators as operators
from . import ufl_values
from .part import MeshedPart
from .physics import NotConverged, Place
from .sampling import Points
from .simplex import Array, barycentric
from .system import Equations, System

COMPILED = ".compiled"
"""A folder of this run's own: in a shared cache, a run that is killed leaves a lock that stops all later ones."""
_ITERATE_FROM = {1: np.inf, 2: 200_000, 3: 50_000}  # unknowns, beyond which multigrid beats factorisation


class Part(MeshedPart):
    """What a script asks for coordinates, measures and materials on the current mesh."""

    def __init__(self, path: str, thickness: float = 1.0) -> None:
        super().__init__(path)
        self.comm, self.thickness = MPI.COMM_WORLD, thickness

    def system(self, equations: Equations, order: int) -> System:
        self.current = DolfinxSystem(equations, order)
        self.current.build()
        return self.current

    @property
    def weight(self) -> Any:
        return self.current.weight

    def symbols(self) -> tuple[Any, ...]:
        """x, y, z, t, the outward normal, the identity, dx, and ds for a named boundary."""
        system, zero = self.current, ufl.as_ufl(0.0)
        coordinates = [*ufl.SpatialCoordinate(system.domain), zero, zero][:3]
        normal, identity = ufl.FacetNormal(system.domain), ufl.Identity(self.mesh.dimension)
        return *coordinates, operators.setting.t, normal, identity, system.dx, system.ds

    def by_region(self, values: Mapping[str, Any]) -> Any:
        """A later entry lies over an earlier one."""
        chosen = {index: value for name, value in values.items() for index in self.regions(name)}

        def confined(index: int, value: Any) -> Any:
            inside = ufl.eq(self.current.region, index)
            # The form compiler fails on a trial function inside a conditional.
            if ufl.algorithms.extract_coefficients(value):
                return ufl.conditional(inside, 1.0, 0.0) * value
            return ufl.conditional(inside, value, ufl.zero(*value.ufl_shape))

        first, *others = (confined(index, ufl.as_ufl(value)) for index, value in chosen.items())
        return sum(others, first)

    def area(self, at: Place) -> Any:
        area = self.current.integrate(self.boundary(at), lambda _: [1], 12)[0]
        return self.current.constant(area)


class DolfinxSystem(System):
    """All unknowns are the components of one Lagrange function."""

    def __init__(self, equations: Equations, order: int) -> None:
        part, cells = equations.part, equations.part.mesh
        self.comm, self.curve_order = part.comm, min(order, cells.degree) if len(cells.shapes) else 1
        kind, dimension = ("interval", "triangle", "tetrahedron")[cells.dimension - 1], cells.dimension
        shape = basix.ufl.element("P", kind, self.curve_order, basix.LagrangeVariant.gll_warped, shape=(dimension,))
        lattice = basix.ufl.element("P", kind, self.curve_order, basix.LagrangeVariant.equispaced).basix_element.points
        shares = np.rint(self.curve_order * barycentric(lattice)).astype(int)
        self.nodes, self.cell_nodes = cells.nodes(barycentric(shape.basix_element.points), shares)
        first, last = (self.comm.rank + np.arange(2)) / self.comm.size
        some_cells, some_nodes = (
            a[round(first * len(a)) : round(last * len(a))] for a in (self.cell_nodes, self.nodes)
        )
        self.domain = mesh.create_mesh(self.comm, np.ascontiguousarray(some_cells), shape, some_nodes)

        width = sum(map(len, equations.columns.values()))
        element = basix.ufl.element("P", kind, order, basix.LagrangeVariant.gll_warped, shape=(width,))
        self.space = fem.functionspace(self.domain, element)
        self._shape, self._element = shape.basix_element, element.basix_element
        self.dof_weights = barycentric(self._element.points)

        numbering = self.space.dofmap.index_map
        self._local = numbering.local_to_global(np.arange(numbering.size_local + numbering.num_ghosts, dtype=np.int32))
        self._owned, self._counts = slice(*numbering.local_range), self.comm.allgather(numbering.size_local * width)
        self._original = np.array(self.domain.topology.original_cell_index)
        self._cells = self._original[: self.domain.topology.index_map(dimension).size_local]
        self.cell_dofs = np.empty((len(cells), self._element.dim), np.int32)
        for which, dofs in self.comm.allgather((self._cells, self._local[self.space.dofmap.list[: len(self._cells)]])):
            self.cell_dofs[which] = dofs
        super().__init__(equations, order, (numbering.size_global, width))

    def build(self) -> None:
        part, order, dimension = self.part, self.order, self.part.mesh.dimension
        self._u, self._past, self._test = (
            fem.Function(self.space),
            fem.Function(self.space),
            ufl.TestFunction(self.space),
        )
        self._time, self._rate = self.constant(0), self.constant(0)
        self.region = fem.Function(fem.functionspace(self.domain, ("DG", 0)))
        self.region.x.array[self.region.function_space.dofmap.list[:, 0]] = part.mesh.regions[self._original]
        self._degree = 2 * order + (0 if order == 1 else 2 if dimension < 3 else int(self.curve_order > 1))
        self.dx = ufl.dx(self.domain, degree=self._degree)
        self._boundaries: list[set[int]] = []
        self._facets: list[tuple[int, Array]] = []
        self._lowered: dict[int, tuple[Any, Any]] = {}
        self._terms: dict[int, list[tuple[Any, set[int] | None]]] = {}

        x, unknowns = ufl.SpatialCoordinate(self.domain), self._split(self._u)
        self.weight = 2 * np.pi * x[0] if part.axisymmetric else part.thickness  # type: ignore[attr-defined]
        setting = operators.setting
        setting.x, setting.t, setting.axisymmetric = x, ufl.variable(self._time), part.axisymmetric
        setting.rates = [(u, self._rate * (u - old)) for u, old in zip(unknowns, self._split(self._past), strict=True)]
        self.physics = self.equations.physics(*unknowns, *self._split(self._test))
        self._form, self._slope = (
            self._compile(self.physics.form),
            self._compile(ufl.derivative(self.physics.form, self._u)),
        )
        self._matrix, self._solver = petsc.create_matrix(self._slope), None
        self._vectors = self._matrix.createVecs()

    def constant(self, value: float) -> Any:
        return fem.Constant(self.domain, float(value))

    def ds(self, at: Place) -> Any:
        """From lists of cells and faces, not tags: boundaries may overlap, and may be interfaces."""
        if (patches := self.part.patches(at)) not in self._boundaries:
            cells, faces = np.nonzero(np.isin(self.part.mesh.patches[self._cells], list(patches)))
            # In DOLFINx a facet lies opposite the corner of its number, except on an interval.
            facets = np.column_stack([cells, faces if self.part.mesh.dimension > 1 else 1 - faces])
            self._facets.append((len(self._boundaries), facets.astype(np.int32).ravel()))
            self._boundaries.append(patches)
        number = self._boundaries.index(patches)
        return ufl.ds(number, domain=self.domain, subdomain_data=self._facets, degree=2 * self.order + 2)

    def _split(self, function: Any) -> list[Any]:
        return [
            ufl.as_vector([function[i] for i in columns]) if self.equations.shapes[name] else function[columns[0]]
            for name, columns in self.equations.columns.items()
        ]

    def _compile(self, form: Any) -> Any:
        return fem.form(form, jit_options={"cache_dir": COMPILED})

    def _share(self) -> None:
        self._u.x.array[:], self._past.x.array[:] = self.values[self._local].ravel(), self.past[self._local].ravel()
        self._time.value, self._rate.value = self.time, self.rate

    def _gathered(self, owned: Array) -> Array:
        whole = np.empty_like(self.values)
        self.comm.Allgatherv(np.array(owned[: self._counts[self.comm.rank]]), (whole, self._counts))
        return whole

    def _assembled(self, form: Any) -> Array:
        self._share()
        vector = fem.assemble_vector(form)
        vector.scatter_reverse(la.InsertMode.add)
        return self._gathered(vector.array)

    def residual(self) -> Array:
        return self._assembled(self._form)

    def linearise(self) -> None:
        self._share()
        self._matrix.zeroEntries()
        petsc.assemble_matrix(self._matrix, self._slope)
        self._matrix.assemble()
        simple = self.equations.linear and self.values.shape[1] == 1 and not self.rate
        self._prepare(simple and self.values.size > _ITERATE_FROM[self.part.mesh.dimension])
        self.has_matrix = True

    def _prepare(self, iterate: bool) -> None:
        self._release_solver()
        held, first = self._matrix.copy(), self._owned.start * self.values.shape[1]
        held.zeroRowsColumns((first + np.flatnonzero(self.fixed[self._owned])).astype(PETSc.IntType))
        self._solver = solver = PETSc.KSP().create(self.comm)
        solver.setOperators(held)
        held.destroy()  # the solver keeps it
        if iterate:
            solver.setType("cg")
            solver.getPC().setType("hypre")
            solver.setTolerances(rtol=1e-11, max_it=200)
        else:
            solver.setType("preonly")
            solver.getPC().setType("cholesky" if self.equations.linear and len(self.equations.shapes) == 1 else "lu")
            solver.getPC().setFactorSolverType("mumps")

    def _release_solver(self) -> None:
        if self._solver is not None:
            self._solver.destroy()

    def close(self) -> None:
        self._release_solver()
        for each in (self._matrix, *self._vectors):
            each.destroy()

    def _apply(self, operation: Any, vector: Array) -> Array:
        given, result = self._vectors
        given.array[:] = vector[self._owned].ravel()
        operation(given, result)
        return self._gathered(result.array_r)

    def product(self, vector: Array) -> Array:
        return self._apply(self._matrix.mult, vector)

    def correction(self, residual: Array) -> Array:
        solver: Any = self._solver
        step = self._apply(solver.solve, residual * ~self.fixed)
        if (reason := solver.getConvergedReason()) > 0:
            return step
        if solver.getType() == "cg":
            self._prepare(iterate=False)
            return self.correction(residual)
        if not np.isfinite(self.product(np.ones_like(step))).all():
            raise NotConverged("the equations are not finite: a formula divides by zero, or Newton's method diverged")
        if solver.getPC().getFailedReason() == PETSc.PC.FailedReason.FACTOR_OUTMEMORY:
            raise MemoryError("the factorisation ran out of memory")
        raise NotConverged(f"the linear system is singular (PETSc's converged reason is {reason})")

    def project_initial(self) -> None:
        if np.ptp(self.values, axis=0).any() or not all(
            isinstance(v, float | int) for v in self.physics.initial.values()
        ):
            start = ufl.as_vector(list(self.physics.initial.values()))
            form = self._compile(ufl.replace(self.physics.form, {self._past: start}))
            fixed, self.fixed = self.fixed, np.zeros_like(self.fixed)
            self.rate = 1e60  # nothing but the time derivative is left
            self.linearise()
            self.values -= self.correction(self._assembled(form))
            self.fixed, self.rate, self.has_matrix = fixed, 0.0, False

    def terms(self, column: int) -> list[tuple[Any, set[int] | None]]:
        if column not in self._terms:
            one = {self._test: ufl.as_vector(np.eye(self.values.shape[1])[column].tolist())}
            self._terms[column] = [
                (term, None if each.integral_type() == "cell" else self._boundaries[each.subdomain_id()])
                for each in self.physics.form.integrals()
                if not isinstance(term := ufl.replace(ufl_values.lowered(each.integrand()), one), ufl.classes.Zero)
            ]
        return self._terms[column]

    def gradient_of(self, quantity: Any) -> Any:
        return operators.grad(quantity)

    def basis(self, weights: Array) -> Array:
        return _tabulate(self._element, weights)

    def shape_basis(self, weights: Array) -> Array:
        return _tabulate(self._shape, weights)

    def evaluate(self, quantity: Any, points: Points) -> Array:
        def terminal(node: Any) -> Array:
            self._time.value, self._rate.value = self.time, self.rate
            slope = isinstance(node, ufl.classes.Grad)
            inner = node.ufl_operands[0] if slope else node
            if inner is self._u or inner is self._past:
                return (points.gradient if slope else points.field)(self.values if inner is self._u else self.past)
            if node is self.region:
                return self.part.mesh.regions[points.cells, None]
            if isinstance(node, fem.Constant):
                return np.full((1, 1), node.value)
            if isinstance(node, ufl.SpatialCoordinate | ufl.FacetNormal):
                return points.x if isinstance(node, ufl.SpatialCoordinate) else points.normal
            raise ValueError(f"an output cannot have {type(node).__name__} of this kind")

        if id(quantity) not in self._lowered:  # it is kept, so that its id stays its own
            self._lowered[id(quantity)] = quantity, ufl_values.lowered(quantity)
        with np.errstate(all="ignore"):
            return ufl_values.evaluate(self._lowered[id(quantity)][1], terminal)


def _tabulate(element: Any, weights: Array) -> Array:
    table = element.tabulate(1, np.ascontiguousarray(weights.reshape(-1, weights.shape[-1])[:, 1:]))
    return table.reshape(len(table), *weights.shape[:-1], element.dim)
