"""How a script for FEniCSx begins and ends, and what is asked of the mesher for it."""

from typing import Any

from simwright.domains.fem.engines.script import ScriptWriter, keywords, length, local_geometry
from simwright.domains.fem.problems import wanted

_HEADER = '''"""{title}

Written by Simwright for FEniCSx. In its environment, `python3 {name}` or `mpiexec -n 4 python3 {name}`
writes results.json and solution.vtu. The form is UFL. run.sh first makes mesh.npz from mesh.json.
{units}
"""

from support.fenicsx import *
from support.ufl_operators import *

'''


class FenicsxWriter(ScriptWriter):
    header, expression = _HEADER, "as_ufl({})"
    symbols = ("x, y, z, t, n, I, dx, ds = part.symbols()", "outward = n")

    def _part(self) -> str:
        arguments = ["'mesh.npz'", *keywords({"thickness": length(self.problem, "thickness")})]
        return f"part = Part({', '.join(arguments)})\n"

    def _solve(self) -> str:
        problem = self.problem
        shapes = {name: (problem.dimension,) * (u.kind == "vector") for name, u in self.model.unknowns.items()}
        options = {"linear": self.weak.is_linear, "line_search": problem.line_search}
        return self._call_solve(["part", repr(shapes), "physics", *keywords(options)])

    def mesh_request(self) -> dict[str, Any]:
        problem, model = self.problem, self.model
        located = [each for each in wanted.resolve(problem) if each.output.measure not in ("value", "line")]
        places = [each.at for each in (*model.fixed, *model.loads)] + [e.place for e in located if not e.in_region]
        regions = [name for value in model.definitions.values() if isinstance(value, dict) for name in value]
        return {
            "geometry": local_geometry(problem),
            "boundaries": sorted({name for at in places for name in ([at] if isinstance(at, str) else at)}),
            "regions": sorted({"all", *regions, *(each.place for each in located if each.in_region)}),
            "mesh_size": length(problem, "mesh_size"),
            **problem.model_dump(include={"order", "tolerance", "estimate"}),
        }
