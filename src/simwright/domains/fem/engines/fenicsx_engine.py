"""FEniCSx, in an environment of its own. Netgen meshes for it first."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from simwright.core.engine import Command, Cost, Failure, Package, Program
from simwright.core.errors import Question
from simwright.domains.fem.engines.scripted import ScriptedEngine, stops
from simwright.domains.fem.problems import wanted
from simwright.domains.fem.problems.base import FiniteElementProblem
from simwright.domains.fem.problems.weak import WeakForm, tree_of
from simwright.toolkit.formulas import names_in

_PROBE = """
import tempfile
import dolfinx, scipy, ufl
from dolfinx.fem.petsc import LinearProblem
from mpi4py import MPI
assert dolfinx.__version__.startswith("0.11."), f"DOLFINx 0.11 is needed, and this is {dolfinx.__version__}"
space = dolfinx.fem.functionspace(dolfinx.mesh.create_unit_interval(MPI.COMM_SELF, 4), ("P", 1))
u, v = ufl.TrialFunction(space), ufl.TestFunction(space)
with tempfile.TemporaryDirectory(dir=".") as cache:
    solved = LinearProblem(
        u * v * ufl.dx, 2 * v * ufl.dx, petsc_options_prefix="probe", jit_options={"cache_dir": cache},
        petsc_options={"ksp_type": "preonly", "pc_type": "lu", "pc_factor_mat_solver_type": "mumps"},
    ).solve()
assert abs(solved.x.array - 2).max() < 1e-9, "the solution is wrong"
print("DOLFINx", dolfinx.__version__)
"""
_LACKING = {"curl", "dtt", "real", "imag", "noise", "grad_along", "cell_size", "finest", "order"}
_HIGHEST_ORDER_3D = 5
_UNKNOWNS_PER_RANK = 50_000


class FenicsxEngine(ScriptedEngine):
    name, script = "fenicsx", "fenicsx_model.py"
    aliases = ("fenics", "fenics x", "dolfinx")
    solves = ("poisson", "heat", "elasticity")
    package = Package(
        "python3",
        ("-c", _PROBE),
        r"DOLFINx (\S+)",
        conda=("python=3.12", "fenics-dolfinx=0.11", "scipy"),
        size="2 GB",
    )
    failures = (
        Failure(
            "compiler",
            r"CompileError|VerificationError|JIT compilation",
            "FEniCSx could not compile the forms. Its environment needs a working C compiler.",
        ),
        *stops(lambda problem: {} if problem.line_search else {"line_search": True}),
    )

    def objections(self, problem: FiniteElementProblem) -> list[Question]:
        return [
            Question(field="engine", text=f"The fenicsx engine does not implement {lack}.", options=["ngsolve"])
            for lack in dict.fromkeys(_lacks(problem))
        ]

    def cost(self, problem: FiniteElementProblem) -> Cost:
        cost = super().cost(problem)
        # Compiling the forms takes most of a small run, and one rank does that.
        cores = 1 + int(min(cost.work / _UNKNOWNS_PER_RANK, 63))
        return replace(cost, memory=1.5 * cost.memory, cores=cores)

    def write(self, problem: FiniteElementProblem) -> dict[str, str]:
        from simwright.domains.fem.engines.fenicsx_script import FenicsxWriter

        writer = FenicsxWriter(problem, self.script)
        return {
            self.script: writer.text(),
            "mesh.json": json.dumps(writer.mesh_request(), indent=1, sort_keys=True) + "\n",
            **_support(),
        }

    def commands(self, native: Path) -> list[Command | Program]:
        return [Command("simwright.domains.fem.engines.meshing", ("mesh.json",)), Program((native.name,), mpi=True)]


def _support() -> dict[str, str]:
    modules = [*files("simwright.domains.fem.portable").iterdir(), files("simwright.toolkit") / "estimates.py"]
    return {
        f"support/{each.name}": each.read_text("utf-8").replace("from simwright.toolkit import", "from . import")
        for each in sorted(modules, key=lambda each: each.name)
        if each.name.endswith(".py")
    }


def _lacks(problem: FiniteElementProblem) -> Iterator[str]:
    model, body = problem.model, problem.body

    def is_inner(at: str | list[str]) -> bool:
        return not all(body.patches[index].exterior for index in body.select(at))

    if problem.load_steps > 1:
        yield "load steps"
    if body.dimension == 3 and (problem.order or 0) > _HIGHEST_ORDER_3D:
        yield f"orders above {_HIGHEST_ORDER_3D} in 3D"
    if any("n" in names_in(tree_of(load.formula)) and is_inner(load.at) for load in model.loads):
        yield "a pressure on an interface, which has no outward side"
    for each in wanted.resolve(problem):
        on_interface = each.output.measure not in ("value", "line") and not each.in_region and is_inner(each.place)
        if not isinstance(each.formula, str):
            yield from ["a flux across an interface, which has no outward side"] * on_interface
            continue
        tree = tree_of(each.formula)
        derivatives = WeakForm(model).trait(tree).derivatives
        yield from (f"'{name}' in an output" for name in re.findall(r"\w+", each.formula) if name in _LACKING)
        if derivatives > 1:
            yield "second derivatives in an output"
        if on_interface and (derivatives or "n" in names_in(tree)):
            yield f"{each.output.quantity} on an interface, where it has two values"
