"""A model as Analyst. It may use only the numbers that code has found."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from simwright.agents import digest
from simwright.agents.models.client import ModelFailed, Models, Objection
from simwright.core.campaign import Campaign

RULES = """Use only numbers that stand in the results, in their own units; you may round them, but compute no new \
ones. Do not call a result verified unless its verdict is."""
_INSTRUCTIONS = (
    f"Explain to a scientist, in one or two plain paragraphs, what these results say about the request. {RULES}"
)
_NUMBER = re.compile(
    r"(?<![\w.^])([-−]?(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+)?(?:[eE][-+]?\d+)?)(?!\d|[Dd]\b)"
    r"(?:\s*[x×*·]\s*10\^?\(?([-−]?\d+|[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)\)?)?(?:\s*([^\s,;:()]+))?"
)
_PLAIN = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")
_PREFIXED = re.compile(r"[pnµμumckMG]?(m|s|Pa|N|W|J|eV|Hz|K)")
_CLAIMS_PASS = re.compile(r"(?i)(?<!not )(?<!not be )(?<!not been )\b(verified|validated)\b")


class Explanation(BaseModel):
    text: str


def _written(text: str) -> Iterator[tuple[str, Decimal, str]]:
    """Each number as typed, its value with its significant digits, and the word after it."""
    for found in _NUMBER.finditer(text):
        if found[1].strip("-−"):
            value = Decimal(found[1].translate(_PLAIN)).scaleb(
                max(-400, min(400, int((found[2] or "0").translate(_PLAIN))))
            )
            yield found[1], value, (found[3] or "").rstrip(".")


def _known(data: Any, unit: str = "") -> Iterator[tuple[float, str]]:
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _known(value, data.get("unit", "") if key in ("value", "error") else "")
    elif isinstance(data, list | tuple):
        yield from (number for item in data for number in _known(item, unit))
    elif isinstance(data, str):
        yield from ((float(value), after) for _, value, after in _written(data))
    elif isinstance(data, int | float) and not isinstance(data, bool):
        yield data, unit


def _micro(unit: str) -> str:
    return re.sub("^[µμ]", "u", unit)


def check_text(text: str, campaigns: list[Campaign]) -> None:
    """Raises Objection if the text has a number that is no rounding of one in the records, or overstates a verdict."""
    parts = {"request": True, "steps": True, "checks": True, "runs": {"__all__": {"varied", "results"}}}
    known = {number for each in campaigns for number in _known(each.model_dump(include=parts))}  # type: ignore[arg-type]
    known |= {(len(each.runs), "") for each in campaigns}

    def is_known(value: Decimal, unit: str) -> bool:
        # Half of the last digit. "1200" may be a rounding to hundreds, but no rounding moves a number by over 6%.
        slack = min(0.51 * 10.0 ** int(value.normalize().as_tuple().exponent), 0.06 * abs(float(value)))
        slack = min(slack, 0.51 * 10.0**exponent) if (exponent := int(value.as_tuple().exponent)) < 0 else slack
        # A negative result may be said by its size, as in "sinks by 2 mm", but not the other way round.
        sizes = (
            n if value < 0 else abs(n)
            for n, its in known
            if not _PREFIXED.fullmatch(unit) or _micro(its) == _micro(unit)
        )
        return any(abs(float(value) - size) <= slack for size in sizes)

    if unknown := [f"{typed} {unit}".strip() for typed, value, unit in _written(text) if not is_known(value, unit)]:
        raise Objection(f"These are not among the results: {', '.join(unknown[:10])}. {RULES}")
    if _CLAIMS_PASS.search(text) and any(each.verdict != "verified" for each in campaigns):
        raise Objection(f"The results are not verified. {RULES}")


def explain(models: Models, campaign: Campaign) -> str | None:
    summary = json.dumps(digest.summary(campaign), ensure_ascii=False)
    try:
        return models.ask(
            "analyst", _INSTRUCTIONS, summary, Explanation, lambda reply: check_text(reply.text, [campaign])
        ).text
    except ModelFailed:
        return None
