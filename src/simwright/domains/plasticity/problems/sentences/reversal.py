"""The strains that follow the first. In a plan they are positive in the sense of the first loading."""

import re
from collections.abc import Mapping
from typing import Any

from simwright.domains.plasticity.problems.sentences.amounts import AMOUNT, MODE, MODES, fractions
from simwright.toolkit.clauses import Remainder

_THEN = r"then|followed by|after (?:that|which)|afterwards|subsequently"
_BACK = r"revers\w+|back|unload\w*"
_VERB = rf"{MODE}|push\w*|{_BACK}|(?:re)?load(?:ed|ing)?|go(?:es|ing)?|return\w*|continu\w+|strain(?:ed)?"
_FILLER = r"it|them|the|an?|in|into|under|again|on|up|down|further|uniaxial(?:ly)?|apply"
_TURN = (
    rf"(?:{_THEN}|{_BACK}|(?:{MODE}|push|go)(?= (?:it )?back)),?(?: (?:{_VERB}|{_FILLER}))* to "
    rf"(?:an? )?(?:(?:true |{MODE} )*strain (?:of )?)?(?P<to>{AMOUNT}|zero)(?![\d.]*\d| ?(?:%|[a-z]*Pa|stress|load))"
    rf"(?: (?:true )?strain)?(?: (?:in )?{MODE}(?: strain)?)?"
)
_UNIAXIAL = {"tension": 1, "compression": -1}


def take_turns(request: Remainder, is_follow_up: bool) -> list[re.Match[str]]:
    """Each "then … to X". Any other loading after a "then" is asked about, or it would become a sweep."""

    def follows_a_load(match: re.Match[str]) -> bool:
        before = request.text[: match.start()]
        return is_follow_up or bool(re.search(rf"\b{MODE}\b|\bto {AMOUNT}|\d ?%|strain of", before, re.I))

    turns = []
    for match in filter(follows_a_load, list(request.find(_TURN))):
        request.use(*match.span())
        turns.append(match)
    gap = rf"(?: (?:{_VERB}|{_FILLER}|by|with|to|of|true|{AMOUNT}|¦+))*?"
    for match in filter(follows_a_load, list(request.find(rf"(?:{_THEN}),?{gap} (?:{MODE}|push\w*|revers\w+)"))):
        request.use(*match.span())
        _ask(request, match)
    if turns:
        request.take(r"load reversal|bauschinger(?: effect)?")
    return turns


def _ask(request: Remainder, turn: re.Match[str]) -> None:
    request.ask(
        "then_to",
        f"I cannot tell what strain '{request.text[slice(*turn.span())]}' ends at. A run can go back and forth in one"
        " kind of loading, for example: 'tension to 2%, then to 1% in compression'.",
    )


def _target(turn: re.Match[str], loading: str, is_signed: bool, last: float) -> float | None:
    """None where it is in doubt. `is_signed` says that the first strain was written with a minus."""

    def says(words: str) -> bool:
        return re.search(rf"\b(?:{words})\b", turn[0], re.I) is not None

    named = [name for name, words in MODES.items() if says(words)] + ["compression"] * says(r"push\w*")
    if set(named) - (set(_UNIAXIAL) if loading in _UNIAXIAL else {loading}) or len(set(named)) > 1:
        return None
    value = 0.0 if turn["to"].lower() == "zero" else fractions(turn["to"])[0]
    if not value:  # to unload to zero is more often said of the stress
        return None if says(r"unload\w*") and not says("strain") else 0.0
    sense, has_sign = _UNIAXIAL.get(loading, 1), turn["to"][0] in "+-"
    if named and loading in _UNIAXIAL and not has_sign:
        target = value * sense * _UNIAXIAL[named[0]]
        # "Compress back to 1%" may stop short of zero, or pass it.
        is_short = says("back") and value < abs(last) and not re.search(MODE, turn.string[turn.end("to") : turn.end()])
        return None if is_short else target
    if is_signed or sense > 0 or turn["to"][0] == "+":
        target = value * (sense if loading in _UNIAXIAL else -1 if is_signed else 1)
    elif named == ["compression"] and value < 0:
        target = -value
    elif value < 0 and (named or not says(_BACK)) and -value != last:
        return None  # after "compress to 2%", -3% may lie on either side
    else:
        target = value
    return None if says(r"revers\w+") and not has_sign and target * last > 0 else target


def read_turns(
    request: Remainder, turns: list[re.Match[str]], is_signed: bool, earlier: Mapping[str, list[Any]]
) -> None:
    stated = request.clauses.values
    values = dict(earlier) | stated
    goes_on = "strain" not in stated and re.match(_THEN, turns[0][0], re.I)
    before = earlier.get("then_to", [[]])[0] if goes_on else []
    paths = []
    for loading in values.get("loading", ["tension"]):
        path = [max(values.get("strain", [0])), *before]
        for turn in turns:
            target = _target(turn, loading, is_signed, path[-1])
            if target is None or target == path[-1] or not path[0]:
                return _ask(request, turn)
            path.append(target)
        paths.append(path[1:])
    if any(path != paths[0] for path in paths):
        return _ask(request, turns[0])
    return request.state("then_to", paths[0])
