"""Units of a finite-element problem, converted once.

The solver works in the geometry's unit of length, newtons, seconds, kelvins and amperes: with mm, that gives MPa.
A problem whose geometry has no unit is dimensionless throughout.
"""

import ast
from collections.abc import Collection
from dataclasses import dataclass

from simwright.core import units
from simwright.core.errors import InputError
from simwright.domains.fem.problems.parts import Value
from simwright.toolkit import formulas

_COORDINATES = ("x", "y", "z", "t", "pi")


@dataclass(frozen=True)
class Scale:
    length: str | None

    def factor(self, unit: str) -> float:
        """The solver's number for one of this SI unit."""
        if not self.length or not unit:
            return 1.0
        powers = units.dimensions(unit)
        return float(units.convert(1.0, self.length, "m") ** (powers.get("[mass]", 0) - powers.get("[length]", 0)))

    def line(self, given: str, unit: str) -> tuple[float, float]:
        """Slope and offset from a number in the given unit to the solver's number."""
        offset = units.convert(0.0, given, unit)
        return (units.convert(9e6, given, unit) - offset) / 9e6 * self.factor(unit), offset

    def formula(self, what: str, value: Value, unit: str, names: Collection[str] = ()) -> str:
        """A value as a formula in the solver's units. `unit` is its SI unit, "" for a pure number."""
        if isinstance(value, list):
            return f"[{', '.join(self.formula(what, item, unit, names) for item in value)}]"
        known = (*_COORDINATES, *names)
        text, given = formulas.split_unit(str(value), known)
        try:
            text = ast.unparse(formulas.parse(text, known))
            if given and not self.length:
                raise InputError("it has a unit, but the geometry has none. Give the geometry one, such as `unit: m`")
            if given and not units.compatible(given, unit):
                raise InputError(f"it should be in {unit} or the like" if unit else "it should be a pure number")
            if self.length and unit and not given and (text != "0.0" or unit == "K"):
                raise InputError(f"it needs a unit such as {unit}, since the geometry is in {self.length}")
        except InputError as error:
            raise InputError(f"The {what.replace('_', ' ')} cannot be '{str(value)[:80]}': {error}.") from None
        slope, offset = self.line(given, unit) if given else (1.0, 0.0)
        if (number := constant(text)) is not None:
            return f"{number * slope + offset:.12g}"
        return text if (slope, offset) == (1, 0) else f"{slope:.12g} * ({text})" + (f" + {offset:g}" if offset else "")

    def number(self, what: str, value: Value, unit: str) -> float:
        if (number := constant(self.formula(what, value, unit))) is None:
            raise InputError(f"The {what.replace('_', ' ')} must be a number, not '{value}'.")
        return number


def constant(text: str) -> float | None:
    """The value of a formula that is a number or a fraction."""
    top, _, bottom = text.partition("/")
    try:
        return float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        return None
