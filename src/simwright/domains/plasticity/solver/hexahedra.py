"""Finite elements as PRISMS has them: a trilinear hexahedron a voxel, with 2 x 2 x 2 Gauss points.

Full integration locks a little in plastic flow, so a coarse mesh is too stiff, here as there."""

from typing import Any

import numpy as np

from simwright.domains.plasticity.case import Array, Case, Grips
from simwright.domains.plasticity.solver.kinematics import EYE, green
from simwright.domains.plasticity.solver.multigrid import Stiffness
from simwright.domains.plasticity.solver.voxels import CORNERS, Operator, Voxels, inner, mean


class Hexahedra(Voxels):
    remembered = "_before", "_displacement", "_velocity"

    def __init__(self, case: Case, threads: int) -> None:
        if not isinstance(grips := case.loading, Grips):
            raise ValueError("finite elements are loaded by their faces; give grips, or use the FFT model")
        super().__init__(case, threads, (2 * CORNERS - 1) / 3**0.5, is_periodic=False)
        places = np.moveaxis(np.indices(self._nodes), 0, -1)
        free, velocity = np.ones(places.shape, bool), np.zeros(places.shape)
        for face, axis, move in grips.moves:  # the first guess fades linearly from each face
            share = places[..., face // 2] / self._shape[face // 2]
            velocity[..., axis] += move / grips.duration * (share if face % 2 else 1 - share)
        for face, axis, move in grips.moves:
            on_face = places[..., face // 2] == face % 2 * self._shape[face // 2]
            free[on_face, axis], velocity[on_face, axis] = False, move / grips.duration
        self._stiffness, self._free = Stiffness(free, self._slopes), free.reshape(-1, 3)
        self._origins, self._velocity = (places * self._spacing).reshape(-1, 3), velocity.reshape(-1, 3)
        self._displacement = self._trial = np.zeros_like(self._origins)
        # The root of the summed squares of the forces that a stress of norm 1 puts on the corners of all elements.
        self._unit_force = (len(self._corners) * (self._slopes.sum(axis=0) ** 2).sum() / 3) ** 0.5
        self._is_loose = bool(len(self._rigid_modes(self._origins)))

    def _rigid_modes(self, positions: Array) -> Array:
        """[mode, node, axis], orthonormal: those that the grips leave free."""
        arms = (positions - positions.mean(axis=0)) / np.ptp(positions)
        modes = np.array(
            [*(np.broadcast_to(axis, arms.shape) for axis in EYE), *(np.cross(axis, arms) for axis in EYE)]
        )
        held = modes[:, ~self._free]
        sizes, mixes = np.linalg.eigh(held @ held.T)
        loose = mixes[:, sizes <= 1e-12 * sizes[-1]].T @ (modes * self._free).reshape(6, -1)
        return np.linalg.qr(loose.T)[0].T.reshape(-1, *arms.shape)

    def _imbalance(self, unknowns: Array, leg: Any, dt: float) -> tuple[Array, float]:
        self._trial = unknowns
        stress, size = self._stressed(unknowns, EYE, dt)
        forces = self._nodal_forces(stress) * self._free
        return forces, inner(forces, forces) ** 0.5 / (size * self._unit_force)

    def _linearised(self) -> tuple[Operator, Operator]:
        self._stiffness.update(positions := self._origins + self._trial, self._tangent)
        modes = self._rigid_modes(positions) if self._is_loose else np.empty(0)

        def unturned(field: Array) -> Array:
            return field - sum(inner(mode, field) * mode for mode in modes)

        return self._stiffness.times, lambda load: unturned(self._stiffness.inverse_times(unturned(load)))

    def forget_rates(self) -> None:
        """Grips never change theirs."""

    def step(self, leg: Grips, dt: float) -> dict[str, Any]:
        """Strain and Cauchy's stress are means over the undeformed volume, as PRISMS reports them."""
        after, residual = self._advance(self._displacement + self._velocity * dt, leg, dt)
        self._velocity = np.where(self._free, (after - self._displacement) / dt, self._velocity)
        self._displacement = after
        return {
            "strain": green(self._before),
            "stress": mean(self.points.stress),
            "deformation": mean(self._before),
            "residual": residual,
        }
