"""What no input may state, whichever code it is for."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from simwright.core.refusals import InputError
from simwright.domains.plasticity.case import Array, Case, Crystal, Grips, Leg

MOST_POINTS, MOST_GRAINS, MOST_ROWS, MOST_SYSTEMS = 256**3, 1_000_000, 1_000_000, 96
_UNITS = "PRISMS's decks are in MPa, and DAMASK's inputs in Pa."


def check_points(cells: Sequence[int], place: str) -> None:
    if math.prod(cells) > MOST_POINTS:
        raise InputError(f"{place}: {' x '.join(map(str, cells))} cells are more than the limit of 256^3.")


def check_crystal(crystal: Crystal, place: Callable[[str], str] = str) -> None:
    """`place` says where a field of the crystal was stated."""

    def require(holds: object, field: str, text: str) -> None:
        if not holds:
            raise InputError(f"{place(field)}: {text}")

    c, s0, ss, h0 = crystal.stiffness, crystal.s0, crystal.ss, crystal.h0
    require(1e3 <= c.max() <= 2e6, "stiffness", f"no crystal has a stiffness of {c.max() / 1e3:.4g} GPa. {_UNITS}")
    require(np.allclose(c, c.T, atol=1e-9 * c.max()), "stiffness", "the stiffness is not symmetric.")
    require(np.linalg.eigvalsh(c)[0] > 0, "stiffness", "the stiffness is unstable (not positive definite).")
    require(s0.min() > 0, "s0", f"a slip resistance must be positive, and one is {s0.min():.4g} MPa.")
    weak = f"a slip resistance of {s0.min():.4g} MPa does not go with a C44 of {c[3, 3]:.4g} MPa. {_UNITS}"
    require(1e-7 < s0.min() / c[3, 3] < 1, "s0", weak)
    worst = int(np.argmin(ss / s0))
    below = f"the saturation stress ({ss[worst]:.6g} MPa) is below the initial resistance ({s0[worst]:.6g} MPa)."
    require(ss[worst] >= s0[worst], "ss", below)
    require(h0.min() >= 0, "h0", "a hardening modulus is negative.")
    require(not 0 < h0.max() < 0.05, "h0", f"a hardening modulus of {h0.max():.4g} MPa is not plausible. {_UNITS}")
    require(crystal.a.min() >= 0, "a", "a hardening exponent is negative.")
    require(crystal.latent.min() >= 0, "latent", "a latent hardening ratio is negative.")
    if crystal.exponent is not None:
        inverse = f"the stress exponent is {crystal.exponent.min():.4g}. DAMASK takes m, and PRISMS 1/m, with m >= 1."
        require(crystal.exponent.min() >= 1, "exponent", inverse)
        require(crystal.reference_rate.min() > 0, "reference_rate", "the reference slip rate must be positive.")
    skew = abs((crystal.directions * crystal.normals).sum(axis=1))
    require(skew.max() < 5e-3, "directions", f"the direction of system {skew.argmax() + 1} is not in its plane.")
    require(not crystal.twins or crystal.twin_shear > 0, "twin_shear", "the twin shear must be positive.")


def check_leg(leg: Leg, place: str) -> None:
    free, unstressed = np.isnan(leg.rate), np.isnan(leg.stress)
    for wrong, text in (
        (~free & ~unstressed, "is over-constrained: both its deformation and its stress are given"),
        (free & unstressed, "has neither its deformation nor its stress given"),
        (free & free.T & ~np.eye(3, dtype=bool), "and its transpose are both free, which lets the body rotate"),
    ):
        if wrong.any():
            raise InputError(f"{place}: component {''.join('xyz'[i] for i in np.argwhere(wrong)[0])} {text}.")


def check_grips(grips: Grips, place: str) -> None:
    if not any(move for _, _, move in grips.moves):
        raise InputError(f"{place}: no face moves.")
    for face, axis, move in grips.moves:
        if face not in range(6) or axis not in range(3):
            raise InputError(f"{place}: there is no face {face + 1} with direction {axis + 1} (faces 1-6, and 1-3).")
        for other, same, differs in grips.moves:
            if same == axis and differs != move and other != face ^ 1:
                raise InputError(
                    f"{place}: faces {face + 1} and {other + 1} share nodes, and move them differently along"
                    f" {'xyz'[axis]}. Such over-constrained edges are not supported."
                )


def check_case(case: Case) -> None:
    """For a case that was not read from a file."""
    for crystal in case.crystals:
        check_crystal(crystal)
    if isinstance(case.loading, Grips) != (case.model == "fe"):
        raise InputError("Finite elements are loaded by grips, and the other models by a mean deformation.")
    if isinstance(case.loading, Grips):
        check_grips(case.loading, "loading")
    else:
        for leg in case.loading:
            check_leg(leg, "loading")
    if case.model != "taylor":
        if case.microstructure.voxels is None:
            raise InputError("A full-field model needs a map of the grains.")
        check_points(case.microstructure.voxels.shape, "microstructure")
    if len(case.microstructure.weights) > MOST_GRAINS:
        raise InputError(f"There are more grains than the limit of {MOST_GRAINS:,}.")


def unit_rows(vectors: Array, place: str) -> Array:
    if not (lengths := np.linalg.norm(vectors, axis=1, keepdims=True)).all():
        raise InputError(f"{place}: vector {lengths.argmin() + 1} has no length.")
    return vectors / lengths
