"""Amounts gathered into lists and ranges, each with the words that name it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from simwright.agents.planner.numbers import Amount
from simwright.agents.planner.tokens import Token
from simwright.core import units
from simwright.core.problem import PerAxis, Problem


@dataclass
class Group:
    """`first` and `last` are positions among the tokens. `joins` has the kind of each gap between two amounts."""

    first: int
    last: int
    amounts: list[Amount]
    joins: list[str] = field(default_factory=list)
    name: Token | None = None
    fields: list[str] = field(default_factory=list)
    """The fields that the name can mean, or "step" or "count" for a number that describes a range."""
    misfit: Token | None = None
    """A name next to it whose fields take another kind of value."""
    doubt: str = ""

    @property
    def unit(self) -> str:
        return self.amounts[-1].unit


def fits(kind: type[Problem], name: str, amount: Amount) -> bool:
    if len(amount.values) > 1 and not kind.mark(name, PerAxis):
        return False
    if not amount.unit:
        return not isinstance(kind.model_fields[name].default, str | bool)
    return bool(kind.unit(name)) and all(units.compatible(unit, kind.unit(name)) for unit in amount.units)


def _join(between: Sequence[Token]) -> str | None:
    """How the words between two amounts tie them together, if they do."""
    texts = [token.text for token in between]
    if texts == ["-"] or (len(between) == 1 and between[0].has("to")):
        return "to"
    if texts in ([","], ["/"], [":"], []):
        return "".join(texts) or " "
    words = between[1:] if texts[:1] == [","] else between
    return next((role for role in ("and", "or") if len(words) == 1 and words[0].has(role)), None)


class Grouper:
    def __init__(self, kind: type[Problem], tokens: list[Token]) -> None:
        self._kind, self._tokens = kind, tokens

    def groups(self) -> Iterator[Group]:
        """From left to right, since a name that one amount has taken is not there for the next."""
        places = [i for i, token in enumerate(self._tokens) if token.amount]
        while places:
            chain, joins = self._chain(places)
            count, doubt = self._keep(chain, joins)
            group = self._group(chain[:count], joins[: count - 1])
            group.doubt = doubt
            self._name(group)
            yield group
            del places[:count]

    def _amount(self, place: int) -> Amount:
        amount = self._tokens[place].amount
        assert amount is not None
        return amount

    def _chain(self, places: list[int]) -> tuple[list[int], list[str]]:
        """The longest run of amounts that could be one list or range."""
        chain, joins, unit = places[:1], list[str](), self._amount(places[0]).unit
        for left, right in pairwise(places):
            join, following = _join(self._tokens[left + 1 : right]), self._amount(right).unit
            # A list ends with the item after "and", and a range with its second end.
            ended = joins and (joins[-1] == "to" or (joins[-1] in ("and", "or") and join != joins[-1]))
            if join is None or ended or (unit and following and not units.compatible(following, unit)):
                break
            chain, joins, unit = [*chain, right], [*joins, join], following or unit
        while unit and not self._amount(chain[-1]).unit:
            chain, joins = chain[:-1], joins[:-1]
        return chain, joins

    def _keep(self, chain: list[int], joins: list[str]) -> tuple[int, str]:
        """How many amounts of a chain belong together: in "seed 7, 20 grains" the two do not."""
        if len(chain) == 1:
            return 1, ""
        last = self._amount(chain[-1])
        before, after = self._before(chain[0]), self._after(chain[-1])
        if before and before.has("step before"):
            return 1, ""
        # "grain 220 nm, 2 µm box": one box has one size.
        if (
            joins == [","]
            and self._amount(chain[0]).unit
            and after
            and not after.text.endswith("s")
            and after.has("after")
        ):
            return 1, ""
        tied = before is not None and self._is_tied(before, chain[0])
        own = self._fitting(before, "before", self._amount(chain[0])) if tied else []
        other = self._fitting(after, "after", last) if not self._names_next(after, chain[-1]) else []
        shared = self._fitting(before, "before", last)
        if not own or (shared and not other) or set(own) & set(other) or joins[0] == "to":
            return len(chain), ""
        assert before is not None
        if len(chain) == 2:
            return 1, ""
        if joins[-1] == "," and "," not in joins[:-1]:
            return len(chain) - 1, ""
        if not other and not before.text.lower().endswith("s"):
            return 1, ""
        if other and (before.text.lower().endswith("s") or self._amount(chain[0]).unit) and joins[-1] in ", ":
            return len(chain) - 1, ""
        return len(chain), "I cannot tell where one list ends and the next begins"

    def _group(self, chain: list[int], joins: list[str]) -> Group:
        amounts, unit = [], ""
        for place in reversed(chain):
            amount = self._amount(place)
            unit = amount.unit or unit
            amounts.append(amount if amount.unit else replace(amount, units=(unit,) * len(amount.values)))
        for token in self._tokens[chain[0] : chain[-1] + 1]:
            token.used = True
        return Group(chain[0], chain[-1], amounts[::-1], joins)

    def _before(self, place: int) -> Token | None:
        """The free phrase that leads up to this amount."""
        for token in reversed(self._tokens[max(0, place - 6) : place]):
            # "15 grains of 100 nm": the one name serves two amounts.
            free = not token.used or (len(token.get("before")) > 1 and self._tokens[place - 1].text.lower() == "of")
            if token.has("before", "step before", "output") and free:
                return token
            plain = token.has("filler") and token.text.lower() not in (
                "with",
                "using",
                "use",
                "on",
                "given",
                "try",
                "run",
            )
            if not (token.has("link", "vary") or plain or token.text in "[{\"'") or token.amount:
                break
        # "grains, 67; temperature, 497 K"
        opening = [token.text for token in self._tokens[max(0, place - 3) : place]]
        listed = opening[::2] == [";", ","] and self._tokens[place - 2].has("before")
        return self._tokens[place - 2] if listed else None

    def _after(self, place: int) -> Token | None:
        """The free phrase that follows this amount, past adjectives: "20 initial copper grains"."""
        skipped = None
        for token in self._tokens[place + 1 : place + 6]:
            if token.has("after", "step after", "count after") or (token.has("before") and token.text.endswith("s")):
                if token.has("adjective") and skipped is None:  # "500 nm wide", but "14 nm wide interface"
                    skipped = token
                    continue
                return token
            if not token.has("adjective", "choice", "qualifier"):
                break
        return skipped

    def _fitting(self, token: Token | None, side: str, amount: Amount) -> list[str]:
        names = [name for name in token.get(side) if fits(self._kind, name, amount)] if token else []
        # "15 grains" is a count, though "50 nm grains" is a size.
        return [name for name in names if bool(self._kind.unit(name)) == bool(amount.unit)] or names

    def _names_next(self, token: Token | None, place: int) -> bool:
        """Whether a phrase after one amount is really the name of the next: "grains 20 mesh 40"."""
        for following in range(place + 1, min(place + 8, len(self._tokens))):
            if token and self._tokens[following].amount:
                plain = not any(
                    t.text in (",", "(") or t.text.lower() in ("at", "from", "over")
                    for t in self._tokens[place + 1 : following]
                )
                own = self._fitting(token, "before", self._amount(following))
                with_unit = bool(own) and bool(self._kind.unit(own[0])) == bool(self._amount(following).unit)
                return plain and with_unit and self._before(following) is token and not self._after(following)
        return False

    def _name(self, group: Group) -> None:
        amount = group.amounts[-1]
        before, after = self._before(group.first), self._after(group.last)
        ahead, behind = self._fitting(before, "before", amount), self._fitting(after, "after", amount)
        if ahead and (self._names_next(after, group.last) or self._tokens[group.first - 1].text == "="):
            behind = []
        if after and not amount.unit and after.text.endswith("s") and behind and self._kind.unit(behind[0]):
            group.name, group.fields, after.used = after, ["count"], True  # "three anneals"
            return
        counted = bool(ahead and behind) and not self._kind.unit(ahead[0]) and bool(self._kind.unit(behind[0]))
        if counted or (ahead and before and not (before.has("given") or before.used)):
            behind = [name for name in behind if name in ahead]  # "seed 2024 closed box"
        if not behind and not ahead and (later := self._named_later(group.last)):
            after, behind = later, self._fitting(later, "before", amount)
        if after and behind and not ahead and after.has("adjective") and not after.has("axis", "given"):
            # "15 grains 100 nm across": the word says how a thing is measured, and the last noun says which.
            earlier = self._tokens[: group.first]
            if noun := next((t for t in reversed(earlier) if t.has("before", "after", "choice")), None):
                apart = any(token.has("mark") for token in earlier[earlier.index(noun) :])
                named = [name for name in self._fitting(noun, "before", amount) if not apart or name in behind]
                group.name, group.fields, after.used = after, named or behind, True
                group.doubt = group.doubt if named else "I cannot tell what it measures"
                return
        single = len(group.amounts) == 1
        # "a circular grain 300 nm in diameter" is named by what follows; "a box 500 nm wide" by what precedes.
        if behind and not (ahead and after and after.has("adjective")):
            group.name, group.fields = after, behind
            if before and set(ahead) & set(behind):
                before.used = True
        elif ahead:
            group.name, group.fields = before, ahead
            if after and after.has("adjective"):
                after.used = True
        elif single and after and amount.unit and after.has("step after"):
            group.name, group.fields = after, ["step"]
        elif single and after and not amount.unit and _counts_values(after):
            group.name, group.fields = after, ["count"]
        elif single and before and before.has("step before") and self._has_range():
            group.name, group.fields = before, ["step"]
        elif before and not before.has("lead") and self._is_tied(before, group.first):
            group.misfit = before
        elif after and after is self._tokens[group.last + 1] and after.has("after") and not after.has("adjective"):
            group.misfit = None if self._names_next(after, group.last) else after
        if group.name:
            # In "three seeds: 5, 15, 25" the name is still needed for the list.
            group.name.used = not (group.fields == ["count"] and group.name.has("before"))

    def _has_range(self) -> bool:
        return any(token.has("to", "between") or token.text == "-" for token in self._tokens)

    def _named_later(self, place: int) -> Token | None:
        """The name in "0.5 eV for Q"."""
        words = [token for token in self._tokens[place + 1 : place + 4] if token.text.lower() != "the"]
        if (
            len(words) > 1
            and words[0].text.lower() in ("for", "as")
            and words[1].has("before")
            and (words[1].has("after") or not words[1].has("given"))
        ):
            return None if self._names_next(words[1], place) else words[1]
        return None

    def _is_tied(self, name: Token, place: int) -> bool:
        """ "duration of 400 K" gives the duration a value; "grains at 400 K" does not give the grains one."""
        between = self._tokens[self._tokens.index(name) + 1 : place]
        return not any(
            (token.has("lead", "vary") and token.text.lower() != "of")
            or token.text.lower() in ("from", "between", "across", "(")
            for token in between
        )


def _counts_values(token: Token) -> bool:
    return token.has("count after") or (token.has("before") and bool(re.search(r"[^s]s$", token.text)))
