"""Finite-element problems as people type them. Each module reads one kind of clause, and marks the words it used."""

from collections.abc import Mapping, Sequence
from typing import Any

from simwright.core.vocabulary import Clauses
from simwright.domains.fem.problems.sentences import kinds


class SentenceReader:
    outranks_hints = False

    def choose(self, text: str) -> str | None:
        return kinds.choose(text)

    def read(self, kind: str, text: str, files: Sequence[str], earlier: Mapping[str, list[Any]] | None) -> Clauses:
        from simwright.domains.fem.problems.sentences import reading

        return reading.read(kind, text, files) if earlier is None else reading.change(kind, text, earlier)

    def advice(self, kind: str) -> str:
        return kinds.advice(kind)
