"""The checks that can vouch for a grain count: boundaries move at the speed that curvature flow demands, everywhere."""

import math

import numpy as np

from simwright.core.findings import Check
from simwright.domains.phase_field.problems.grain_growth.history import Floats
from simwright.domains.phase_field.problems.grain_growth.motion import Motion
from simwright.domains.phase_field.problems.grain_growth.problem import GrainGrowth

_COVERS = ("initial_grains", "final_grains", "final_mean_size", "final_radius")
_RATE = {
    2: Check(
        name="von_neumann_mullins_rate",
        tolerance=0.06,
        covers=_COVERS,
        statement="A grain with n sides changes area at (π/3)(n − 6) times mobility × energy.",
    ),
    3: Check(
        name="mullins_curvature_rate",
        tolerance=0.06,
        covers=_COVERS,
        statement="A face moves at its curvature times mobility × energy.",
    ),
}
_PINNING = Check(
    name="grid_pinning", tolerance=0.15, covers=_COVERS, statement="Boundaries that should move are not held by the grid."
)
_STANDSTILL = Check(
    name="standstill", tolerance=1, covers=_COVERS, statement="Where curvature flow can remove no grain, none goes."
)
_FEWEST_CELLS = 2.6
_RESOLUTION = Check(
    name="interface_resolution",
    tolerance=round(1 / _FEWEST_CELLS, 3),
    statement="A cell is a small enough share of the interface width.",
)
_FEWEST_PATCHES = 20


def speed_ratios(problem: GrainGrowth, motion: Motion) -> tuple[Floats, Floats]:
    """Observed over expected rate for the samples that should move, and the start of each one's interval."""
    # A patch that is nearly flat has more noise than curvature. Both rates enter the choice, so it favours neither.
    moving = abs(motion.expected) > 0.1 if problem.dimension == 2 else (
        (abs(motion.expected) + abs(motion.observed)) * problem.interface_width > 0.03
    ) & (motion.expected != 0)  # fmt: skip
    if problem.dimension == 3 and moving.sum() < _FEWEST_PATCHES:
        moving[:] = False
    return motion.observed[moving] / motion.expected[moving], motion.interval[moving]


def checks(problem: GrainGrowth, motion: Motion, counts: Floats) -> list[Check]:
    rate = _RATE[problem.dimension]
    if motion.cells_per_width is None:
        return [rate.skip("It needs the fields that the embedded engine saves: run the input file with `simwright run`.")]
    finer = {"cells_per_width": round(max(4.0, 1.4 * motion.cells_per_width), 1)} if problem.refine else None
    coarse = "the mesh is too coarse for the interface, which sticks to it. Allow refinement, or widen the interface."
    found = f"There are {motion.cells_per_width:.2f} cells across the interface."
    resolution = _RESOLUTION.judge(1 / motion.cells_per_width, found, coarse, finer)

    ratios, starts = speed_ratios(problem, motion)
    if len(ratios) == 0:
        return [resolution, _standstill(problem, motion, counts) or rate.skip(_why_no_sample(problem))]
    # Pinning sets in as curvature falls, and a wrong clock may too, so the later part is also judged by itself.
    late = ratios[starts >= np.quantile(starts, 0.7)]
    parts = [ratios, late] if len(late) >= 8 else [ratios]
    stalled = max(float(np.mean(part < 0.5)) for part in parts)
    found = f"Up to {stalled:.0%} of {len(ratios)} samples moved at less than half the law's rate."
    pinned = motion.cells_per_width < 3.5
    cause = coarse if pinned else "a mobility that is too low, since the mesh is fine enough."
    pinning = _PINNING.judge(stalled, found, cause, finer if pinned else None)

    ratio = max((float(np.median(part)) for part in parts), key=lambda median: abs(median - 1))
    found = f"Over {len(ratios)} samples, boundaries moved at {np.median(ratios):.3g} of the law's rate"
    found += f" ({np.median(late):.3g} in the later part)." if len(parts) > 1 else "."
    cause, cure = _diagnose(problem, ratio, pinned)
    return [resolution, rate.judge(abs(ratio - 1), found, cause or coarse, cure if cause else finer), pinning]


def _diagnose(problem: GrainGrowth, ratio: float, pinned: bool) -> tuple[str, dict[str, str] | None]:
    """Why the rate is off and what would cure it; no cause where it is the mesh."""
    if pinned and ratio < 1:
        return "", None
    if abs(ratio - 1) < 0.15 and problem.grain_edge < 6 * problem.interface_width:
        narrower = problem.write("interface_width", float(f"{problem.interface_width / 1.5:.2g}"))
        return "the grains are too few interface widths across. Narrow the interface.", {"interface_width": narrower}
    if not 0.02 < ratio < 50:
        return "a time or length in the wrong unit.", None
    return f"the solver's mobility or boundary energy is {ratio:.3g} times the plan's.", None


def _why_no_sample(problem: GrainGrowth) -> str:
    if problem.reduced_mobility * problem.duration < 2 * problem.interface_width**2:
        return "The run ends before the interfaces have formed. A longer run or a narrower interface would supply it."
    return "No boundary could be followed between two frames. More or larger grains, or a narrower interface, would do."


def _standstill(problem: GrainGrowth, motion: Motion, counts: Floats) -> Check | None:
    """Where no rate can be measured, the law may still fix the count: too little time, or nothing to drive a change."""
    tau, width, dimension = problem.reduced_mobility * problem.duration, problem.interface_width, problem.dimension
    first, last = motion.volumes[0], motion.volumes[-1]
    cause = "the mobility is higher than the plan's, or a time or length is in the wrong unit."
    lost = math.inf if counts[-1] != counts[0] else 0.0
    if tau < 2 * width**2 and first.any():
        # No grain shrinks faster than a round one. The corners of the start also round off, over the root of tau.
        squared_radius = (first[first > 0] / (math.pi if dimension == 2 else 4 / 3 * math.pi)) ** (2 / dimension)
        change = (last[first > 0] / first[first > 0]) ** (2 / dimension) * squared_radius - squared_radius
        allowed = 2 * (dimension - 1) * 2 * tau + 0.1 * min(tau, width**2) ** 0.5 * squared_radius**0.5 + 1e-4 * squared_radius
        if (squared_radius < 2 * allowed).any():
            return None
        found = f"In this time a boundary moves about {math.sqrt(tau):.2g} nm at most, too little to remove any grain."
        return _STANDSTILL.judge(max(float((abs(change) / allowed).max()), lost), found, cause)
    if dimension == 2 and len(motion.expected) and not lost:
        drift = float(abs(motion.observed).max() / (0.25 * math.pi / 3))
        return _STANDSTILL.judge(drift, "Every grain has the number of sides at which its area is constant.", cause)
    return None
