"""A finite-element request while it is being read."""

from typing import Any

from simwright.toolkit.clauses import Remainder


class Request(Remainder):
    def __init__(self, kind: str, text: str) -> None:
        super().__init__(text)
        self.kind = kind
        self.geometry: dict[str, Any] = {}
        self.dimension = 2
        self.sides: list[str] = []
        """The names of the boundaries."""
        self.conditions: list[dict[str, Any]] = []
        self.outputs: list[dict[str, Any]] = []

    @property
    def is_solid(self) -> bool:
        return self.kind in ("elasticity", "vibration")

    @property
    def is_flow(self) -> bool:
        return self.kind.endswith("stokes")

    @property
    def is_beam(self) -> bool:
        return self.is_solid and "file" not in self.geometry and self.says("cantilever(?:ed)?|beam")
