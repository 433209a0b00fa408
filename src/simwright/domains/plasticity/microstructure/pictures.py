"""Pole figures, inverse pole figures and grain maps. Each figure is one drawing surface, measured in inches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from simwright.core.errors import InputError
from simwright.domains.plasticity.case import Array, Lattice
from simwright.domains.plasticity.lattices import symmetry
from simwright.domains.plasticity.microstructure.poles import density, features, inverse_density
from simwright.domains.plasticity.microstructure.textures import unit
from simwright.toolkit.figures import FAINT, INK, WIDTH, canvas

State = tuple[str, Array, Array]
"""A label, orientations and their weights."""
_CUBIC = {"[001]": (0, 0, 1), "[101]": (1, 0, 1), "[111]": (1, 1, 1)}
_HEXAGONAL = {"[0001]": (0, 0, 1), "[2-1-10]": (1, 0, 0), "[10-10]": (3**0.5, 1, 0)}
_CORNERS: dict[Lattice, dict[str, Any]] = {"fcc": _CUBIC, "bcc": _CUBIC, "hcp": _HEXAGONAL}
_DENSITY, _STRESS = "YlGnBu", "magma"
_PANELS = WIDTH - 1.0
"""The width left of the colour bar."""
_ABREAST = 6


def pole_figures(
    rows: Sequence[State],
    lattice: Lattice,
    poles: Sequence[str],
    half_width: float,
    c_over_a: float | None = None,
    axis_names: tuple[str, str] = ("X", "Y"),
) -> Figure:
    """Upper hemispheres in equal-area projection, with x to the right and y up. The half-width is in degrees."""
    if not rows or not poles:
        raise InputError("A pole figure needs a texture and a pole.")
    across = len(poles) if len(rows) <= 2 and len(poles) > 1 else min(len(rows), _ABREAST)
    by_state = len(rows) <= 2 and len(poles) > 1
    cell = min(_PANELS / across, 2.6)
    radius, pitch = cell / 2 - 0.2, cell + 0.3
    height = pitch * (len(rows) if by_state else len(poles) * -(-len(rows) // across)) + 0.35
    figure, sheet = _sheet(height)
    directions = _unproject(*np.meshgrid(*[np.linspace(-1, 1, 81)] * 2))
    circle = np.c_[np.cos(turn := np.linspace(0, 2 * np.pi, 90)), np.sin(turn)]
    scale = Normalize(0, 1)
    peaks = []
    for i, (label, orientations, weights) in enumerate(rows):
        for j, pole in enumerate(poles):
            column, row = (j, i) if by_state else (i % across, i // across * len(poles) + j)
            x, y = _PANELS / 2 + (column - (across - 1) / 2) * cell, height - (row + 0.5) * pitch - 0.05
            values = density(orientations, weights, lattice, pole, directions.reshape(-1, 3), half_width, c_over_a)
            peaks.append(features(orientations, weights, lattice, pole, half_width, c_over_a).peak)
            _patch(sheet, values.reshape(81, 81), circle * radius + (x, y), scale)
            _text(sheet, x, y + radius + 0.26, f"{label[: int(11 * cell)]}  {{{pole}}}")
            _text(sheet, x, y - radius - 0.13, f"peak {peaks[-1]:.2f}")
            if column == 0:
                _text(sheet, x + radius + 0.03, y, axis_names[0], ha="left", size=7.5)
                _text(sheet, x, y + radius + 0.07, axis_names[1], size=7.5)
    _finish(figure, sheet, scale, max(peaks), half_width)
    return figure


def inverse_pole_figures(
    rows: Sequence[State], lattice: Lattice, sample_axis: Array, axis_name: str, half_width: float
) -> Figure:
    """The standard triangle in equal-area projection. A peak is the largest value at the pixels drawn."""
    if not rows:
        raise InputError("An inverse pole figure needs a texture.")
    across = min(len(rows), 3)
    cell, (outline, directions) = _PANELS / max(across, 2.5), _triangle(lattice, 40)
    side = cell - 0.7
    pitch = side * outline[:, 1].max() + 0.85
    height = pitch * -(-len(rows) // across) + 0.35
    figure, sheet = _sheet(height)
    scale, peaks = Normalize(0, 1), []
    for i, (label, orientations, weights) in enumerate(rows):
        x, y = _PANELS / 2 + (i % across - (across - 1) / 2) * cell, height - (i // across + 1) * pitch + 0.42
        values = inverse_density(orientations, weights, lattice, sample_axis, directions.reshape(-1, 3), half_width)
        peaks.append(values.max())
        _sector(sheet, lattice, values.reshape(40, 40), outline * side + (x - side / 2, y), scale)
        _text(sheet, x, y + pitch - 0.58, f"{label[:30]}, along {axis_name}")
        _text(sheet, x, y - 0.28, f"peak {peaks[-1]:.2f}")
    _finish(figure, sheet, scale, max(peaks), half_width)
    return figure


def rve(voxels: NDArray[np.int32], orientations: Array, lattice: Lattice, stress: Array | None = None) -> Figure:
    """Faces coloured by the crystal direction along z, and by von Mises stress in MPa. Voxels are drawn as cubes.

    Orientations and stresses are each given by voxel in C order, or by grain. A stress is a tensor or its Mises value.
    """
    figure, sheet = _sheet(3.9)
    faces = _faces(voxels.shape)
    cells = np.arange(voxels.size).reshape(voxels.shape)

    def shown(values: Array, tensors: bool) -> list[Array]:
        values = values.reshape(-1, 3, 3) if tensors else values.ravel()
        if len(values) != voxels.size and len(values) <= voxels.max():
            raise InputError(f"{len(values):,} values fit neither {voxels.size:,} voxels nor their grains.")
        return [values[(cells if len(values) == voxels.size else voxels)[face].T] for face, _ in faces]

    left = 2.2 if stress is None else 0.3
    _box(sheet, faces, [ipf_colours(face[..., 2, :], lattice) for face in shown(orientations, True)], left, None)
    _text(sheet, left + 1.45, 3.7, "Crystal direction along Z")
    outline, directions = _triangle(lattice, 40)
    _sector(sheet, lattice, ipf_colours(directions, lattice), outline * 0.8 + (left + 3.35, 0.6), None)
    if stress is not None:
        tensors = stress.shape[-2:] == (3, 3) and stress.shape != voxels.shape
        values = [_mises(face) if tensors else face for face in shown(stress, tensors)]
        scale = Normalize(min(face.min() for face in values), max(face.max() for face in values))
        _box(sheet, faces, values, 5.0, scale)
        _text(sheet, 6.45, 3.7, "Von Mises stress")
        _bar(figure, scale, _STRESS, "MPa")
    return figure


def ipf_colours(directions: Array, lattice: Lattice) -> Array:
    """Of crystal directions [..., 3]: red, green and blue at the corners of the standard triangle."""
    to_corners = np.linalg.inv(unit(list(_CORNERS[lattice].values())))
    mix = np.zeros(directions.shape)
    best = np.full(directions.shape[:-1], -np.inf)
    for operation in (*symmetry(lattice), *-symmetry(lattice)):
        trial = directions @ (operation @ to_corners)
        inside = np.minimum(np.minimum(trial[..., 0], trial[..., 1]), trial[..., 2])
        np.copyto(mix, trial, where=(inside > best)[..., None])
        np.maximum(best, inside, out=best)
    return np.sqrt(mix.clip(0) / mix.max(axis=-1, keepdims=True))


def _mises(stress: Array) -> Array:
    return np.sqrt((1.5 * (stress**2).sum(axis=(-2, -1)) - 0.5 * np.einsum("...ii", stress) ** 2).clip(0))


def _unproject(x: Array, y: Array) -> Array:
    """The equator has the radius 1."""
    square = np.minimum(x * x + y * y, 1.9)
    return np.stack([x * np.sqrt(2 - square), y * np.sqrt(2 - square), 1 - square], axis=-1)


def _triangle(lattice: Lattice, pixels: int) -> tuple[Array, Array]:
    """Its outline, 1 wide with 20 points a side, and the directions of the pixels in its bounding box."""
    corners = unit(list(_CORNERS[lattice].values()))
    arcs = unit(np.vstack([np.linspace(corners[i], corners[(i + 1) % 3], 20) for i in range(3)]))
    outline = arcs[:, :2] / np.sqrt(1 + arcs[:, 2:])
    x, y = outline.max(axis=0)
    return outline / x, _unproject(*np.meshgrid(np.linspace(0, x, pixels), np.linspace(0, y, pixels)))


def _sheet(height: float) -> tuple[Figure, Any]:
    figure = canvas(height)
    sheet = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(0, height), autoscale_on=False)
    sheet.set_axis_off()
    return figure, sheet


def _text(sheet: Any, x: float, y: float, text: str, ha: str = "center", size: float = 9) -> None:
    sheet.text(x, y, text, ha=ha, va="center", fontsize=size, color=INK, parse_math=False)


def _patch(sheet: Any, values: Array, outline: Array, scale: Normalize | None) -> None:
    """The outermost values lie on the outline's bounding box."""
    low, high = outline.min(axis=0), outline.max(axis=0)
    (x0, y0), (x1, y1) = low - (half := (high - low) / (2 * len(values) - 2)), high + half
    edge = sheet.add_artist(Polygon(outline, fill=False, edgecolor=FAINT, linewidth=0.8, zorder=2))
    options = {"origin": "lower", "aspect": "auto", "interpolation": "bilinear", "interpolation_stage": "data"}
    sheet.imshow(values, _DENSITY, scale, extent=(x0, x1, y0, y1), **options).set_clip_path(edge)


