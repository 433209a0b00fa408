"""How conditions and outputs are said, in any problem that has fields."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Scalar = float | str
Place = str | list[str]
"""A boundary's name, "all", a position such as "x = 0", or a list of them."""


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Condition(Part):
    """`at` says where. The other keys belong to the physics: `{at: left, temperature: 100 °C}`."""

    model_config = ConfigDict(extra="allow")
    at: Place

    @property
    def given(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


MEASURES = ("value", "max", "min", "mean", "integral", "flux", "line")


class Output(Part):
    """One measure of one quantity, which may be a formula: `{max: von_mises}`, `{value: u, at: [0.5, 0.5]}`."""

    name: str | None = Field(None, pattern=r"^[A-Za-z]\w{0,59}$")
    value: str | None = None
    max: str | None = None
    min: str | None = None
    mean: str | None = None
    integral: str | None = None
    flux: str | None = None
    """What crosses a boundary: heat, a reaction, drag or lift."""
    line: str | None = None
    at: list[float] | list[list[float]] | float | Place | None = None
    """A point for a value, two for a line, else a boundary or a region; the whole body by default."""
    over_time: Literal["max", "min", "mean", "frequency", "curve"] | None = None
    """Otherwise it is taken at the end."""
    after: Scalar | None = None
    """The time from which `over_time` counts."""
    times: float = 1.0
    """A factor, as for a drag coefficient."""
    unit: str | None = None

    @property
    def measure(self) -> str:
        return next(measure for measure in MEASURES if getattr(self, measure) is not None)

    @property
    def quantity(self) -> str:
        return str(getattr(self, self.measure))

    @model_validator(mode="after")
    def _has_one_measure(self) -> Self:
        if sum(getattr(self, measure) is not None for measure in MEASURES) != 1:
            raise ValueError(f"an output needs exactly one of {', '.join(MEASURES)}")
        if not self.times:
            raise ValueError("`times` cannot be 0")
        return self
