"""A problem lowered to equations, free of any code. Formulas are text; numbers are in consistent units."""

from dataclasses import dataclass, field
from typing import Literal

from simwright.domains.fem.problems.parts import Place
from simwright.toolkit.formulas import FUNCTIONS

OPERATORS = (
    FUNCTIONS
    | dict.fromkeys(("grad", "div", "laplace", "curl", "dt", "dtt", "sym", "trace", "det", "inv", "transpose"), 1)
    | dict.fromkeys(("norm", "real", "imag", "dev", "grad3", "div3", "grad_along", "noise"), 1)
    | dict.fromkeys(("dot", "inner", "outer", "cross"), 2)
)
"""grad3 and div3 act in three dimensions whatever the mesh has: plane strain, or axisymmetry."""
BUILT_IN = ("x", "y", "z", "t", "pi", "n", "I", "I3", "load", "cell_size", "finest", "order")
"""n is the outward normal; `load` rises to 1 as a nonlinear problem is loaded."""


@dataclass(frozen=True)
class Unknown:
    kind: Literal["scalar", "vector", "edge"] = "scalar"
    lower: int = 0
    """Its polynomial order is this much below the others'."""
    floats_with: str | None = None
    """A pressure: where that field is fixed on the whole boundary, this one is given zero mean."""


@dataclass(frozen=True)
class Boundary:
    """A fixed value, or a flux into the body."""

    unknown: str
    at: Place
    formula: str
    component: int | None = None
    wall: bool = False


@dataclass(frozen=True)
class Quantity:
    formula: str
    unit: str = ""
    """In SI."""


@dataclass(frozen=True)
class Flux:
    """The integral over a boundary of `sign` times the normal part of what stands inside the equation's -div()."""

    unknown: str
    unit: str
    """In SI, for a solid body."""
    sign: int = 1
    component: int | None = None


@dataclass
class Model:
    unknowns: dict[str, Unknown]
    definitions: dict[str, str | dict[str, str]] = field(default_factory=dict)
    """In order; a mapping has one formula for each region."""
    equations: dict[str, str] = field(default_factory=dict)
    """"left = right" by unknown. A term div(...) is integrated by parts, as is curl(...) for edge elements."""
    fixed: list[Boundary] = field(default_factory=list)
    loads: list[Boundary] = field(default_factory=list)
    stabilisation: str | None = None
    """A further integrand, in which test(u) is u's test function."""
    initial: dict[str, str] = field(default_factory=dict)
    """By unknown, or "dt(u)" for its rate. In a steady problem it is the first guess."""
    history: dict[str, tuple[int, str]] = field(default_factory=dict)
    """Variables that remember the load path: name -> (1 or 9 components, their value after a step)."""
    quantities: dict[str, Quantity] = field(default_factory=dict)
    fluxes: dict[str, Flux] = field(default_factory=dict)
    shown: list[str] = field(default_factory=list)
    """The quantities to save and draw."""
    monitors: dict[str, str] = field(default_factory=dict)
    """Quantities whose typical peak the checks need."""
    exact: dict[str, str] = field(default_factory=dict)
    """A known solution. The name "source_u" stands for the source that makes it solve u's equation."""
    modes: int = 0
    complex: bool = False
    nonlinear: bool = False
    kinked: bool = False
    """The solution has a kink inside elements, as at a plastic front, so high orders gain nothing."""
    supports: list[Boundary] = field(default_factory=list)
    """What holds an unknown in place besides its fixed values, such as convection or an obstacle."""
    needs_support: dict[str, str] = field(default_factory=dict)
    """Unknowns that are undetermined without one -> what to tell the user."""
