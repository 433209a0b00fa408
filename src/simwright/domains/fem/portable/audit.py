"""What the checks and the refinement need from a solution of any external engine."""

from typing import Any

import numpy as np

from .sampling import Points
from .simplex import Array, lagrange, rule
from .system import System


def _squares(values: Array) -> Array:
    return (values.reshape(*values.shape[:2], -1) ** 2).sum(axis=2)


def balances(system: System) -> dict[str, float]:
    """By unknown: what the supports carry, from the engine's residual, less what is applied, integrated here."""
    part, carried, found = system.part, system.residual() * system.fixed, {}
    internal = abs(system.product(system.values))
    # In a body at one temperature, round-off is all that flows.
    round_off = 1e-9 * abs(system.product(system.values * np.random.default_rng(0).uniform(-1, 1, carried.shape)))
    degree = 2 * system.order + (2 * system.order + 2) * (len(part.mesh) < 50_000 / part.mesh.dimension**2)

    def integral(term: Any, patches: set[int] | None) -> float:
        zone = part.region("all") if patches is None else part.faces(patches)
        return float(system.integrate(zone, lambda at: [at(term)], degree, body=False)[0])

    for name, columns in system.equations.columns.items():
        terms = [[integral(*term) for term in system.terms(column)] for column in columns]
        net = max(abs(carried[:, column].sum() - sum(own)) for column, own in zip(columns, terms, strict=True))
        gross = (abs(carried) + internal + round_off)[:, columns].sum() + sum(abs(t) for own in terms for t in own)
        found[name] = float(net / (gross + 1e-300))
    return found


def unmet(system: System) -> float:
    """The largest share by which a field misses its fixed values, in the mean square over their boundary."""
    sums = np.zeros((system.values.shape[1], 2))
    for column, zone, read in system.supports:

        def miss(at: Points, column: int = column, read: Any = read) -> list[Any]:
            return [(at.field(system.values)[..., column] - read(at)) ** 2, 1]

        sums[column] += system.integrate(zone, miss, 2 * system.order + 2, body=False)
    misses = np.sqrt(sums[:, 0] / (sums[:, 1] + 1e-300))
    spans = system.equations.columns.values()
    return max(float(misses[span].max() / max(abs(system.values[:, span]).max(), 1e-300)) for span in spans)


def monitors(system: System) -> dict[str, float]:
    """Each monitored quantity's value that a hundredth of the body exceeds, so that a singular point does not count."""
    zone, places, weights = system.quadrature(4, 100_000)

    def peak(quantity: Any) -> float:
        values = system.over(zone, places, lambda at: at(quantity))
        return float(np.quantile(values.ravel(), 0.99, weights=weights.ravel(), method="inverted_cdf"))

    return {name: peak(quantity) for name, quantity in system.physics.monitors.items()}


def errors(system: System) -> dict[str, float]:
    """Relative to the exact solution, over the unknowns that have one."""
    sums = np.zeros(4)
    for name, exact in system.physics.exact.items():
        own, slope = system.values[:, system.equations.columns[name]], system.gradient_of(exact)

        def parts(at: Points, own: Array = own, exact: Any = exact, slope: Any = slope) -> list[Array]:
            field, gradient = at.field(own), at.gradient(own)
            true, steep = at(exact).reshape(field.shape), at(slope).reshape(gradient.shape)
            return [_squares(part) for part in (field - true, true, gradient - steep, steep)]

        sums += system.integrate(system.part.region("all"), parts, 2 * system.order + 4)
    if not sums[1]:
        return {}
    return {"l2_error": float(np.sqrt(sums[0] / sums[1])), "h1_error": float(np.sqrt(sums[2] / (sums[3] or sums[1])))}


def roughness(system: System) -> Array:
    """By element, how much of each solution's gradient lies in its highest order: the part that is least resolved."""
    mesh, order = system.part.mesh, system.order
    places, shares = rule(mesh.dimension, 2 * order)
    lower = lagrange(order - 2, places) if order > 2 else np.ones((len(shares), order - 1))
    root = np.sqrt(shares)[:, None]
    highest = np.eye(len(shares)) - (lower @ np.linalg.pinv(root * lower) * root.T if order > 1 else 0)

    def parts(at: Points) -> Array:
        gradient, measure, found = at.gradient(system.values), at.stretch * shares, []
        for columns in system.equations.columns.values():
            own = gradient[:, :, columns].reshape(len(at.cells), len(shares), -1)
            found.append([(measure * _squares(part)).sum(axis=1) for part in (highest @ own, own)])
        return np.transpose(found)

    rough, whole = system.over(system.part.region("all"), places, parts).swapaxes(0, 1)
    return (rough / (whole.sum(axis=0) + 1e-300)).sum(axis=1) * (mesh.sizes**2 if order == 1 else 1)
