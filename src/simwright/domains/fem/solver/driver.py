"""Solve, estimate, refine, until the outputs meet their tolerance; then write `results.json` and the fields."""

import gc
import json
import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ngsolve as ng
import numpy as np

from simwright.domains.fem.solver import audit, marching, operators, refinement
from simwright.domains.fem.solver.fields import save_fields
from simwright.domains.fem.solver.journal import Journal
from simwright.domains.fem.solver.outputs import OverTime, Reading, Value
from simwright.domains.fem.solver.system import Equations, NotConverged, System, array, quadrature
from simwright.toolkit import estimates

_FIRST_ORDER, _HIGHEST_ORDER = {1: 3, 2: 2, 3: 2}, {1: 8, 2: 8, 3: 8}
_MOST_UNKNOWNS = {1: 20_000, 2: 200_000, 3: 150_000}
_MOST_LEVELS = 14
_MOST_SECONDS = 120  # after which no further level is begun


@dataclass(frozen=True)
class Settings:
    tolerance: float | None = None
    order: int | None = None
    mesh_size: float | None = None
    estimate: bool = True
    load_steps: int = 1
    duration: float | None = None
    fewest_steps: int = 1
    modes: int = 0
    rigid_modes: int = 0


def _threads(mesh: Any, order: int) -> AbstractContextManager[Any]:
    """NGSolve's threads spin while they wait, which costs a small problem more than they give."""
    return ng.TaskManager() if mesh.ne * order**mesh.dim > 3000 else nullcontext()


