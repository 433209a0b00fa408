"""Engineering materials at room temperature, as design codes give them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Material:
    properties: dict[str, str | float]
    source: str


_STEEL = Material(
    {
        "youngs_modulus": "210 GPa",
        "poisson_ratio": 0.3,
        "density": "7850 kg/m^3",
        "expansion": "12e-6 1/K",
        "conductivity": "53.3 W/(m*K)",
        "specific_heat": "440 J/(kg*K)",
    },
    "carbon steel at 20 °C, Eurocode 3",
)
_ALUMINIUM = Material(
    {"youngs_modulus": "70 GPa", "poisson_ratio": 0.3, "density": "2700 kg/m^3", "expansion": "23e-6 1/K"},
    "structural alloys, Eurocode 9",
)
MATERIALS = {"steel": _STEEL, "aluminium": _ALUMINIUM, "aluminum": _ALUMINIUM}
