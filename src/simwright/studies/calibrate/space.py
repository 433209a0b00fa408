"""What is searched: each combination of choices is a branch, and its continuous parameters fill a unit cube."""

import copy
import math
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from simwright.core import units
from simwright.core.errors import InputError, NeedsAnswer
from simwright.core.findings import Result
from simwright.core.study import Point, Subject

MOST_BRANCHES = 64
_Path = tuple[str | int, ...]


class Range(BaseModel):
    """As a plan writes it: `[min, max]`, `{min, max}` or `{choices}`."""

    model_config = ConfigDict(extra="forbid")
    min: float | str | None = None
    max: float | str | None = None
    choices: list[Any] | None = Field(None, min_length=2)

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, written: Any) -> Any:
        if isinstance(written, list | tuple) and len(written) != 2:
            raise ValueError("a list is [min, max]; alternatives go under `choices`")
        return {"min": written[0], "max": written[1]} if isinstance(written, list | tuple) else written

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if [self.min, self.max].count(None) != (2 if self.choices else 0):
            raise ValueError("it needs either `min` and `max`, or `choices`")
        return self


@dataclass(frozen=True)
class Parameter:
    name: str
    path: _Path
    low: float
    high: float
    unit: str

    @property
    def is_logarithmic(self) -> bool:
        return 0 < 10 * self.low < self.high

    def value(self, share: float) -> float:
        """Rounded, so that a replay meets the same values whatever the last bits of the arithmetic."""
        share, low, high = min(max(float(share), 0), 1), self.low, self.high
        value = low * (high / low) ** share if self.is_logarithmic else low + share * (high - low)
        step = min(high - low, abs(value)) if self.is_logarithmic else high - low
        return min(max(round(value, 6 - math.floor(math.log10(step))), low), high)


@dataclass(frozen=True, eq=False)
class Branch:
    choices: Mapping[str, Any]
    parameters: tuple[Parameter, ...]
    """Those that have an effect here."""
    unused: tuple[str, ...]

    @property
    def label(self) -> str:
        return ", ".join(map(str, self.choices.values()))

    def values(self, shares: Sequence[float]) -> dict[str, Result]:
        found = {name: Result(value=v if isinstance(v, int | float) else str(v)) for name, v in self.choices.items()}
        pairs = zip(self.parameters, shares, strict=True)
        return found | {each.name: Result(value=each.value(share), unit=each.unit) for each, share in pairs}


def quantity(written: object) -> tuple[float, str]:
    if not (found := re.fullmatch(rf"\s*({units.NUMBER})(.*)", str(written)[:200])) or math.isinf(float(found[1])):
        raise InputError(f"'{written}' is not a number, with or without a unit.")
    return float(found[1]), found[2].strip()


def _places(data: Any, key: str, path: _Path = ()) -> Iterator[_Path]:
    for name, inner in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        yield from [(*path, name)] if name == key else _places(inner, key, (*path, name))


def _dotted(path: _Path) -> str:
    return ".".join(str(part + 1) if isinstance(part, int) else part for part in path)


def _locate(subject: Subject, name: str) -> _Path:
    """A field, a path into one such as conditions.2.convection, or a key that the problem states once."""
    path: _Path = tuple(int(part) - 1 if part.isdecimal() else part for part in name.split("."))
    if len(path) == 1 and name not in subject.kind.model_fields:
        found = list(_places(dict(subject.stated), name))
        if len(found) > 1:
            raise InputError(f"The problem has several of '{name}'. Name one: {', '.join(map(_dotted, found))}.")
        return found[0] if found else (name,)
    inner: Any = subject.stated
    for part in path if len(path) > 1 else ():
        if part not in (inner if isinstance(inner, Mapping) else range(len(inner)) if isinstance(inner, list) else ()):
            raise InputError(f"The problem states no {name}. Give it a value there, which the fit then replaces.")
        inner = inner[part]
    return path


