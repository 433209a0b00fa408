"""A study: a way to use many runs, generic over problems."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from simwright.core.campaign import Run
from simwright.core.findings import Findings
from simwright.core.problem import Figure, Problem, Solved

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

    def prepare(self, problem: Callable[[], Problem]) -> None:
        """Called before anything else, for a study whose points depend on the step's problem."""

    def conclude(self, outcomes: Sequence[Outcome]) -> Findings | None:
        """A study's own results and evidence, which then stand in for those of its runs."""
        return None

    def figures(self, findings: Findings) -> list[Figure]:
        return []

    def points(self) -> list[Changes]:
        """The points that are known before anything runs."""
        return [{}]

    def conduct(self, evaluate: Evaluate) -> list[Outcome]:
        return evaluate(self.points())

    def series(self, outcomes: Sequence[Outcome]) -> list[tuple[str, list[Outcome]]]:
        """Groups of outcomes that differ in one field alone, each with that field."""
        return []
