"""Run a problem pass after pass, each from the state that the one before it left."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

from pydantic import Field, PrivateAttr, model_validator

from simwright.core.errors import InputError
from simwright.core.findings import Check, Result
from simwright.core.study import Bench, Changes, Conclusion, Outcome, Point, Study, Subject
from simwright.store.files import with_paths

_ALL_PASSES = Check(name="every_pass", covers=("passes",), statement="Each pass started from the one before it.")


class Repeat(Study):
    kind: ClassVar[str] = "repeat"
    passes: int = Field(ge=1, le=1000)
    carry: list[str] | None = Field(None, min_length=1)
    """Names of the problem's state. By default its first."""
    each: dict[str, list[Any]] = Field({})
    """Fields with one value a pass."""
    _outer: Study = PrivateAttr(default_factory=Study)
    """Each of its points starts a chain of passes."""
    _subject: Subject = PrivateAttr()
    _chains: list[list[Outcome]] = PrivateAttr(default_factory=list)

    @model_validator(mode="after")
    def _one_value_a_pass(self) -> Self:
        for name, values in self.each.items():
            if len(values) != self.passes:
                raise ValueError(f"{name} has {len(values)} values for {self.passes} passes")
        return self

    def within(self, outer: Study) -> Study:
        if self._outer.kind != Study.kind:
            raise InputError("Sweeps do not nest. Vary all the fields in one.")
        self._outer = outer
        return self

    def prepare(self, subject: Subject) -> None:
        self._subject, kind = subject, subject.kind
        if not kind.carries:
            raise InputError(f"{kind.kind} has no state to hand from pass to pass. For separate runs, use a sweep.")
        if unknown := [name for name in self.carry or () if name not in kind.carries]:
            raise InputError(f"{kind.kind} cannot carry '{unknown[0]}'. It can carry: {', '.join(kind.carries)}.")
        if twice := [name for name in self.each if name in {*subject.stated, *self._outer.points()[0]}]:
            raise InputError(f"The {twice[0]} has a value for each pass, and another besides. Remove one of the two.")

    @property
    def _state(self) -> list[str]:
        return self.carry or [self._subject.kind.carries[0]]

    def _point(self, start: Changes, number: int, carried: Changes) -> Point:
        own = {name: values[number - 1] for name, values in self.each.items()}
        if twice := [name for name in own if name in carried]:
            raise InputError(f"The {twice[0]} is carried from pass to pass, so it cannot have a value for each.")
        posed = self._subject.pose({**start, **own}).varied
        varied = {name: posed[name] for name in start} | {"pass": Result(value=number)}
        return Point({**start, **own, **carried}, varied, is_new=bool(carried))

    def points(self) -> list[Changes]:
        numbers = range(1, self.passes + 1) if self.each else [1]
        return [self._point(start, number, {}) for start in self._outer.points() for number in numbers]

    def notes(self) -> list[str]:
        afresh = ", ".join(name for name in self._subject.kind.carries if name not in self._state)
        text = f"Each pass hands its {' and '.join(self._state)} to the next. All else starts afresh"
        return [f"{text}{afresh and ', including: '}{afresh}.".replace("_", " ")]

    def conduct(self, bench: Bench) -> list[Outcome]:
        starts = self._outer.points()
        self._chains = [[] for _ in starts]
        ready = {chain: self._point(start, 1, {}) for chain, start in enumerate(starts)}
        for number in range(2, self.passes + 2):
            outcomes, ready = dict(zip(ready, bench.evaluate(list(ready.values())), strict=True)), {}
            for chain, outcome in outcomes.items():
                self._chains[chain].append(outcome)
                if outcome.solved and outcome.run.results and number <= self.passes:
                    (folder := bench.folder / outcome.run.id).mkdir(parents=True, exist_ok=True)
                    carried = outcome.solved.problem.carry(outcome.solved.findings, self._state, folder)
                    point = self._point(starts[chain], number, with_paths(carried, folder.joinpath))
                    ready[chain] = self._subject.trimmed(point)
            if not ready:
                break
        return [outcome for chain in self._chains for outcome in chain]

    def series(self, outcomes: Sequence[Outcome]) -> list[tuple[str, list[Outcome]]]:
        usable = {outcome.run.id for outcome in outcomes}
        chains = [[outcome for outcome in chain if outcome.run.id in usable] for chain in self._chains]
        pairs = zip(self._outer.points(), chains, strict=True)
        ends = [replace(chain[-1], changes=start) for start, chain in pairs if len(chain) == self.passes]
        return [*(("pass", chain) for chain in chains if len(chain) > 1), *self._outer.series(ends)]

    def shown(self, outcomes: Sequence[Outcome]) -> Outcome | None:
        return outcomes[-1] if len(self._chains) == 1 and len(outcomes) == self.passes else None

    def conclude(self, outcomes: Sequence[Outcome]) -> Conclusion | None:
        if blocked := [chain[-1].run.label for chain in self._chains if len(chain) < self.passes]:
            text = f"No result came of {'; '.join(blocked[:5])}, so the passes after it were not run."
            return Conclusion(checks=[_ALL_PASSES.skip(text)], reading=[text])
        return None
