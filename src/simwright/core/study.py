"""A study: a way to use many runs, generic over problems."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from simwright.core.campaign import Run
from simwright.core.problem import Solved

Changes = Mapping[str, Any]
"""Written values that replace those of the step's problem. The key "engine" replaces its engine."""


@dataclass(frozen=True)
class Outcome:
    changes: Changes
    run: Run
    solved: Solved | None
    """None if the run failed."""


Evaluate = Callable[[Sequence[Changes]], list[Outcome]]


class Study(BaseModel):
    """With nothing overridden, the problem is run once."""

    model_config = ConfigDict(extra="forbid")
    kind: ClassVar[str] = "single"

    def points(self) -> list[Changes]:
        """The points that are known before anything runs."""
        return [{}]

    def conduct(self, evaluate: Evaluate) -> list[Outcome]:
        return evaluate(self.points())

    def series(self, outcomes: Sequence[Outcome]) -> list[tuple[str, list[Outcome]]]:
        """Groups of outcomes that differ in one field alone, each with that field."""
        return []
