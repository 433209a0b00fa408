"""Solves cases of PDEAgent-Bench, and holds the true error of each field against the error that was estimated.

    python benchmarks/pde_cases.py FILE [ID_OR_FAMILY...]

The solver gets the source, the initial data and Dirichlet data on the whole boundary, also of a periodic domain. All
are derived from the manufactured solution. A case passes if its relative L2 error is below 1e-4, whatever its verdict.
FILE must be trusted, since sympy evaluates its formulas as Python.
"""

import argparse
import json
import math
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from pde_domains import Spec, first, geometry

import simwright

TOLERANCE, WRONG = 3e-5, 1e-4
FLOOR = 1e-12  # solution.vtu holds doubles, but the solver gets its constants to 12 digits
END_TIME = 0.1
X, Y, Z, T = sp.symbols("x y z t")
FIELDS = {"stokes": "velocity", "navier_stokes": "velocity", "elasticity": "displacement"}
Axes = tuple[sp.Symbol, ...]


@dataclass(frozen=True)
class Outcome:
    line: str
    verdict: str | None = None
    error: float = math.nan
    estimate: float = math.nan


def expression(given: Any) -> sp.Expr:
    return sp.sympify(first(given, "expr", "value") if isinstance(given, dict) else given)


def written(value: Any) -> Any:
    """With every sympy expression in it as a formula."""
    if isinstance(value, dict):
        return {name: written(each) for name, each in value.items()}
    if isinstance(value, list):
        return [written(each) for each in value]
    return re.sub(r"\bE\b", "exp(1)", str(value)).replace("Abs", "abs") if isinstance(value, sp.Basic) else value


def diffusion(u: sp.Expr, axes: Axes, k: Any = 1) -> sp.Expr:
    return sum((k * u.diff(axis)).diff(axis) for axis in axes)


def carried(u: sp.Expr, axes: Axes, velocity: list[sp.Expr]) -> sp.Expr:
    return sum(speed * u.diff(axis) for speed, axis in zip(velocity, axes, strict=True))


def reaction(spec: Spec, u: sp.Expr) -> sp.Expr:
    """R in du/dt - ε Δu + R(u) = f."""
    match spec.get("type", "linear"):
        case "linear":
            return expression(spec.get("alpha", 0)) * u
        case "cubic":
            return expression(spec.get("alpha", 0)) * u + expression(spec.get("beta", 1)) * u**3
        case "allen_cahn":
            return expression(first(spec, "lambda", "lam", default=1)) * (u**3 - u)
        case "logistic":
            return expression(spec.get("rho", 1)) * u * (1 - u)
    raise ValueError(f"the reaction '{spec['type']}' is not known")


def scalar_problem(family: str, given: Spec, u: sp.Expr, axes: Axes) -> Spec:
    held = {"at": "all", "value": u}
    problem: Spec
    match family:
        case "poisson" | "heat":
            k = expression(given.get("kappa", 1))
            problem = {"kind": "poisson", "diffusivity": k, "source": u.diff(T) - diffusion(u, axes, k)}
        case "convection_diffusion":
            k, velocity = expression(given["epsilon"]), [expression(each) for each in given["beta"]]
            source = u.diff(T) + carried(u, axes, velocity) - diffusion(u, axes, k)
            problem = {"kind": family, "diffusivity": k, "velocity": velocity, "source": source}
        case "helmholtz":
            k = expression(first(given, "k", "wave_number"))
            problem = {"kind": family, "wavenumber": k, "source": -diffusion(u, axes) - k**2 * u}
        case "wave":
            c = expression(given.get("c", 1))
            source = u.diff(T, 2) - diffusion(u, axes, c**2)
            problem = {"kind": family, "speed": c, "source": source, "initial_rate": u.diff(T).subs(T, 0)}
        case "reaction_diffusion":
            k, law = expression(given["epsilon"]), given.get("reaction", {})
            source = u.diff(T) - diffusion(u, axes, k) + reaction(law, u)
            reactions = {"u": sp.Symbol("f") - reaction(law, sp.Symbol("u"))}
            problem = {"kind": family, "diffusivity": {"u": k}, "reactions": reactions, "constants": {"f": source}}
        case "biharmonic":
            held["laplacian"] = diffusion(u, axes)
            constants = {"f": diffusion(held["laplacian"], axes)}
            problem = {"kind": "pde", "equations": {"u": "laplace(laplace(u)) = f"}, "constants": constants}
        case "burgers":
            nu = expression(given["nu"])
            source = u.diff(T) + carried(u, axes, [u] * len(axes)) - diffusion(u, axes, nu)
            equation = f"dt(u) + u * dot({[1] * len(axes)}, grad(u)) - div(nu * grad(u)) = f"
            problem = {"kind": "pde", "equations": {"u": equation}, "constants": {"nu": nu, "f": source}}
        case _:
            raise ValueError(f"the family '{family}' is not known for a scalar")
    return problem | {"conditions": [held]}


