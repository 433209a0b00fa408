"""When a grain-growth run saves its fields."""

import math

_RATIO = 1.4


def snapshot_times(end: float, reduced_mobility: float, width: float, box: tuple[float, ...]) -> list[float]:
    """Rising times from 0 to `end`, in consistent units.

    Grains change on the scale of the time that has passed, so the times are spaced geometrically, from when the start
    has relaxed until no structure in the box can still be changing. In 3D they come in close pairs, between which a
    face moves too little to change its curvature.
    """
    relaxed = width**2 / reduced_mobility if reduced_mobility else math.inf
    last = min(end, 2 * relaxed * (max(box) / width) ** 2)
    ratio = _RATIO if len(box) == 2 else _RATIO**3
    count = round(math.log(max(last / relaxed, 1), ratio))
    times = [relaxed * (last / relaxed) ** (i / count) for i in range(count + 1)] if count else [last / 2, last]
    if len(box) == 3:
        times += [time - min(3 * relaxed, 0.3 * time) for time in times]
    return sorted({0.0, end, *(float(f"{time:.4g}") for time in times if time < 0.998 * end)})
