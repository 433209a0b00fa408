"""A calibration's results, its evidence, and both in words."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from simwright.core.findings import Check, Result
from simwright.core.study import Conclusion
from simwright.studies.calibrate.intervals import RESOLUTION, Assessment, Candidate, correlation_length, span
from simwright.studies.calibrate.methods import StoppedBy
from simwright.studies.calibrate.space import Parameter, Space
from simwright.studies.calibrate.trials import Goal, Trial

_SCORES = ("rmse", "mape")
_REPRODUCED = Check(name="fit_reproduced", covers=_SCORES, statement="The full run gives what its trial gave.")
_ENDED = Check(name="search_ended", tolerance=1, covers=_SCORES, statement="The search converged or met its goal.")
_ADEQUATE = Check(name="model_fits", tolerance=1, covers=_SCORES, statement="The model can follow the data.")
_DETERMINED = Check(
    name="parameters_determined", tolerance=0.5, statement="The data confine these well inside the bounds."
)


@dataclass(frozen=True)
class Record:
    """All that a calibration found."""

    space: Space
    method: str
    goal: Goal
    stopped_by: StoppedBy
    trials: list[Trial]
    searched: int
    """How many of the trials were the search's. The rest measured the intervals."""
    assessment: Assessment | None
    rerun: Trial | None
    was_repaired: bool


@dataclass(frozen=True)
class Interval:
    """Of one parameter, over all the candidates."""

    parameter: Parameter
    best: float | None
    low: float
    high: float
    """All three as shares of the bounds."""

    @property
    def ends(self) -> list[float]:
        return [self.parameter.value(self.low), self.parameter.value(self.high)]

    @property
    def doubt(self) -> str:
        """Why the data do not determine it, if they do not."""
        (low, high), reached = self.ends, (self.low < 1e-6, self.high > 1 - 1e-6)
        if all(reached):
            return "any value within its bounds fits as well"
        if any(reached):
            side, is_there = "lower" if reached[0] else "upper", self.best is not None and not 2e-3 < self.best < 0.998
            return f"its {'best value is at' if is_there else 'interval reaches'} its {side} bound"
        is_wide = self.high - self.low > 0.5 or (self.parameter.low > 0 and high > 4 * low)
        return "its interval is wide" if is_wide else ""

    def __str__(self) -> str:
        digits = max(3, 2 + math.ceil(math.log10(max(map(abs, self.ends)) / (np.ptp(self.ends) or 1) or 1)))
        low, high = (f"{float(f'{end:.{digits}g}'):.10g}" for end in self.ends)
        return f"{low} to {high} {self.parameter.unit}".strip()


def intervals(space: Space, candidates: list[Candidate]) -> list[Interval]:
    found, best = [], candidates[0].best
    for each in space.parameters:
        rows = [c.intervals[mine.index(each)] for c in candidates if each in (mine := c.best.branch.parameters)]
        shares = dict(zip(best.branch.parameters, best.shares, strict=True))
        found += [Interval(each, shares.get(each), float(np.min(rows)), float(np.max(rows)))] if rows else []
    return found


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _rounded(value: float, unit: str = "", note: str = "") -> Result:
    return Result(value=float(f"{value:.5g}"), unit=unit, note=note)


def conclude(record: Record) -> Conclusion:
    found = Conclusion(details=record)
    if failed := [trial for trial in record.trials if trial.failed]:
        found.notes.append(f"{len(failed)} of {len(record.trials)} trials failed. The first: {failed[0].found}")
    if record.assessment is None:
        found.checks, found.reading = [_ENDED.skip(found.notes[0])], [f"Nothing was fitted. {found.notes.pop()}"]
    else:
        _add_parameters(found, record, record.assessment)
        best = record.assessment.candidates[0].best
        if record.trials.index(best) >= record.searched:
            found.notes.append("The best fit is one of the trials after the search, which looked for others as good.")
        found.checks[:0] = [_reproduced(record, best), *_ended(record, record.assessment, best)]
    found.results |= {
        "method": Result(value=record.method),
        "trials": Result(value=record.searched, note="Of the search."),
        "assessment_trials": Result(
            value=len(record.trials) - record.searched, note="After the search, to find what else fits as well."
        ),
        "stopped_by": Result(value=record.stopped_by),
    }
    return found


