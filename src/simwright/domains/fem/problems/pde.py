"""The user's own equations, in pure numbers."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field

from simwright.core.errors import InputError
from simwright.core.problem import Assumption
from simwright.domains.fem.problems.base import FiniteElementProblem
from simwright.domains.fem.problems.model import BUILT_IN, OPERATORS, Boundary, Flux, Model, Quantity, Unknown
from simwright.domains.fem.problems.parts import Property, Scalar, Value
from simwright.toolkit import formulas

# Names of the written script, which also keeps those of its classes: Physics, Flux and so on.
_TAKEN = ("source", "outward", "test", "area", "part", "form", "ng", "dx", "ds", "vec", "manufactured")
_CLASSES = ("Physics", "Fixed", "Flux", "Value", "Line", "Mean", "Maximum", "Minimum", "Integral", "OverTime")
Few = Field(min_length=1, max_length=20)


class _Equations(FiniteElementProblem):
    condition_kinds = {"value": "", "flux": "", "laplacian": "", "slope": "", "of": ""}  # noqa: RUF012
    unsaid = "natural: the flux inside each div() is zero"

    constants: Annotated[dict[str, Property], Field(max_length=100)] = {}  # noqa: RUF012 (pydantic copies it)
    """Named numbers and formulas, in order. They may use the unknowns, and differ by region."""
    duration: Scalar | None = None
    """The time to simulate; steady without one."""
    initial: Value | dict[str, Value] | None = None
    """By unknown, with "dt(u)" for a rate; noise(k) is a seeded random field in [-1, 1]. If steady, the first guess."""

    def written_equations(self) -> Mapping[str, str]:
        raise NotImplementedError

    def derive(self, stated: set[str]) -> Iterator[tuple[str, Assumption]]:
        if self.exact is None and not getattr(self, "modes", None):
            wanted = [{measure: name} for name in self.written_equations() for measure in ("max", "min")]
            yield "outputs", Assumption(value=wanted, why="derived: none was asked for")
        yield from super().derive(stated)

    def _text(self, value: Any, names: list[str]) -> str:
        if isinstance(value, list):
            return f"[{', '.join(self._text(item, names) for item in value)}]"
        return ast.unparse(formulas.parse(str(value), [*BUILT_IN, *names], OPERATORS))

    def _by_unknown(self, what: str, value: Any, allowed: list[str]) -> dict[str, str]:
        given = {} if value is None else value if isinstance(value, dict) else {allowed[0]: value}
        if wrong := [name for name in given if name not in allowed]:
            raise InputError(f"The {what} is given for '{wrong[0]}', which is none of: {', '.join(allowed)}.")
        return {name: self._text(each, [*self.constants]) for name, each in given.items()}

    def build(self) -> Model:
        equations = self.written_equations()
        vectors, pressures = getattr(self, "vectors", []), getattr(self, "pressures", [])
        if self.geometry.unit:
            raise InputError(f"{self.kind} works in pure numbers: leave out the geometry's unit.")
        names = [*equations, *self.constants]
        for name in [*names, *vectors, *pressures]:
            if (
                not formulas.is_name(name)
                or name in (*BUILT_IN, *OPERATORS, *_TAKEN, *_CLASSES)
                or name.startswith(("test_", "source_", "laplacian_"))
                or names.count(name) != 1
            ):
                raise InputError(
                    f"'{name}' cannot name an unknown or a constant: it is taken, undefined, or no plain word."
                )
        model = Model({}, modes=getattr(self, "modes", None) or 0, shown=[*equations])
        for name in equations:
            floats = vectors[0] if name in pressures and vectors else None
            model.unknowns[name] = Unknown("vector" if name in vectors else "scalar", name in pressures, floats)
            model.quantities[name] = Quantity(name)
            model.fluxes |= {} if name in vectors else {name: Flux(name, "", -1)}
        for name, value in self.constants.items():
            known = [*equations, *model.definitions]
            by_region = {r: self._text(v, known) for r, v in value.items()} if isinstance(value, dict) else None
            model.definitions[name] = by_region or self._text(value, known)
        model.exact = self._by_unknown("exact solution", self.exact, [*equations])
        if model.exact and model.exact.keys() != equations.keys():
            raise InputError("The exact solution must give every unknown.")
        for name, equation in equations.items():
            self._add_equation(model, name, equation, names)
        self._add_conditions(model, names)
        self._add_start(model, [*equations])
        return model

    def _add_equation(self, model: Model, name: str, equation: str, names: list[str]) -> None:
        sides = equation.split("=")
        if len(sides) != 2:
            raise InputError(f"The equation for {name} needs exactly one '=': {equation[:80]}")
        text = " = ".join(self._text(side, [*names, *["source"] * bool(model.exact)]) for side in sides)
        # A fourth-order term gets the Laplacian as a further unknown.
        for inner in dict.fromkeys(re.findall(r"laplace\(laplace\((\w+)\)\)", text)):
            helper = f"laplacian_{inner}"
            text = text.replace(f"laplace(laplace({inner}))", f"laplace({helper})")
            model.unknowns[helper], model.quantities[helper] = Unknown(), Quantity(helper)
            model.equations[helper] = f"{helper} - laplace({inner}) = 0"
            model.exact |= {helper: f"laplace({model.exact[inner]})"} if inner in model.exact else {}
        model.equations[name] = re.sub(r"\bsource\b", f"source_{name}", text)

    def _add_conditions(self, model: Model, names: list[str]) -> None:
        for condition in self.conditions:
            at, given = condition.at, condition.given
            name = given.pop("of", names[0] if len(self.written_equations()) == 1 else None)
            if name not in self.written_equations():
                raise InputError(
                    f"At '{at}', `of` must say which unknown it is: {', '.join(self.written_equations())}."
                )
            for key, value in given.items():
                unknown = name if key in ("value", "flux") else f"laplacian_{name}"
                if unknown not in model.unknowns:
                    raise InputError(f"At '{at}', `{key}` needs a fourth-order term laplace(laplace({name})).")
                fixes = key in ("value", "laplacian")
                text = self._text(value, [*self.constants] if fixes else names)
                (model.fixed if fixes else model.loads).append(Boundary(unknown, at, text))
        if model.exact and not self.conditions:
            held = [name for name, unknown in model.unknowns.items() if not unknown.lower]
            model.fixed = [Boundary(name, "all", model.exact[name]) for name in held]

    def _add_start(self, model: Model, unknowns: list[str]) -> None:
        text = " ".join([*model.equations.values(), str(model.definitions)])
        moves = bool(re.search(r"\bdtt?\(", text))
        if not model.modes and moves != (self.duration is not None):
            raise InputError("Equations with dt() or dtt() need a duration, and only they can have one.")
        if model.modes and "dtt(" not in text:
            raise InputError("Modes need an inertia term, dtt(u), whose eigenvalue is the angular frequency squared.")
        if self.duration is not None:
            model.initial = model.exact | {
                f"dt({u})": f"dt({model.exact[u]})" for u in model.exact if f"dtt({u})" in text
            }
        model.initial |= self._by_unknown("initial value", self.initial, [*unknowns, *(f"dt({u})" for u in unknowns)])


class Pde(_Equations):
    """Your own equations and systems, up to fourth order, in strong form."""

    kind = "pde"

    equations: Annotated[dict[str, str], Few]
    """By unknown: {u: "dt(u) - div(k grad(u)) = f"}. With `exact`, the name `source` is what makes it a solution."""
    vectors: list[str] = []  # noqa: RUF012 (pydantic copies it)
    """The unknowns that are vectors."""
    pressures: list[str] = []  # noqa: RUF012
    """The unknowns that constrain the first vector, and take one order less."""
    modes: Annotated[int | None, Field(ge=1, le=100)] = None
    """Find this many eigenvalues of a symmetric problem with dtt()."""

    def written_equations(self) -> Mapping[str, str]:
        return self.equations


class ReactionDiffusion(_Equations):
    """Species that diffuse and react: du/dt = div(D grad u) + R, for each; steady without a duration."""

    kind = "reaction_diffusion"

    diffusivity: Annotated[dict[str, Scalar], Few]
    """D, by species."""
    reactions: dict[str, Scalar] = {}  # noqa: RUF012 (pydantic copies it)
    """R, by species: a formula in all of them."""

    def written_equations(self) -> Mapping[str, str]:
        if spare := self.reactions.keys() - self.diffusivity.keys():
            raise InputError(f"The species {spare.pop()} has a reaction but no diffusivity.")
        source = " + source" if self.exact is not None else ""
        return {
            name: (
                f"{f'dt({name})' * (self.duration is not None)} - div(({d}) * grad({name})) ="
                f" {self.reactions.get(name, 0)}{source}"
            )
            for name, d in self.diffusivity.items()
        }