def _sector(sheet: Any, lattice: Lattice, values: Array, outline: Array, scale: Normalize | None) -> None:
    _patch(sheet, values, outline, scale)
    for name, (x, y), rise in zip(_CORNERS[lattice], outline[::20], (-0.1, -0.1, 0.09), strict=True):
        _text(sheet, x, y + rise, name, size=7.5)


def _finish(figure: Figure, sheet: Any, scale: Normalize, peak: float, half_width: float) -> None:
    scale.vmax = peak
    _bar(figure, scale, _DENSITY, "Multiples of random (MRD)")
    caption = f"Equal-area projection; de la Vallée Poussin kernel of half-width {half_width:g}°"
    _text(sheet, _PANELS / 2, 0.15, caption, size=8)


def _bar(figure: Figure, scale: Normalize, colours: str, label: str) -> None:
    share = min(0.75, 3 / figure.get_figheight())
    place = figure.add_axes(((_PANELS + 0.15) / WIDTH, 0.53 - share / 2, 0.015, share))
    bar = figure.colorbar(ScalarMappable(scale, colours), place, ticks=MaxNLocator(5))
    bar.set_label(label, color=INK, fontsize=9)
    place.spines["outline"].set_color(FAINT)
    place.tick_params(color=FAINT, labelcolor=INK, labelsize=9)