def _add_parameters(found: Conclusion, record: Record, assessment: Assessment) -> None:
    candidates, space = assessment.candidates, record.space
    best, doubts, results = candidates[0].best, {}, found.results
    results |= best.branch.values(best.shares.tolist())
    for name in space.choices:
        if len(fitting := list(dict.fromkeys(str(c.best.branch.choices[name]) for c in candidates))) > 1:
            doubts[name] = f"{_listed(fitting)} cannot be told apart"
        elif assessment.unknown:
            doubts[name] = f"every trial of {_listed(assessment.unknown)} failed"
    spans = intervals(space, candidates)
    for each in spans:
        name, (low, high) = each.parameter.name, each.ends
        if each.doubt or each.best is None:
            doubts[name] = f"{each.doubt or 'the best fit does not use it'}, {each}"
        if each.best is not None:
            value = each.parameter.value(each.best)
            error = float(f"{1.05 * max(value - low, high - value):.2g}")  # rounding must not shrink it
            note = f"The error covers its 95% interval, {each}, with the other parameters free."
            results[name] = Result(value=value, unit=each.parameter.unit, error=error, note=note)
        results[f"{name}_interval"] = Result(value=each.ends, unit=each.parameter.unit)
    names = [*space.choices, *(each.parameter.name for each in spans)]
    for name in doubts.keys() & results.keys():
        results[name].note = f"Not determined, and not verified: {doubts[name]}. This is one value of many."
    sure = [name for name in names if name not in doubts]

    scored = record.rerun if record.rerun and not record.rerun.failed else best
    results["rmse"] = _rounded(scored.rmse, scored.misfit.unit, f"Over {len(scored.residuals)} values.")
    if math.isfinite(scored.mape):
        results["mape"] = _rounded(scored.mape, "%", "Without the values that were measured as zero.")
    results["undetermined"] = Result(value=list(doubts))
    if assessment.seed_noise is not None:
        results["seed_noise"] = _rounded(assessment.seed_noise, best.misfit.unit, "Of one computed value.")
    found.headline = [*sure, "rmse"]

    answer = f"The best fit has an RMSE of {results['rmse']}."
    answer += f" The data give {_listed([f'{name} = {results[name]}' for name in sure])}." * bool(sure)
    lacking = f"The data do not determine {_listed([f'{name} ({why})' for name, why in doubts.items()])}."
    found.reading = [f"{answer} {lacking}" if doubts else answer, _covered(assessment, best)]
    found.caveat = f"Not determined, and so not verified: {_listed(list(doubts))}." if doubts and sure else ""
    if space.choices:
        _add_candidates(found, space, candidates)
    check = _DETERMINED.model_copy(update={"covers": tuple(sure or names)})
    if assessment.pressed:
        why = f"The fit would be better beyond the bounds of {_listed(assessment.pressed)}, and the rest depends on it."
        found.checks.append(check.skip(f"{why} Widen them."))
    elif not sure:
        found.checks.append(check.skip(f"{lacking} Other kinds of data, or fewer parameters, would help."))
    else:
        widest = max((each.high - each.low for each in spans if each.parameter.name in sure), default=0)
        text = f"For {_listed(sure)}, what fits as well spans at most {widest:.1%} of the bounds."
        found.checks.append(check.judge(widest, text, ""))


def _add_candidates(found: Conclusion, space: Space, candidates: list[Candidate]) -> None:
    labels = [candidate.best.branch.label for candidate in candidates]
    ranges = [", ".join(f"{each.parameter.name} {each}" for each in intervals(space, [c])) for c in candidates]
    scores = [_rounded(c.best.rmse, c.best.misfit.unit) for c in candidates]
    found.results |= {
        "candidates": Result(value=labels, note="All that fit as well as the best within noise, best first."),
        "candidate_ranges": Result(value=ranges),
        "candidate_rmse": Result(value=[score.value for score in scores], unit=scores[0].unit),
    }
    said = [f"{label} ({at}{at and '; '}RMSE {score})" for label, at, score in zip(labels, ranges, scores, strict=True)]
    text = f"These fit equally well within noise: {_listed(said)}." if said[1:] else f"Only {said[0]} fits."
    found.reading.insert(1, text)