def _parameter(subject: Subject, name: str, path: _Path, written: Range) -> Parameter:
    (low, unit), (high, other) = quantity(written.min), quantity(written.max)
    own = subject.kind.unit(str(path[0])) if path[0] in subject.kind.model_fields else ""
    try:
        if bool(unit) != bool(other) or (own and not unit):
            raise InputError("each needs its unit")
        low, high = units.convert(low, unit, own or unit), units.convert(high, other, own or unit)
    except InputError as error:
        raise InputError(f"The bounds of {name} cannot be used: {error}.") from None
    if not low < high:
        raise InputError(f"The min of {name}, {written.min}, must be below its max, {written.max}.")
    return Parameter(name, path, low, high, own or unit)


class Space:
    def __init__(self, subject: Subject, fit: Mapping[str, Range]) -> None:
        self._subject, self._paths = subject, {name: _locate(subject, name) for name in fit}
        if len({*self._paths.values()}) < len(fit):
            raise InputError("Two entries of `fit` name the same value. Remove one of them.")
        self.choices = {name: each.choices for name, each in fit.items() if each.choices}
        self.parameters = tuple(
            _parameter(subject, name, self._paths[name], each) for name, each in fit.items() if not each.choices
        )
        if (count := math.prod(map(len, self.choices.values()))) > MOST_BRANCHES:
            raise InputError(f"The choices have {count:,} combinations, and the limit is {MOST_BRANCHES}.")
        self.examples: list[Point] = []
        """Points that can run, from which the plan is completed."""
        self.branches = [
            self._branch(dict(zip(self.choices, row, strict=True))) for row in product(*self.choices.values())
        ]
        if idle := set.intersection(*({*branch.unused} for branch in self.branches)):
            subject.pose(
                self.point(Branch(self.branches[0].choices, self.parameters, ()), [0.5] * len(self.parameters))
            )
            raise InputError(f"The {min(idle)} has no effect, whatever is chosen. Leave it out.")
        for branch in self.branches:
            for end in (0, 1):
                changes = {**subject.stated, **self.point(branch, [end] * len(branch.parameters))}
                self._check_bounds({name: v for name, v in changes.items() if name != "kind" and v is not None})

    def _check_bounds(self, values: Mapping[str, Any]) -> None:
        try:
            self._subject.kind.parse(values)
        except NeedsAnswer as asked:
            if own := [q for q in asked.questions if any((q.field,) == each.path for each in self.parameters)]:
                raise NeedsAnswer(*own) from None

    def _branch(self, choices: Mapping[str, Any]) -> Branch:
        """Parts of the cube may be impossible, as where a saturation lies below its start. Not all of it may be."""
        whole, draw = Branch(choices, self.parameters, ()), random.Random(0)
        found: list[Point] = []
        refusals = []
        for shares in [[0.5] * len(self.parameters), *([draw.random() for _ in self.parameters] for _ in range(12))]:
            try:
                found.append(self._subject.trimmed(self.point(whole, shares, is_new=False)))
            except NeedsAnswer as asked:
                refusals.append(asked)
            if len(found) == 1 + bool(self.parameters):
                break
        if not found:
            raise refusals[0]
        self.examples += found
        unused = tuple(name for name, value in found[0].items() if value is None)
        return Branch(choices, tuple(each for each in self.parameters if each.path[0] not in unused), unused)

    def point(self, branch: Branch, shares: Sequence[float], is_new: bool = True) -> Point:
        values, written = branch.values(shares), dict(branch.choices)
        for each, share in zip(branch.parameters, shares, strict=True):
            written[each.name] = units.write(each.value(share), each.unit) if each.unit else each.value(share)
        paths = [self._paths[name] for name in written]
        changes = {str(path[0]): copy.deepcopy(self._subject.stated.get(str(path[0]))) for path in paths}
        for path, value in zip(paths, written.values(), strict=True):
            inner: Any = changes
            for part in path[:-1]:
                inner = inner[part]
            inner[path[-1]] = value
        return Point(changes | dict.fromkeys(branch.unused), values, is_new)
