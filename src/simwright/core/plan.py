"""A plan: the steps of a campaign, as plain data that people edit."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from simwright.core.problem import Assumption


def _empty(value: Any) -> bool:
    return not value


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(pattern=r"^\w[\w -]{0,39}$")
    problem: dict[str, Any]
    """`kind`, and the fields that were stated."""
    study: dict[str, Any] | None = Field(None, exclude_if=_empty)
    engine: str | None = Field(None, exclude_if=_empty)
    input: str | None = Field(None, exclude_if=_empty)
    """A native input file that is run as it stands."""
    outputs: list[str] = Field([], exclude_if=_empty)
    """Results that were asked for. The step is not verified without them."""
    assumed: dict[str, Assumption] = Field({}, exclude_if=_empty)
    derived: dict[str, str] = Field({}, exclude_if=_empty)
    """Quantities of the request that enter only through others, each with how."""
    unanswered: str = Field("", exclude_if=_empty)
    """Why the step does not answer the request, however sound its results. It is then not verified."""
    notes: list[str] = Field([], exclude_if=_empty)
    """How the planner read words that could mean more than one thing."""
    implied: list[str] = Field([], exclude_if=_empty)
    """What follows from the problem as it stands. It is written anew whenever the plan is read."""


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    request: str = ""
    steps: list[Step] = Field(min_length=1, max_length=100)

    @field_validator("steps")
    @classmethod
    def _names_differ(cls, steps: list[Step]) -> list[Step]:
        if len({step.name.lower() for step in steps}) < len(steps):
            raise ValueError("two steps have the same name")
        return steps
