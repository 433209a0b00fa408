"""The history of a search, its intervals, and the fit to a study's own curve."""

from typing import Any

import numpy as np

from simwright.core.problem import Figure
from simwright.studies.calibrate.conclusion import Record, intervals
from simwright.studies.calibrate.objective import Curve, converted
from simwright.toolkit.figures import FAINT, INK, canvas, charts, colours, legend


def _titled(name: str, unit: str) -> str:
    return name.replace("_", " ") + f" ({unit.replace('degC', '°C')})" * bool(unit)


def history(record: Record) -> Figure:
    shown = [(number, trial) for number, trial in enumerate(record.trials, 1) if not trial.failed]
    figure, (chart,) = charts(("trial", _titled("RMSE", shown[0][1].misfit.unit)))
    floor = 1e-6 * max(trial.rmse for _, trial in shown) or 1e-12
    branches = record.space.branches
    for branch, colour in zip(branches, colours(len(branches)), strict=True):
        if mine := [(number, max(trial.rmse, floor)) for number, trial in shown if trial.branch is branch]:
            chart.plot(*zip(*mine, strict=True), "o", color=colour, markersize=3.5, label=branch.label or "trial")
    numbers, scores = zip(*((n, max(trial.rmse, floor)) for n, trial in shown if not trial.is_replicate), strict=True)
    chart.step(numbers, np.minimum.accumulate(scores), where="post", color=INK, linewidth=1, label="best so far")
    if failed := [number for number, trial in enumerate(record.trials, 1) if trial.failed]:
        chart.plot(failed, [max(scores)] * len(failed), "x", color=FAINT, markersize=4, label="failed")
    chart.axvspan(record.searched + 0.5, len(record.trials) + 0.5, color=FAINT, alpha=0.15, linewidth=0)
    chart.set_yscale("log")
    chart.yaxis.set_major_formatter("{x:g}")
    chart.yaxis.set_minor_formatter("{x:g}" if max(scores) < 12 * min(scores) else "")
    chart.tick_params(which="minor", color=FAINT, labelcolor=INK, labelsize=9)
    legend(chart)
    chart.get_legend().set(loc="upper left", bbox_to_anchor=(1, 1))
    caption = "The misfit of each trial. Those on grey came after the search, to find what else fits as well."
    return Figure("history", caption, figure)


def ranges(record: Record) -> list[Figure]:
    assert record.assessment
    candidates = record.assessment.candidates[:6]
    rows = [(c.best.branch.label, each) for c in candidates for each in intervals(record.space, [c])][:24]
    if not rows:
        return []
    doubted = {each.parameter for each in intervals(record.space, record.assessment.candidates) if each.doubt}
    figure = canvas(0.3 + 0.55 * len(rows))
    chart = figure.add_axes((0.02, 0.02, 0.96, 0.96), xlim=(-0.6, 1.2), ylim=(len(rows) - 0.5, -0.7))
    chart.set_axis_off()
    text: dict[str, Any] = {"fontsize": 9, "color": INK, "va": "center", "parse_math": False}
    for row, (label, each) in enumerate(rows):
        parameter, is_doubted = each.parameter, each.parameter in doubted
        chart.plot([0, 1], [row, row], "|-", color=FAINT, linewidth=1)
        colour = colours(3)[2 * is_doubted]
        chart.plot([each.low, each.high], [row, row], color=colour, linewidth=8, solid_capstyle="butt")
        chart.plot([each.best or 0], [row], "o", color=colour, markeredgecolor=INK, markersize=5)
        chart.text(-0.6, row, f"{label}{label and ': '}{_titled(parameter.name, parameter.unit)}"[:44], **text)
        chart.text(-0.02, row, f"{parameter.low:g}", ha="right", **text)
        chart.text(1.02, row, f"{parameter.high:g}" + " (log)" * parameter.is_logarithmic, **text)
        middle = min(max((each.low + each.high) / 2, 0.15), 0.85)
        chart.text(middle, row - 0.33, f"{each}" + ", not determined" * is_doubted, ha="center", **text)
    caption = "Each parameter between its bounds: the best value, and the 95% interval of those that fit as well."
    return [Figure("intervals", caption, figure)]


def overlay(record: Record, curve: Curve) -> Figure:
    assert record.assessment
    misfit = record.assessment.candidates[0].best.misfit
    unit = curve.y.unit or misfit.unit
    zero, one = converted([0, 1], unit, misfit.unit, "")
    computed = (np.array(misfit.computed) - zero) / (one - zero)
    across = _titled(curve.x.name or curve.names[0], curve.x.unit)
    along = _titled(curve.y.name or curve.names[1], unit)
    figure, (both, rest) = charts((across, along), (across, _titled("fitted less measured", unit)))
    both.plot(curve.x.values, curve.y.values, "o", color=INK, markersize=3.5, markerfacecolor="none", label="measured")
    both.plot(curve.x.values, computed, color=colours(1)[0], label="fitted")
    rest.axhline(0, color=FAINT, linewidth=1)
    rest.plot(curve.x.values, computed - curve.y.values, "o", color=colours(1)[0], markersize=3.5)
    for chart in (both, rest):
        chart.xaxis.label.set_parse_math(False)
        chart.yaxis.label.set_parse_math(False)
    legend(both)
    return Figure("fit", "The best fit at the measured points, and what it leaves unexplained.", figure)
