"""One look for every figure. Nothing here touches pyplot or Matplotlib's global settings."""

from collections.abc import Mapping, Sequence
from math import log10
from typing import Any

from matplotlib import colormaps
from matplotlib.figure import Figure

INK, FAINT = "#22272e", "#8a929c"
_DISTINCT = ["#0072b2", "#009e73", "#e69f00", "#d55e00", "#cc79a7", "#56b4e9", "#6f4e9c", "#555555"]
WIDTH = 9.0


def colours(count: int) -> list[Any]:
    """Safe for colour-blind readers; a gradient where there are too many curves to tell apart."""
    return _DISTINCT[:count] if count <= len(_DISTINCT) else [colormaps["viridis"](i / count) for i in range(count)]


def canvas(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), dpi=120)


def charts(*labels: tuple[str, str]) -> tuple[Figure, list[Any]]:
    """Charts side by side, one for each pair of axis labels. Fixed margins spare Matplotlib a second drawing pass."""
    figure = canvas(3.4)
    left, right = (0.085, 0.985) if len(labels) > 1 else (0.2, 0.8)
    margins = {"left": left, "right": right, "bottom": 0.16, "top": 0.96, "wspace": 0.27}
    axes = list(figure.subplots(1, len(labels), squeeze=False, gridspec_kw=margins)[0])
    for chart, (x, y) in zip(axes, labels, strict=True):
        chart.set_xlabel(x, color=INK)
        chart.set_ylabel(y, color=INK)
        chart.spines[["top", "right"]].set_visible(False)
        chart.spines[["left", "bottom"]].set_color(FAINT)
        chart.tick_params(color=FAINT, labelcolor=INK, labelsize=9)
        chart.locator_params(nbins=5)
    return figure, axes


def legend(chart: Any) -> None:
    if 0 < len(chart.get_legend_handles_labels()[0]) <= 12:
        for text in chart.legend(frameon=False, fontsize=8.5).get_texts():
            text.set_parse_math(False)


def convergence_chart(
    curves: Mapping[str, tuple[Sequence[float], Sequence[float]]], across: str, logarithmic: bool = True
) -> Figure | None:
    """Relative errors against effort. The logarithms are taken here, which spares Matplotlib's slow typesetting."""
    figure, (chart,) = charts((f"log₁₀ of the {across}" if logarithmic else across, "log₁₀ of the relative error"))
    shown = list(curves.items())[:8]
    for (name, (effort, errors)), colour in zip(shown, colours(len(shown)), strict=True):
        points = [(log10(x) if logarithmic else x, log10(y)) for x, y in zip(effort, errors, strict=True) if y > 0]
        if points:
            chart.plot(*zip(*points, strict=True), "o-", color=colour, markersize=4, label=name.replace("_", " "))
    legend(chart)
    return figure if chart.lines else None
