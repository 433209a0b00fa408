"""How the polycrystal is deformed, how far, and how often."""

import math
import re
from collections.abc import Mapping
from typing import Any

from simwright.domains.plasticity.problems.sentences.crystal import RATE
from simwright.toolkit import measures as a
from simwright.toolkit.clauses import Remainder

COUNT = r"(?<![\d.])(\d+|one)"
_MODES = {
    "plane_strain": (
        r"plane[ -]strain(?: compression| rolling)?|channel[ -]die(?: compression)?|roll(?:ing|ed|s)?(?! direction)"
    ),
    "shear": r"(?:simple )?shear(?:ed|ing)?",
    "compression": r"compress(?:ions?|ive|ed|ing)?|squeez\w+|squash\w*|upset\w*",
    "tension": r"tensi(?:on|le)|pull(?:ed|ing)?|stretch(?:ed|ing)?",
}
_PERCENT = r" ?(?:%|per ?cent)"
_AMOUNT = rf"{a.NUMBER}(?:{_PERCENT})?"
_AMOUNTS = rf"((?:{_AMOUNT}(?:,? and |, ))*{_AMOUNT})(?![\d.]*\d| ?(?:%|[a-z]*Pa))"
_STRAIN = (
    r"(?:(?:true|log(?:arithmic)?|engineering|nominal|total|equivalent|axial|final|¦+) )*(?:strains?|ε|epsilon|gamma|γ)"
)
_REDUCTION = r"(?:(?:thickness|height) )?(?:reduction|elongation)s?(?: in (?:thickness|height))?"


def count_of(text: str) -> int:
    return int(text) if text.isdigit() else 1


def _fractions(text: str) -> list[float]:
    """A percent sign at the end of a list holds for all of it."""
    found, scale = [], 1.0
    for match in reversed(list(re.finditer(rf"({a.NUMBER})({_PERCENT})?", text, re.I))):
        scale = 0.01 if match[2] else scale
        found.append(float(f"{a.number(match[1]) * scale:.10g}"))
    return found[::-1]


def read_measured_peaks(request: Remainder) -> None:
    """ "The experiment has 7.3 MRD after pass 1 and 4.6 after pass 5"."""
    where = rf"(?:after|at|in|for) (?:pass {COUNT}|{COUNT} pass(?:es)?|the (first))(?: pass)?"
    if request.says(r"experiment\w*|measured") and (found := request.take(rf"({a.NUMBER})(?: ?mrd)? {where}")):
        request.state("measured_peaks", {1 if m[4] else count_of(m[2] or m[3]): a.number(m[1]) for m in found})
        request.take(r"from|falls?|falling|drops?|dropping|rises?|goes|weakens?|decreas\w+|increas\w+")


def _velocity_gradient(request: Remainder) -> bool:
    name, number = r"(?:velocity gradient(?: L)?|(?-i:L))", rf"(?:{a.NUMBER}|x)"
    row, unit = rf"\[? ?{number},? {number},? {number} ?\]?", r"(?: ?(?:/ ?s|1/s|s\^?-1|per second))?"
    for match in request.take(rf"{name}{a.IS}(?:diag ?\(? ?({row})\)?|\[? ?((?:{row}[,; ]*){{3}})\]?){unit}"):
        values: list[Any] = [
            each if each == "x" else a.number(each) for each in re.findall(number, match[1] or match[2])
        ]
        rows = [
            [values[i] if i == j else 0 for j in range(3)] if match[1] else values[3 * i : 3 * i + 3] for i in range(3)
        ]
        request.state("velocity_gradient", rows)
    return "velocity_gradient" in request.clauses.values


def _reversal(request: Remainder) -> None:
    for match in request.take(
        rf"(?:between )?(?:±|\+/?-) ?({_AMOUNT})(?: strain)?|(?:strain )?amplitude{a.IS}({_AMOUNT})"
    ):
        [amplitude], cycles = _fractions(match[1] or match[2]), request.take(rf"{COUNT} (?:full )?cycles?")
        request.state("strain", amplitude)
        request.state("then_to", [-amplitude, amplitude] * min(count_of(cycles[0][1]) if cycles else 1, 101))
        request.take(r"tension[ -/]compression|cycl(?:e|ic|ically|ing)|(?:fully )?reversed|hysteresis|loops?")
    back = (
        r"(?:and )?(?:then )?(?:revers\w+(?: the load(?:ing)?)?|(?:go |pull |push |compress )?back|then "
        r"(?:compress|pull|unload)\w*)(?: it)?(?: back)?"
    )
    if turns := request.take(rf"{back} to (?:a strain of )?({_AMOUNT}|zero)(?: strain)?"):
        request.state("then_to", [0.0 if match[1].lower() == "zero" else _fractions(match[1])[0] for match in turns])
        request.take(r"load reversal|bauschinger(?: effect)?")


