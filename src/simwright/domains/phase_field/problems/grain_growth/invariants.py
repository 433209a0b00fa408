"""The checks that can only refute a grain-growth run. They hold for two grains as for thousands."""

import math
from dataclasses import dataclass

import numpy as np

from simwright.core.findings import Check
from simwright.domains.phase_field.problems.grain_growth.history import Floats, History
from simwright.domains.phase_field.problems.grain_growth.motion import Motion
from simwright.domains.phase_field.problems.grain_growth.problem import GrainGrowth

_INTEGRITY = Check(
    name="numerical_integrity",
    tolerance=0.08,
    statement="Values are finite, the run reaches its end, and the grains fill the box, as the pictures show them.",
)
_COUNTED = Check(
    name="grain_count",
    tolerance=0,
    statement="The count starts as planned, and is that of the grains that have a volume.",
)
_MONOTONIC = Check(name="monotonic_count", tolerance=0, statement="The number of grains never rises.")
_ASYMPTOTIC = Check(
    name="asymptotic_behaviour", tolerance=0.002, statement="The boundary area only falls, toward a state of rest."
)
_PARABOLIC = Check(
    name="burke_turnbull_scaling",
    title="Burke–Turnbull scaling",
    tolerance=1,
    statement="The mean size squared grows linearly in time, within the scatter of so many grains.",
)
_FEWEST_GRAINS = 5  # with fewer, the box decides what happens


@dataclass(frozen=True)
class Parabola:
    """The least-squares line of N^(-2/dimension) against time, N being the count. In 2D that is 1/N."""

    slope: float
    intercept: float
    r_squared: float


def fit_parabola(time: Floats, counts: Floats, dimension: int, end: float) -> Parabola | None:
    """On even samples of the staircase, up to `end`. None if the count never changes."""
    even = np.linspace(0, end, 161)
    values = counts[np.searchsorted(time, even, "right") - 1] ** (-2 / dimension)
    if np.ptp(values) == 0:
        return None
    slope, intercept = np.polyfit(even / end, values, 1)
    return Parabola(float(slope / end), float(intercept), float(np.corrcoef(even, values)[0, 1] ** 2))


def coarsening_ends(time: Floats, counts: Floats) -> float:
    """When the box takes over from the grains, or the end of the run."""
    return float(time[np.argmax(counts < _FEWEST_GRAINS)] if counts[0] >= _FEWEST_GRAINS > counts[-1] else time[-1])


def integrity(problem: GrainGrowth, history: History, motion: Motion) -> Check:
    series = [history.time, history.grains, history.boundary, *motion.volumes]
    unsound = not all(np.isfinite(values).all() and (values >= 0).all() for values in series if values is not None)
    if unsound or math.isnan(motion.mismatch) or (history.grains is not None and history.grains.min() < 1):
        return _INTEGRITY.judge(math.nan, "The output holds NaN or impossible values.", "the solver diverged.")
    if (np.diff(history.time) < 0).any() or abs(history.time[-1] / problem.duration - 1) > 1e-6:
        found = f"Time does not run from 0 to {problem.duration:g} ns: it ends at {history.time[-1]:g} ns."
        return _INTEGRITY.judge(1, found, "the output is of another run, or a time is in the wrong unit.")
    found = f"The grains fill the box and match the pictures within {motion.mismatch:.1%}."
    cause = "a length in the wrong unit, or grains that are hardly wider than their interface."
    return _INTEGRITY.judge(motion.mismatch, found, cause)


def checks(problem: GrainGrowth, history: History, motion: Motion, time: Floats, counts: Floats) -> list[Check]:
    rises = float(np.diff(counts).max(initial=0))
    found = f"It rises by {rises:g} in one step." if rises else f"It goes from {counts[0]:g} to {counts[-1]:g}."
    monotonic = _MONOTONIC.judge(rises, found, "an unstable step made spurious grains, or a grain was split.")
    return [
        _counted(problem, history, motion, counts),
        monotonic,
        _asymptotic(problem, history),
        _parabolic(problem, time, counts),
    ]


def _counted(problem: GrainGrowth, history: History, motion: Motion, counts: Floats) -> Check:
    # Among many Voronoi cells a few can be smaller than a cell of the grid.
    planned = problem.initial_grains
    if not planned - planned // 100 <= counts[0] <= planned:
        found = f"The run starts with {counts[0]:g} grains, not {planned}."
        return _COUNTED.judge(
            abs(counts[0] - planned), found, "another microstructure, or grains smaller than the cells."
        )
    if history.grains is None or not history.frames:
        return _COUNTED.skip("The output has only one record of the grains.")
    reported = history.grains[[frame.step for frame in history.frames]]
    seen = np.array([np.count_nonzero(volumes) for volumes in motion.volumes])
    # Where volumes are counts of cells, a grain in its last moments leads in no cell.
    fading = (1 + reported // 25) * (history.frames[0].volumes is None)
    off = float(np.maximum(seen - reported, reported - seen - fading).clip(0).max())
    found = f"The two differ by up to {off:g}." if off else f"They agree in all {len(seen)} saved frames."
    return _COUNTED.judge(off, found, "the table of counts is not of this run, or the counting threshold is wrong.")


def _asymptotic(problem: GrainGrowth, history: History) -> Check:
    if history.boundary is None:
        return _ASYMPTOTIC.skip("The output has no boundary area.")
    area = history.boundary[history.time * problem.reduced_mobility >= problem.interface_width**2]
    if len(area) < 2 or area[0] == 0:
        return _ASYMPTOTIC.skip("The run ends before the interfaces have formed.")
    rise = float((area - np.minimum.accumulate(area)).max() / area[0])
    found = f"It falls by {1 - area[-1] / area[0]:.1%}, and rises by at most {rise:.2%} on the way."
    return _ASYMPTOTIC.judge(rise, found, "the energy grows: an unstable step, or a term with the wrong sign.")


def _parabolic(problem: GrainGrowth, time: Floats, counts: Floats) -> Check:
    end = coarsening_ends(time, counts)
    time, counts = time[time <= end], counts[time <= end]
    if counts[0] < _FEWEST_GRAINS or counts[0] - counts[-1] < 3:
        return _PARABOLIC.skip("Fewer than three grains vanish, which is too few to fit.")
    # One constant is fitted: the median over time, since the last few grains would sway a least-squares line.
    power, later = -2 / problem.dimension, time > 0
    median = float(np.median((counts[later] ** power - counts[0] ** power) / time[later]))
    rate = max(median, (counts[-1] ** power - counts[0] ** power) / end / 4)
    fitted = (counts[0] ** power + rate * time) ** (1 / power)
    # A count scatters as its root, and a Voronoi start, having no small grains, loses them late.
    departure = float((abs(counts - fitted) / (2 * np.sqrt(fitted) + 0.3 * fitted)).max())
    parabola = fit_parabola(time, counts, problem.dimension, end)
    found = f"The count strays from the law by {departure:.0%} of what chance and the start allow"
    found += f" (R² = {parabola.r_squared:.2f})." if parabola else "."
    return _PARABOLIC.judge(departure, found, "grains vanish in bursts or stop vanishing: merging, or a pinned grid.")
