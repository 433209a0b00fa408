"""Cavity resonances and static magnetic fields. Without units, the vacuum's constants are 1."""

import math
from typing import Annotated

from pydantic import Field

from simwright.core.errors import InputError
from simwright.domains.fem.problems.base import FiniteElementProblem, Si
from simwright.domains.fem.problems.model import Boundary, Model, Quantity, Unknown
from simwright.domains.fem.problems.parts import Property

_LIGHT, _MU0 = 299_792_458.0, 4e-7 * math.pi


class _Field(FiniteElementProblem):
    permeability: Annotated[Property, Si("", above=0)] = 1.0
    """Relative."""

    def _check_shape(self) -> None:
        if self.dimension == 1 or self.geometry.axisymmetric:
            raise InputError(f"{self.kind} needs a plane 2D or a 3D geometry.")


class Maxwell(_Field):
    """The lowest resonances of a cavity, on edge elements. In 2D the electric field lies in the plane."""

    kind = "maxwell"
    condition_kinds = {"conductor": "", "magnetic_wall": ""}  # noqa: RUF012
    unsaid = "a perfect conductor"

    permittivity: Annotated[Property, Si("", above=0)] = 1.0
    """Relative."""
    modes: Annotated[int, Field(ge=1, le=100)] = 4
    """The number of resonances."""

    def build(self) -> Model:
        self._check_shape()
        model = Model({"E": Unknown("edge")}, self.defined("permittivity", "permeability"), modes=self.modes)
        model.definitions["light"] = f"{_LIGHT * self.scale.factor('m/s') if self.geometry.unit else 1:.12g}"
        model.equations["E"] = "permittivity / light**2 * dtt(E) + curl(curl(E) / permeability) = 0"
        if walls := self.body.unclaimed([at for at, _ in self.given("magnetic_wall")]):
            model.fixed.append(Boundary("E", walls, self.vector("", 0, "")))
        model.quantities, model.shown = {"electric_field": Quantity("norm(E)")}, ["electric_field"]
        return model


class Magnetostatics(_Field):
    """The static field of currents and of an applied flux density, in linear materials. In 2D currents flow along z."""

    kind = "magnetostatics"
    condition_kinds = {"applied_field": "T", "magnetic_wall": ""}  # noqa: RUF012
    unsaid = "one that no flux crosses"
    usual_outputs = ({"mean": "flux_density"},)

    current_density: Annotated[Property | None, Si("A/m^2")] = None
    """Along z in 2D, and a vector without divergence in 3D."""

    def build(self) -> Model:
        self._check_shape()
        solid = self.dimension == 3
        model = Model({"A": Unknown("edge" if solid else "scalar")}, self.defined("permeability"))
        zero = self.vector("", 0, "") if solid else "0"
        convert = self.vector if solid else self.scalar
        given = self.current_density if isinstance(self.current_density, dict) else {"": self.current_density or 0}
        currents = {region: convert("current density", value, "A/m^2") for region, value in given.items()}
        model.definitions["current"] = currents.get("") or {"all": zero, **currents}
        model.definitions["mu"] = (
            f"{_MU0 * self.scale.factor('N/A^2') if self.geometry.unit else 1:.12g} * permeability"
        )
        if solid:
            # The small mass term picks one potential among those with the same curl, and costs about 1e-5.
            model.equations["A"] = f"curl(curl(A) / mu) + {1e-4 / self.body.extent**2:.3g} / mu * A = current"
            model.definitions["B"] = "curl(A)"
        else:
            model.equations["A"] = "-div(grad(A) / mu) = current"
            model.definitions["B"] = "[grad(A)[1], -grad(A)[0]]"
            model.needs_support["A"] = "Every boundary is a magnetic wall, so the potential is undetermined."
        for at, value in self.given("applied_field"):
            field = self.vector("applied field", value, "T")
            if {"x", "y", "z"} & set(field):
                raise InputError("An applied field must be uniform.")
            model.fixed.append(
                Boundary("A", at, f"cross({field}, [x, y, z]) / 2" if solid else f"dot({field}, [y, -x])")
            )
        if rest := self.body.unclaimed([condition.at for condition in self.conditions]):
            if model.fixed and solid:
                raise InputError("In 3D an applied field must be given on every boundary that is no magnetic wall.")
            model.fixed.append(Boundary("A", rest, zero))
        model.quantities = {
            "flux_density": Quantity("norm(B)", "T"),
            "energy_density": Quantity("dot(B, B) / (2 * mu)", "J/m^3"),
        }
        model.quantities |= {
            f"flux_density_{a}": Quantity(f"B[{i}]", "T") for i, a in enumerate("xyz"[: self.dimension])
        }
        if not solid:
            model.quantities["potential"] = Quantity("A", "T*m")
        model.shown = ["flux_density", *([] if solid else ["potential"])]
        return model
