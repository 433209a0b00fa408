"""A periodic cell, solved by Newton's method and conjugate gradients with the mean tangent's Green operator by FFT.

The derivative is Willot's: that of a trilinear voxel at its centre. It does not ring at
grain boundaries, and needs transforms of three components in place of nine. The unknowns are the periodic part of the
displacement, and last three rows that hold the rate's free components times dt."""

from typing import Any

import numpy as np
from scipy import fft

from simwright.domains.plasticity.case import Array, Case, Leg
from simwright.domains.plasticity.solver.kinematics import EYE, advanced, cofactor, green, kernel, piola_change
from simwright.domains.plasticity.solver.points import NotConverged
from simwright.domains.plasticity.solver.voxels import Operator, Voxels, gradient, inner, mean

_UNITS = np.eye(9).reshape(9, 3, 3)
_THREADED = 30_000  # voxels, below which threads slow a transform down


@kernel
def _flexibilities(waves: Array, medium: Array, out: Array) -> None:
    """The inverse of each wave's acoustic tensor in a medium dP[i, j] / dF[k, l], or 0 if it has no gradient."""
    for w in range(len(waves)):
        n = waves[w, 0], waves[w, 1], waves[w, 2]

        def entry(i: int, k: int, n: Any) -> float:
            value = 0.0
            for j in range(3):
                for m in range(3):
                    value += medium[i, j, k, m] * n[j] * n[m]
            return value

        yz, xz, xy = entry(1, 2, n), entry(0, 2, n), entry(0, 1, n)
        c, determinant = cofactor(((entry(0, 0, n), xy, xz), (xy, entry(1, 1, n), yz), (xz, yz, entry(2, 2, n))))
        for i in range(3):
            for k in range(3):
                out[w, i, k] = c[i][k] / determinant if determinant > 0 else 0.0


@kernel
def _displace(flexibility: Array, spectrum: Any) -> None:
    for w in range(len(flexibility)):
        x, y, z = spectrum[0, w], spectrum[1, w], spectrum[2, w]
        for i in range(3):
            spectrum[i, w] = flexibility[w, i, 0] * x + flexibility[w, i, 1] * y + flexibility[w, i, 2] * z


class Spectral(Voxels):
    remembered = "_before", "_unknowns", "_velocity", "_deformation"

    def __init__(self, case: Case, threads: int) -> None:
        if not isinstance(case.loading, tuple):
            raise ValueError("a periodic cell has no faces to grip; give legs of loading, or use finite elements")
        super().__init__(case, threads, np.zeros((1, 3)), is_periodic=True)
        self._workers = threads if len(self._corners) > _THREADED else 1
        self._order = np.argsort(self._shape, kind="stable")  # the real transform halves the longest axis
        last = self._order[-1]
        cycles = [(fft.rfftfreq if axis == last else fft.fftfreq)(count) for axis, count in enumerate(self._shape)]
        angles = np.pi * np.stack(np.meshgrid(*cycles, indexing="ij"), axis=-1).reshape(-1, 3)
        cosines = np.where(abs(np.cos(angles)) < 1e-12, 0, np.cos(angles))
        self._waves = 2 * np.sin(angles) * np.roll(cosines, 1, 1) * np.roll(cosines, 2, 1) / self._spacing
        squares = (self._waves**2).sum(axis=1)
        twice = 1 + (angles[:, last] != 0) * (cosines[:, last] != 0)  # for the half that is not stored
        self._norm = twice / np.where(squares > 0, squares, np.inf) / len(self._corners) ** 2
        self._flexibility = np.empty((len(angles), 3, 3))
        self._unknowns, self._velocity = np.zeros((2, len(self._corners) + 3, 3))
        self._deformation = self._trial = EYE
        self._changes = _UNITS
        self._largest = 25 * self.longest_step * max(case.step_scale, 1)

    def _spectrum(self, field: Array) -> Any:
        """In single precision, which is enough for a direction of search and for the size of an error."""
        components = np.ascontiguousarray(field.T, np.float32).reshape(3, *self._shape)
        return fft.rfftn(components, axes=self._order + 1, workers=self._workers)

    def _with_mean(self, stress: Array, mean_stress: Array) -> Array:
        on_rates = np.einsum("aij,ij", self._changes, mean_stress) * len(stress)
        return np.concatenate([self._nodal_forces(stress), on_rates.reshape(3, 3)])

    def _imbalance(self, unknowns: Array, leg: Leg, dt: float) -> tuple[Array, float]:
        """The error is the root mean square of the stress's unbalanced part and of its miss of the conditions."""
        free = np.isnan(leg.rate)
        if not abs(unknowns[-3:]).max() < self._largest:
            raise NotConverged("the stress that is asked for makes the crystals flow too far in one step")
        self._trial = advanced(self._deformation, leg, np.where(free, unknowns[-3:] / dt, leg.rate), dt)
        self._changes = _UNITS * free @ (self._trial if leg.of == "L" else EYE)
        stress, size = self._stressed(unknowns[:-3], self._trial, dt)
        miss = np.where(free, mean(stress) - leg.stress, 0)
        forces = self._with_mean(stress, miss)
        power = (abs(self._spectrum(forces[:-3] * (scale := self._spacing.min() / size))) ** 2).sum(axis=0)
        return forces, (inner(self._norm, power) / scale**2 + inner(miss, miss)) ** 0.5 / size

    def _linearised(self) -> tuple[Operator, Operator]:
        medium = _UNITS.copy()
        piola_change(np.tile(self._trial, (9, 1, 1)), np.tile(mean(self._tangent), (9, 1, 1)), medium)
        _flexibilities(self._waves, medium.reshape(3, 3, 3, 3), self._flexibility)
        changes = self._changes.reshape(9, 9)
        compliance = np.linalg.pinv(changes @ medium.reshape(9, 9) @ changes.T * len(self._work), 1e-10, hermitian=True)

        def stiffness(move: Array) -> Array:
            gradient(self._corners, self._slopes, move[:-3], (move[-3:].ravel() @ changes).reshape(3, 3), self._work)
            piola_change(self._after, self._tangent, self._work)
            return self._with_mean(self._work, mean(self._work))

        def precondition(load: Array) -> Array:
            spectrum, lengths = self._spectrum(load[:-3]), [self._shape[axis] for axis in self._order]
            _displace(self._flexibility, spectrum.reshape(3, -1))
            field = fft.irfftn(spectrum, lengths, self._order + 1, overwrite_x=True, workers=self._workers)
            move = np.empty_like(load)
            move[:-3], move[-3:] = field.reshape(3, -1).T, (compliance @ load[-3:].ravel()).reshape(3, 3)
            return move

        return stiffness, precondition

    def forget_rates(self) -> None:
        self._velocity[:] = 0

    def step(self, leg: Leg, dt: float) -> dict[str, Any]:
        """The stress is <P> <F>^T / det <F>, as is usual with DAMASK, and the strain is that of <F>."""
        after, residual = self._advance(self._unknowns + self._velocity * dt, leg, dt)
        self._velocity, self._unknowns = (after - self._unknowns) / dt, after
        self._unknowns[-3:], self._deformation = 0, self._trial
        stress = mean(self._work) @ self._trial.T / np.linalg.det(self._trial)
        return {
            "strain": green(self._trial),
            "stress": (stress + stress.T) / 2,
            "deformation": self._trial,
            "residual": residual,
        }
