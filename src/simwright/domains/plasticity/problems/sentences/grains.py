"""The grains, their texture, and the model that joins them."""

import math
import re
from typing import Any

from simwright.toolkit import measures as a
from simwright.toolkit.clauses import Remainder

DEGREES = r" ?(?:°|deg(?:rees?)?)"
_INDICES = r"[\[<({]?((?:-?\d ?){2,3}-?\d)[\]>)}]?"
_LIST = r"(?:,? (?:and|or|vs\.?|versus) (?:an? )?|, ?|/)"
FIBRES = (
    rf"(?:{_INDICES}{_LIST})*{_INDICES}[ -]?fib(?:re|er)s?(?: textures?)?|basal (?:fib(?:re|er)(?: texture)?|textured)"
    r"|(?:(?<=initial )|(?<=starting )|(?<=with a )|(?<=strong ))basal (?:texture)"
)
RANDOM = r"(?:initially )?random(?:ly)?(?:[ -](?:oriented|textured|initial|starting))?|untextured|texture[ -]free"
SPREAD = r"(?:angular )?(?:spreads?|scatter)"
_MODELS = {
    "taylor": r"(?:full[ -]constraints? )?taylor(?:['’]s|[ -]type)?(?: model| homogeni[sz]ation)?|iso-?strain",
    "fe": r"(?:full[ -]field )?(?:cp-?)?(?:fe[ma]|(?-i:FE)|finite[ -]elements?)(?: model| method)?|cpfe",
    "fft": r"(?:full[ -]field )?(?:cp-?)?(?:fft|spectral)(?: solver| model| method)?|full[ -]field",
}
_ANGLES = rf"(?:bunge |euler )+angles{a.IS}\(?({a.NUMBER})°?, ?({a.NUMBER})°?, ?({a.NUMBER})°?\)?(?:{DEGREES})?"


def axis_of(name: str) -> str:
    """x, y or z, for those and for RD, TD and ND, short or spelt out."""
    return "xyzxyz"["xyzrtn".index(name[0].lower())]


def textures_in(request: Remainder) -> list[str]:
    found = [(match.start(), "random") for match in request.take(RANDOM)]
    for match in request.take(FIBRES):
        indices = re.findall(_INDICES, match[0]) or ["0001"]
        found += [(match.start(), f"fibre_{each.replace(' ', '')}") for each in indices]
    components = r"rotated[ -]cube|cube|goss|brass|copper|(?-i:S)"
    for match in request.take(
        rf"(?:(?:{components}){_LIST})*(?:{components})[ -](?:textured?s?|components?|orient(?:ed|ation))(?! evol)"
    ):
        # "Copper texture" is more often the metal's texture than the component of that name.
        lead = request.text[: match.start()]
        is_sought = re.search(r"(?i)\b(choose|find|infer|identify|recover|pick|which|what)( \w+){0,2} $", lead)
        if re.fullmatch(r"(?i)(copper|brass) textures?", match[0]) and (
            is_sought or not re.search(r"(?i)\b(an?|initial) $", lead)
        ):
            request.left = request.left[: match.start()] + match[0] + request.left[match.end() :]
            request.clauses.spans.pop()
        else:
            found += [
                (match.start(), re.sub("[ -]", "_", name.lower()))
                for name in re.findall(rf"\b(?:{components})\b", match[0], re.I)
            ]
    return list(dict.fromkeys(name for _, name in sorted(found, key=lambda each: each[0])))


def _angles(text: str) -> list[str]:
    return [f"{a.number(each):g} degree" for each in re.findall(a.NUMBER, text)]


