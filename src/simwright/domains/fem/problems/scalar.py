"""Problems for one scalar field: Poisson and diffusion, transport, and waves."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import Field

from simwright.core.errors import InputError
from simwright.domains.fem.problems.base import FiniteElementProblem, Si
from simwright.domains.fem.problems.model import Boundary, Flux, Model, Quantity, Unknown
from simwright.domains.fem.problems.parts import Property, Scalar
from simwright.domains.fem.problems.scale import constant

_GRADIENT = {"gradient": Quantity("norm(grad(u))", "1/m")}


class _ScalarProblem(FiniteElementProblem):
    """u is a pure number. A condition gives its `value`, or the `flux` into the body, which may depend on u."""

    unsaid = "sealed: no flux crosses it"
    usual_outputs: ClassVar[tuple[dict[str, Any], ...]] = ({"max": "u"}, {"min": "u"}, {"mean": "u"})

    def _scalar_model(self, equation: str, source_unit: str, *properties: str) -> Model:
        model = Model({"u": Unknown()}, self.defined(*properties), {"u": equation}, shown=["u"])
        model.quantities = {"u": Quantity("u"), **_GRADIENT}
        source = getattr(self, "source", None)
        if self.exact is not None:
            model.exact["u"] = self.scalar("exact solution", self.exact, "")
        derived = source is None and self.exact is not None
        model.definitions |= (
            {"source": "source_u"} if derived else self.defined("source") if source else {"source": "0"}
        )
        model.fixed = [Boundary("u", at, self.scalar("value", value, "")) for at, value in self.given("value")]
        if self.exact is not None and not self.conditions:
            model.fixed = [Boundary("u", "all", model.exact["u"])]
        unit = self.condition_kinds["flux"]
        model.loads = [Boundary("u", at, self.scalar("flux", value, unit, ["u"])) for at, value in self.given("flux")]
        model.supports = [load for load in model.loads if "u" in load.formula]
        model.fluxes["u"] = Flux("u", source_unit.replace("1/", "m^3/"), -1)
        if self.end_time is not None:
            initial = getattr(self, "initial", None)
            model.initial["u"] = (
                model.exact.get("u", "0") if initial is None else self.scalar("initial value", initial, "")
            )
        return model


class Poisson(_ScalarProblem):
    """Poisson's equation, -div(k grad u) = f, and with a duration diffusion: du/dt - div(k grad u) = f."""

    kind = "poisson"
    condition_kinds = {"value": "", "flux": "m/s"}  # noqa: RUF012

    diffusivity: Annotated[Property, Si("m^2/s", above=0)] = 1.0
    """k."""
    source: Annotated[Property | None, Si("1/s")] = None
    """f; none by default."""
    duration: Scalar | None = None
    """The time to simulate; steady without one."""
    initial: Scalar | None = None
    """u at the start; 0 by default."""

    def unused(self) -> Mapping[str, str]:
        return {} if self.duration is not None else {"initial": "the problem is steady, since it has no duration"}

    def build(self) -> Model:
        rate = "dt(u)" if self.duration is not None else ""
        model = self._scalar_model(f"{rate} - div(diffusivity * grad(u)) = source", "1/s", "diffusivity")
        if self.duration is None:
            model.needs_support["u"] = "u is fixed nowhere, so it is undetermined. Give a boundary a value."
        return model


