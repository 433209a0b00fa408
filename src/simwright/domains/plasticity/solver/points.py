"""The material points of a body: their state, a trial step for all of them, and twins that reorient."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from simwright.domains.plasticity.case import Array, Case, Crystal
from simwright.domains.plasticity.solver import material
from simwright.domains.plasticity.solver.material import LAST_DT, ROTATION, STRESS, SYSTEMS, WORK

_ROWS, _COLUMNS = [0, 1, 2, 1, 0, 0], [0, 1, 2, 2, 2, 1]
_WEIGHTS = np.array([1, 1, 1, 2**0.5, 2**0.5, 2**0.5])
_POINTS_A_THREAD = 150
_NO_TANGENT = np.empty((0, 6, 6))


class NotConverged(ArithmeticError):
    """A step that a shorter one may cure."""


def mandel(tensors: Array) -> Array:
    """Of their symmetric parts."""
    return (tensors[..., _ROWS, _COLUMNS] + tensors[..., _COLUMNS, _ROWS]) * (_WEIGHTS / 2)


def tensor(vectors: Array) -> Array:
    return (vectors / _WEIGHTS)[..., [[0, 5, 4], [5, 1, 3], [4, 3, 2]]]


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)


@dataclass(frozen=True)
class _Phase:
    crystal: Crystal
    points: NDArray[np.int64]
    constants: tuple[Any, ...]

    @classmethod
    def of(cls, crystal: Crystal, points: NDArray[np.int64]) -> Self:
        table = np.zeros((material.TABLE_ROWS, len(crystal.s0)))
        table[material.SCHMID : material.SPIN] = mandel(crystal.directions[:, :, None] * crystal.normals[:, None]).T
        table[material.SPIN : material.H0] = np.cross(crystal.normals, crystal.directions).T / 2
        table[material.H0], table[material.SS], table[material.A] = crystal.h0, crystal.ss, crystal.a
        table[material.EXPONENT] = 0 if crystal.exponent is None else crystal.exponent
        table[material.RATE] = crystal.reference_rate
        table[material.ONE_WAY, len(crystal.s0) - crystal.twins :] = 1
        compliance = np.linalg.inv(crystal.stiffness * np.outer(_WEIGHTS, _WEIGHTS))
        return cls(
            crystal,
            points,
            (compliance, table, np.array(crystal.latent.T, float, order="C"), int(crystal.law == "damask")),
        )

    def block(self, number: int) -> slice:
        count = len(self.crystal.s0)
        return slice(SYSTEMS + number * count, SYSTEMS + (number + 1) * count)


class Points:
    remembered = "state", "reoriented"

    def __init__(self, case: Case, grains: NDArray[Any], weights: Array | None = None, threads: int = 1) -> None:
        """`grains` has the grain of each point. Without `weights`, all have the same volume."""
        structure, count = case.microstructure, len(grains)
        phases = np.zeros(count, int) if structure.phases is None else structure.phases[grains]
        self._phases = [_Phase.of(each, np.flatnonzero(phases == index)) for index, each in enumerate(case.crystals)]
        self._first, self._grains, self._threads = structure.orientations, grains, threads
        self.weights = np.full(count, 1 / count) if weights is None else weights / weights.sum()
        self.state = np.zeros((count, self._width(case.crystals)))
        self.state[:, ROTATION:STRESS], self.state[:, LAST_DT] = self._first[grains].reshape(-1, 9), np.inf
        for phase in self._phases:
            self.state[phase.points, phase.block(0)] = phase.crystal.s0
        self._trial = self.state.copy()
        self.stress = np.zeros((count, 3, 3))
        """Cauchy's, of the last trial."""
        self.reoriented = np.zeros(count, bool)

    @staticmethod
    def _width(crystals: Sequence[Crystal]) -> int:
        return SYSTEMS + 3 * max(len(crystal.s0) for crystal in crystals)

    def attempt(self, steps: Array, dt: float, tangent: NDArray[Any] = _NO_TANGENT, only: Any = None) -> Array:
        """The stress after a step of L dt, [point, 3, 3] or [1, 3, 3]. Nothing is kept until `accept`.

        `tangent` [point, 6, 6] takes the stress's derivative by sym(L dt), in Mandel's notation.
        """
        rest = np.ascontiguousarray(steps, float), float(dt), self.state, self._trial, self.stress, tangent
        calls = []
        for phase in self._phases:
            points = phase.points if only is None else np.intersect1d(phase.points, only)
            parts = max(1, min(self._threads, len(points) // _POINTS_A_THREAD))
            size = -(-len(points) // parts)
            calls += [(points[part * size : (part + 1) * size], *phase.constants, *rest) for part in range(parts)]
        others = [_pool(self._threads).submit(material.respond, *call) for call in calls[1:]]
        if sum([material.respond(*calls[0]), *(other.result() for other in others)]):
            self.discard()
            raise NotConverged("the stress of a crystal was not found")
        return self.stress

    def discard(self) -> None:
        """So that a failed trial is not the next one's first guess."""
        self._trial[:] = self.state

    def accept(self, only: Any = None) -> None:
        if only is not None:
            self.state[only] = self._trial[only]
            return
        self.state, self._trial = self._trial, self.state
        self._trial[:, STRESS:WORK] = self.state[:, STRESS:WORK]

    def forget_rates(self) -> None:
        """At a change of load, after which the last step predicts nothing."""
        self.state[:, LAST_DT] = np.inf

    @property
    def orientations(self) -> Array:
        return self.state[:, ROTATION:STRESS].reshape(-1, 3, 3).copy()

    def means(self) -> dict[str, Any]:
        """This moment's row of the fields of a `Solution` that the material knows."""
        whole = self.weights @ self.state if len(self._phases) == 1 else None
        slips = [
            whole[phase.block(2)]
            if whole is not None
            else self.weights[phase.points] @ self.state[phase.points, phase.block(2)]
            for phase in self._phases
        ]
        split = [
            (slip, len(slip) - phase.crystal.twins, phase.crystal)
            for slip, phase in zip(slips, self._phases, strict=True)
        ]
        return {
            "slip": np.concatenate(slips),
            "total_slip": sum(slip[:cut].sum() for slip, cut, _ in split),
            "twin_fraction": sum(slip[cut:].sum() / crystal.twin_shear for slip, cut, crystal in split),
            "reoriented": self.weights @ self.reoriented,
            "dissipation": self.weights @ self.state[:, WORK] if whole is None else whole[WORK],
        }

    def reorient(self, from_start: bool = False) -> NDArray[np.int64]:
        """Turn each point whose largest twin has passed the threshold into that twin, once, and return them.

        It keeps its stress. With `from_start` it becomes the twin of its first orientation, free of stress, as in
        PRISMS's Taylor model, and the caller takes it through the deformation so far.
        """
        turned = [np.empty(0, np.int64)]
        for phase in (phase for phase in self._phases if phase.crystal.twins):
            crystal, end = phase.crystal, phase.block(2).stop
            fractions = self.state[phase.points, end - crystal.twins : end] / crystal.twin_shear
            share = self.weights @ self.reoriented / max(self.weights[phase.points] @ fractions.sum(axis=1), 1e-30)
            threshold = min(1, crystal.twin_threshold + crystal.twin_saturation * share)
            due = (fractions.max(axis=1) > threshold) & ~self.reoriented[phase.points]
            points, normals = phase.points[due], crystal.normals[-crystal.twins :][fractions[due].argmax(axis=1)]
            if not len(points):
                continue
            mirror = 2 * normals[:, :, None] * normals[:, None] - np.eye(3)
            start = self._first[self._grains[points]] if from_start else self.orientations[points]
            stress = 0 if from_start else mandel(mirror @ tensor(self.state[points, STRESS:WORK]) @ mirror)
            self.state[points, ROTATION:STRESS], self.state[points, STRESS:WORK] = (
                (start @ mirror).reshape(-1, 9),
                stress,
            )
            self.state[points, phase.block(0).stop - crystal.twins : phase.block(0).stop] = crystal.ss[-crystal.twins :]
            self.state[points, LAST_DT], self.reoriented[points] = np.inf, True
            self._trial[points] = self.state[points]
            turned.append(points)
        return np.concatenate(turned)
