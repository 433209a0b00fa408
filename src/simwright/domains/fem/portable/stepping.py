"""Steps in time: the method, and its use on the system of an external engine."""

from collections.abc import Callable

import numpy as np

from .physics import NotConverged
from .system import System

# Hairer and Wanner's L-stable, stiffly accurate SDIRK method of order 4, with its embedded method of order 3.
STAGES = np.array(
    [
        [1 / 4, 0, 0, 0, 0],
        [1 / 2, 1 / 4, 0, 0, 0],
        [17 / 50, -1 / 25, 1 / 4, 0, 0],
        [371 / 1360, -137 / 2720, 15 / 544, 1 / 4, 0],
        [25 / 24, -49 / 48, 125 / 16, -85 / 12, 1 / 4],
    ]
)
ERROR = STAGES[-1] - [59 / 48, -17 / 96, 225 / 32, -85 / 12, 0]
FINEST = 20  # a time step is the duration over a power of two, up to this one
MOST_STEPS = 20_000


def march(system: System, end: float, tolerance: float, fewest: int, observe: Callable[[float], None]) -> int:
    """Adaptive steps to the end time, at least 2^fewest of them. Returns how many it took."""
    system.project_initial()
    values, past = system.values, system.past
    now, slopes, sizes = values.copy(), np.zeros((len(STAGES), *values.shape)), system.norms(past)
    ticks, power, steps = 0, fewest + 1, 0
    observe(0.0)
    while ticks < 2**FINEST:
        step, time = end / 2**power, end * ticks / 2**FINEST
        if system.rate != 4 / step:
            system.rate, system.has_matrix = 4 / step, False
        try:
            for i, row in enumerate(STAGES):
                system.time = time + row.sum() * step
                past[:] = now + step * np.tensordot(row[:i], slopes[:i], 1)
                values[:] = past + step / 4 * (slopes[i - 1] if i else 0)
                system.solve(tolerance / 10)
                slopes[i] = (values - past) * 4 / step
            # The stiff parts of an error die in the next implicit stage, and need no short step.
            drift = step * np.tensordot(ERROR, slopes, 1) * ~system.fixed
            past += drift
            damped = system.correction(system.residual())
            past -= drift
            # A constant part, such as 300 K, says nothing about how much the field varies.
            sizes = np.maximum(sizes, system.norms(values - 0.99 * values.mean(axis=0)))
            error = system.relative(damped, sizes) / tolerance
        except NotConverged:
            if power == FINEST:
                raise
            error = np.inf
        if not error <= 1 and power < FINEST:
            power = min(power + (1 if error < 30 else 2), FINEST)
            continue
        if (steps := steps + 1) > MOST_STEPS:
            raise NotConverged(f"more than {MOST_STEPS:,} time steps would be needed; it reached t = {time:.4g}")
        now, ticks = values.copy(), ticks + 2 ** (FINEST - power)
        observe(time + step)
        if error < 0.08 and power > fewest and ticks % 2 ** (FINEST - power + 1) == 0:
            power -= 1
    return steps