@dataclass
class _Run:
    equations: Equations
    settings: Settings
    journal: Journal
    levels: list[dict[str, Any]] = field(default_factory=list)
    guess: dict[str, Any] = field(default_factory=dict)
    samples: Any = None
    step_tolerance: float = 0.02
    vectors: list[Any] = field(default_factory=list)
    readings: dict[str, Reading] = field(default_factory=dict)

    def mesh_at(self, size: float) -> None:
        part = self.equations.part
        part.mesh = ng.Mesh(part.body.make_mesh(size))
        if not part.mesh.ne or part.mesh.dim != part.body.dimension:
            raise ValueError("the geometry could not be meshed; it may have slivers or faces that only touch")

    def solve(self, order: int) -> System:
        with _threads(self.equations.part.mesh, order):
            return self._solve(order)

    def _solve(self, order: int) -> System:
        started, settings, mesh = time.perf_counter(), self.settings, self.equations.part.mesh
        if self.equations.part.body.own_size is None and mesh.dim > 1:
            mesh.Curve(order)
        operators.load.Set(1)
        operators.t.Set(0)
        system, steps, self.readings = System(self.equations, order), 1, {}
        self.journal.begin(system)
        if settings.modes:
            if not (notes := self.journal.notes):
                notes["modes"] = marching.find_modes(system, settings.modes, settings.rigid_modes)
            self.journal.finish(system)
            values, self.vectors = notes["modes"]
            self.readings = {f"eigenvalue_{i}": Reading(float(v), abs(float(v))) for i, v in enumerate(values, 1)}
        else:
            steps = self._march(system) if settings.duration else self._settle(system)
            self.journal.finish(system)
            system.centre_pressures()
            self.vectors = [array(system.solution.vec).copy()]
            self.readings |= {
                n: out.read(system) for n, out in system.physics.outputs.items() if not isinstance(out, OverTime)
            }
        level = {
            "dimension": mesh.dim,
            "order": order,
            "elements": mesh.ne,
            "unknowns": system.space.ndof,
            "steps": steps,
        }
        level |= {
            "iterations": system.iterations,
            "field_change": None if settings.modes else self._field_change(system),
        }
        level["errors"] = {} if settings.modes else audit.errors(system)
        level["outputs"] = {
            name: {"value": r.value, "scale": r.scale, "place": r.place}
            | {"size": None if r.element is None else refinement.element_size(mesh, r.element)}
            for name, r in self.readings.items()
        }
        self.levels.append(level)
        worst, goal = max(self.errors().values(), default=math.inf), settings.tolerance or 1e-3
        done = min(0.95, max(0.1 * len(self.levels), math.log(min(worst, 1)) / math.log(goal)))
        first = next((f" {n} = {r.value:.8g};" for n, r in self.readings.items() if isinstance(r.value, float)), "")
        print(
            (
                f"order {order}, {mesh.ne} elements, {system.space.ndof} unknowns, {steps} steps, {system.iterations}"
                f" solves:{first} estimated error {worst:.1e}, {time.perf_counter() - started:.2f} s ({done:.0%})"
            ),
            flush=True,
        )
        return system

    def _settle(self, system: System) -> int:
        if self.guess and not self.journal.notes:
            for name, function in self.guess.items():
                system.fields[name].Set(function)
            self.guess = {}
            with suppress(NotConverged):
                system.solve()
                self.journal.notes["load"] = 1.0, 1.0, 1  # all of it, in one step
        self.guess, steps = {}, self.settings.load_steps + 2 * len(self.levels) * bool(system.memory)
        return marching.load_up(system, steps, self.journal)

    def _march(self, system: System) -> int:
        tracked = {name: out for name, out in system.physics.outputs.items() if isinstance(out, OverTime)}
        times, records = self.journal.notes.setdefault("observed", ([], {name: [] for name in tracked}))

        def observe(now: float) -> None:
            # A flux at the very start has no rate of change to balance it, so its record begins a step later.
            if now or not any(hasattr(out.output, "flux") for out in tracked.values()):
                times.append(now)
                for name, out in tracked.items():
                    records[name].append(vars(out.output.read(system)))

        # The steps need be no better than the mesh is about to be, but always improve, so that their error shows.
        goal, known = self.settings.tolerance or 1e-3, max(self.errors().values(), default=1.0) if self.levels else 1.0
        self.step_tolerance = max(min(self.step_tolerance / 4, known / 30, 100 * goal), goal / 20)
        local = self.step_tolerance if self.settings.estimate else 1e-8
        fewest = max(4 if tracked else 2, math.ceil(math.log2(self.settings.fewest_steps)))
        steps = marching.march(system, float(self.settings.duration or 0), local, fewest, observe, self.journal)
        self.readings = {
            name: out.reduce(np.array(times), [Reading(**each) for each in records[name]])
            for name, out in tracked.items()
        }
        return steps

    def _field_change(self, system: System) -> float | None:
        """The relative L2 distance from the last solution, on quadrature points of the first mesh."""
        mesh, coordinates = system.mesh, ng.CF((ng.x, ng.y, ng.z))
        if self.samples is None:
            points, weights = quadrature(mesh, 16 if mesh.dim == 1 else 9 if mesh.dim == 2 else 6, 6000)
            self.samples = [coordinates(points)[:, : mesh.dim].T.copy(), weights, None]
        places, weights, before = self.samples
        points = mesh(*places)
        inside = points["nr"] >= 0
        now = {}
        for name in [
            n for n, space in self.equations.spaces.items() if not space.lower and not n.startswith("laplacian_")
        ]:
            field = (
                system.fields[name]
                if self.equations.spaces[name].kind is not ng.HCurl
                else ng.curl(system.fields[name])
            )
            now[name] = np.full((len(points), field.dim), np.nan, complex)
            now[name][inside] = field(points[inside])
        self.samples[2] = now
        if before is None:
            return None

        def size(values: Any) -> float:
            return math.sqrt(np.nansum(weights[:, None] * abs(values) ** 2))

        return max(size(now[name] - before[name]) / (size(now[name]) + 1e-300) for name in now)

    def errors(self) -> dict[str, float]:
        """The estimates that still decide whether to go on. A singular result never settles, so it does not."""
        found = {}
        for name, last in self.levels[-1]["outputs"].items():
            history = [level["outputs"][name] for level in self.levels]
            shrinkage = estimates.shrinkage_for(self.equations.part.body.dimension)
            values, sizes = [h["value"] for h in history], [h["size"] for h in history]
            each = estimates.estimate(values, last["scale"], sizes, shrinkage)
            if not each.singular and not (len(history) > 2 and all(h["value"] is None for h in history[-2:])):
                found[name] = each.error
        if self.levels[-1]["errors"] or not self.levels[-1]["outputs"]:
            found["field"] = estimates.from_changes([level["field_change"] for level in self.levels[1:]])
        return found

    def keep_guess(self, system: System) -> None:
        """Copies that follow the mesh through refinement, so that Newton's method starts near its goal."""
        if (
            not (self.equations.linear or system.memory or self.settings.duration or self.settings.modes)
            and system.mesh.dim > 1
        ):
            for name, solved in system.fields.items():
                space = system.field_space(name, system.order, hoprolongation=True, autoupdate=True)
                self.guess[name] = ng.GridFunction(space, autoupdate=True)
                self.guess[name].Set(solved)

    def adapt(self) -> System:
        settings, body = self.settings, self.equations.part.body
        size, dimension = body.usual_size, body.dimension
        lowest = 1 + max(space.lower for space in self.equations.spaces.values())
        # A flow with inertia has no solution on a mesh that is far too coarse, and its matrix is slow at high order.
        inertial = lowest > 1 and not self.equations.linear
        if inertial and dimension == 2:
            size = min(size / 3, float(np.ptp(body.corners, axis=0).min()) / 5)
        self.mesh_at(size)
        coarse = self.equations.part.mesh.ne < (20_000, 20_000, 5_000)[dimension - 1]
        order = settings.order or max(
            _FIRST_ORDER[dimension]
            + ((inertial and not settings.duration) or self.equations.kinked) * (dimension == 2),
            lowest,
        )
        order = order if coarse or settings.order else lowest
        highest = settings.order or (4 if self.equations.kinked else _HIGHEST_ORDER[dimension])
        rough_solution = False
        while True:
            system, errors = self.solve(order), self.errors()
            worst = max(errors.values(), default=0.0)
            if worst <= (settings.tolerance or 1e-3) or not settings.estimate or len(self.levels) == _MOST_LEVELS:
                return system
            # Raising the order pays while the solution is smooth. Once it stalls, the mesh has to follow the roughness.
            jumps = refinement.jumps(system)
            rough_solution |= bool(jumps) or self.equations.kinked or self._stalls(errors)
            split = order >= highest or rough_solution
            raised = order + (order < highest and not (split and order >= (6, 4 if inertial else 6, 4)[dimension - 1]))
            growth = (raised / order) ** dimension * (1.8 if split else 1)
            if system.space.ndof * growth > _MOST_UNKNOWNS[dimension] or self.journal.seconds > _MOST_SECONDS:
                print("No further level fits within the limits on unknowns and time.")
                return system
            spots = [self._spot(system, name) for name, error in errors.items() if error > (settings.tolerance or 1e-3)]
            rough = refinement.roughness(system, self.vectors) if split and dimension > 1 else None
            self.keep_guess(system)
            # NGSolve updates every live space at each refinement, which is slow and, for edge elements, crashes.
            del system
            operators.setting.unknowns = []
            gc.collect(1)
            if rough is not None:
                refinement.refine(self.equations.part.mesh, rough, [spot for spot in spots if spot is not None] + jumps)
            elif split:
                self.mesh_at(size := size / 2)
            order = raised

    def _stalls(self, errors: Mapping[str, float]) -> bool:
        """Over two levels, since by symmetry every other order may add little."""

        def slow(changes: list[Any]) -> bool:
            return len(changes) > 2 and (None in changes[-3:] or changes[-1] > 0.08 * changes[-3])

        unmet = [
            name for name, error in errors.items() if error > (self.settings.tolerance or 1e-3) and name != "field"
        ]
        histories = [[level["outputs"][name]["value"] for level in self.levels] for name in unmet]
        field = slow([level["field_change"] for level in self.levels[1:]])
        return any(slow(estimates.changes_of(values, 1)) for values in histories) or (field and "field" in errors)

    def _spot(self, system: System, name: str) -> Any:
        output = system.physics.outputs.get(name)
        return (
            output.point if isinstance(output, Value) else self.readings[name].place if name in self.readings else None
        )

    def fixed_meshes(self) -> Iterator[tuple[System, bool]]:
        """Each system, and whether it is the one that was asked for.

        Its error comes from two coarser meshes, or from two higher orders where there is no room for those.
        """
        settings, body = self.settings, self.equations.part.body
        size, order = float(settings.mesh_size or 0), settings.order or 2
        halvings = max(0, math.floor(math.log2(body.usual_size / size) + 1e-4))
        if body.own_size:
            halvings = max(0, math.ceil(math.log2(body.own_size / size) - 1e-4))
        nested = settings.estimate and halvings >= 2
        for left in range(halvings, -1, -1):
            if left == halvings or body.dimension == 1:
                self.mesh_at(size * 2**left)
            else:
                self.equations.part.coarser.append(self.equations.part.mesh.nv)
                with _threads(self.equations.part.mesh, 1):
                    self.equations.part.mesh.ngmesh.Refine()
                    self.equations.part.mesh = ng.Mesh(self.equations.part.mesh.ngmesh)
            if left == 0 or (nested and left <= 2):
                yield self.solve(order), left == 0
                operators.setting.unknowns = []
        for extra in (1, 2) if settings.estimate and not nested else ():
            yield self.solve(order + extra), False

    def conclude(self, system: System) -> dict[str, Any]:
        """Save this system's fields, and measure what the checks need."""
        shown = dict(system.physics.shown)
        if self.settings.modes:
            shown = {}
            for number, vector in enumerate(self.vectors[:6], 1):
                mode = ng.GridFunction(system.space)
                array(mode.vec)[:] = vector
                tests = system.space.TestFunction()
                shown[f"mode_{number}"] = next(iter(system.physics_of(mode.components, tests).shown.values()))
        save_fields(
            system.mesh, system.order, {name: operators.compiled(value) for name, value in shown.items()}, Path()
        )
        if self.settings.modes:
            return {"reported": len(self.levels) - 1}
        measured = {
            "balances": audit.balances(system),
            "unmet": audit.unmet(system),
            "monitors": audit.monitors(system),
        }
        return {"reported": len(self.levels) - 1, **measured}


def solve(equations: Equations, **settings: Any) -> None:
    """`settings` are those of `Settings`. Without a `mesh_size`, order and mesh are raised to meet the `tolerance`."""
    Path("results.json").unlink(missing_ok=True)
    run = _Run(equations, Settings(**settings), Journal(equations))
    summary: dict[str, Any] = {}
    ng.SetNumThreads(int(os.environ.get("SIMWRIGHT_THREADS") or os.cpu_count() or 1))
    ng.SetHeapSize(200_000_000)
    for system, is_wanted in run.fixed_meshes() if run.settings.mesh_size else [(run.adapt(), True)]:
        with _threads(system.mesh, system.order):
            summary = run.conclude(system) if is_wanted else summary
        del system
    Path("results.json").write_text(json.dumps({"levels": run.levels, **summary}))
    run.journal.close()
    print("Finished (100%)")