class ConvectionDiffusion(Poisson):
    """Transport by a given flow: du/dt + v·grad u - div(k grad u) + r u = f, steady without a duration."""

    kind = "convection_diffusion"

    diffusivity: Annotated[Property, Si("m^2/s", above=-1e-300)] = 1.0
    """k, which may be 0."""
    velocity: Annotated[Property | None, Si("m/s", vector=True)] = None
    """v."""
    decay: Annotated[Property, Si("1/s")] = 0.0
    """r."""

    def build(self) -> Model:
        rate = "dt(u) + " if self.duration is not None else ""
        carried = f"{rate}dot(velocity, grad(u)) + decay * u"
        model = self._scalar_model(
            f"{carried} - div(diffusivity * grad(u)) = source", "1/s", "diffusivity", "velocity", "decay"
        )
        if self._is_dominated_by_flow(model):
            # Streamline upwinding weights the whole residual, so it vanishes for the exact solution.
            upwind = "1 / (2 * order * norm(velocity) / cell_size + 12 * order**4 * diffusivity / cell_size**2 + 1e-30)"
            residual = f"{carried} - diffusivity * laplace(u) - dot(grad(diffusivity), grad(u)) - source"
            model.stabilisation = f"{upwind} * dot(velocity, grad(test(u))) * ({residual})"
        if self.duration is None and self.decay in (0, "0"):
            model.needs_support["u"] = "u is fixed nowhere, so it is undetermined. Give the inflow a value."
        return model

    def _is_dominated_by_flow(self, model: Model) -> bool:
        """Unless the Péclet number is known to be one that refinement alone copes with."""
        speeds = [constant(part) for part in str(model.definitions["velocity"]).strip("[]").split(",")]
        diffusivity = constant(str(model.definitions["diffusivity"]))
        return (
            None in speeds or not diffusivity or max(abs(s or 0) for s in speeds) * self.body.extent > 150 * diffusivity
        )


class Helmholtz(_ScalarProblem):
    """Time-harmonic waves, -Δu - k² u = f; or, with `modes`, the lowest eigenvalues and frequencies of -Δ."""

    kind = "helmholtz"
    condition_kinds = {"value": "", "flux": "1/m", "absorbing": ""}  # noqa: RUF012
    unsaid = "rigid: the normal derivative is zero"
    usual_outputs = ({"max": "amplitude"},)

    wavenumber: Annotated[Property | None, Si("1/m", above=0)] = None
    """k."""
    source: Annotated[Property | None, Si("1/m^2")] = None
    """f; none by default."""
    modes: Annotated[int | None, Field(ge=1, le=100)] = None
    """The number of eigenvalues to find."""
    speed: Annotated[Property, Si("m/s", above=0)] = 1.0
    """Of the waves, for the frequencies of the modes."""

    def unused(self) -> Mapping[str, str]:
        if self.modes:
            return dict.fromkeys(("wavenumber", "source"), "modes are free vibrations")
        return {"speed": "the wavenumber says it all"}

    def build(self) -> Model:
        if self.modes:
            model = self._scalar_model("dtt(u) / speed**2 - laplace(u) = 0", "1/m^2", "speed")
            model.modes = self.modes
            if any(self.given("absorbing")):
                raise InputError("Modes cannot have an absorbing boundary.")
            return model
        model = self._scalar_model("-laplace(u) - wavenumber**2 * u = source", "1/m^2", "wavenumber")
        model.loads += [Boundary("u", at, "1j * wavenumber * u") for at, _ in self.given("absorbing")]
        model.complex = any(self.given("absorbing")) or "j" in str(self.conditions) + str(self.source) + str(self.exact)
        model.quantities = {
            "u": Quantity("real(u)"),
            "u_imaginary": Quantity("imag(u)"),
            "amplitude": Quantity("abs(u)"),
        }
        model.shown, model.fluxes = ["u", "amplitude"] if model.complex else ["u"], {}
        return model


class Wave(_ScalarProblem):
    """The wave equation: d²u/dt² - div(c² grad u) = f."""

    kind = "wave"
    condition_kinds = {"value": "", "flux": "m/s^2", "absorbing": ""}  # noqa: RUF012
    unsaid = "free: the normal derivative is zero"

    speed: Annotated[Property, Si("m/s", above=0)] = 1.0
    """c."""
    source: Annotated[Property | None, Si("1/s^2")] = None
    """f; none by default."""
    duration: Scalar
    """The time to simulate."""
    initial: Scalar | None = None
    """u at the start; 0 by default."""
    initial_rate: Scalar | None = None
    """du/dt at the start; 0 by default."""

    def build(self) -> Model:
        model = self._scalar_model("dtt(u) - div(speed**2 * grad(u)) = source", "1/s^2", "speed")
        model.loads += [Boundary("u", at, "-speed * dt(u)") for at, _ in self.given("absorbing")]
        if self.initial_rate is not None:
            model.initial["dt(u)"] = self.scalar("initial rate", self.initial_rate, "1/s")
        elif model.exact:
            model.initial["dt(u)"] = f"dt({model.exact['u']})"
        return model
