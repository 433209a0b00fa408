"""Time stepping of d eta_i / d tau = lap(eta_i) - (8 / w²) eta_i (3 S - 1 - 2 eta_i²), with S the sum of eta_j².

This is MOOSE's GBEvolution model in the reduced time tau = mobility x energy x t, an area. A step is one
Runge-Kutta-Legendre sweep of first order (Meyer, Balsara and Aslam 2014): s stages cover s (s + 1) / 2 Euler steps.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from simwright.domains.phase_field.solver.polycrystal import Census, Polycrystal

_TRAVEL = 0.04  # how far the typical boundary may move in one step, in interface widths
_GROWTH = 1.25  # of the step, from one to the next
_MOST_STAGES = 40  # round-off in float32 grows with the square of this
_STABILITY_MARGIN = 0.9
_STILL = 1e-5  # relative change of the boundary area below which nothing moves


@dataclass
class Clock:
    """What the time stepping carries from one step to the next."""

    tau: float = 0.0
    step: float = 0.0
    """The length that the next step aims at; 0 before the start."""
    still_since: float = 0.0
    still_boundary: float = 0.0


def _slowdown(spacing: NDArray[np.float64], width: float) -> float:
    """The factor by which the grid slows a curved boundary.

    The stencil's error, h² lap(lap(eta)) / 12, projected on the tanh profile gives 1 - (8 / 15) (h / w)². It is taken
    out of the time step, but not beyond 10 %, where the expansion no longer holds.
    """
    return max(0.9, 1 - 8 / 15 * float(np.mean(spacing**2)) / width**2)


@cache
def _recurrence(stages: int) -> NDArray[np.float64]:
    """Per stage: the weights of the last field, of the field before it, and of step x rate."""
    j = np.arange(1, stages + 1)
    return np.stack([(2 * j - 1) / j, (1 - j) / j, (2 * j - 1) / j * 2 / (stages**2 + stages)])


def _advance(crystal: Polycrystal, step: float, euler_step: float, stiffness: float) -> None:
    last, older, rate = _recurrence(math.ceil((math.sqrt(1 + 8 * step / euler_step) - 1) / 2) or 1)
    weights = np.outer(rate * step, [*crystal.grid.laplacian, 0, stiffness])
    weights[:, 0] += last + weights[:, 8]
    weights[:, 7] = older
    for row in weights.astype(np.float32):
        crystal.stage(row)


def evolve(
    crystal: Polycrystal,
    width: float,
    stops: Sequence[float],
    longest_step: float = math.inf,
    clock: Clock | None = None,
) -> Iterator[tuple[float, Census]]:
    """Yield tau and the census at the start and after each step, landing exactly on each of the rising `stops`.

    The `clock` is kept up to date. With one that has run, and the crystal of that moment, the same steps follow.
    """
    grid, stiffness = crystal.grid, 8 / width**2
    slowdown = _slowdown(grid.spacing, width)
    # The reaction term's Jacobian is at most 2 x stiffness in equilibrium; a sharp start overshoots that.
    euler_step = _STABILITY_MARGIN * 2 / (grid.stiffest_mode + 3 * stiffness)
    longest_step = min(longest_step, slowdown * euler_step * _MOST_STAGES * (_MOST_STAGES + 1) / 2)
    # The slowest shape in the box relaxes over size² / pi²: after five times that without change, it is at rest.
    patience = max(grid.size) ** 2 / 2

    clock = clock or Clock()
    if clock.step:
        census = crystal.census
    else:
        census, clock.step = crystal.settle(), min(euler_step, longest_step)
        clock.still_boundary = census.boundary
        yield clock.tau, census
    for stop in stops:
        while clock.tau < stop:
            if census.boundary == 0 or clock.tau - clock.still_since > patience:
                clock.tau = stop
            else:
                left, before = math.ceil((stop - clock.tau) / clock.step), census.boundary
                taken = (stop - clock.tau) / left
                _advance(crystal, taken / slowdown, euler_step, stiffness)
                clock.tau, census = stop if left == 1 else clock.tau + taken, crystal.follow_boundaries()
                if not math.isfinite(census.boundary):
                    raise FloatingPointError("the order parameters are no longer finite")
                # Boundary area falls at the rate of the integral of speed², which gives the mean speed for free.
                speed = math.sqrt(max(1 - census.boundary / before, 1e-30) / taken)
                clock.step = min(clock.step * _GROWTH, max(_TRAVEL * width / speed, euler_step), longest_step)
                if abs(census.boundary - clock.still_boundary) > _STILL * clock.still_boundary:
                    clock.still_since, clock.still_boundary = clock.tau, census.boundary
            yield clock.tau, census