def flow_problem(family: str, given: Spec, u: list[sp.Expr], p: sp.Expr, axes: Axes) -> Spec:
    nu, inertia = expression(given["nu"]), family == "navier_stokes"
    force = [
        (part.diff(T) + carried(part, axes, u) if inertia else 0) - diffusion(part, axes, nu) + p.diff(axis)
        for part, axis in zip(u, axes, strict=True)
    ]
    problem = {"kind": family, "viscosity": nu, "body_force": force, "conditions": [{"at": "all", "velocity": u}]}
    return problem | ({"density": 1} if inertia else {})


def elastic_problem(given: Spec, u: list[sp.Expr], axes: Axes) -> Spec:
    if "mu" in given:
        mu, lame = expression(given["mu"]), expression(first(given, "lambda", "lam"))
        young, ratio = mu * (3 * lame + 2 * mu) / (lame + mu), lame / (2 * (lame + mu))
    else:
        young, ratio = expression(given["E"]), expression(given["nu"])
        mu, lame = young / (2 * (1 + ratio)), young * ratio / ((1 + ratio) * (1 - 2 * ratio))
    gradient = sp.Matrix(u).jacobian(axes)
    stress = mu * (gradient + gradient.T) + lame * gradient.trace() * sp.eye(len(axes))
    force = [-sum(stress[i, j].diff(axis) for j, axis in enumerate(axes)) for i in range(len(axes))]
    problem = {"kind": "elasticity", "youngs_modulus": young, "poisson_ratio": ratio, "body_force": force}
    problem["conditions"] = [{"at": "all", "displacement": u}]
    return problem | ({"plane": "strain"} if len(axes) == 2 else {})


def prepare(case: Spec) -> tuple[simwright.Plan, list[sp.Expr]]:
    """The plan, and the components of the exact solution at the end."""
    pde, shape = case["oracle_config"]["pde"], geometry(case["oracle_config"]["domain"])
    family, solution, times = pde["type"], pde["manufactured_solution"], pde | pde.get("time", {})
    given = pde.get("coefficients", {}) | pde.get("pde_params", {})
    axes = (X, Y, Z) if shape["shape"] == "box" else (X, Y)
    start, vector = times.get("t0", 0), isinstance(solution["u"], list)
    u = [expression(part).subs(T, T + start) for part in (solution["u"] if vector else [solution["u"]])]
    if family in ("stokes", "navier_stokes"):
        problem = flow_problem(family, given, u, expression(solution.get("p", 0)).subs(T, T + start), axes)
    elif family == "linear_elasticity":
        problem = elastic_problem(given, u, axes)
    else:
        problem = scalar_problem(family, given, u[0], axes)
    if "time" in pde or family in ("heat", "wave", "burgers") or any(part.has(T) for part in u):
        duration = first(times, "t_end", "t_final", default=END_TIME) - start
        initial = [part.subs(T, 0) for part in u]
        problem |= {"duration": duration, "initial": initial if vector else initial[0]}
        u = [part.subs(T, duration) for part in u]
    problem = written(problem) | {"geometry": shape, "outputs": [], "tolerance": TOLERANCE}
    return simwright.Plan.model_validate({"request": case["id"], "steps": [{"name": "case", "problem": problem}]}), u


