"""Run a problem at ever finer settings, and see whether, how fast and to what its results converge."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from simwright.core.findings import Check, Findings, Result
from simwright.core.problem import Figure, Refinement
from simwright.core.study import Changes, Conclusion, Outcome, Study, Subject

_ORDER = Check(name="convergence_order", tolerance=0.25, statement="The error falls at the rate that theory gives.")
_SETTLES = Check(name="convergence", tolerance=0.8, statement="Each refinement changes the result less than the last.")
_ROUND_OFF = 1e-11


class Converge(Study):
    kind: ClassVar[str] = "converge"
    replaces_evidence: ClassVar[bool] = True
    refine: Literal["h", "p"] = "h"
    """Smaller steps or higher orders, as the problem defines them."""
    levels: int = Field(4, ge=3, le=12)
    field: str | None = None
    """Or any field, through `values` from coarse to fine."""
    values: list[Any] | None = Field(None, min_length=3, max_length=100)
    _refinement: Refinement = PrivateAttr()

    @model_validator(mode="after")
    def _names_both(self) -> Self:
        if (self.field is None) != (self.values is None):
            raise ValueError("`field` and `values` go together")
        return self

    def prepare(self, subject: Subject) -> None:
        if self.field and self.values:
            self._refinement = Refinement([{self.field: value} for value in self.values], None, {})
        else:
            self._refinement = subject.pose({}).setup.problem.refinement(self.refine, self.levels)

    def points(self) -> list[Changes]:
        return list(self._refinement.points)

    def conclude(self, outcomes: Sequence[Outcome]) -> Conclusion | None:
        solved = [outcome.solved for outcome in outcomes if outcome.solved]
        if len(solved) < len(self.points()):
            return None
        finest, findings = solved[-1], Conclusion(details={})
        for name in dict.fromkeys([*finest.problem.headline, *finest.findings.headline]):
            found = [point.findings.results.get(name) for point in solved]
            values = [result.value for result in found if result and isinstance(result.value, int | float)]
            if len(values) == len(solved):
                judge = self._judge_error if name.endswith("_error") else self._judge_value
                judge(findings, name, values, finest.findings.results[name].unit)
        return findings

    def _order(self, coarse: float, fine: float) -> float | None:
        sizes = self._refinement.sizes
        return math.log(coarse / fine) / math.log(sizes[-2] / sizes[-1]) if sizes and coarse > 0 < fine else None

    def _judge_error(self, findings: Findings, name: str, errors: list[float], unit: str) -> None:
        findings.results[name], findings.details[name] = Result(value=errors[-1], unit=unit), errors
        order, theory = self._order(errors[-2], errors[-1]), self._refinement.orders.get(name)
        cause = "the solution is not smooth, the meshes are still too coarse, or it does not solve these equations."
        if errors[-1] < _ROUND_OFF:
            check = _ORDER.judge(0, f"The {name} is at round-off: the elements hold the solution exactly.", cause)
        elif order is None or theory is None:
            check = _SETTLES.judge(
                errors[-1] / errors[-2], f"The {name} ends {errors[-2] / errors[-1]:.3g} times lower.", cause
            )
        else:
            note = f"Between the two finest runs. Theory gives {theory:g}."
            findings.results[name.removesuffix("error") + "order"] = Result(value=round(order, 3), note=note)
            check = _ORDER.judge(
                max(theory - order, 0), f"The {name} falls at order {order:.2f}, for {theory:g} in theory.", cause
            )
        findings.checks.append(check.model_copy(update={"covers": (name,)}))

    def _judge_value(self, findings: Findings, name: str, values: list[float], unit: str) -> None:
        before, last = values[-2] - values[-3], values[-1] - values[-2]
        noise = _ROUND_OFF * max(map(abs, values))
        # The largest earlier change counts too, since one of them may be small by chance.
        earlier = max(abs(before), abs(values[-3] - values[max(-4, -len(values))]) / 2)
        ratio = 0.0 if abs(last) <= noise else abs(last) / earlier if earlier else math.inf
        check = _SETTLES.model_copy(update={"covers": (name,)})
        findings.details[name] = [abs(value - values[-1]) / (abs(values[-1]) or 1) for value in values[:-1]]
        if ratio > 0.8:
            findings.results[name] = Result(
                value="not converged", note=f"The runs give {', '.join(f'{v:.5g}' for v in values)}."
            )
            findings.checks.append(check.skip(f"The {name} does not settle in this range: it may be singular."))
            return
        error = abs(last) * max(1, ratio / (1 - ratio))
        findings.results[name] = Result(
            value=values[-1], unit=unit, error=float(f"{error:.2g}"), note="Of the finest run."
        )
        if last * before > 0 and noise < abs(last) < 0.8 * abs(before):
            limit = values[-1] + last**2 / (before - last)
            findings.results[f"{name}_extrapolated"] = Result(
                value=limit, unit=unit, note="Richardson's, from the three finest runs."
            )
            if order := self._order(abs(before), abs(last)):
                findings.results[f"{name}_order"] = Result(value=round(order, 2), note="As observed.")
        findings.checks.append(
            check.judge(ratio, f"The last change of the {name} is {ratio:.2g} of the one before.", "")
        )

    def figures(self, conclusion: Conclusion) -> list[Figure]:
        from simwright.toolkit.figures import convergence_chart

        sizes = self._refinement.sizes
        steps = sizes or range(1, len(self.points()) + 1)
        curves = {name: (steps[: len(errors)], errors) for name, errors in conclusion.details.items()}
        figure = convergence_chart(curves, "step size" if sizes else "run", logarithmic=bool(sizes))
        caption = "Convergence: errors against the exact solution, and other results' distance from the finest run."
        return [Figure("convergence", caption, figure)] if figure else []
