"""The domains of PDEAgent-Bench as geometries. Its boxes are [x_min, x_max, y_min, y_max], and its angles degrees."""

import math
from collections.abc import Sequence
from typing import Any

Spec = dict[str, Any]
UNIT_BOX = (0, 1, 0, 1)


def first(spec: Spec, *names: str, default: Any = None) -> Any:
    """A parameter that has several spellings."""
    value = next((spec[name] for name in names if spec.get(name) is not None), default)
    if value is None:
        raise ValueError(f"'{names[0]}' is missing")
    return value


def _centre(spec: Spec) -> list[float]:
    return list(first(spec, "center", "c", default=(0, 0)))


def _box(bounds: Sequence[float] | Spec) -> Spec:
    if isinstance(bounds, dict):
        bounds = [bounds[name] for name in ("x_min", "x_max", "y_min", "y_max")]
    size = [high - low for low, high in zip(bounds[::2], bounds[1::2], strict=True)]
    return {"shape": "rectangle" if len(size) == 2 else "box", "origin": list(bounds[::2]), "size": size}


def _disc(centre: Sequence[float], radius: float) -> Spec:
    return {"shape": "disc", "centre": list(centre), "radius": radius}


def _polygon(points: list[list[float]]) -> Spec:
    return {"shape": "polygon", "points": points}


def _shape(spec: Spec) -> Spec:
    if "vertices" in spec:
        return _polygon(spec["vertices"])
    return _box(spec["bbox"]) if "bbox" in spec else _disc(_centre(spec), first(spec, "radius", "r"))


def _polar(centre: Sequence[float], radius: float, angle: float) -> list[float]:
    return [round(centre[0] + radius * math.cos(angle), 14), round(centre[1] + radius * math.sin(angle), 14)]


def _spiked(spec: Spec, tips: int, inner: float, outer: float) -> Spec:
    """The cases give only counts and radii: corners are taken to alternate between them, from a tip on the x axis."""
    return _polygon([_polar(_centre(spec), inner if i % 2 else outer, math.pi * i / tips) for i in range(2 * tips)])


def _sector(spec: Spec) -> Spec:
    disc, angle = _shape(spec), math.radians(first(spec, "angle", default=90))
    fan = [_polar(disc["centre"], 2 * disc["radius"], angle * i / 4) for i in range(5)]
    return disc if angle >= math.tau else disc | {"intersect": [_polygon([disc["centre"], *fan])]}


def _dumbbell(spec: Spec) -> Spec:
    left, right = (
        _shape(spec[f"{side}_circle"]) if f"{side}_circle" in spec else _disc(spec[f"{side}_center"], spec["radius"])
        for side in ("left", "right")
    )
    if "bridge" in spec:
        return _box(spec["bridge"]) | {"add": [left, right]}
    (start, height), end, half = left["centre"], right["centre"][0], spec["bar_width"] / 2
    return _box([start, end, height - half, height + half]) | {"add": [left, right]}


def geometry(domain: Spec) -> Spec:
    spec = domain | domain.get("geometry_params", {})
    outer = first(spec, "outer", "outer_bbox", "bounds", "extents", "bbox", default=UNIT_BOX)
    match domain["type"]:
        case "unit_square" | "periodic_square":
            return _box(outer)
        case "unit_cube":
            return _box([0, 1] * 3)
        case "l_shape" if "vertices" not in spec:
            return _box(outer) | {"subtract": [_box(first(spec, "cutout_bbox", default=(0.5, 1, 0.5, 1)))]}
        case "l_shape" | "circle":
            return _shape(spec)
        case "square_with_hole" | "multi_hole":
            return _box(outer) | {"subtract": [_shape(hole) for hole in spec.get("holes") or [spec["inner_hole"]]]}
        case "annulus" | "eccentric_annulus" if "outer_circle" in spec:
            return _shape(spec["outer_circle"]) | {"subtract": [_shape(spec["inner_circle"])]}
        case "annulus":
            hole = _disc(_centre(spec), first(spec, "inner_r", "inner_radius"))
            return _disc(_centre(spec), first(spec, "outer_r", "outer_radius")) | {"subtract": [hole]}
        case "star":
            return _spiked(spec, spec["points"], spec["inner_r"], spec["outer_r"])
        case "gear":
            return _spiked(spec, spec["teeth"], spec["base_r"], spec["base_r"] + spec["tooth_h"])
        case "t_junction":
            return _box(spec["horizontal_rect"]) | {"add": [_box(spec["vertical_rect"])]}
        case "sector":
            return _sector(spec)
        case "dumbbell":
            return _dumbbell(spec)
    raise ValueError(f"the domain '{domain['type']}' is not known")
