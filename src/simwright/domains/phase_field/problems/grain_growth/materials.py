"""Grain-boundary constants, with their sources. Nothing is here that could not be traced to one."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Material:
    constants: dict[str, str]
    source: str
    melting_point: float
    """In K."""


MATERIALS = {
    "Cu": Material(
        {"mobility_prefactor": "2.5e-6 m^4/(J*s)", "migration_energy": "0.23 eV", "boundary_energy": "0.708 J/m^2"},
        "molecular dynamics by Schönfelder et al. (1997), as used in MOOSE's grain-growth examples",
        1358,
    ),
    "Mo": Material(
        {"mobility_prefactor": "3.986e-6 m^4/(J*s)", "migration_energy": "1.0307 eV", "boundary_energy": "2.4 J/m^2"},
        "the Moly_GB material of MOOSE's grain-growth tests, which cite no measurement",
        2896,
    ),
}
