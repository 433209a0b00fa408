"""Results, checks and verdicts."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

Verdict = Literal["refuted", "unverified", "verified"]


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=["refuted", "unverified", "verified"].index, default="unverified")


class Result(BaseModel):
    value: bool | int | float | str | list[Any]
    unit: str = ""
    error: float | None = Field(None, exclude_if=lambda error: error is None)
    note: str = Field("", exclude_if=lambda note: not note)
    """How it was measured, and what the error covers."""

    def __str__(self) -> str:
        if isinstance(self.value, list):
            return f"[{', '.join(_short(v) for v in self.value)}] {self.unit}".strip()
        error = f" ± {self.error:.2g}" if self.error else ""
        return f"{_short(self.value)}{error} {self.unit}".strip()


def _short(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e7 else f"{value:.4g}"


class Check(BaseModel):
    """A falsifiable statement. A sanity check can only refute; evidence vouches for the results that it `covers`."""

    name: str
    step: str | None = None
    run: str | None = None
    outcome: Literal["passed", "failed", "skipped"] = "skipped"
    measured: float | None = None
    tolerance: float | None = None
    detail: str = ""
    statement: str = ""
    covers: tuple[str, ...] = ()
    cure: dict[str, Any] = Field({}, exclude=True)
    """Numerical settings under which a failed check may pass."""

    def judge(self, measured: float, found: str, cause: str, cure: dict[str, Any] | None = None) -> Self:
        """Passed if `measured` is within the tolerance; NaN is not. `cause` is the diagnosis of a failure."""
        assert self.tolerance is not None
        passed = measured <= self.tolerance
        return self.model_copy(
            update={
                "outcome": "passed" if passed else "failed",
                "measured": float(f"{measured:.4g}") if isfinite(measured) else None,
                "detail": found if passed else f"{found} Likely cause: {cause}",
                "cure": {} if passed else cure or {},
            }
        )

    def skip(self, why: str) -> Self:
        return self.model_copy(update={"outcome": "skipped", "detail": why})


@dataclass
class Findings:
    results: dict[str, Result] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    details: Any = None
    """Whatever else the problem keeps for its series and figures. It is not stored."""
