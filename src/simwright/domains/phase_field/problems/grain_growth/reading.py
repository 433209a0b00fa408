"""A grain-growth study in plain words. Every number is taken from its results."""

from collections.abc import Sequence

from simwright.core.problem import Series, Solved
from simwright.domains.phase_field.problems.grain_growth.history import time_text
from simwright.toolkit.substances import name_of


def _outcome(point: Solved) -> str:
    results = point.findings.results
    if "final_radius" in results:
        if results["final_grains"].value == 1 and isinstance(times := results["vanishing_times"].value, list) and times:
            return f"the round grain of radius {point.problem.radius:g} nm vanishes after {time_text(times[0])}"
        return f"the round grain shrinks from a radius of {point.problem.radius:g} nm to {results['final_radius']}"
    first, last = results["initial_grains"].value, results["final_grains"].value
    return f"all {first} grains remain" if first == last else f"{last} of {first} grains remain{'s' * (last == 1)}"


def _answer(points: Sequence[Solved], series: Sequence[Series]) -> str:
    problem, results = points[0].problem, points[0].findings.results
    durations = {point.problem.duration for point in points}
    opening = (
        f"After {time_text(problem.duration)}" if len(durations) == 1 and problem.start != "circle" else "In these runs"
    )
    if len(points) == 1:
        opening = opening if problem.start != "circle" else f"In {time_text(problem.duration)}"
        text = f"{opening} at {problem.temperature:g} K, {_outcome(points[0])}."
        if "final_mean_size" in results and results["initial_grains"].value != results["final_grains"].value:
            sizes = [f"{results[name].value:.3g}" for name in ("initial_mean_size", "final_mean_size")]
            text += f" The mean size grows from {float(sizes[0]):g} to {float(sizes[1]):g} nm."
        return text
    by_count = sorted(points, key=lambda point: -int(str(point.findings.results["final_grains"].value)))
    shown = points if len(points) <= 5 else [by_count[0], by_count[-1]]
    opening += "" if len(points) <= 5 else f", at the two extremes of {len(points)} runs"
    text = f"{opening}: {'; '.join(f'{_outcome(point)} ({point.label})' for point in shown)}."
    energies = [each.findings.results["activation_energy"] for each in series if each.findings.results]
    return text + (f" The activation energy is {energies[0]}." if len(energies) == 1 else "")


def explain(points: Sequence[Solved], series: Sequence[Series]) -> list[str]:
    problem = points[0].problem
    materials = " and ".join(dict.fromkeys(name_of(point.problem.material) for point in points))
    paragraphs = [
        _answer(points, series),
        "A curved boundary moves toward its centre of curvature, so small grains with few neighbours shrink and vanish,"
        " and the others take their place. The speed is the curvature times the boundary's mobility and energy.",
    ]
    if rates := [point for point in points if "reduced_mobility" in point.findings.results][:5]:
        measured = [
            f"{p.findings.results['reduced_mobility'].value:.3g} against {p.problem.reduced_mobility:.3g}"
            for p in rates
        ]
        where = [f" ({point.label})" if point.label else "" for point in rates]
        listed = "; ".join(value + place for value, place in zip(measured, where, strict=True))
        paragraphs[1] += f" That product, as measured in the output against the value put in, is in nm²/ns: {listed}."
    for each in [each for each in series if each.findings.results][:1]:
        text = (
            "Temperature changes only the pace, not the path, so the runs pass through the same states at"
            f" different times. Those times give {each.findings.results['activation_energy']}. The model was"
            f" given {problem.migration_energy:g} eV, so this confirms the simulation and is no new measurement"
            " of the material."
        )
        if counted := each.findings.results.get("count_based_activation_energy"):
            text += (
                f" Fitting the slope of 1/N instead gives {counted}, because each run covers another stretch of the"
                " count."
            )
        paragraphs.append(text)
    fewest = min(int(str(point.findings.results["final_grains"].value)) for point in points)
    if fewest < 30 and problem.start != "circle":
        paragraphs.append(
            f"With as few as {fewest} grain{'s' * (fewest != 1)} left, counts and sizes belong to this one"
            " microstructure and its box. For statistics, sweep the seed or start from more grains in a larger"
            " box."
        )
    paragraphs.append(
        "The verdict says that the model was solved correctly. The model is ideal: all boundaries are alike and"
        f" nothing holds them back. In a real sample of {materials}, impurities and particles can slow growth by"
        " orders of magnitude."
    )
    return paragraphs