def read_vtu(path: Path) -> dict[str, NDArray[Any]]:
    """The arrays of a file with raw appended data, each with a row for each item."""
    head, _, data = path.read_bytes().partition(b'<AppendedData encoding="raw">\n_')
    arrays = {}
    for tag in re.findall(r"<DataArray ([^>]*)/>", head.decode()):
        said = dict(re.findall(r'(\w+)="([^"]*)"', tag))
        if said["type"] == "Float32":
            raise ValueError(f"{path.name} has single precision, which hides errors below about 1e-7")
        start = int(said["offset"]) + 8
        block = data[start : start + int.from_bytes(data[start - 8 : start], "little")]
        values = np.frombuffer(block, np.dtype(said["type"].lower()).newbyteorder("<"))
        arrays[said["Name"]] = values.reshape(-1, int(said.get("NumberOfComponents", 1)))
    return arrays


def true_error(path: Path, field: str, exact: list[sp.Expr]) -> float:
    """Relative, in the L2 norm, with each point weighted by its share of the cells' volume."""
    arrays = read_vtu(path)
    points, cells = arrays["Points"], arrays["connectivity"].reshape(len(arrays["types"]), -1)
    corners = cells.shape[1]
    volumes = np.abs(np.linalg.det((points[cells[:, 1:]] - points[cells[:, :1]])[..., : corners - 1]))
    weights = np.bincount(cells.ravel(), np.repeat(volumes, corners), len(points))
    wanted = np.column_stack([sp.lambdify((X, Y, Z), part, "numpy")(*points.T) + 0 * weights for part in exact])
    missed = arrays[field][:, : len(exact)] - wanted
    return math.sqrt(weights @ (missed**2).sum(axis=1) / (weights @ (wanted**2).sum(axis=1)))


def solve(case: Spec) -> Outcome:
    plan, exact = prepare(case)
    with tempfile.TemporaryDirectory() as workspace:
        started = time.perf_counter()
        campaign = simwright.run(plan, cores=1, workspace=workspace)
        seconds = time.perf_counter() - started
        run = next((run for run in reversed(campaign.runs) if run.purpose == "result"), None)
        if run is None or run.status != "finished":
            raise RuntimeError((run and run.failure) or f"the campaign's status is '{campaign.status}'")
        error = true_error(Path(run.folder, "solution.vtu"), FIELDS.get(plan.steps[0].problem["kind"], "u"), exact)
    results = {name: result.value for name, result in run.results.items()}
    estimate = float(results.get("estimated_field_error", math.nan))
    line = f"{campaign.verdict!s:10}  error {error:.1e}  estimate {estimate:.1e}  {seconds:6.1f} s"
    return Outcome(f"{line}  {results.get('unknowns', '?'):>7} unknowns", campaign.verdict, error, estimate)


def attempt(case: Spec) -> Outcome:
    try:
        return solve(case)
    except Exception as error:
        return Outcome(f"FAILED {type(error).__name__}: {' '.join(str(error).split())[:300]}")


def names(case: Spec) -> set[str]:
    return {case["id"], case["oracle_config"]["pde"]["type"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("chosen", nargs="*", metavar="ID_OR_FAMILY")
    arguments = parser.parse_args()
    cases = [json.loads(line) for line in arguments.file.read_text(encoding="utf-8").splitlines() if line.strip()]
    chosen = set(arguments.chosen)
    if unknown := chosen.difference(*map(names, cases)):
        parser.error(f"no case or family is called {', '.join(sorted(unknown))}")
    cases = [case for case in cases if not chosen or chosen & names(case)]
    width, outcomes = max((len(case["id"]) for case in cases), default=0), []
    with ThreadPoolExecutor(2) as pool:
        for case, outcome in zip(cases, pool.map(attempt, cases), strict=True):
            print(f"{case['id']:{width}}  {outcome.line}", flush=True)
            outcomes.append(outcome)
    measured = [each for each in outcomes if math.isfinite(each.error)]
    misled = sum(each.verdict == "verified" and not each.error < WRONG for each in outcomes)
    covered = sum(each.error <= 2 * each.estimate or each.error < FLOOR for each in measured)
    share = f"{covered / max(len(measured), 1):.0%} ({covered} of {len(measured)} measured)"
    print(f"wrong but verified: {misled}; true error at most twice the estimate: {share}")
    print(f"{sum(each.error < WRONG for each in outcomes)}/{len(outcomes)}")


if __name__ == "__main__":
    main()