def _covered(assessment: Assessment, best: Trial) -> str:
    sources = ["the scatter of the data about the fit"] * (len(best.residuals) > len(best.shares))
    sources += [f"their stated noise of {_rounded(assessment.noise or 0, best.misfit.unit)}"] * bool(assessment.noise)
    exact = "" if sources else " The data state no noise and are too few to show any, so they are taken as exact."
    sources += ["the change from seed to seed"] * (assessment.seed_noise is not None)
    sources.append("the model's numerical error" if best.misfit.error else f"{RESOLUTION:.1%} of the size of the data")
    length = correlation_length(best.residuals)
    systematic = " The misfit is systematic, which widens them, and makes their 95% a rough figure." * (length > 2)
    return (
        f"The intervals allow for {_listed(sources)}.{exact}{systematic} They hold for this model and these bounds,"
        " with all that was not fitted taken as right."
    )


def _reproduced(record: Record, best: Trial) -> Check:
    rerun, tolerance = record.rerun, float(f"{max(RESOLUTION * span(best), 0.1 * best.rmse):.2g}")
    check = _REPRODUCED.model_copy(update={"tolerance": tolerance})
    if rerun is None or rerun.failed:
        return check.skip(f"The full run gave no misfit. {rerun.found if rerun else ''}".strip())
    is_alike = len(rerun.residuals) == len(best.residuals)
    apart = float(np.sqrt(np.mean((rerun.residuals - best.residuals) ** 2))) if is_alike else math.inf
    text = f"Their values differ by {_rounded(apart, best.misfit.unit)} (root mean square)."
    if record.was_repaired and apart > tolerance:
        return check.skip(f"{text} The full run needed other numerical settings: state those, and fit again.")
    return check.judge(apart, text, "the trials solved another problem than the full run, or the output was changed.")


def _ended(record: Record, assessment: Assessment, best: Trial) -> list[Check]:
    rmse = _rounded(best.rmse, best.misfit.unit)
    reached = f"an RMSE of {rmse}" + f" and a MAPE of {best.mape:.3g}%" * math.isfinite(best.mape)
    if record.stopped_by == "budget":
        ended = _ENDED.skip(f"The budget of {record.searched} trials ran out before it converged. Raise `budget`.")
    elif record.goal.is_met(best):
        return [
            _ENDED.judge(0, f"The goal was {record.goal}, and it reached {reached}.", ""),
            *_noisy(assessment, best),
        ]
    elif str(record.goal):
        ended = _ENDED.skip(f"The goal of {record.goal} was not met: the best found within the bounds is {reached}.")
    elif assessment.gain > 1:
        ended = _ENDED.skip(f"It stalled at {reached}, where the slopes promise better. Try another `method`.")
    else:
        ended = _ENDED.judge(max(assessment.gain, 0), "A further step would gain less than the noise.", "")
    count = len(best.residuals)
    # With no noise to compare it with, a misfit is judged by the size of the data.
    share = 0.005 if count <= len(best.shares) else 0.03 if correlation_length(best.residuals) > 2 or count < 8 else 0.1
    limit = max(share * span(best), 2 * best.misfit.error, 3 * (assessment.seed_noise or 0))
    return [ended, *(_noisy(assessment, best) or [_adequate(best, limit, "the size of the data")])]


def _noisy(assessment: Assessment, best: Trial) -> list[Check]:
    """The chi-squared test at 99.9%, where the data state their noise."""
    if not assessment.noise:
        return []
    count, noise = len(best.residuals), math.hypot(assessment.noise, math.sqrt(2) * (assessment.seed_noise or 0))
    limit = noise * math.sqrt(stats.chi2.ppf(0.999, max(count - len(best.shares), 1)) / count)
    return [_adequate(best, limit + best.misfit.error, "the noise of the data")]


def _adequate(best: Trial, limit: float, basis: str) -> Check:
    rmse, allowed = (_rounded(value, best.misfit.unit) for value in (best.rmse, limit))
    text = f"The RMSE is {rmse}, and {basis} allows {allowed}."
    if best.rmse > limit:
        return _ADEQUATE.skip(f"The model cannot fit these data within the bounds. {text}")
    return _ADEQUATE.judge(best.rmse / limit, text, "")
