"""A plan in the making: what was understood so far, and what is still open."""

from typing import Any, Self

from pydantic import BaseModel

from simwright.agents.planner.sentence import Reading
from simwright.core.errors import InputError, NeedsAnswer, Question
from simwright.core.plan import Plan, Step
from simwright.core.problem import Assumption
from simwright.studies.sweep import Sweep


class Draft(BaseModel):
    request: str
    kind: str | None = None
    engine: str | None = None
    values: dict[str, list[Any]] = {}
    paired: bool = False
    outputs: list[str] = []
    assumed: dict[str, Assumption] = {}
    notes: list[str] = []
    open: list[Question] = []

    @classmethod
    def of(cls, plan: Plan) -> Self:
        step, study = plan.steps[0], plan.steps[0].study or {"kind": Sweep.kind, "vary": {}}
        if len(plan.steps) > 1 or step.input or study["kind"] != Sweep.kind:
            raise InputError("Only a campaign of one planned step can be changed in words. Edit its plan.yaml instead.")
        values = {name: [value] for name, value in step.problem.items() if name != "kind"} | study["vary"]
        draft = cls(request=plan.request, kind=step.problem["kind"], engine=step.engine, values=values)
        draft.paired, draft.outputs, draft.assumed = study.get("combine") == "zip", step.outputs, step.assumed
        return draft

    def absorb(self, reading: Reading) -> None:
        """Later words replace earlier values, unless they say "also" or name the ones to replace."""
        for name in dict.fromkeys([*reading.values, *reading.rejected]):
            new, gone, old = reading.values.get(name, []), reading.rejected.get(name, []), self.values.get(name, [])
            if reading.adds and not old and name in self.assumed:
                old = [self.assumed[name].value]
            if reading.adds or any(value in old for value in gone):
                new = [value for value in old if value not in gone and value not in new] + new
            if new:
                self.values[name] = new
            else:
                self.open.append(Question(field=name, text=f"What should the {name.replace('_', ' ')} be instead?"))
        self.paired |= reading.paired
        self.outputs = list(dict.fromkeys(self.outputs + reading.outputs))
        self.notes += reading.notes
        self.open += reading.questions

    def plan(self) -> Plan:
        if self.open or self.kind is None:
            raise NeedsAnswer(*self.open)
        fixed = {name: values[0] for name, values in self.values.items() if len(values) == 1}
        vary = {name: values for name, values in self.values.items() if len(values) > 1}
        if self.paired and len({len(values) for values in vary.values()}) > 1:
            text = (
                f"The lists of {' and '.join(vary)} differ in length, so they cannot be paired. Which values do you"
                " mean?"
            )
            raise NeedsAnswer(Question(field=list(vary)[-1], text=text.replace("_", " ")))
        study = {"kind": Sweep.kind, "vary": vary} | ({"combine": "zip"} if self.paired and len(vary) > 1 else {})
        step = Step(
            name=self.kind.rpartition("_")[2],
            engine=fixed.pop("engine", self.engine),
            problem={"kind": self.kind, **fixed},
            study=study if vary else None,
            outputs=self.outputs,
            assumed=self.assumed,
            notes=self.notes,
        )
        return Plan(request=self.request, steps=[step])
