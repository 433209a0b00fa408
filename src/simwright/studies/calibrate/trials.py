"""The trials of one calibration, in the order in which they were asked for."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simwright.core.findings import Result
from simwright.core.problem import Misfit
from simwright.core.study import Bench, Changes, Objective, Point
from simwright.studies.calibrate.objective import Array, difference
from simwright.studies.calibrate.space import Branch, Space


class Spent(Exception):
    """The trials that were allowed are used up."""


class Reached(Exception):
    """A trial meets the stopping rule."""


@dataclass(frozen=True, eq=False)
class Trial:
    branch: Branch
    shares: Array
    found: Misfit | str
    """Or why it failed."""
    is_replicate: bool = False

    @property
    def failed(self) -> bool:
        return isinstance(self.found, str)

    @property
    def misfit(self) -> Misfit:
        assert isinstance(self.found, Misfit)
        return self.found

    @cached_property
    def residuals(self) -> Array:
        """Computed less measured, times the roots of weights whose mean is 1. Points without weight are left out."""
        misfit = self.misfit
        weights = np.ones(len(misfit.measured)) if misfit.weights is None else np.array(misfit.weights)
        counted = weights > 0
        return np.subtract(misfit.computed, misfit.measured)[counted] * np.sqrt(
            weights[counted] / weights[counted].mean()
        )

    @cached_property
    def loss(self) -> float:
        return math.inf if self.failed else float(self.residuals @ self.residuals)

    @property
    def rmse(self) -> float:
        return math.inf if self.failed else math.sqrt(self.loss / len(self.residuals))

    @property
    def mape(self) -> float:
        """In percent, without the points that were measured as zero."""
        pairs = zip(self.misfit.measured, self.misfit.computed, strict=True)
        shares = [abs(computed / measured - 1) for measured, computed in pairs if measured]
        return 100 * sum(shares) / len(shares) if shares else math.inf


@dataclass(frozen=True)
class Goal:
    rmse: float | str | None
    mape: float | None

    def is_met(self, trial: Trial) -> bool:
        if trial.failed:
            return False
        rmse = self.rmse is not None and trial.rmse <= difference(self.rmse, trial.misfit.unit, "The RMSE to stop at")
        return rmse or (self.mape is not None and trial.mape <= self.mape)

    def __str__(self) -> str:
        rules = [f"an RMSE of {self.rmse}"] * (self.rmse is not None)
        return " or ".join(rules + [f"a MAPE of {self.mape or 0:g}%"] * (self.mape is not None))


class Trials:
    def __init__(self, bench: Bench, space: Space, objective: Objective, is_noisy: bool) -> None:
        self._bench, self.space, self._objective, self.is_noisy = bench, space, objective, is_noisy
        self._known: dict[str, Trial] = {}
        self._measured: Sequence[float] | None = None
        self._next_note = time.monotonic() + 1
        self.limit, self.goal = math.inf, Goal(None, None)

    @property
    def all(self) -> list[Trial]:
        return list(self._known.values())

    def of(self, branch: Branch | None = None) -> list[Trial]:
        """Those that gave a misfit, best first, without replicates."""
        mine = (t for t in self._known.values() if branch in (None, t.branch) and not (t.failed or t.is_replicate))
        return sorted(mine, key=lambda trial: trial.loss)

    def at(self, branch: Branch, points: Sequence[Array] | Array) -> list[Trial]:
        return self.run([(branch, shares, {}) for shares in points])

    def run(self, wanted: Sequence[tuple[Branch, Array, Changes]]) -> list[Trial]:
        """Side by side. Raises Reached or Spent once they are recorded."""
        keys = []
        fresh: dict[str, tuple[Point, Branch, Array, bool]] = {}
        for branch, shares, other in wanted:
            point = self.space.point(branch, shares.tolist())
            keys.append(key := repr((point, other)))
            if key not in self._known and key not in fresh and (number := len(self._known) + len(fresh)) < self.limit:
                varied = {"trial": Result(value=number + 1)} | point.varied
                varied |= {name: Result(value=value) for name, value in other.items()}
                fresh[key] = Point({**point, **other}, varied), branch, np.clip(shares, 0, 1), bool(other)
        results = self._bench.trials([point for point, *_ in fresh.values()], self._objective) if fresh else []
        for (key, (_, branch, shares, is_replicate)), found in zip(fresh.items(), results, strict=True):
            if isinstance(found, Misfit) and len(self._measured or found.measured) != len(found.measured):
                found = "It is compared with another number of data than the trials before it."
            elif isinstance(found, Misfit):
                self._measured = found.measured
            self._known[key] = Trial(branch, shares, found, is_replicate)
        if time.monotonic() > self._next_note and (good := self.of()):
            self._next_note = time.monotonic() + 2
            best = Result(value=good[0].rmse, unit=good[0].misfit.unit)
            self._bench.note(f"After {len(self._known)} trials, the lowest RMSE is {best}.")
        if any(self.goal.is_met(self._known[key]) for key in fresh):
            raise Reached
        if any(key not in self._known for key in keys):
            raise Spent
        return [self._known[key] for key in keys]

    def linearised(self, branch: Branch, shares: Array) -> tuple[Trial, Array | None]:
        """The trial there and the Jacobian of its residuals, in one batch. A slope that cannot be had is zero."""
        # Long steps, since a solver that adapts its own makes the misfit rough.
        step = 0.03 if self.is_noisy else 0.004
        steps = np.diag(np.where(shares + step > 1, -step, step))
        centre, *beside = self.at(branch, [shares, *(shares + steps)])
        if centre.failed:
            return centre, None
        slopes = np.zeros((len(centre.residuals), len(shares)))
        for index, trial in enumerate(beside):
            trial = self.at(branch, [np.clip(shares - steps[index], 0, 1)])[0] if trial.failed else trial
            if not trial.failed and abs(moved := trial.shares[index] - centre.shares[index]) > 1e-5:
                slopes[:, index] = (trial.residuals - centre.residuals) / moved
        return centre, slopes
