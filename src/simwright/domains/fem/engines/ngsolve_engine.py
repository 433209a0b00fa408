"""The embedded finite-element engine."""

import ast
import json
import math
from importlib.metadata import version
from pathlib import Path
from types import MappingProxyType
from typing import Any

from simwright.core.engine import Command, Cost, Engine, Failure
from simwright.core.errors import OutputError
from simwright.core.findings import Check
from simwright.domains.fem.problems.base import FiniteElementProblem
from simwright.domains.fem.problems.catalogue import PROBLEMS
from simwright.toolkit.checkpoints import CHECKPOINT

_SCRIPT = "model.py"
_READ_BACK = Check(name="input_read_back", tolerance=0, statement="The script states the planned problem.")


def _gentler(problem: FiniteElementProblem) -> dict[str, Any]:
    if problem.end_time is not None:
        return {} if problem.line_search else {"line_search": True}
    return {"load_steps": 4 * problem.load_steps} | ({} if problem.line_search else {"line_search": True})


class NGSolveEngine(Engine):
    name = "ngsolve"
    solves = tuple(problem.kind for problem in PROBLEMS)
    trial = MappingProxyType(
        {
            "kind": "poisson",
            "geometry": {"shape": "rectangle", "size": [1, 1]},
            "source": 1,
            "conditions": [{"at": "all", "value": 0}],
        }
    )
    checkpoint = CHECKPOINT
    failures = (
        Failure(
            "collapse",
            r"carries no more than (\S+) of the load",
            r"The load is past the plastic limit: the body carries about \1 of it, and no equilibrium exists beyond.",
        ),
        Failure(
            "singular",
            r"\*\*\* ERROR \*\*\*\nthe linear system is singular",
            "The equations are singular: the problem has no unique solution.",
        ),
        Failure("newton", r"\*\*\* ERROR \*\*\*\n(.*Newton.*)", r"The solver stopped: \1.", _gentler),
        Failure("refused", r"\*\*\* ERROR \*\*\*\n(.*)", r"The solver stopped: \1"),
    )

    def version(self) -> str:
        return version("ngsolve")

    def script_arguments(self, name: str) -> tuple[str, ...] | None:
        return (name,) if name.endswith(".py") else None

    def cost(self, problem: FiniteElementProblem) -> Cost:
        from simwright.domains.fem.engines.brevity import is_brief

        if problem.mesh_size is None:
            return Cost(3e9 if problem.dimension == 3 else 1.5e9, 1, brief=is_brief(problem))
        body, size = problem.body, problem.scale.number("mesh size", problem.mesh_size, "m")
        components = sum(
            1 if unknown.kind == "scalar" else body.dimension for unknown in problem.model.unknowns.values()
        )
        unknowns = (
            math.exp(min(body.dimension * math.log((problem.order or 2) / size), 600)) * 1.3 * body.volume * components
        )
        # The factors of a sparse matrix grow faster than the matrix in 3D.
        memory = 3e8 + (2000 * unknowns if body.dimension < 3 else 250 * unknowns ** (4 / 3))
        advice = (
            f"It has about {unknowns:.2g} unknowns. Leave out the mesh size, and the mesh is refined only as far as"
            " needed."
        )
        return Cost(memory, unknowns, advice, "mesh_size", ("leave it out",), brief=is_brief(problem, unknowns))

    def write(self, problem: FiniteElementProblem) -> dict[str, str]:
        from simwright.domains.fem.engines.script import ScriptWriter

        return {_SCRIPT: ScriptWriter(problem, _SCRIPT).text()}

    def attachments(self, problem: FiniteElementProblem) -> list[Path]:
        return [Path(problem.geometry.file)] if problem.geometry.file else []

    def find_input(self, path: Path) -> Path | None:
        script = path / _SCRIPT if path.is_dir() else path
        return script if script.name == _SCRIPT and script.is_file() else None

    def recognise(self, native: Path) -> dict[str, Any]:
        # It does not say what was planned, so it runs as anybody's script does.
        return {"kind": "script", "file": str(native.resolve())}

    def commands(self, native: Path) -> list[Command]:
        return [Command("simwright.domains.fem.engines.program", (native.name,))]

    def read(self, native: Path) -> Any:
        from simwright.domains.fem.problems.analysis import Solution

        folder = native.parent
        try:
            data = json.loads((folder / "results.json").read_bytes())
            with (folder / "solution.vtu").open("rb") as fields:
                fields.seek(-40, 2)
                if b"</VTKFile>" not in fields.read():
                    raise ValueError("solution.vtu is cut off")
            data["levels"][data["reported"]]["outputs"].keys()
            measured = data.get("balances", {}), data.get("unmet", 0.0), data.get("monitors", {})
            return Solution(folder, data["levels"], data["reported"], *measured)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise OutputError(f"results.json or solution.vtu is missing or cut off ({error})") from None

    def read_back(self, problem: FiniteElementProblem, native: Path) -> Check:
        try:
            found, planned = (
                ast.unparse(ast.parse(text)).splitlines()
                for text in (native.read_bytes(), self.write(problem)[_SCRIPT])
            )
        except (SyntaxError, ValueError):
            return _READ_BACK.judge(1, "The script is not Python.", "it was edited.")
        if found == planned:
            return _READ_BACK.judge(0, "It is the script that the plan gives.", "")
        different = [line.strip() for line in found if line not in planned] or [
            f"not {line.strip()}" for line in planned if line not in found
        ]
        return _READ_BACK.judge(
            max(len(different), 1), f"It has: {''.join(different[:1])[:160]}.", "it was edited after planning."
        )
