"""The values of parsed formulas at sample points. An array's last index is the point; those before are components."""

import ast
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from simwright.core.errors import InputError
from simwright.domains.scripts.statement import PARTIALS, Place
from simwright.toolkit.fields.mesh import Array, Fields, Mesh, Rule, Sample

_STEP = 3e-5
"""Of the differences that differentiate a formula, relative to the domain."""
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Div: operator.truediv, ast.Pow: operator.pow}


def size(values: Array) -> Array:
    return np.sqrt((np.abs(values) ** 2).reshape(-1, values.shape[-1]).sum(0))


def _dot(a: Array, b: Array) -> Array:
    if a.ndim == 1 or b.ndim == 1:
        return a * b
    if a.shape[-2] != len(b):
        raise ValueError("its vectors differ in length")
    return sum((a[..., i, *[None] * (b.ndim - 2), :] * b[i] for i in range(len(b))), np.zeros(1))


def _curl(slopes: Array) -> Array:
    turn = slopes.swapaxes(0, 1) - slopes
    return turn[0, 1] if len(turn) == 2 else np.array([turn[1, 2], turn[2, 0], turn[0, 1]])


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name.replace("a", "arc", 1) if name.startswith(("as", "ac", "at")) else name)
    for name in "sin cos tan asin acos atan atan2 sinh cosh tanh exp log sqrt abs".split()  # noqa: SIM905
} | {
    "min": np.minimum,
    "max": np.maximum,
    "step": lambda a: 1.0 * (a > 0),
    "norm": size,
    "dot": _dot,
    "inner": lambda a, b: (a * b).sum(tuple(range(max(a.ndim, b.ndim) - 1))),
    "outer": lambda a, b: a[:, None] * b,
    "trace": lambda a: np.einsum("iip->p", a),
    "transpose": lambda a: np.einsum("ijp->jip", a),
    "sym": lambda a: (a + np.einsum("ijp->jip", a)) / 2,
}


@dataclass(frozen=True)
class Level:
    """What a script wrote at one level."""

    file: Fields
    values: Mapping[str, Array]
    """The unknowns, at the nodes."""
    numbers: Mapping[str, float]

    def scope(self, rule: Callable[[Mesh], Rule]) -> "Scope":
        return Scope(self, Sample(self.file.meshes, [rule(mesh) for mesh in self.file.meshes]))

    @cached_property
    def nodes(self) -> "Scope":
        return self.scope(lambda mesh: mesh.nodes)

    def at_nodes(self, formula: ast.expr, like: Array) -> Array:
        """In the shape of an unknown."""
        values, components = self.nodes(formula), like.shape[: -len(self.file.meshes)]
        if values.shape[:-1] != components and values.any():
            has = f"{components[0]} components" if components else "one component"
            raise InputError(f"'{ast.unparse(formula)[:80]}' does not fit its field, which has {has} in the file.")
        return np.broadcast_to(values, (*components, len(self.nodes.sample.weights))).reshape(like.shape)

    def boundaries(self, when: Callable[[Mesh], Rule], smooth: bool = False) -> Iterator["Scope"]:
        """Of space. `when` gives the rule in time."""
        meshes = self.file.meshes
        for edge in (mesh for mesh in meshes if mesh.axes != "t"):
            rules = [
                when(m) if m.axes == "t" else m.boundary(smooth) if m is edge else m.inside(smooth) for m in meshes
            ]
            yield Scope(self, Sample(meshes, rules))

    def extent(self, axis: str) -> float:
        low, high = self.file.box.get(axis, (0, self.numbers.get(axis, 1)))
        return high - low


def at_end(time: Mesh) -> Rule:
    return replace(time.nodes[-1:], weights=np.ones(1))


