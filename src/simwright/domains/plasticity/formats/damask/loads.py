"""The steps of a load file."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import expm

from simwright.domains.plasticity.case import Array, Grips, Leg
from simwright.domains.plasticity.formats.damask.nodes import Node
from simwright.domains.plasticity.formats.damask.phases import PASCALS
from simwright.domains.plasticity.formats.validity import MOST_ROWS, check_grips, check_leg

_DEFORMATIONS, _STRESSES = ("L", "dot_F", "F_dot", "F"), ("P", "dot_P", "P_dot")


class Stepping(NamedTuple):
    duration: float
    increments: int
    every: int
    """Increments between results. More than there are, where none is written."""
    ratio: float

    @classmethod
    def of(cls, step: Node) -> "Stepping":
        steps = step["discretization"].only("t", "N", "r")
        if (count := steps["N"].whole()) > MOST_ROWS:
            steps["N"].refuse(f"the limit is {MOST_ROWS:,}.")
        every = 1 if "f_out" not in step else count + 1 if step["f_out"].word() == "none" else step["f_out"].whole()
        return cls(steps["t"].positive(), count, every, steps["r"].positive() if "r" in steps else 1.0)

    @property
    def rows(self) -> int:
        return max(self.increments // self.every, 1)


def _deformed(before: Array, leg: Leg) -> Array:
    """F after the leg, with NaN where only the solution can tell."""
    if leg.of == "dot_F":
        return before + leg.rate * leg.duration
    if not np.isnan(leg.rate + before).any():
        return expm(leg.rate * leg.duration) @ before
    if not (leg.rate != 0)[~np.eye(3, dtype=bool)].any() and not (before != 0)[~np.eye(3, dtype=bool)].any():
        return np.diag(np.exp(np.diag(leg.rate) * leg.duration) * np.diag(before))
    return np.full((3, 3), np.nan)


def read_legs(steps: Node, own: bool) -> tuple[Leg, ...]:
    legs: list[Leg] = []
    deformation = np.eye(3)
    for step in steps.items() or steps.refuse("there is no load step."):
        step.only("boundary_conditions", "boundary_condition", "discretization", "f_out", "f_restart", "estimate_rate")
        conditions = step.one_of("boundary_conditions", "boundary_condition") or step["boundary_conditions"]
        mechanical = conditions.only("mechanical")["mechanical"].only(*_DEFORMATIONS, *_STRESSES, *["held_P"] * own)
        moved = mechanical.one_of(*_DEFORMATIONS) or mechanical.refuse("one of L, dot_F and F is needed.")
        stressed, stepping, rate = mechanical.one_of(*_STRESSES, "held_P"), Stepping.of(step), moved.masked()
        if moved.name == "F":
            if (np.isnan(deformation) & ~np.isnan(rate)).any():
                moved.refuse("a target for a component that earlier steps left to the solution is not supported.")
            rate = (rate - deformation) / stepping.duration
        even = stepping.increments if stepping.ratio == 1 else None
        stress = stressed.masked() / PASCALS if stressed else np.full((3, 3), np.nan)
        leg = Leg(stepping.duration, stepping.rows, rate, "L" if moved.name == "L" else "dot_F", stress, even)
        check_leg(leg, mechanical.place)
        if stressed and stressed.name != "held_P" and is_ramp(leg, legs):
            stressed.refuse(
                "DAMASK ramps the stress to this value, which is not supported. A component of P must be 0, from the"
                " first step on."
            )
        legs.append(leg)
        deformation = _deformed(deformation, leg)
    if sum(leg.rows for leg in legs) > MOST_ROWS:
        steps.refuse(f"the limit is {MOST_ROWS:,} rows of output.")
    return tuple(legs)


def is_ramp(leg: Leg, earlier: list[Leg]) -> bool:
    """DAMASK goes evenly from the stress that it finds to the one that a step states, while a leg holds its stress."""
    return any(each.stress[~np.isnan(leg.stress)].any() for each in [leg, *earlier[-1:]])


def read_grips(node: Node) -> Grips:
    moves = [move.items(3) for move in node.only("t", "rows", "moves")["moves"].items()]
    if node["rows"].whole() > MOST_ROWS:
        node["rows"].refuse(f"the limit is {MOST_ROWS:,}.")
    stated = tuple((face.whole() - 1, axis.whole() - 1, move.number()) for face, axis, move in moves)
    check_grips(grips := Grips(node["t"].positive(), node["rows"].whole(), stated), node.place)
    return grips
