"""A phase of a material file as a crystal: `phenopowerlaw`, or Simwright's own type, which lists every system."""

from typing import Any

import numpy as np

from simwright.domains.plasticity import lattices
from simwright.domains.plasticity.case import Array, Crystal, Lattice
from simwright.domains.plasticity.formats.damask import slip
from simwright.domains.plasticity.formats.damask.nodes import Node
from simwright.domains.plasticity.formats.validity import MOST_SYSTEMS, check_crystal, unit_rows

OWN = "simwright"
PASCALS = 1e6
LATTICES: dict[str, Lattice] = {"cF": "fcc", "cI": "bcc", "hP": "hcp"}
PER_FAMILY = {
    "s0": ("xi_0_sl", PASCALS),
    "h0": ("h_0_sl-sl", PASCALS),
    "ss": ("xi_inf_sl", PASCALS),
    "a": ("a_sl", 1.0),
    "exponent": ("n_sl", 1.0),
    "reference_rate": ("dot_gamma_0_sl", 1.0),
}
TWINNING = ("twin_shear", "twin_threshold", "twin_saturation")
_KEYS = [key for key, _ in PER_FAMILY.values()]
# Tolerances, and what acts only through twins.
_INERT = (
    "atol_xi", "atol_gamma", "c_1", "c_2", "c_3", "c_4", "f_sat_sl-tw", "h_sl-tw", "h_tw-sl", "h_tw-tw", "h_0_tw-sl",
    "h_0_tw-tw", "xi_0_tw", "n_tw", "dot_gamma_0_tw",
)  # fmt: skip


def constants(lattice: Lattice) -> dict[str, tuple[int, int]]:
    """Where each elastic constant stands in the matrix, in the order of `lattices.stiffness`."""
    names = ("11", "12", "44", "13", "33")[: 5 if lattice == "hcp" else 3]
    return {f"C_{name}": (int(name[0]) - 1, int(name[1]) - 1) for name in names}


def _phenopowerlaw(plastic: Node, lattice: Lattice, c_over_a: float | None) -> dict[str, Any]:
    plastic.only("type", "N_sl", "N_tw", "h_sl-sl", *_KEYS, *_INERT)
    if "N_tw" in plastic and plastic["N_tw"].numbers().any():
        plastic["N_tw"].refuse("DAMASK's law of twinning is not supported.")
    if "c_1" in plastic and "c_2" in plastic and plastic["c_1"].numbers().any() and not plastic["c_2"].numbers().all():
        plastic["c_2"].refuse("with an exponent of 0, c_1 acts without twins, which is not supported.")
    sizes, counts = slip.sizes(lattice), [item.whole(0) for item in plastic["N_sl"].items()]
    if len(counts) > len(sizes) or not any(counts) or any(n not in (0, m) for n, m in zip(counts, sizes, strict=False)):
        plastic["N_sl"].refuse(f"only whole families are supported, at least one. Their sizes are {sizes}.")
    active = np.flatnonzero(np.repeat((counts + [0] * len(sizes))[: len(sizes)], sizes))
    types, values = slip.interactions(lattice)[np.ix_(active, active)], plastic["h_sl-sl"].numbers()
    if len(values) < types.max():
        plastic["h_sl-sl"].refuse(f"the list has {len(values)} values, where these families need {types.max()}.")
    directions, normals = slip.all_systems(lattice, c_over_a)
    return {
        field: np.repeat(plastic[key].numbers(len(counts)), counts) / unit for field, (key, unit) in PER_FAMILY.items()
    } | {
        "directions": directions[active],
        "normals": normals[active],
        "families": tuple(np.repeat(slip.NAMES[lattice], sizes)[active].tolist()),
        "latent": values[types - 1],
        "law": "damask",
    }


def _own(plastic: Node) -> dict[str, Any]:
    plastic.only("type", "law", "families", "directions", "normals", "h_sl-sl", "twins", *_KEYS, *TWINNING)
    count, twins = len(families := plastic["families"].items()), plastic["twins"].whole(0)
    if not twins < count <= 2 * MOST_SYSTEMS:
        plastic["families"].refuse(f"it must name up to {2 * MOST_SYSTEMS} systems, not all of them twins.")
    found: dict[str, Any] = {"exponent": None, "twins": twins, "law": plastic["law"].word(("prisms", "damask"))}
    for field, (key, unit) in PER_FAMILY.items():
        if field != "exponent" or key in plastic:
            found[field] = plastic[key].numbers(count) / unit
    found |= {key: unit_rows(plastic[key].matrix(count, 3), plastic[key].place) for key in ("directions", "normals")}
    found |= {key: plastic[key].number() for key in TWINNING}
    return found | {"families": tuple(f.word() for f in families), "latent": plastic["h_sl-sl"].matrix(count, count)}


def is_own(phase: Node) -> bool:
    return phase["mechanical"]["plastic"]["type"].word(("phenopowerlaw", OWN)) == OWN


def _stiffness(elastic: Node, lattice: Lattice, own: bool) -> Array:
    elastic["type"].word(("Hooke",))
    if own:
        return elastic.only("type", "C")["C"].matrix(6, 6)
    elastic.only("type", *constants(lattice))
    return lattices.stiffness(*(elastic[key].number() for key in constants(lattice)))


def read_crystal(phase: Node) -> Crystal:
    # Thermal properties act only under a thermal solver, which is refused.
    mechanical = phase.only("lattice", "c/a", "rho", "thermal", "mechanical")["mechanical"].only("elastic", "plastic")
    lattice, own, plastic = LATTICES[phase["lattice"].word(LATTICES)], is_own(phase), mechanical["plastic"]
    c_over_a = phase["c/a"].number() if lattice == "hcp" and ("c/a" in phase or not own) else None
    if c_over_a is not None and not 1 <= c_over_a <= 2:
        phase["c/a"].refuse("it must lie between 1 and 2.")
    stiffness = _stiffness(mechanical["elastic"], lattice, own) / PASCALS
    fields = _own(plastic) if own else _phenopowerlaw(plastic, lattice, c_over_a)
    crystal = Crystal(lattice, stiffness, c_over_a=c_over_a, **fields)
    nodes = {field: plastic.entries.get(key, plastic) for field, (key, _) in PER_FAMILY.items()}
    nodes |= {"stiffness": mechanical["elastic"], "latent": plastic["h_sl-sl"]}
    check_crystal(crystal, lambda field: nodes.get(field, plastic).place)
    return crystal
