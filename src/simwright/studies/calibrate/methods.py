"""The searches, from SciPy and scikit-learn. Each finds a valley, and least squares then descends it."""

import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Literal

import numpy as np
from scipy import optimize, special
from scipy.stats import qmc

from simwright.studies.calibrate.objective import Array
from simwright.studies.calibrate.space import Branch
from simwright.studies.calibrate.trials import Goal, Reached, Spent, Trial, Trials

StoppedBy = Literal["goal", "converged", "budget", "failures"]
_BATCH = 2
"""Of Bayesian trials. It is fixed, so that a search replays on any number of cores."""


def design(branch: Branch, seed: int, count: int | None = None) -> Array:
    """Points that cover a branch: evenly for one parameter, and else the centre and a Latin hypercube."""
    size = len(branch.parameters)
    if size < 2:
        return np.linspace(0, 1, count or 7)[:, None] if size else np.empty((1, 0))
    return np.vstack([np.full(size, 0.5), qmc.LatinHypercube(size, seed=seed).random((count or 2 * size + 2) - 1)])


def descend(trials: Trials, start: Trial, most: int = 200, is_known: Callable[[Trial], bool] = lambda _: False) -> bool:
    """Bounded least squares. Returns whether it converged, or came to a point that is known."""
    if not len(start.shares) or not start.loss:
        return True
    scale = math.sqrt(start.loss)

    # The cube is shifted by 1, since SciPy sizes its first step and its tolerance by the distance from 0.
    def residuals(x: Array) -> Array:
        trial = trials.linearised(start.branch, x - 1)[0]
        if is_known(trial):
            raise StopIteration
        return np.full(len(start.residuals), 10.0) if trial.failed else trial.residuals / scale

    def jacobian(x: Array) -> Array:
        slopes = trials.linearised(start.branch, x - 1)[1]
        return np.zeros((len(start.residuals), len(x))) if slopes is None else slopes / scale

    ftol, xtol = (2e-2, 1e-2) if trials.is_noisy else (1e-3, 1e-4)
    ftol /= 100 if str(trials.goal) else 1  # a goal may lie just above the floor of a flat valley
    try:
        with np.errstate(all="ignore"):
            found = optimize.least_squares(
                residuals, start.shares + 1, jacobian, (1, 2), ftol=ftol, xtol=xtol, gtol=1e-12, max_nfev=most
            )
    except StopIteration:
        return True
    return bool(found.status > 0)


