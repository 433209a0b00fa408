"""Where a sequence of levels is heading."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from simwright.toolkit import estimates
from simwright.toolkit.fields.mesh import Array, Fields

ALLOWED = 2e-3
"""The most that a defect may tend to: a fifth of what a coefficient that is 1% off leaves."""
_COARSE = 0.1


def step_sizes(files: Sequence[Fields]) -> list[float]:
    """From the meshes in space, else in time. Where neither grows, each level is taken to halve the step."""
    for timed in (False, True):
        meshes = [[mesh for mesh in file.meshes if (mesh.axes == "t") == timed] for file in files]
        counts = [math.prod(len(mesh.cells) for mesh in each) for each in meshes]
        if counts[-3] < counts[-2] < counts[-1]:
            return [count ** (-1 / sum(len(mesh.axes) for mesh in meshes[-1])) for count in counts]
    return [0.5**level for level in range(len(files))]


def _still_to_come(before: float, last: float, steps: Sequence[float], lowest: float, highest: float) -> float:
    """As a multiple of the last change, if the error goes as the power of the step that the two changes show."""
    coarse, middle, fine = ((step / steps[-1]) ** np.linspace(lowest, highest, 301) for step in steps[-3:])
    best = np.abs((middle - fine) / (coarse - middle) - (last / before if before else 1)).argmin()
    return float(1 / (middle[best] - 1))


def error_of(values: Sequence[float], smoother: Sequence[float], scale: float, steps: Sequence[float]) -> float:
    """Of the last value. Values between nodes jump about with the mesh, so the smoother ones show the trend."""
    between = abs(values[-1] - smoother[-1])
    # A smooth curve overshoots a jump, such as that at the corner of a driven lid, on any mesh.
    if not math.isfinite(sum(smoother)) or (between > 0.01 * scale and np.ptp(values) < 1e-9 * scale):
        smoother, between = values, 0
    changes = estimates.changes_of(smoother, scale)
    # Levels that lie close together change little, however wrong they are.
    close = 1.5 * changes[-1] * _still_to_come(changes[-2], changes[-1], steps, 1, 2)
    return max(estimates.from_changes(changes), close) * scale + 1.5 * between


@dataclass(frozen=True)
class Trend:
    """Of a defect that should vanish."""

    sizes: list[float]
    limit: float
    """What is left of it at a step of zero."""
    change: float

    @classmethod
    def of(cls, defects: Sequence[Array], steps: Sequence[float], norm_first: bool = False) -> "Trend":
        """With `norm_first`, the first entry is a norm, and a limit of it below zero is only a faster fall."""
        sizes = [float(np.abs(each).max()) for each in defects]
        if not np.isfinite(sizes[-3:]).all():
            return cls(sizes, math.inf, 0)
        last = np.array(defects[-3:])
        before, change = (float(each) for each in np.abs(np.diff(last, axis=0)).max(1))
        observed = last[2] + (last[2] - last[1]) * _still_to_come(before, change, steps, 0.5, 8)
        # Errors of first order in time and second order in space fall at no single rate.
        mixed = np.polyfit(np.array(steps[-3:]) / steps[-1], last, 2)[-1]
        for limit in (observed, mixed) if norm_first else ():
            limit[0] = max(limit[0], 0)
        limits = [float(np.abs(each).max()) for each in (observed, mixed)]
        # Noise does not extrapolate. Where the last two levels are both small, that is the bound.
        return cls(sizes, min(*limits, max(sizes[-2:])), change)

    def allowed(self, negligible: float) -> float:
        """What may be left: as much as extrapolation cannot tell from zero."""
        # On unstructured meshes a small defect is mostly noise, which falls but does not extrapolate.
        noise = self.sizes[-2] if self.sizes[-1] <= 0.6 * self.sizes[-2] <= ALLOWED else 0
        return max(negligible, min(max(0.5 * self.change, noise), ALLOWED))

    def outcome(self, negligible: float) -> Literal["passed", "failed", "skipped"]:
        if self.limit > negligible and self.limit > 2 * self.change:
            return "failed"
        return "passed" if self.limit <= self.allowed(negligible) and self.sizes[-1] <= _COARSE else "skipped"

    def __str__(self) -> str:
        return f"{', '.join(f'{size:.2g}' for size in self.sizes)} from coarse to fine, and tends to {self.limit:.2g}"
