"""How the boundaries moved between saved frames, beside what curvature flow demands. One pass over the pictures."""

from dataclasses import dataclass, field

import numpy as np

from simwright.core.errors import OutputError
from simwright.domains.phase_field.problems.grain_growth.faces import probe_faces
from simwright.domains.phase_field.problems.grain_growth.history import Floats, History, Picture
from simwright.domains.phase_field.problems.grain_growth.problem import GrainGrowth
from simwright.domains.phase_field.problems.grain_growth.sides import Sides, count_sides

_RELAXED = 0.45  # tau / w² by which the start's profiles and junction angles have formed
_SMALLEST = 2.5  # the edge, in interface widths, below which a grain is mostly interface
_LONGEST_PAIR = 4.0  # tau / w² over which a face keeps its curvature


@dataclass
class Motion:
    """One sample is one grain (2D) or one patch of a face (3D) over one interval."""

    expected: Floats = field(default_factory=lambda: np.empty(0))
    """The law's rate for each, in units of the reduced mobility: of area in 2D, of position in 3D."""
    observed: Floats = field(default_factory=lambda: np.empty(0))
    interval: Floats = field(default_factory=lambda: np.empty(0))
    """The start of its interval, in ns."""
    volumes: list[Floats] = field(default_factory=list)
    """By frame and grain: as the solver reported them, or else from the picture."""
    seen: list[Floats] = field(default_factory=list)
    """The same, from the picture where there is one."""
    mismatch: float = 0.0
    """The largest share of the box by which volumes, pictures and the box disagree; NaN if a field is unsound."""
    cells_per_width: float | None = None

    def add(self, expected: Floats, observed: Floats, start: float) -> None:
        self.expected, self.observed = np.append(self.expected, expected), np.append(self.observed, observed)
        self.interval = np.append(self.interval, np.full(len(expected), start))


def observe(problem: GrainGrowth, history: History) -> Motion:
    motion, width, periodic = Motion(), problem.interface_width, problem.boundary == "periodic"
    box = np.prod(problem.box)
    earlier: tuple[float, Floats, Picture | Sides] | None = None
    for frame in history.frames:
        picture, time = frame.picture(), float(history.time[frame.step])
        formed = time * problem.reduced_mobility >= _RELAXED * width**2
        seen = _inspect(motion, problem, picture, frame.volumes) if picture else None
        volumes = seen if frame.volumes is None else frame.volumes
        assert volumes is not None
        motion.volumes.append(volumes)
        motion.seen.append(volumes if seen is None else seen)
        # MOOSE's diffuse start leaves a gap at each junction, which closes as the interfaces form.
        gaps = [abs(volumes.sum() - box), abs(motion.seen[-1] - volumes).sum()] if formed else []
        gaps += [] if seen is None else [abs(seen.sum() - box)]
        motion.mismatch = float(np.max([motion.mismatch, *(gap / box for gap in gaps)]))
        if picture is None or np.isnan(motion.mismatch) or not formed:
            continue
        state = count_sides(picture.labels, len(volumes), periodic) if problem.dimension == 2 else picture
        if earlier and time > earlier[0]:
            start, old_volumes, old = earlier
            tau = (time - start) * problem.reduced_mobility
            if isinstance(old, Sides) and isinstance(state, Sides):
                steady = (old.rates == state.rates) & (old.neighbours == state.neighbours)
                steady &= np.minimum(old_volumes, volumes) > (_SMALLEST * width) ** 2
                motion.add(state.rates[steady], (volumes - old_volumes)[steady] / tau, start)
            elif problem.start == "circle":  # on a sphere the law integrates: d R² / d tau = -4
                before, now = ((each[0] * 3 / (4 * np.pi)) ** (2 / 3) for each in (old_volumes, volumes))
                if now > (2 * width) ** 2:
                    motion.add(np.array([-4.0]), np.array([(now - before) / tau]), start)
            elif isinstance(old, Picture) and tau <= _LONGEST_PAIR * width**2:
                curvature, moved = probe_faces(old, picture, width, periodic)
                motion.add(curvature, moved / tau, start)
        earlier = time, volumes, state
    return motion


def _inspect(motion: Motion, problem: GrainGrowth, picture: Picture, reported: Floats | None) -> Floats:
    """The volume of each grain in a picture."""
    if picture.labels.ndim != problem.dimension:
        raise OutputError(f"the fields are not {problem.dimension}D")
    motion.cells_per_width = float(problem.interface_width / picture.spacing.max())
    grains = problem.initial_grains if reported is None else len(reported)
    sound = picture.squares.min() >= 0 and picture.squares.max() < 1.25
    if not (sound and picture.labels.min() >= 0 and picture.labels.max() < grains):
        return np.full(grains, np.nan)
    # A slab at a time, since bincount widens its input to 64 bits.
    slabs = np.array_split(picture.labels, 1 + picture.labels.size // 2**22)
    return np.asarray(sum(np.bincount(slab.ravel(), minlength=grains) for slab in slabs) * picture.spacing.prod())