def read_texture(request: Remainder) -> None:
    angles = rf"({a.NUMBER}(?:(?:{DEGREES})?(?:,? and |, ){a.NUMBER})*)"
    for field, words in (("half_width", r"(?:kernel )?half[ -]?width|kernel(?: width)?|smoothing"), ("spread", SPREAD)):
        for match in request.take(rf"{angles}-?{DEGREES}[ -](?:of )?(?:{words})|(?:{words}){a.IS}{angles}{DEGREES}"):
            request.state(field, *_angles(match[1] or match[2]))
    for match in request.take(
        r"(?<=fibre) (?:texture |axis )?(?:along|parallel to) (?:the )?([xyz]|[rtn]d)(?:[ -]axis)?"
    ):
        request.state("fibre_axis", axis_of(match[1]))
    for match in request.take(_ANGLES):
        request.state("euler_angles", [f"{a.number(each):g} degree" for each in match.groups()])
    if names := textures_in(request):
        request.state("texture", *names)
    if request.take(r"(?:single|mono)[ -]?crystals?"):
        request.state("grains", 1)
        direction = r"[\[<]((?:-?\d ?){2,3}-?\d)[\]>]"
        if found := request.take(rf"(?:(?:along|parallel to|in the) )?{direction}(?: direction|[ -]oriented)?"):
            request.state("texture", *(f"fibre_{match[1].replace(' ', '')}" for match in found))
        elif not request.clauses.values.keys() & {"texture", "euler_angles"}:
            request.ask("texture", "How is the crystal oriented? For example: 'single crystal along [111]'.")


def _whole(text: str) -> list[int]:
    return [int(a.number(each)) for each in re.findall(a.NUMBER, text)]


def read_grains(request: Remainder) -> None:
    count = r"(?:\d{1,3}(?:,\d{3})+|\d+)"
    counts = rf"(?<![\d.])((?:{count}(?:,? and |, ))*{count})"
    noun = r"(?: (?:voxels?|grid|mesh|elements?|cells?|points|resolution))*"
    models = sorted((match.start(), name) for name, words in _MODELS.items() for match in request.take(words))
    if models:
        request.state("model", *dict.fromkeys(name for _, name in models))
    grids: list[Any] = []
    for match in request.take(rf"(\d+) ?[x×] ?(\d+) ?[x×] ?(\d+){noun}|(\d+) ?(?:\^3|³|cubed){noun}"):
        grids.append(int(match[4]) if match[4] else [int(each) for each in match.groups()[:3]])
    if grids and request.take(r"(?:one|1|a) grain (?:per|in each|for each) (?:cell|voxel|element)"):
        request.state("grains", *(grid**3 if isinstance(grid, int) else math.prod(grid) for grid in grids))
    if grids:
        request.take("voxels?|grid|mesh|elements?|convergence")
        if (
            [name for _, name in models] != ["taylor"] and not request.says("passes")
        ) or "grains" not in request.clauses.values:
            request.state("grid", *grids)
    for match in request.take(
        rf"{counts}[ -](?:¦+ |initial(?:ly)? )*(?:grains?|orientations|crystals)|(?:number of grains|grains){a.IS}"
        rf"(?<=[=:] ){counts}"
    ):
        request.state("grains", *_whole(match[1] or match[2]))
    if request.says("grains") and (tried := request.take(rf"try {counts}")):
        request.clauses.values["grains"] = _whole(tried[0][1])
    for match in request.take(rf"seeds?{a.IS}{counts}"):
        request.state("seed", *_whole(match[1]))
    for match in request.take(rf"(?:log-?normal )?(?:grain[ -])?size spread{a.IS}({a.PLAIN})"):
        request.state("size_spread", a.number(match[1]))
    for match in request.take(
        rf"(?:elongated )?(?:with )?(?:an )?aspect(?: ratio)?{a.IS}({a.NUMBER}):({a.NUMBER}):({a.NUMBER})"
    ):
        request.state("aspect", [a.number(each) for each in match.groups()])
    for name, words in (
        ("clamped", r"(?:one (?:face|end) )?clamp(?:ed|ing)(?: (?:at )?(?:one )?(?:face|end|grips?))?"),
        ("rollers", "rollers?"),
    ):
        if request.take(words):
            request.state("grips", name)
