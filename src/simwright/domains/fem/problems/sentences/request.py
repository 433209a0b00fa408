"""A request while it is being read: the words that are left, and what has been understood."""

import re
from collections.abc import Iterator
from typing import Any

from simwright.core.errors import Question
from simwright.core.vocabulary import Clauses

USED = "¦"
"""Stands for each character that a clause has taken, so that no other clause can reach across it."""


class Request:
    def __init__(self, kind: str, text: str) -> None:
        self.kind, self.text, self.left = kind, text, text.replace(USED, "?")
        self.clauses = Clauses()
        self.geometry: dict[str, Any] = {}
        self.dimension = 2
        self.sides: list[str] = []
        """The names of the boundaries."""
        self.conditions: list[dict[str, Any]] = []
        self.outputs: list[dict[str, Any]] = []

    def says(self, pattern: str) -> bool:
        """Whether the request has these words anywhere, used or not."""
        return re.search(rf"\b(?:{pattern})(?![^\W\d])", self.text, re.I) is not None

    def find(self, pattern: str) -> Iterator[re.Match[str]]:
        """Matches among the words that are left, which neither start nor end inside a word."""
        edge = r"(?:(?<![^\W\d_])|(?![^\W\d_]))"
        return re.finditer(rf"{edge}(?:{pattern}){edge}", self.left, re.I)

    def use(self, start: int, end: int) -> None:
        self.left = self.left[:start] + USED * (end - start) + self.left[end:]
        self.clauses.spans.append((start, end))

    def take(self, pattern: str) -> list[re.Match[str]]:
        matches = list(self.find(pattern))
        for match in matches:
            self.use(*match.span())
        return matches

    def state(self, field: str, *values: Any) -> None:
        if self.clauses.values.setdefault(field, list(values)) != list(values):
            name = field.replace("_", " ")
            self.ask(field, f"The {name} is given twice, with different values. What should it be?")

    def ask(self, field: str, text: str, *options: str) -> None:
        self.clauses.questions.append(Question(field=field, text=text, options=list(options)))

    def note(self, text: str) -> None:
        if text not in self.clauses.notes:
            self.clauses.notes.append(text)

    @property
    def is_solid(self) -> bool:
        return self.kind in ("elasticity", "vibration")

    @property
    def is_flow(self) -> bool:
        return self.kind.endswith("stokes")

    @property
    def is_beam(self) -> bool:
        return self.is_solid and "file" not in self.geometry and self.says("cantilever(?:ed)?|beam")
