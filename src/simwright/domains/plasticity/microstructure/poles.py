"""Pole densities in multiples of a random distribution (MRD). A pole counts with all its equivalents and both signs.

A sum of kernels is a short Fourier series in the polar angle and the azimuth, so the cost is that of the poles plus
that of the directions, not their product. With MTEX's kernel the error is about 2e-6 of its height.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simwright.core.errors import InputError
from simwright.domains.plasticity.case import Array, Lattice
from simwright.domains.plasticity.lattices import symmetry, unit_vector
from simwright.domains.plasticity.microstructure.textures import fractions, unit

Kernel = Literal["mtex", "gaussian"]
"""De la Vallée Poussin's by its half-width at half height, or exp(-angle² / 2 sigma²) by its sigma."""
Singles = NDArray[np.float32]

POLES: dict[Lattice, tuple[str, ...]] = {
    "fcc": ("100", "110", "111"),
    "bcc": ("100", "110", "111"),
    "hcp": ("0001", "10-10", "11-20"),
}
WIDTHS = {"mtex": (2, 45), "gaussian": (2, 20)}
"""In degrees. A narrower kernel needs too long a series, and a wider Gaussian has a kink at 90 degrees."""
_CHUNK = 2048
_Z = np.array([[0.0, 0.0, 1.0]])


class Features(NamedTuple):
    peak: float
    centre: float
    peak_direction: Array
    """A unit vector in the sample, with z >= 0."""


def density(
    orientations: Array,
    weights: Array,
    lattice: Lattice,
    pole: str,
    directions: Array,
    half_width_degrees: float,
    c_over_a: float | None = None,
    kernel: Kernel = "mtex",
) -> Array:
    """At sample directions [m, 3]. The pole is a plane's normal, such as "110" or "10-11"."""
    series = _series(orientations, weights, _normals(lattice, pole, c_over_a), half_width_degrees, kernel)
    values = _evaluate(series, unit(directions))
    return values if kernel == "mtex" else values / _evaluate(series, _spiral()).mean()


def features(
    orientations: Array,
    weights: Array,
    lattice: Lattice,
    pole: str,
    half_width_degrees: float,
    c_over_a: float | None = None,
    kernel: Kernel = "mtex",
    cap_degrees: float = 12,
) -> Features:
    """With "mtex", the maximum over the sphere and the value at z.

    With "gaussian", the largest of the values at 1,500 points of a spiral, and their mean within the cap about z.
    """
    series = _series(orientations, weights, _normals(lattice, pole, c_over_a), half_width_degrees, kernel)
    if kernel == "mtex":
        peak, direction = _summit(series)
        return Features(peak, float(_evaluate(series, _Z)[0]), direction)
    values = _evaluate(series, _spiral())
    values /= values.mean()
    if not 1.5 <= cap_degrees <= 90:
        raise InputError(f"The central cap must span 1.5 to 90 degrees, not {cap_degrees:g}.")
    cap = _spiral()[:, 2] >= np.cos(np.radians(cap_degrees))
    return Features(float(values.max()), float(values[cap].mean()), _spiral()[values.argmax()].copy())


def inverse_density(
    orientations: Array,
    weights: Array,
    lattice: Lattice,
    sample_axis: Array,
    crystal_directions: Array,
    half_width: float,
) -> Array:
    """Of the sample axis at Cartesian crystal directions [m, 3], with MTEX's kernel and its half-width in degrees."""
    series = _series(orientations.transpose(0, 2, 1), weights, unit(sample_axis)[None], half_width, "mtex")
    equivalents = unit(crystal_directions) @ symmetry(lattice)
    return _evaluate(series, equivalents.reshape(-1, 3)).reshape(len(equivalents), -1).mean(axis=0)


@lru_cache(64)
def _normals(lattice: Lattice, pole: str, c_over_a: float | None) -> Array:
    """One of each opposite pair."""
    indices = tuple(map(int, re.findall(r"-?\d", pole)))
    fits = len(indices) == 4 and sum(indices[:3]) == 0 if lattice == "hcp" else len(indices) == 3
    if not (fits and any(indices)):
        raise InputError(f"'{pole}' is no plane of the {lattice} lattice. Write it like {', '.join(POLES[lattice])}.")
    if lattice == "hcp" and not c_over_a and indices[3] and any(indices[:3]):
        raise InputError(f"The pole {pole} depends on c/a, which is not given.")
    normals = symmetry(lattice) @ unit_vector(indices, True, c_over_a or 1.0)
    return normals[~np.tril(abs(normals @ normals.T) > 1 - 1e-9, -1).any(axis=1)]


@cache
def _spiral() -> Array:
    turn = np.arange(1500) + 0.5
    return _cartesian(np.arccos(1 - turn / 1500), np.pi * (1 + 5**0.5) * turn)


def _cartesian(polar: Array, azimuth: Array) -> Array:
    return np.stack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)], axis=-1)


def _polar_waves(polar: Array, terms: int) -> Singles:
    """[parity, term, point]. With both signs of a pole, even azimuthal orders go with cos 2jθ and odd with sin 2jθ."""
    phase = np.outer(np.arange(0, 2 * terms + 1, 2, dtype=np.float32), polar.astype(np.float32))
    waves = np.empty((2, terms, len(polar)), np.float32)
    np.cos(phase[:-1], out=waves[0])
    np.sin(phase[1:], out=waves[1])
    return waves


