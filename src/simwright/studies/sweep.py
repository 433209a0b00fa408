"""Run the problem at each of several values of any of its fields."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from simwright.core.study import Changes, Outcome, Study

MOST_POINTS = 10_000


class Sweep(Study):
    kind: ClassVar[str] = "sweep"
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(min_length=1)
    combine: Literal["product", "zip"] = "product"

    @model_validator(mode="after")
    def _can_combine(self) -> Self:
        lengths = [len(values) for values in self.vary.values()]
        if self.combine == "zip" and len(set(lengths)) > 1:
            raise ValueError(f"lists that are paired need equal lengths, not {' and '.join(map(str, lengths))}")
        if (count := lengths[0] if self.combine == "zip" else prod(lengths)) > MOST_POINTS:
            raise ValueError(f"it has {count:,} points, and the limit is {MOST_POINTS:,}")
        return self

    def points(self) -> list[Changes]:
        rows = zip(*self.vary.values(), strict=True) if self.combine == "zip" else product(*self.vary.values())
        return [dict(zip(self.vary, row, strict=True)) for row in rows]

    def series(self, outcomes: Sequence[Outcome]) -> list[tuple[str, list[Outcome]]]:
        groups = defaultdict(list)
        for field in self.vary:
            for outcome in outcomes:
                held = [value for name, value in outcome.changes.items() if name != field]
                groups[field, repr(held)].append(outcome)
        return [(field, group) for (field, _), group in groups.items() if len(group) > 1]