def _strain(request: Remainder, modes: list[str]) -> None:
    shortens = bool(modes) and modes[0] in ("compression", "plane_strain")
    shapes = (
        (
            rf"{_AMOUNTS} (?:{_STRAIN}|{_REDUCTION})(?! rate|{a.IS}[\d.])|(?:{_STRAIN}|{_REDUCTION})"
            rf"(?: per pass)?{a.IS}{_AMOUNTS}"
        ),
        rf"(?:to|by) {_AMOUNTS}",
        rf"({a.NUMBER}{_PERCENT})",
        r"(?<![\d.])(0?\.\d+)(?![\d.]*\d)" if request.clauses.study else "(?!)",
    )
    for shape in shapes if "strain" not in request.clauses.values else ():
        for match in request.take(shape):
            values = [abs(value) for value in _fractions(next(filter(None, match.groups())))]
            is_relative = bool(re.search(r"engineering|nominal|reduction|elongation", match[0], re.I))
            is_relative = is_relative or (
                match[0].lower().startswith("by") and "%" in match[0] and "shear" not in modes
            )
            if is_relative and (len(modes) > 1 or (shortens and max(values) >= 1)):
                request.ask("strain", f"I cannot turn '{match[0]}' into one true strain. What should that be?")
            elif is_relative:
                values = [round(-math.log1p(-value) if shortens else math.log1p(value), 6) for value in values]
                request.note(
                    f"'{match[0]}' is a change of length, and so a true strain of"
                    f" {', '.join(f'{v:.4g}' for v in values)}."
                )
            request.state("strain", *values)
        if "strain" in request.clauses.values:
            return


def read_loading(request: Remainder, earlier: Mapping[str, list[Any]] | None) -> None:
    for match in request.take(
        rf"{COUNT}[ -](?:(?:cold|rolling|successive|consecutive|sequential|equal|identical)[ -])*pass(?:es)?"
    ):
        request.clauses.study = {"kind": "repeat", "passes": count_of(match[1])}
    if request.says("schedule|passes") and not request.clauses.study:
        for match in list(request.find(rf"({_AMOUNT})(?:, (?:and )?\1)+(?![\d.])"))[:1]:
            request.clauses.study = {"kind": "repeat", "passes": match[0].count(",") + 1}
            request.use(match.start(), match.end() - len(match[1]))
    if request.take(r"multi[ -]?pass") and not request.clauses.study:
        request.ask("request", "How many passes?")
    if request.clauses.study:
        request.take(r"(?:per|each|a|in each) pass|each|only|repeat\w*|reset\w*|afresh")
    is_general = _velocity_gradient(request)
    for match in request.take(
        rf"(?:strain[ -]rates?{a.IS})?{RATE}(?: strain[ -]rates?)?|strain[ -]rates?{a.IS}({a.PLAINS})"
    ):
        request.state(
            "strain_rate", *(f"{abs(a.number(each)):g} 1/s" for each in re.findall(a.NUMBER, match[1] or match[2]))
        )
    for match in request.take(rf"(?:for|over|in) ({a.TIME.one})"):
        request.state("duration", *a.TIME.values(match[1]))
    _reversal(request)
    for match in request.take(
        r"(?:along|in) (?:the )?([xyz])(?:[ -](?:axis|direction))?|(?:rd|rolling direction)(?: =| is| along) ?([xy])"
    ):
        request.state("direction", (match[1] or match[2]).lower())
    for match in request.take(r"(?:along|in) (?:the )?(rolling|transverse|normal) direction|along (?-i:([RTN])D)"):
        request.state("direction", "xyz"["rtn".index((match[1] or match[2])[0].lower())])
    found = sorted((match.start(), name) for name, words in _MODES.items() for match in request.take(words))
    modes = list(dict.fromkeys(name for _, name in found))
    if not modes and request.says("rolling|reduction"):
        modes = ["plane_strain" if request.says("rolling|passes") else "compression"]
    if "plane_strain" in modes and "compression" in modes and not request.says("uniaxial|compare"):
        modes.remove("compression")
    if modes and not is_general:
        request.state("loading", *modes)
    _strain(request, modes or list((earlier or {}).get("loading", [])))
    study, strains = request.clauses.study, request.clauses.values.get("strain")
    if (
        study
        and strains
        and request.says(r"total|overall|in all|cumulative|altogether")
        and not request.says("per pass|each pass,|a pass")
    ):
        request.clauses.values["strain"] = [round(strain / study["passes"], 6) for strain in strains]
        request.note("The total strain is shared equally among the passes.")
    elif study and strains and not request.says("per pass|each|a pass|passes of|every"):
        request.note("The strain is taken as that of each pass.")