def _faces(shape: tuple[int, ...]) -> list[tuple[tuple[Any, ...], tuple[Array, ...]]]:
    """For each face that is seen, its index into the voxels, and its corner and two edges on paper."""
    flat = [axis for axis in (2, 1, 0) if shape[axis] == 1][:1]
    axes = np.array([[1, 0], [0.42, 0.36], [0, 1]], float)
    if flat:
        axes = np.insert(np.eye(2), flat[0], 0, axis=0)
    edges = axes * np.array(shape)[:, None]
    edges *= 2.9 / edges.sum(axis=0).max()
    faces = []
    for axis in flat or range(3):
        far = axis != 1  # y points away from the viewer
        index = tuple(-far if other == axis else slice(None) for other in range(3))
        faces.append((index, (edges[axis] * far, *np.delete(edges, axis, axis=0))))
    return faces


def _box(sheet: Any, faces: list[Any], images: list[Array], left: float, scale: Normalize | None) -> None:
    for (index, (corner, u, v)), image in zip(faces, images, strict=True):
        origin = np.add(corner, (left, 0.55))
        options = {"origin": "lower", "aspect": "auto", "interpolation": "nearest", "extent": (0, 1, 0, 1)}
        transform = Affine2D.from_values(*u, *v, *origin) + sheet.transData
        outline = origin + np.array([0 * u, u, u + v, v])
        sheet.imshow(image, _STRESS, scale, transform=transform, **options)
        sheet.add_artist(Polygon(outline, fill=False, edgecolor=INK, linewidth=0.8, zorder=2))
        names = [name for name, part in zip("XYZ", index, strict=True) if isinstance(part, slice)]
        if len(faces) == 1 or names == ["X", "Z"]:
            _text(sheet, origin[0] + u[0] / 2, origin[1] - 0.13, names[0])
            _text(sheet, origin[0] - 0.13, origin[1] + v[1] / 2, names[1])
        elif names == ["Y", "Z"]:
            _text(sheet, origin[0] + u[0] / 2 + 0.1, origin[1] + u[1] / 2 - 0.1, "Y")
