"""An external engine's run: solve, estimate and refine, then write `results.json` and the fields."""

import json
import math
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from . import audit, fields, levels, marking, stepping
from .outputs import Flux, Value
from .readings import OverTime, Reading
from .simplex import Array
from .system import Equations, System

HIGHEST_ORDER = {1: 8, 2: 8, 3: 5}  # beyond it, element matrices by quadrature cost more than a finer mesh


@dataclass
class _Run:
    equations: Equations
    settings: levels.Settings
    done: list[levels.Level] = field(default_factory=list)
    readings: dict[str, Reading] = field(default_factory=dict)
    samples: Any = None
    step_tolerance: float = 0.02

    @property
    def goal(self) -> float:
        return self.settings.tolerance or 1e-3

    def say(self, text: str) -> None:
        if self.equations.part.comm.rank == 0:
            print(text, flush=True)

    def solve(self, order: int) -> System:
        started, mesh, steps = time.perf_counter(), self.equations.part.mesh, 1
        system: System = self.equations.part.system(self.equations, order)
        system.start()
        if self.settings.duration:
            steps = self._march(system, self.settings.duration)
        else:
            system.solve()
        outputs = system.physics.outputs
        self.readings |= {name: out.read(system) for name, out in outputs.items() if not isinstance(out, OverTime)}
        level: levels.Level = {"dimension": mesh.dimension, "order": order, "elements": len(mesh), "steps": steps}
        level |= {"unknowns": system.values.size, "iterations": system.iterations}
        level |= {"field_change": self._field_change(system), "errors": audit.errors(system)}
        level["outputs"] = {
            name: {"value": r.value, "scale": r.scale, "place": r.place}
            | {"size": None if r.element is None else float(mesh.sizes[r.element])}
            for name, r in self.readings.items()
        }
        self.done.append(level)
        worst = max(levels.open_errors(self.done).values(), default=math.inf)
        share = min(0.95, max(0.1 * len(self.done), math.log(min(worst, 1)) / math.log(self.goal)))
        self.say(
            f"order {order}, {len(mesh)} elements, {system.values.size} unknowns, {steps} steps: estimated error"
            f" {worst:.1e}, {time.perf_counter() - started:.2f} s ({share:.0%})"
        )
        return system

    def _march(self, system: System, end: float) -> int:
        tracked = {name: out for name, out in system.physics.outputs.items() if isinstance(out, OverTime)}
        records: dict[float, dict[str, Reading]] = {}

        def observe(now: float) -> None:
            # A flux at the very start has no rate of change to balance it, so its record begins a step later.
            if now or not any(isinstance(out.output, Flux) for out in tracked.values()):
                records[now] = {name: out.output.read(system) for name, out in tracked.items()}

        self.step_tolerance = levels.step_tolerance(self.done, self.step_tolerance, self.goal)
        fewest = levels.fewest_steps(self.done, self.settings, bool(tracked))
        steps = stepping.march(system, end, self.step_tolerance if self.settings.estimate else 1e-8, fewest, observe)
        for name, out in tracked.items():
            self.readings[name] = out.reduce(np.array(list(records)), [each[name] for each in records.values()])
        return steps

    def _field_change(self, system: System) -> float | None:
        """The relative L2 distance from the last solution, on quadrature points of the first mesh."""
        dimension = system.part.mesh.dimension
        if self.samples is None:
            zone, points, weights = system.quadrature((16, 9, 6)[dimension - 1], 6000)
            self.samples = system.over(zone, points, lambda at: at.x).reshape(-1, dimension), weights.ravel(), None
        places, weights, before = self.samples
        cells, points, gaps = system.locate(places)
        now = system.sample(lambda at: at.field(system.values), cells, points[:, None])[:, 0] * weights[:, None] ** 0.5
        now[gaps > 1e-9 * system.part.extent] = np.nan
        self.samples = places, weights, now
        if before is None:
            return None
        return system.relative(np.nan_to_num(now - before), system.norms(np.nan_to_num(now)))

    def adapt(self) -> dict[str, Any]:
        settings, part, started, rough_solution = self.settings, self.equations.part, time.monotonic(), False
        dimension = part.mesh.dimension
        coarse = len(part.mesh) < (20_000, 20_000, 5_000)[dimension - 1]
        order = settings.order or (levels.FIRST_ORDER[dimension] if coarse else 1)
        highest = settings.order or HIGHEST_ORDER[dimension]
        while True:
            system, errors = self.solve(order), levels.open_errors(self.done)
            unmet = [name for name, error in errors.items() if error + part.shape_error > self.goal]
            if not unmet or not settings.estimate or len(self.done) == levels.MOST_LEVELS:
                return self.conclude(system)
            # Raising the order pays while the solution is smooth. Once it stalls, the mesh has to follow the roughness.
            jumps = system.jumps()
            rough_solution |= bool(jumps) or levels.stalls(self.done, errors, self.goal)
            split = order >= highest or rough_solution
            raised = order + (order < highest and not (split and order >= (6, 6, 4)[dimension - 1]))
            growth = (raised / order) ** dimension * (1.8 if split else 1)
            late = part.comm.bcast(time.monotonic() > started + levels.MOST_SECONDS)
            if late or system.values.size * growth > levels.MOST_UNKNOWNS[dimension]:
                self.say("No further level fits within the limits on unknowns and time.")
                return self.conclude(system)
            if split and dimension == 1:
                part.mesh = part.mesh.split(np.ones(len(part.mesh), bool))
            elif split:
                outputs = [(system.physics.outputs[name], self.readings[name]) for name in unmet if name != "field"]
                spots: list[Any] = [out.point if isinstance(out, Value) else read.place for out, read in outputs]
                rough, spots = audit.roughness(system), [*filter(None, spots), *jumps]
                for marked in marking.passes(lambda: (part.mesh.vertices, part.mesh.corners), rough, spots):
                    part.mesh = part.mesh.split(marked)
            system.close()
            order = raised

    def fixed_meshes(self) -> dict[str, Any]:
        """The error comes from the coarser meshes, or from two higher orders where there was no room for those."""
        part, order = self.equations.part, self.settings.order or 2
        for part.mesh in part.meshes[:-1]:  # noqa: B020
            self.solve(order).close()
        part.mesh = part.meshes[-1]
        summary = self.conclude(self.solve(order))
        for extra in (1, 2) if self.settings.estimate and len(part.meshes) == 1 else ():
            self.solve(order + extra).close()
        return summary

    def conclude(self, system: System) -> dict[str, Any]:
        """Save this system's fields, and measure what the checks need."""
        mesh, shown = system.part.mesh, system.physics.shown

        def evaluate(cells: Array, weights: Array) -> list[Array]:
            reads = [lambda at: at.x, *(lambda at, quantity=quantity: at(quantity) for quantity in shown.values())]
            return [system.sample(read, cells, weights[:, None]) for read in reads]

        orders = system.order, system.curve_order
        solved = fields.Solved(mesh.vertices, mesh.corners, mesh.outline(), *orders, list(shown), evaluate)
        fields.save(solved, Path() if system.comm.rank == 0 else None)
        summary = {"reported": len(self.done) - 1, "balances": audit.balances(system), "unmet": audit.unmet(system)}
        summary |= {"monitors": audit.monitors(system), "shape_error": system.part.shape_error}
        system.close()
        return summary


def solve(equations: Equations, **settings: Any) -> None:
    run, comm = _Run(equations, levels.Settings(**settings)), equations.part.comm
    Path("results.json").unlink(missing_ok=True)
    summary = run.fixed_meshes() if run.settings.mesh_size else run.adapt()
    if comm.rank == 0:
        Path("results.json").write_text(json.dumps({"levels": run.done, **summary, "ranks": comm.size}))
    run.say("Finished (100%)")