def _share(trials: Trials) -> int:
    """The trials that each branch with parameters can have."""
    wide = sum(bool(branch.parameters) for branch in trials.space.branches)
    return max(int(trials.limit - len(trials.space.branches) + wide) // max(wide, 1), 1)


def _cover(trials: Trials, points: Callable[[Branch], Array]) -> None:
    trials.run([(branch, shares, {}) for branch in trials.space.branches for shares in points(branch)])


def _least_squares(trials: Trials, seed: int) -> None:
    _cover(trials, lambda branch: design(branch, seed, min(len(design(branch, seed)), _share(trials))))


def _grid(trials: Trials, seed: int) -> None:
    def points(branch: Branch) -> Array:
        count = max(int(_share(trials) ** (1 / max(len(branch.parameters), 1)) + 1e-9), 2)
        return np.array([*product(np.linspace(0, 1, count), repeat=len(branch.parameters))])

    _cover(trials, points)


def _scores(trials: Trials, found: list[Trial]) -> Array:
    """A failed trial counts as the worst that did not fail."""
    return np.minimum([trial.rmse for trial in found], max((trial.rmse for trial in trials.of()), default=1))


def _each_branch(minimise: Callable[[Trials, Branch, int], None]) -> Callable[[Trials, int], None]:
    def search(trials: Trials, seed: int) -> None:
        limit, share = trials.limit, _share(trials)
        _least_squares(trials, seed)
        for branch in trials.space.branches:
            trials.limit = min(limit, len(trials.all) + share - sum(t.branch is branch for t in trials.all))
            with suppress(Spent):
                if branch.parameters and trials.of(branch):
                    minimise(trials, branch, seed)

    return search


def _nelder_mead(trials: Trials, branch: Branch, seed: int) -> None:
    start = trials.of(branch)[0].shares
    simplex = np.vstack([start, start + np.diag(np.where(start > 0.5, -0.25, 0.25))])
    trials.at(branch, simplex)
    optimize.minimize(
        lambda x: _scores(trials, trials.at(branch, [x]))[0],
        start,
        method="Nelder-Mead",
        bounds=[(0, 1)] * len(start),
        options={"initial_simplex": simplex, "xatol": 1e-2, "fatol": math.inf},
    )


def _evolution(trials: Trials, branch: Branch, seed: int) -> None:
    optimize.differential_evolution(
        lambda x: _scores(trials, trials.at(branch, x.T)),
        [(0, 1)] * len(branch.parameters),
        popsize=5,
        tol=0.05,
        atol=0.01 * trials.of(branch)[0].rmse,
        seed=seed,
        polish=False,
        vectorized=True,
        updating="deferred",
    )


def _bayesian(trials: Trials, seed: int, start_randomly: bool = False) -> None:
    """Expected improvement of log RMSE under a Gaussian process, with one coordinate for each choice."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    space, draw, first = trials.space, np.random.default_rng(seed), max(_share(trials) // 3, 2)
    if start_randomly:
        _cover(trials, lambda branch: draw.random((first, len(branch.parameters))))
    else:
        _cover(trials, lambda branch: design(branch, seed, min(first, 3 * len(branch.parameters) + 2)))

    def coordinates(branch: Branch, shares: Array) -> Array:
        full = np.full((len(shares), len(space.parameters)), 0.5)
        full[:, [space.parameters.index(each) for each in branch.parameters]] = shares
        chosen = [float(branch.choices[name] == one) for name, choices in space.choices.items() for one in choices]
        return np.hstack([full, np.tile(chosen, (len(shares), 1))])

    wide = [branch for branch in space.branches if branch.parameters]
    size = len(space.parameters) + sum(map(len, space.choices.values()))
    kernel = ConstantKernel(1, (1e-2, 1e2)) * Matern(np.ones(size), (0.05, 20), nu=2.5) + WhiteKernel(1e-3, (1e-6, 0.3))
    while wide and (good := trials.of()) and good[0].loss:
        x = np.vstack([coordinates(trial.branch, trial.shares[None]) for trial in trials.all])
        y = np.log(_scores(trials, trials.all))
        offers = [(b, s) for b in wide for s in draw.random((1000 // len(wide), len(b.parameters)))]
        near = [t for t in good if t.branch.parameters][:3]
        offers += [
            (t.branch, np.clip(t.shares + draw.normal(0, width, len(t.shares)), 0, 1))
            for t in near
            for width in np.geomspace(0.005, 0.3, 150)
        ]
        offered = np.vstack([coordinates(branch, shares[None]) for branch, shares in offers])
        chosen: list[int] = []
        for _ in range(_BATCH):
            process = GaussianProcessRegressor(kernel, normalize_y=True, optimizer=None if chosen else "fmin_l_bfgs_b")
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                kernel = process.fit(x, y).kernel_
            mean, spread = process.predict(offered, return_std=True)
            z = (y.min() - mean) / spread
            gain = spread * (z * special.ndtr(z) + np.exp(-z * z / 2) / math.sqrt(2 * math.pi))
            gain[chosen] = 0
            if not chosen and gain.max() < 1e-3:
                return
            chosen.append(best := int(gain.argmax()))
            # The rest of the batch takes this prediction for true, and so looks elsewhere.
            x, y = np.vstack([x, offered[best]]), np.append(y, mean[best])
        before = len(trials.all)
        trials.run([(*offers[index], {}) for index in chosen])
        if len(trials.all) == before:
            return


_METHODS: dict[str, Callable[[Trials, int], None]] = {
    "least_squares": _least_squares,
    "grid": _grid,
    "nelder_mead": _each_branch(_nelder_mead),
    "differential_evolution": _each_branch(_evolution),
    "bayesian": _bayesian,
    "random_bayesian": lambda trials, seed: _bayesian(trials, seed, start_randomly=True),
}


def search(trials: Trials, method: str, budget: int, goal: Goal, seed: int) -> StoppedBy:
    size = len(trials.space.parameters)
    trials.goal, trials.limit = goal, budget - min(budget // 3, 10 * (size + 1)) * bool(size)
    try:
        with suppress(Spent):
            _METHODS[method](trials, seed)
        trials.limit = budget
        if not trials.of():
            return "failures"
        has_seen_all = len({trial.branch for trial in trials.all}) == len(trials.space.branches)
        return "converged" if descend(trials, trials.of()[0]) and has_seen_all else "budget"
    except Reached:
        return "goal"
    except Spent:
        return "budget"
    finally:
        trials.goal, trials.limit = Goal(None, None), math.inf