@dataclass(frozen=True)
class Scope:
    level: Level
    sample: Sample
    shift: Mapping[str, float] = field(default_factory=dict)
    known: dict[tuple[str, str | None], Array] = field(default_factory=dict)
    """Coordinates, unknowns and their derivatives, once they are sampled."""

    def pieces(self) -> Iterator["Scope"]:
        return (Scope(self.level, piece) for piece in self.sample.pieces())

    def __call__(self, formula: ast.expr) -> Array:
        try:
            values = self._value(formula)
        except InputError:
            raise
        except (ValueError, IndexError) as error:
            raise InputError(
                f"In '{ast.unparse(formula)[:80]}', scalars, vectors and matrices do not fit together ({error})."
            ) from None
        return np.broadcast_to(values, (*values.shape[:-1], len(self.sample.weights)))

    def unknown(self, name: str, along: str | None = None) -> Array:
        if (name, along) not in self.known:
            self.known[name, along] = self.sample.of(self.level.values[name], along)
        return self.known[name, along]

    def _name(self, name: str) -> Array:
        level, space = self.level, self.level.file.space
        if name in level.values:
            moves = (step * self.unknown(name, axis) for axis, step in self.shift.items() if axis in level.file.axes)
            return sum(moves, self.unknown(name))
        if name in level.file.box:
            if (name, None) not in self.known:
                self.known[name, None] = self.sample.coordinate(name)
            return self.known[name, None] + self.shift.get(name, 0)
        if name in level.numbers or name == "pi":
            return np.array([level.numbers.get(name, np.pi) + self.shift.get(name, 0)])
        if name == "I":
            return np.eye(len(space))[..., None]
        if name != "n":
            raise InputError(_lacks(name, level))
        if not self.sample.boundary:
            raise InputError("The normal n exists only in a flux, or in the mean or integral over a boundary.")
        return np.array([self.sample.boundary[0].get(axis, 0 * self.sample.weights) for axis in space])

    def derivative(self, node: ast.expr, axis: str) -> Array:
        """Of a formula in which no unknown is differentiated."""
        if axis not in self.level.file.axes and any(
            getattr(n, "id", None) in self.level.values for n in ast.walk(node)
        ):
            raise InputError(_lacks(axis, self.level))
        if isinstance(node, ast.Name) and node.id in self.level.values:
            return self.unknown(node.id, axis)
        step = _STEP * self.level.extent(axis)
        ahead, behind = (
            replace(self, shift={**self.shift, axis: self.shift.get(axis, 0) + each})._value(node)
            for each in (step, -step)
        )
        return (ahead - behind) / (2 * step)

    def _gradient(self, node: ast.expr) -> Array:
        if not self.level.file.space:
            raise InputError(_lacks("x", self.level))
        return np.stack(np.broadcast_arrays(*(self.derivative(node, axis) for axis in self.level.file.space)), -2)

    def _value(self, node: ast.expr) -> Array:
        match node:
            case ast.Constant(value=int() | float() as value):
                return np.array([float(value)])
            case ast.Name(id=name):
                return self._name(name)
            case ast.UnaryOp(op=sign, operand=operand):
                return -self._value(operand) if isinstance(sign, ast.USub) else self._value(operand)
            case ast.BinOp(left=left, op=ast.Mult(), right=right):
                return _dot(self._value(left), self._value(right))
            case ast.BinOp(left=left, op=sign, right=right):
                a, b = self._value(left), self._value(right)
                if isinstance(sign, ast.Pow) and a.ndim > 1:
                    a = size(a)
                unlike = a.ndim != b.ndim and len(self.level.file.space) > 1 and a.any() and b.any()
                if unlike and isinstance(sign, ast.Add | ast.Sub):
                    raise ValueError("a scalar, a vector or a matrix is added to one of another kind")
                return _ARITHMETIC[type(sign)](a, b)
            case ast.List(elts=items):
                return np.array(np.broadcast_arrays(*map(self._value, items)))
            case ast.Subscript(value=whole, slice=index):
                indices: Any = (*map(int, filter(str.isdigit, ast.unparse(index))), slice(None))
                return self._value(whole)[indices]
            case ast.Call(func=ast.Name(id=name), args=[inner]) if name in PARTIALS:
                return self.derivative(inner, PARTIALS[name])
            case ast.Call(func=ast.Name(id="grad"), args=[inner]):
                return self._gradient(inner)
            case ast.Call(func=ast.Name(id="curl"), args=[inner]):
                return _curl(self._gradient(inner))
            case ast.Call(func=ast.Name(id="div"), args=[inner]):
                slopes = self._gradient(inner)
                return slopes[0] if slopes.shape[:-1] == (1,) else np.einsum("...iip->...p", slopes)
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return _FUNCTIONS[name](*map(self._value, arguments))
        raise InputError(f"'{ast.unparse(node)[:40]}' is not real. Declare the real and imaginary parts apart.")

    def select(self, place: Place) -> tuple[Array, Array]:
        """Which points of a boundary lie on the place, and how far each is off it, relative to the domain."""
        assert self.sample.boundary
        space, depths, normal = self.level.file.space, self.sample.boundary[1], self._name("n")
        chosen, gaps = np.zeros(len(depths), bool), np.zeros(len(depths))
        for option in place.options:
            holds, gap = np.ones(len(depths), bool), np.zeros(len(depths))
            if isinstance(option, str) and option != "all":
                index = {"left": 0, "right": 0, "front": 1, "back": 1}.get(option, max(len(space) - 1, 1))
                if index >= len(space):
                    raise InputError(f"A line has no '{option}'. Its ends are left and right.")
                upper, axis = option in ("right", "top", "back"), space[index]
                away = np.abs(self.sample.coordinate(axis) - self.level.file.box[axis][upper])
                holds = (away < 1e-6 * self.level.extent(axis)) & (np.abs(normal[index]) > 0.9)
            for sign, formula in [] if isinstance(option, str) else option:
                if sign == ">":
                    holds &= self(formula) >= 0
                    continue
                # Straight facets, and the centres of finite volumes, are off the true boundary by a part of a cell.
                slope = self._gradient(formula)
                away = np.abs(self(formula)) / size(slope)
                holds &= (away < 1.01 * depths) & (np.abs(_dot(slope, normal)) > 0.8 * size(slope))
                gap = away / size(normal * np.array([[self.level.extent(axis)] for axis in space]))
            gaps[holds & ~chosen] = gap[holds & ~chosen]
            chosen |= holds
        return chosen, gaps


def _lacks(axis: str, level: Level) -> str:
    advice = "Write every time step, as a .pvd series or with an array t; or, with `exact` alone, state the `duration`."
    has = ", ".join(level.file.axes)
    return f"The declaration uses {axis}, but the field file has only the axes {has}. {advice * (axis == 't')}".strip()


def nowhere(place: Place, level: Level) -> InputError:
    return InputError(f"No part of the boundary lies at '{place.text}'. The field file has {spans(level.file)}.")


def spans(file: Fields) -> str:
    return ", ".join(f"{axis} from {low:.6g} to {high:.6g}" for axis, (low, high) in file.box.items())
