"""An output's value at one level."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simwright.core.errors import InputError
from simwright.domains.scripts.calculus import Level, Scope, nowhere, size
from simwright.domains.scripts.statement import Wanted
from simwright.toolkit.fields.mesh import Array, Mesh, Rule
from simwright.toolkit.formulas import names_in


@dataclass(frozen=True)
class Measured:
    value: float
    scale: float
    """The largest size of its quantity; for an integral, the integral of that size."""
    variation: float
    """The same without an offset."""
    smoother: float
    """Its value if the field is interpolated more smoothly between its nodes."""


def _scalar(scope: Scope, wanted: Wanted) -> Array:
    """Indexed by time and place. A vector stands for its length."""
    values = scope(wanted.formula)
    values = size(values) if values.size > values.shape[-1] else values
    return values.reshape(scope.sample.shape[0] if "t" in scope.level.file.axes else 1, -1)


def _point(name: str, wanted: Wanted, level: Level) -> dict[str, float]:
    at, file = wanted.output.at, level.file
    given = [] if at is None else at if isinstance(at, list) else [at]
    axes = file.space + "t" * (file.times is not None and len(given) > len(file.space) and not wanted.output.over_time)
    numbers = [each for each in given if isinstance(each, float)]
    if not len(numbers) == len(given) == len(axes):
        raise InputError(f"The output {name} needs `at`: the numbers [{', '.join(file.space or 't')}].")
    return dict(zip(axes, numbers, strict=True))


def measure(name: str, wanted: Wanted, level: Level) -> Measured:
    output, file = wanted.output, level.file
    how, over_time = output.measure, output.over_time
    if over_time and file.times is None:
        raise InputError(f"The output {name} is taken over time, but the field file has no times.")
    if not file.space and how != "value":
        how, over_time = "value", how  # type: ignore[assignment]
    point = _point(name, wanted, level) if output.measure == "value" else {}
    derived = bool(names_in(wanted.formula) & {"grad", "div", "curl", "dx", "dy", "dz", "dt"})

    def when(time: Mesh) -> Rule:
        if over_time:
            return time.nodes
        # A script may step past the declared end.
        moment = point.get("t", min(level.numbers.get("t", np.inf), file.box["t"][1]))
        return time.at(np.array([moment]), smooth=True)

    def scope(rule: Callable[[Mesh], Rule]) -> Scope:
        return level.scope(lambda mesh: when(mesh) if mesh.axes == "t" else rule(mesh))

    def in_space(smooth: bool) -> tuple[Array, Array, float]:
        """At each time; the values that it was taken from; and the size of the place."""
        if how == "value":
            # The slope of a single cell jumps from level to level.
            values = _scalar(scope(lambda m: m.at(np.array([point[a] for a in m.axes]), smooth or derived)), wanted)
            everywhere = scope(lambda mesh: mesh.nodes) if file.space else level.nodes
            return values[:, 0], _scalar(everywhere, wanted), 1
        if wanted.place:
            parts = [(each, each.select(wanted.place)[0]) for each in level.boundaries(when, smooth or derived)]
        else:
            parts = [(scope(lambda m: m.nodes if how in ("max", "min") else m.inside(smooth)), np.ones(1, bool))]
        columns, weights = [], []
        for part, chosen in parts:
            values = _scalar(part, wanted)
            keep = np.broadcast_to(chosen, values.size)[: values.shape[1]]
            first = part.sample.rules[0].weights[0] if file.times is not None else 1
            columns.append(values[:, keep])
            weights.append(part.sample.weights[: values.shape[1]][keep] / first)
        values, weight = np.concatenate(columns, 1), np.concatenate(weights)
        if wanted.place and not len(weight):
            raise nowhere(wanted.place, level)
        if how in ("mean", "integral"):
            return values @ weight / (weight.sum() if how == "mean" else 1), values, weight.sum() ** (how == "integral")
        pick, near = getattr(np, how), values
        if smooth and not wanted.place:
            meshes = [mesh for mesh in file.meshes if mesh.axes != "t"]
            best = np.unravel_index(getattr(np, f"arg{how}")(pick(values, axis=0)), [len(m.points) for m in meshes])
            near = _scalar(scope(lambda mesh: mesh.around(int(best[meshes.index(mesh)]))), wanted)
        return pick(np.c_[values, near], axis=1), values, 1

    def in_time(series: Array, smooth: bool) -> float:
        time = file.meshes[0]
        if over_time in ("max", "min"):
            rule = time.around(int(getattr(np, f"arg{over_time}")(series))) if smooth else time.nodes
            return float(getattr(np, over_time)(rule.matrices[None] @ series))
        if over_time:
            rule = time.inside(smooth)
            return float(rule.weights @ (rule.matrices[None] @ series) / rule.weights.sum() ** (over_time == "mean"))
        return float(series[0])

    (series, values, extent), factor = in_space(False), abs(output.times)
    value, smoother = in_time(series, False), in_time(in_space(True)[0], True)
    extent *= level.extent("t") ** (over_time == "integral")
    finite = np.r_[values[np.isfinite(values)], value / extent]
    if wanted.place and "n" not in names_in(wanted.formula):
        inner = _scalar(scope(lambda mesh: mesh.nodes), wanted)
        finite = np.r_[finite, inner[np.isfinite(inner)]]
    peak = float(np.abs(finite).max())
    variation = peak if derived else min(float(np.ptp(finite)), peak)
    return Measured(value * output.times, peak * extent * factor, variation * extent * factor, smoother * output.times)
