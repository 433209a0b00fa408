"""The node and element tables of an Abaqus or CalculiX deck."""

import re

import numpy as np
from numpy.typing import NDArray

from simwright.core.errors import InputError

from .elements import HEXAHEDRON, LINE, PYRAMID, QUADRILATERAL, TETRAHEDRON, TRIANGLE, WEDGE, Block, Shape
from .keywords import Card

# The start of a type's name, and its shape by the number of nodes that follows.
FAMILIES = {
    r"[DA]?C3D": {4: TETRAHEDRON, 10: TETRAHEDRON, 5: PYRAMID, 6: WEDGE, 15: WEDGE, 8: HEXAHEDRON, 20: HEXAHEDRON},
    r"CP[SE]|[DA]C2D|[DA]?CAX": {3: TRIANGLE, 6: TRIANGLE, 4: QUADRILATERAL, 8: QUADRILATERAL},
    r"T[23]D": {2: LINE, 3: LINE},
}


class Numbering:
    """The file's numbers for its nodes or elements, which may have gaps and be in any order."""

    def __init__(self, kind: str, numbers: NDArray) -> None:
        self.kind, self.order = kind, np.argsort(numbers)
        self.sorted = numbers[self.order]
        if len(twice := self.sorted[1:][np.diff(self.sorted) == 0]):
            raise InputError(f"{kind} {twice[0]} is defined twice; give each {kind} its own number.")

    def find(self, numbers: NDArray, card: Card) -> NDArray:
        found = np.searchsorted(self.sorted, numbers).clip(max=len(self.sorted) - 1)
        if len(missing := numbers[self.sorted[found] != numbers]):
            raise InputError(f"*{card.keyword} on line {card.line} uses {self.kind} {missing[0]}, which is missing.")
        return self.order[found]

    def between(self, first: int, last: int, step: int = 1) -> NDArray:
        span = slice(*np.searchsorted(self.sorted, [first, last + 1]))
        return self.order[span][(self.sorted[span] - first) % step == 0]


def whole_numbers(line: int, words: list[str]) -> list[int]:
    for word in words:
        if not word.isdecimal() or len(word) > 18:
            raise InputError(f"line {line}: '{word[:40]}' is not a whole number; separate plain numbers by commas.")
    return list(map(int, words))


def read_nodes(card: Card) -> tuple[NDArray, NDArray]:
    """Numbers and coordinates. As in Abaqus, a coordinate that is blank or left off is zero."""
    numbers, points = [], []
    for line, (number, *words) in card.rows():
        numbers += whole_numbers(line, [number])
        if len(words) > 3:
            raise InputError(f"line {line}: node {number} has {len(words)} coordinates; give up to 3, written as 0.5.")
        try:
            points.append([float(word.lower().replace("d", "e") or 0) for word in words] + [0] * (3 - len(words)))
        except ValueError:
            raise InputError(f"line {line}: '{', '.join(words)[:80]}' are not coordinates.") from None
    return np.array(numbers, dtype=int), np.array(points, dtype=float).reshape(-1, 3)


def read_elements(card: Card, nodes: Numbering) -> tuple[NDArray, Block]:
    """Numbers and elements. An element may run over several lines, but the next one starts on its own."""
    shape, size = _element_type(card)
    numbers: list[int] = []
    for line, words in card.rows():
        begun = len(numbers) % (size + 1)
        numbers += whole_numbers(line, words)
        if begun + len(words) > size + 1:
            raise InputError(f"line {line}: element {numbers[-begun - len(words)]} does not have {size} nodes.")
    if begun := len(numbers) % (size + 1):
        raise InputError(f"line {card.data[-1][0]}: element {numbers[-begun]} is cut off; it needs {size} nodes.")
    table = np.array(numbers).reshape(-1, size + 1)
    return table[:, 0], Block(shape, nodes.find(table[:, 1:], card))


def _element_type(card: Card) -> tuple[Shape, int]:
    name = card.required("TYPE").upper()
    for family, shapes in FAMILIES.items():
        if (match := re.fullmatch(rf"(?:{family})(\d\d?)[A-Z]*", name)) and int(match[1]) in shapes:
            return shapes[int(match[1])], int(match[1])
    kind = "shell " if re.match(r"D?S(\d|C\d|TRI|AX)|M3D", name) else "beam " if re.match(r"B\d|PIPE", name) else ""
    raise InputError(
        f"line {card.line}: {kind}elements of type {name} are not supported; "
        "mesh with solid (C3D) or plane (CPS, CPE, CAX) elements."
    )
