"""What is fitted: the problem's own data, a measured curve against two results, or target values."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simwright.core import units
from simwright.core.errors import InputError, OutputError
from simwright.core.problem import Misfit, Problem
from simwright.studies.calibrate.space import quantity
from simwright.toolkit.tables import Column, Table, read_table

Array = NDArray[np.float64]
MOST_POINTS = 2000


def converted(values: Any, unit: str, target: str, what: str) -> Array:
    """A value without a unit is taken to be in the target's."""
    scale, unit = (0.01, "") if unit == "%" != target else (1.0, unit or target)
    try:
        zero, large = (units.convert(value, unit, target) for value in (0.0, 1e6))
    except InputError:
        raise InputError(f"{what} is in {unit or '%'}, and the model gives {target or 'a plain number'}.") from None
    return zero + (large - zero) / 1e6 * scale * np.asarray(values, float)


def difference(written: object, target: str, what: str) -> float:
    """A tolerance, so that 1 K is 1 °C."""
    value, unit = quantity(written)
    return float(np.diff(converted([0, value], unit, target, what))[0])


class OwnData:
    key = ""

    def __init__(self) -> None:
        self.notes: list[str] = []

    def misfit(self, problem: Problem, output: Any) -> Misfit:
        misfit = self._compare(problem, output)
        if not len(misfit.measured) or not np.isfinite(np.subtract(misfit.computed, misfit.measured)).all():
            raise OutputError("its values are missing or not finite")
        weights = None if misfit.weights is None else [*map(float, misfit.weights)]
        measured, computed = ([*map(float, each)] for each in (misfit.measured, misfit.computed))
        return replace(misfit, measured=measured, computed=computed, weights=weights)

    def _compare(self, problem: Problem, output: Any) -> Misfit:
        if (misfit := problem.misfit(output)) is None:
            raise no_data(problem.kind)
        return misfit


def no_data(kind: str) -> InputError:
    return InputError(f"There is nothing to fit {kind} to. Give the study `data: {{file, x, y}}` or `targets`.")


@dataclass(frozen=True)
class _Found:
    values: Array
    unit: str
    error: float


def _results(problem: Problem, output: Any, names: list[str], dimensions: int) -> list[_Found]:
    results = problem.analyse(output).results
    if not results:
        raise OutputError("it has no results")
    for name in names:
        if name not in results:
            raise InputError(f"{problem.kind} has no result '{name}' to fit. It has: {', '.join(results)}.")
        if isinstance(results[name].value, str):
            raise OutputError(f"its {name} is {results[name].value}")
        if np.ndim(results[name].value) != dimensions:
            raise InputError(f"The result {name} is not a {'curve' if dimensions else 'single number'}.")
    return [_Found(np.asarray(r.value, float), r.unit, r.error or 0) for r in (results[name] for name in names)]


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _words(name: str) -> set[str]:
    return {*re.findall(r"[^\W_]+", name.lower())}


def _columns(table: Table, x: str, y: str, named: list[str] | None) -> list[Column]:
    names = ", ".join(column.name or "(no name)" for column in table.columns)
    if named:
        found = [[column for column in table.columns if _words(column.name) == _words(name)] for name in named]
        if any(len(each) != 1 for each in found):
            raise InputError(f"The data do not have one column each of {' and '.join(named)}. They have: {names}.")
        return [each[0] for each in found]
    own = [_words(x) - _words(y), _words(y) - _words(x)]
    found = [[column for column in table.columns if _words(column.name) & words] for words in own]
    if len(table.columns) == 2:
        first, second = table.columns
        said = [[id(column) for column in each] for each in found]
        return [second, first] if said[0] == [id(second)] or said[1] == [id(first)] else [first, second]
    if any(len(each) != 1 for each in found) or found[0][0] is found[1][0]:
        raise InputError(f"The data have the columns {names}. Say which two to fit: `columns: [X, Y]`.")
    return [each[0] for each in found]


class Curve(OwnData):
    """The result `y`, interpolated along the result `x` to the measured points."""

    def __init__(self, file: str, x: str, y: str, columns: list[str] | None) -> None:
        self.names, pair = [x, y], _columns(read_table(file), x, y, columns)
        rows = np.flatnonzero(~np.isnan(pair[0].values + pair[1].values))
        if len(rows) < 2:
            raise InputError(f"{Path(file).name} has fewer than two rows with both values.")
        rows = rows[np.argsort(pair[0].values[rows], kind="stable")]
        kept = rows[:: -(-len(rows) // MOST_POINTS)]
        self.x, self.y = (replace(column, values=column.values[kept]) for column in pair)
        self.key = _digest(x, y, *((each.unit, each.values.tobytes()) for each in (self.x, self.y)))
        read = (
            f"{each.name or ('the first column', 'the second column')[i]}"
            f" ({each.unit or 'no unit, so that of the result'}) as {name}"
            for i, (each, name) in enumerate(zip(pair, self.names, strict=True))
        )
        self.notes = [f"From {Path(file).name}, {len(kept)} of {len(pair[0].values)} rows: {', and '.join(read)}."]

    def _compare(self, problem: Problem, output: Any) -> Misfit:
        x, y = _results(problem, output, self.names, 1)
        if len(x.values) != len(y.values):
            raise InputError(f"The results {' and '.join(self.names)} differ in length, so they are no curve.")
        at = converted(self.x.values, self.x.unit, x.unit, f"The measured {self.names[0]}")
        measured = converted(self.y.values, self.y.unit, y.unit, f"The measured {self.names[1]}")
        order = slice(None, None, 1 if x.values[-1] > x.values[0] else -1)
        along, values = x.values[order], y.values[order]
        if (np.diff(along) < 0).any():
            raise OutputError(f"its {self.names[0]} turns back")
        slack = 1e-6 * np.ptp(along)
        if at[0] < along[0] - slack or at[-1] > along[-1] + slack:
            spans = f"{at[0]:.4g} to {at[-1]:.4g}, and the run only {along[0]:.4g} to {along[-1]:.4g} {x.unit}"
            raise OutputError(f"the data span a {self.names[0]} of {spans}".strip())
        # Chords through every second point are four times as far from the curve.
        coarse = np.unique([*range(0, len(along), 2), len(along) - 1])
        computed = np.interp(at, along, values)
        chords = float(np.sqrt(np.mean((np.interp(at, along[coarse], values[coarse]) - computed) ** 2))) / 3
        return Misfit(measured.tolist(), computed.tolist(), y.unit, error=y.error + chords)


class Targets(OwnData):
    """Targets in different units are compared as shares of themselves."""

    def __init__(self, targets: Mapping[str, Any]) -> None:
        self._targets, self.notes = {name: quantity(written) for name, written in targets.items()}, []
        self.key = _digest(self._targets)

    def _compare(self, problem: Problem, output: Any) -> Misfit:
        found = _results(problem, output, list(self._targets), 0)
        pairs = zip(self._targets.items(), found, strict=True)
        measured = np.array([converted(*target, each.unit, f"The target {name}") for (name, target), each in pairs])
        unit = found[0].unit
        scale = np.ones(len(found))
        if any(each.unit != unit for each in found):
            if not measured.all():
                raise InputError("Targets in different units are compared as ratios, so none of them can be 0.")
            unit, scale = "", measured
        computed, errors = np.array([[float(each.values), each.error] for each in found]).T / scale
        return Misfit((measured / scale).tolist(), computed.tolist(), unit, error=float(np.abs(errors).max()))
