"""Gives every part of a request a place in the plan, or asks about it. It knows no problem and no sentence."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from math import prod
from typing import Any

from simwright.agents.planner import ranges
from simwright.agents.planner.english import is_filler
from simwright.agents.planner.groups import Group, Grouper, fits
from simwright.agents.planner.numbers import DEGREES
from simwright.agents.planner.tokens import Token, respell, tokenise
from simwright.core import units
from simwright.core.errors import InputError, Question
from simwright.core.problem import Problem
from simwright.core.vocabulary import Words

LEAVE_OUT = "leave it out"
UNPLACED = "value"
"""The field of a question about an amount that fits no field, or several."""
_SOFTENERS = ("a", "an", "the", "about", "approximately", "roughly", "around", "exactly", "just", "only", "~")


@dataclass
class Reading:
    values: dict[str, list[Any]] = field(default_factory=dict)
    """Written values by field. Several make a sweep."""
    rejected: dict[str, list[Any]] = field(default_factory=dict)
    """Values after "instead of" or "not"."""
    outputs: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    paired: bool = False
    adds: bool = False
    """The request says "also": as a follow-up, it adds to the earlier values."""


@dataclass
class _Mention:
    first: int
    last: int
    values: list[Any]
    axis: int = 0


class Reader:
    def __init__(self, kind: type[Problem], text: str, follow_up: bool = False, asked: Sequence[str] = ()) -> None:
        """`asked` are the fields of the questions that this text answers."""
        self._kind, self._text, self._follow_up = kind, text, follow_up
        self._asked = [name for name in asked if name in kind.model_fields]
        self._tokens = tokenise(kind, text)
        if slips := respell(kind, self._tokens):
            self._text = re.sub(r"\w+", lambda word: slips.get(word[0], word[0]), text)
            self._tokens = tokenise(kind, self._text)
        self._reading = Reading(paired=self._says("pair"), adds=self._says("also"))
        self._reading.notes += [f"'{typed}' is read as '{meant}'." for typed, meant in slips.items()]
        self._mentions: dict[str, list[_Mention]] = defaultdict(list)

    def read(self) -> Reading:
        groups = list(Grouper(self._kind, self._tokens).groups())
        self._modifiers = [group for group in groups if group.fields in (["step"], ["count"])]
        for group in [group for group in groups if group not in self._modifiers]:
            self._place(group)
        for place, token in enumerate(self._tokens):
            self._read_phrase(place, token)
        for name, mentions in self._mentions.items():
            self._merge(name, sorted(mentions, key=lambda mention: mention.first))
        self._audit_counts()
        self._audit()
        return self._reading

    def _says(self, *roles: str) -> bool:
        return any(token.has(*roles) for token in self._tokens)

    def _ask(self, name: str, text: str, *options: str) -> None:
        self._reading.questions.append(Question(field=name, text=text, options=list(options)))

    def _quote(self, group: Group | _Mention, named: bool = False) -> str:
        ends = [self._tokens[group.first], self._tokens[group.last]]
        if named and isinstance(group, Group):
            ends += filter(None, [group.name, group.misfit])
        return self._text[min(token.start for token in ends) : max(token.end for token in ends)]

    def _words(self, name: str) -> Words:
        return self._kind.mark(name, Words) or Words()

    def _lead(self, place: int) -> Token:
        """The word before this place, articles aside."""
        earlier = (token for token in reversed(self._tokens[:place]) if token.text.lower() not in _SOFTENERS)
        return next(earlier, Token("", 0, 0))

    # Amounts

    def _place(self, group: Group) -> None:
        quoted, lead = self._quote(group), self._lead(group.first)
        if quoted.lower() == "one" and not group.fields and not self._asked:
            return
        name = self._field_of(group, lead)
        if name is None:
            return
        named_before = group.name is not None and group.name.end <= self._tokens[group.first].start
        is_range = group.joins in (["to"], [":", ":"]) or (lead.has("between") and group.joins == ["and"])
        excused = name in lead.get("lead") or (lead.has("link") and (named_before or is_range))
        axis = group.name.get("axis")[0] if group.name and group.name.has("axis") else 0
        if lead.has("guard") and not excused and not axis and not (self._follow_up and lead.text.lower() == "to"):
            group.doubt = f"I cannot tell what '{lead.text}' does to it"
        if group.name and named_before and (goal := self._lead(self._tokens.index(group.name))).has("goal"):
            group.doubt = "" if name in goal.get("lead") else f"'{goal.text}' makes it a goal, and I can only set a start"
        following = self._tokens[max(group.last, self._tokens.index(group.name) if group.name else 0) + 1 :][:1]
        if following and following[0].has("outcome") and lead.text.lower() not in ("of", "initial", "starting", "original"):
            group.doubt = f"'{following[0].text}' makes it a goal, and I can only set a start"
        if re.fullmatch(r"\d+,\d\d?\D.*", quoted) and len(group.amounts) == 1:
            self._reading.notes.append(f"The comma in '{quoted}' is taken as a decimal point.")
        try:
            values = self._values(group, name, is_range, lead)
        except InputError as error:
            self._ask(name, f"'{self._quote(group, named=True)}' is unclear: {error}. What should the {_said(name)} be?")
            return
        first = min(group.first, self._tokens.index(group.name)) if group.name else group.first
        last = max(group.last, self._tokens.index(group.name)) if group.name else group.last
        if self._take_negation(first, close=True):
            self._reading.rejected.setdefault(name, []).extend(values)
        elif values:
            self._mentions[name].append(_Mention(first, last, values, axis))

    def _field_of(self, group: Group, lead: Token) -> str | None:
        kind, amount, quoted = self._kind, group.amounts[-1], self._quote(group, named=True)
        if group.misfit:
            names = group.misfit.get("before") or group.misfit.get("after")
            takes = f"takes a value in {kind.unit(names[0])}" if names and kind.unit(names[0]) else "takes no such value"
            text = f"'{quoted}' does not fit: '{group.misfit.text}' {takes}. What did you mean?"
            self._ask(names[0] if names else UNPLACED, text, LEAVE_OUT)
            return None
        names = group.fields or [name for name in self._asked if fits(kind, name, amount)][:1]
        if not names and len(group.amounts) > 1:
            names = self._named_apart(group)
        if not names and amount.unit:
            names = [name for name in kind.model_fields if self._words(name).by_unit and fits(kind, name, amount)]
            if len(amount.values) == 1 and lead.has("lead") and not set(names) & set(lead.get("lead")):
                expected = [name for name in lead.get("lead") if kind.unit(name)]
                if expected and names and self._shares_unit(names[0]):
                    wants = " or ".join(f"a {_said(name)} ({kind.unit(name)})" for name in expected)
                    self._ask(UNPLACED, f"'{lead.text} {quoted}' stands where {wants} belongs. What did you mean?")
                    return None
            if names and self._shares_unit(names[0]) and len(amount.values) == 1:
                names = names if self._stands_alone(group) else []
                self._reading.notes += [f"'{quoted}' has no name, and is taken as the {_said(n)}." for n in names[:1]]
        if not names and not amount.unit and len(amount.values) == 1 and amount.values[0].is_integer():
            # "How many grains are left if we start with 58?"
            spoken = {name for token in self._tokens if not token.used for name in token.get("after") + token.get("output")}
            names = [n for n in lead.get("lead") if not kind.unit(n) and fits(kind, n, amount) and any(n in s for s in spoken)]
        if not names and not amount.unit and len(amount.values) > 1:
            names = [name for name in kind.model_fields if not kind.unit(name) and fits(kind, name, amount)]
            names = names if any(name in token.get("after") for token in self._tokens for name in names) else []
        if len(names) > 1 and amount.unit:
            names = names[:1]
        if len(names) != 1:
            could = [name for name in names or kind.model_fields if kind.unit(name) and fits(kind, name, amount)]
            options = [f"{_said(name)} {self._quote(group)}" for name in could] if amount.unit else []
            options += [f"{amount.values[0]:g} {scale}" for scale in ("K", "°C") if amount.unit == DEGREES]
            how = "Nothing here takes that unit." if amount.unit and not options else "Give it a name and a unit."
            self._ask(UNPLACED, f"I cannot tell what '{quoted}' is. {how}", *options, LEAVE_OUT)
            return None
        return names[0]

    def _named_apart(self, group: Group) -> list[str]:
        """ "Does the width matter? Try 10 and 20 nm": a list belongs to the one name before it that has no value."""
        waiting = {
            name: token
            for token in self._tokens[: group.first]
            if not (token.used or token.has("given", "output"))
            for name in token.get("before")
            if fits(self._kind, name, group.amounts[-1]) and bool(self._kind.unit(name)) == bool(group.unit)
        }
        return list(waiting) if len(waiting) == 1 else []

    def _shares_unit(self, name: str) -> bool:
        return sum(self._kind.unit(other) == self._kind.unit(name) for other in self._kind.model_fields) > 2

    def _stands_alone(self, group: Group) -> bool:
        """Whether no word nearby could be saying what the amount is: ", 500 nm," but not "a grain of 500 nm"."""
        around = [self._lead(group.first), *self._tokens[group.last + 1 : group.last + 2]]
        free = [t for t in around if t.text and not t.used and not t.amount and t.text.lower() not in ("with", "setup", "case")]
        return all(t.has("mark", "and", "lead") or (t.has("choice") and len(t.text) < 9 and t.text[0].isdigit()) for t in free) and (
            around[0].text.lower() != "of"
        )

    def _values(self, group: Group, name: str, is_range: bool, lead: Token) -> list[Any]:
        kind, unit, quoted = self._kind, self._kind.unit(name), self._quote(group)
        if unit and not group.unit:
            # "T = 450" is how a value stands in an input file.
            if not (self._words(name).unit_optional or lead.text == "="):
                raise InputError("it has no unit")
            self._reading.notes.append(f"'{self._quote(group, named=True)}' has no unit, and is taken in {unit}.")
        numbers = [
            tuple(units.convert(value, typed or unit, unit) for value, typed in zip(a.values, a.units, strict=True))
            for a in group.amounts
        ]
        if group.doubt or (not is_range and (doubt := self._list_doubt(group, numbers, lead))):
            raise InputError(group.doubt or doubt)
        if is_range:
            if any(len(number) > 1 for number in numbers):
                raise InputError("a range needs single numbers at its ends")
            numbers = [(value,) for value in self._range(group, name, numbers[0][0], numbers[-1][0], quoted)]
        written = [[kind.write(name, int(x) if x.is_integer() and not unit else x) for x in number] for number in numbers]
        return [items[0] if len(items) == 1 else items for items in written]

    def _list_doubt(self, group: Group, numbers: list[tuple[float, ...]], lead: Token) -> str:
        if len(numbers) == 1:
            return ""
        if "to" in group.joins or ":" in group.joins:
            return "it is neither a list nor a range"
        if group.joins == ["or"] and not self._says("compare", "vary"):
            return "I cannot tell whether to run one of them or all"
        quoted, typed = self._quote(group), [amount.values[0] for amount in group.amounts]
        if len(numbers) == 2 and re.match(r"[\d.]+(,|\s*/\s*|\s+)\d", quoted):
            # A decimal comma, a fraction or a thousands separator would look the same.
            if min(typed) < 100 and (group.unit or group.joins != [","] or typed[1] >= 100):
                return "it could be one number or two"
        if group.joins in ([","], [" "]) and units.spell(group.amounts[0].unit) != units.spell(group.unit):
            return "it could be a list, or one value given twice"
        # "at 450, 20 grains": the first is more likely a value that lost its unit than an item of the list.
        if not group.unit and lead.has("lead") and not set(group.fields) & set(lead.get("lead")):
            if numbers != sorted(numbers) and (numbers != sorted(numbers, reverse=True) or len(numbers) == 2 or lead.text.lower() == "at"):
                return "its first numbers seem to lack a unit"
        return ""

    def _modifier(self, group: Group, what: str, name: str) -> Group | None:
        """Take the nearest step or count that can describe this group."""
        near = [
            other
            for other in self._modifiers
            if other.fields == [what]
            and (other.unit in ("", DEGREES) or units.compatible(other.unit, self._kind.unit(name)))
            and (not other.name or not other.name.has("before") or name in other.name.get("before"))
            and (len(group.amounts) > 1)
            and (other.name and other.name.has("before") or min(abs(other.first - group.last), abs(group.first - other.last)) < 8)
        ]
        found = min(near, key=lambda other: abs(other.first - group.last), default=None)
        if found:
            self._modifiers.remove(found)
        return found

    def _range(self, group: Group, name: str, start: float, end: float, quoted: str) -> list[float]:
        unit = self._kind.unit(name)

        def difference(value: float, typed: str) -> float:
            return units.convert(value, typed or unit, unit) - units.convert(0.0, typed or unit, unit)

        if len(group.amounts) == 3:
            return ranges.stepped(start, end, difference(group.amounts[1].values[0], group.unit))
        if step := self._modifier(group, "step", name):
            return ranges.stepped(start, end, difference(step.amounts[0].values[0], step.unit.strip(DEGREES) and step.unit or group.unit))
        if count := self._modifier(group, "count", name):
            values = ranges.spread(start, end, count.amounts[0].values[0])
            if count.name and count.name.has("step after"):
                self._reading.notes.append(f"'{self._quote(count, named=True)}' is taken as {len(values)} values in all.")
            return values
        if start == 0 and unit and any("to" in token.text.lower() and name in token.get("lead") for token in self._tokens):
            return [end]  # "from 0 to 4000 ns" only says where it ends
        whole = not unit and start.is_integer() and end.is_integer()
        if whole and 0 < end - start < 10:
            return ranges.spread(start, end, end - start + 1)
        count_ = ranges.round_count(start, end)
        series = self._says("vary") or any(
            self._kind.series_results.get(output) == name for token in self._tokens for output in token.get("output")
        )
        if series and start < end:
            self._reading.notes.append(f"The range '{quoted}' has no step, so it gets {count_} evenly spaced values.")
            return [float(round(x)) if whole else x for x in ranges.spread(start, end, count_)]
        text = f"'{quoted}' has no step. Each run keeps one {_said(name)} throughout: which values should I run?"
        self._ask(name, text, f"{_said(name)} {start:g} to {end:g} {unit} in {count_} points", f"{_said(name)} {start:g} and {end:g} {unit}")
        return []

    # Phrases

    def _take_negation(self, place: int, close: bool = False) -> bool:
        """Use up the word that negates the phrase here: "no pinning", "do not use refinement", "adaptivity off"."""
        for token in reversed(self._tokens[max(0, place - (2 if close else 5)) : place]):
            if token.has("not", "instead") and not token.used:
                token.used = True
                return True
            if token.has("or", "and") and "negated" in token.roles:
                return True
            skippable = token.has("filler", "link", "given", "lead") or (token.has("after") and not token.used)
            if not skippable or token.has("mark") or token.amount or token.text in "(:":
                break
        for token in [] if close else self._tokens[place + 1 : place + 5]:
            if token.has("off") and not token.used:
                token.used = True
                return True
            if not (token.has("link", "after") or token.text.lower() in ("turned", "switched")):
                break
        return False

    def _read_phrase(self, place: int, token: Token) -> None:
        if not token.has("choice", "output", "lack", "engine") or (token.used and not token.has("choice")):
            return
        negated, token.used = self._take_negation(place), True
        following = self._tokens[place + 1 : place + 2]
        if negated and following and following[0].has("or"):
            following[0].roles["negated"], following[0].used = [None], True
        for name, value in token.get("choice"):
            options = list(self._words(name).choices)
            if negated and len(options) != 2:
                self._reading.rejected.setdefault(name, []).append(value)
            elif not negated or len(token.get("choice")) == 1:
                value = options[1 - options.index(value)] if negated else value
                self._mentions[name].append(_Mention(place, place, [value]))
        if negated:
            return
        for engine in token.get("engine"):
            self._mentions["engine"].append(_Mention(place, place, [engine]))
        # "activation energy, 0.5 eV" gives a value, and asks for none.
        valued = [m for name in token.get("before") if self._words(name).by_unit for m in self._mentions.get(name, [])]
        if not any(0 < mention.first - place <= 2 for mention in valued):
            self._reading.outputs += token.get("output")[:1]
        for why in token.get("lack")[:1]:
            self._ask("request", f"You ask for '{token.text}', but {why}. Should I run the rest without it?", LEAVE_OUT)

    def _merge(self, name: str, mentions: list[_Mention]) -> None:
        """Several mentions of a field are a list if only "and" or the like stands between them."""
        if any(mention.axis for mention in mentions):
            self._merge_axes(name, sorted(mentions, key=lambda mention: mention.axis))
            return
        values = list(mentions[0].values)
        for left, right in pairwise(mentions):
            between = self._tokens[left.last + 1 : right.first]
            if right.values == left.values or (len(right.values) == 1 and right.values[0] in values):
                continue
            if [t.text for t in between] == ["("] and _same(left.values, right.values):
                continue
            joined = any(t.has("and") or (t.has("or") and self._says("compare")) for t in between)
            listed = len(mentions) > 2 and any(t.text == "," for t in between)
            compared = self._says("compare") and any(t.text.lower() in ("with", "to") for t in between)
            # "450 K at the start and 550 K at the end" is no list.
            others = not all(t.has("and", "or", "again") or t.text in (",", "to") or self._describes(t, name) for t in between)
            if others or not (joined or listed or compared):
                both = f"'{self._quote(left)}' and '{self._quote(right)}'"
                options = [f"{_said(name)} {_typed(m.values)}" for m in (left, right)]
                options.append(f"{_said(name)} {_typed([*left.values, *right.values])}")
                self._ask(name, f"The {_said(name)} is given as {both}, and a run has only one. Which should I run?", *options)
                return
            values += right.values
        paired = self._reading.paired
        self._reading.values[name] = values if paired else [v for i, v in enumerate(values) if v not in values[:i]]

    def _describes(self, token: Token, name: str) -> bool:
        """Whether a word only completes a value of this field: the "box" of "a periodic box and a closed box"."""
        own = name in token.get("before") + token.get("after")
        return own or (bool(self._words(name).choices) and not self._kind.unit(name) and token.has("after") and not token.used)

    def _merge_axes(self, name: str, mentions: list[_Mention]) -> None:
        single = all(len(mention.values) == 1 and not isinstance(mention.values[0], list) for mention in mentions)
        if single and [mention.axis for mention in mentions] == list(range(len(mentions))):
            self._reading.values[name] = [[mention.values[0] for mention in mentions]]
        else:
            self._ask(name, f"The {_said(name)} needs one value for each axis, as in '800 x 400'. What should it be?")

    # What is left over

    def _audit(self) -> None:
        reading = self._reading
        settled = {*reading.values, *(question.field for question in reading.questions)}
        for name, values in reading.rejected.items():
            contradicts = any(value in reading.values.get(name, []) for value in values)
            if contradicts or (name not in settled and not self._follow_up):
                self._ask(name, f"You rule out {_typed(values)}. What should the {_said(name)} be?")
        for unknown, run in groupby(self._tokens, key=lambda token: token.has("unknown")):
            if unknown:
                self._ask_unknown(list(run))
        if self._says("one run") and not self._follow_up:
            for name in [name for name, values in reading.values.items() if len(values) > 1]:
                self._ask(name, f"One run has one {_said(name)}, but you give {_typed(reading.values[name])}. Which is it?")
        for place, token in enumerate(self._tokens):
            if token.has("vary"):
                self._audit_sweep(place, token)
            for needed, text in token.get("vague"):
                if token.used and needed not in settled:
                    self._ask(token.get("before")[0], text)
            if token.used:
                continue
            names = token.get("before")
            harmless = token.has("given", "name", "idle", "lead", "link", "adjective", "choice")
            harmless |= is_filler(token.text)
            if token.has("not", "instead", "off") and not harmless:
                self._ask("request", f"I cannot tell what '{self._excerpt(place)}' rules out.", LEAVE_OUT)
            elif token.has("qualifier") and not token.has("given") and not self._is_quantified(place):
                self._ask(UNPLACED, f"'{self._excerpt(place)}' gives no number. What value should I use?", LEAVE_OUT)
            elif names and not harmless and not settled & {*names, UNPLACED} and not self._means_default(place):
                self._ask(names[0], f"You mention '{token.text}' but give no value for it. What should it be?", LEAVE_OUT)

    def _audit_counts(self) -> None:
        """ "Three runs" or "four temperatures" must be the number of some list's values, or of all combinations."""
        lengths = {name: len(values) for name, values in self._reading.values.items()}
        for group in self._modifiers:
            names = group.name.get("before") if group.name else []
            counts = [lengths.get(name) for name in names] or [*lengths.values(), prod(lengths.values())]
            if group.fields == ["step"] or group.amounts[0].values[0] not in counts:
                text = f"I found no range or list for '{self._quote(group, named=True)}'. Which values should I run?"
                self._ask(names[0] if names else UNPLACED, text)

    def _excerpt(self, place: int) -> str:
        return self._text[self._tokens[place].start : self._tokens[min(place + 2, len(self._tokens) - 1)].end].strip(",.;")

    def _ask_unknown(self, run: list[Token]) -> None:
        quoted, lead = self._text[run[0].start : run[-1].end][:80], self._lead(self._tokens.index(run[0]))
        for name in lead.get("lead"):
            if self._words(name).choices and not self._kind.unit(name) and name not in self._reading.values:
                text = f"I do not know '{quoted}'. If it is the {_said(name)}, name one that I know, or leave it out."
                self._ask(name, text, LEAVE_OUT)
                return
        self._ask("request", f"I do not know what '{quoted}' means for {_said(self._kind.kind)}.", LEAVE_OUT)

    def _clause(self, place: int) -> list[Token]:
        """The tokens around this place, up to the punctuation or "and" on either side."""
        edges = [i for i, t in enumerate(self._tokens) if (t.text in ",.;!?\n" or t.has("and")) and not t.used]
        start = max((i + 1 for i in edges if i < place), default=0)
        return self._tokens[start : min((i for i in edges if i > place), default=None)]

    def _means_default(self, place: int) -> bool:
        ahead = self._tokens[max(0, place - 8) : place + 8]
        return any(token.has("default") for token in ahead)

    def _is_quantified(self, place: int) -> bool:
        """Whether the thing that this word describes has a value: "a larger 2000 nm box", "longer, 8000 ns"."""
        for token in self._tokens[place + 1 : place + 5]:
            if token.amount or token.has("before", "after"):
                stated = any(name in self._reading.values for name in token.get("before") + token.get("after"))
                return bool(token.amount) and not any(t.has("lead") for t in self._tokens[place + 1 : self._tokens.index(token)]) or stated
            if token.has("name", "output"):
                break
        return place > 0 and self._tokens[place - 1].amount is not None and self._tokens[place].has("adjective")

    def _audit_sweep(self, place: int, token: Token) -> None:
        """ "Sweep the temperature" needs temperatures."""
        if self._follow_up and token.text.lower() != "different" and not self._reading.values:
            return
        following = next((t for t in self._tokens[place + 1 : place + 4] if t.has("before", "after", "mark", "output") or t.amount), None)
        names = following.get("before") + following.get("after") if following else []
        lists = [name for name, values in self._reading.values.items() if len(values) > 1]
        lists += [question.field for question in self._reading.questions]
        single = token.text.lower() == "different" and any(name in self._reading.values for name in names)
        if following and (following.text.lower() == "time" or (following.has("output") and not names)):
            return
        if not single and not (set(names) & set(lists) if names else lists or self._follow_up):
            name = names[0] if names else UNPLACED
            self._ask(name, f"'{self._excerpt(place)}' suggests several runs, but gives no values. Which should I run?")


def _said(name: str) -> str:
    return name.replace("_", " ")


def _typed(values: Sequence[Any]) -> str:
    return " and ".join(" x ".join(map(str, v)) if isinstance(v, list) else _said(str(v)) for v in values)


def _same(left: Sequence[Any], right: Sequence[Any]) -> bool:
    """Whether two lists of written quantities agree but for rounding: "450 K (177 °C)"."""
    numbers = [[float(n) for n in re.findall(units.NUMBER, str(side))] for side in (left, right)]
    return len(numbers[0]) == len(numbers[1]) > 0 and all(abs(a - b) <= 0.005 * abs(a) for a, b in zip(*numbers, strict=True))