def _azimuthal_waves(azimuth: Array, terms: int) -> Singles:
    """[parity, cosines and then sines of the orders of that parity, point]."""
    phase = np.arange(2 * terms, dtype=np.float32).reshape(-1, 2).T[..., None] * azimuth.astype(np.float32)
    waves = np.empty((2, 2 * terms, len(azimuth)), np.float32)
    np.cos(phase, out=waves[:, :terms])
    np.sin(phase, out=waves[:, terms:])
    return waves


def _waves(directions: Array, terms: int) -> Iterator[tuple[slice, Singles, Singles]]:
    for start in range(0, len(directions), _CHUNK):
        x, y, z = directions[(part := slice(start, start + _CHUNK))].T
        polar = np.arctan2(np.sqrt(x * x + y * y), z)
        yield part, _polar_waves(polar, terms), _azimuthal_waves(np.arctan2(y, x), terms)


@lru_cache(8)
def _smoothing(width: float, kernel: Kernel) -> Array:
    """[parity, azimuthal wave, term, term]: the kernel's own series, in the pole's angles and in the direction's."""
    if kernel not in WIDTHS:
        raise InputError(f"There is no kernel '{kernel}'. Choose {' or '.join(WIDTHS)}.")
    least, most = WIDTHS[kernel]
    if not least <= width <= most:
        raise InputError(f"The width of the {kernel} kernel must be {least} to {most} degrees, not {width:g}.")
    kappa = np.log(0.5) / (2 * np.log(np.cos(np.radians(width) / 2)))
    sigma = (2 / kappa) ** 0.5 if kernel == "mtex" else np.radians(width)
    terms = max(int(2.7 / sigma) + 2, 12)
    polar, azimuth = (np.arange(terms) + 0.5) * np.pi / (2 * terms), np.arange(4 * terms) * np.pi / (2 * terms)
    cosine = np.outer(np.sin(polar), np.sin(polar)) * np.cos(azimuth)[:, None, None]
    cosine += np.outer(np.cos(polar), np.cos(polar))
    cosine = cosine.clip(-1, 1)
    if kernel == "mtex":
        values = (1 + kappa) / 2 * (((1 + cosine) / 2) ** kappa + ((1 - cosine) / 2) ** kappa)
    else:
        values = np.exp(-0.5 * (np.arccos(abs(cosine)) / sigma) ** 2)
    orders = np.fft.rfft(values, axis=0).real[:-1] / (2 * terms)
    orders[0] /= 2
    fit = np.linalg.inv(_polar_waves(polar, terms).astype(float))[:, None]
    return np.tile(fit.swapaxes(2, 3) @ np.stack([orders[::2], orders[1::2]]) @ fit, (1, 2, 1, 1))


def _series(orientations: Array, weights: Array, vectors: Array, width: float, kernel: Kernel) -> Singles:
    """[parity, azimuthal wave, term] of the weighted mean of kernels about the rotated vectors."""
    smoothing = _smoothing(width, kernel)
    shares = (fractions(weights, len(orientations)) / len(vectors)).astype(np.float32)
    if not np.isfinite(orientations).all():
        raise InputError("Some orientations are not finite.")
    moments, grains = np.zeros(smoothing.shape[:3]), 8 * _CHUNK
    for start in range(0, len(shares), grains):
        poles = np.tensordot(vectors, orientations[start : start + grains], (1, 2)).reshape(-1, 3)
        share = np.tile(shares[start : start + grains], len(vectors))
        for part, polar, azimuthal in _waves(poles, smoothing.shape[2]):
            polar *= share[part]
            moments += azimuthal @ polar.swapaxes(1, 2)
    return (smoothing @ moments[..., None])[..., 0].astype(np.float32)


def _evaluate(series: Singles, directions: Array) -> Array:
    values = np.empty(len(directions))
    for part, polar, azimuthal in _waves(directions, series.shape[2]):
        values[part] = np.einsum("ptn,ptn->n", series.swapaxes(1, 2) @ azimuthal, polar)
    return values.clip(0)


def _summit(series: Singles) -> tuple[float, Array]:
    """A grid of sigma / 7 misses a summit by under 1 %. Its local maxima that come so close are refined."""
    terms = series.shape[2]
    step = np.pi / (8 * terms)
    polar, azimuth = (np.arange(-1, 4 * terms + 1) + 0.5) * step, np.arange(-1, 16 * terms + 1) * step
    rings = (series @ _polar_waves(polar, terms)).reshape(4 * terms, -1)
    grid = rings.T @ _azimuthal_waves(azimuth, terms).reshape(4 * terms, -1)
    i, j = np.add(np.nonzero(grid[1:-1, 1:-1] >= 0.99 * grid.max()), 1)
    around = np.max([grid[i + a, j + b] for a in (-1, 0, 1) for b in (-1, 0, 1)], axis=0)
    best = np.lexsort((grid[i, j], grid[i, j] >= around))[-min(max(int((grid[i, j] >= around).sum()), 1), 24) :]
    theta, phi = polar[i[best]], azimuth[j[best]]
    centres = _cartesian(theta, phi)
    tangents = np.stack([_cartesian(theta + np.pi / 2, phi), _cartesian(0 * phi + np.pi / 2, phi + np.pi / 2)], axis=1)
    offsets = (np.mgrid[-4:5, -4:5].reshape(2, -1).T * step / 3) @ tangents
    for zoom in (1, 4, 16):
        trials = centres[:, None] + offsets / zoom
        values = _evaluate(series, trials.reshape(-1, 3)).reshape(len(centres), -1)
        centres = trials[np.arange(len(centres)), values.argmax(axis=1)]
    direction = unit(centres[values.max(axis=1).argmax()])
    return float(values.max()), direction if direction[2] >= 0 else -direction
