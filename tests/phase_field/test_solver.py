"""The solver against theory, a dense implementation, and MOOSE's own numbers."""

import numpy as np
import pytest
from scipy import ndimage

from simwright.domains.phase_field.moose.centres import voronoi_centres
from simwright.domains.phase_field.solver import growth, polycrystal, starts
from simwright.domains.phase_field.solver.grid import Grid


def start(grid, grains=6, threads=1):
    return starts.voronoi(grid, voronoi_centres(grains, 3, grid.size), 14.0, threads)


def dense(crystal):
    """Every order parameter on the whole grid, indexed [grain, z, y, x]."""
    grid = crystal.grid
    eta = np.zeros((crystal.count, *grid.cells_3d[::-1]))
    for tile, (corner, extent) in enumerate(zip(grid.corners, grid.extents, strict=True)):
        where = tuple(slice(c, c + e) for c, e in zip(corner[::-1], extent[::-1], strict=True))
        if crystal.owners[tile] >= 0:
            eta[crystal.owners[tile]][where] = 1
        for block in range(crystal.starts[tile], crystal.starts[tile + 1]):
            values = crystal.field[block].reshape(grid.tile[::-1])
            eta[crystal.grains[block]][where] = values[: extent[2], : extent[1], : extent[0]]
    return eta


@pytest.mark.parametrize("periodic", [True, False])
@pytest.mark.parametrize("cells", [(75, 53), (16, 64), (35, 29, 22)])
def test_tiles_agree_with_a_dense_solver_on_grids_that_do_not_fill_them(cells, periodic):
    grid = Grid(cells, tuple(n * h for n, h in zip(cells, (3.5, 3.1, 3.3), strict=False)), (periodic,) * len(cells))
    crystal, step, steps = start(grid), 1.5, 120
    eta = dense(crystal)

    def second(values, axis):
        return ndimage.correlate1d(values, [1, -2, 1], -1 - axis, mode="wrap" if periodic else "nearest")

    w, axes = grid.spacing**-2, range(len(cells))
    for _ in range(steps):
        laplacian = sum(w[a] * second(eta, a) for a in axes)
        laplacian += sum((w[a] + w[b]) / 12 * second(second(eta, a), b) for a in axes for b in range(a))
        eta = eta + step * (laplacian - 8 / 14**2 * eta * (3 * (eta**2).sum(axis=0) - 1 - 2 * eta**2))
    slowdown = growth._slowdown(grid.spacing, 14)
    for _ in growth.evolve(crystal, 14, [step * steps * slowdown], step * slowdown * (1 + 1e-9)):
        pass
    assert abs(dense(crystal) - eta).max() < 0.005


@pytest.mark.parametrize(("dimension", "cells", "radius"), [(2, 288, 300), (2, 260, 300), (3, 80, 100)])
def test_a_round_grain_shrinks_as_theory_says(dimension, cells, radius):
    size = 1000.0 if dimension == 2 else 280.0
    grid = Grid((cells,) * dimension, (size,) * dimension, (True,) * dimension)
    crystal, end = starts.circle(grid, (size / 2,) * dimension, radius, 28.0, 1), 0.3 * radius**2 / (dimension - 1)
    volumes = {tau: census.volumes[0] for tau, census in growth.evolve(crystal, 14, [end / 5, end])}
    first, last = (
        (volumes[tau] * dimension / (2 * np.pi * (dimension - 1))) ** (2 / dimension) for tau in (end / 5, end)
    )
    assert (first - last) / (0.8 * end) == pytest.approx(2 * (dimension - 1), rel=0.02)


def test_threads_do_not_change_the_answer(monkeypatch):
    monkeypatch.setattr(polycrystal, "_VALUES_PER_THREAD", 100)
    crystals = [start(Grid((100, 100), (350.0, 350.0), (True, True)), threads=threads) for threads in (1, 3)]
    for crystal in crystals:
        list(growth.evolve(crystal, 14, [2000]))
    assert len(crystals[1]._ranges) == 3
    assert np.array_equal(dense(crystals[0]), dense(crystals[1]))


def test_a_structure_at_rest_reaches_any_time_in_few_steps():
    steps = list(growth.evolve(start(Grid((64, 64), (220.0, 220.0), (False, False))), 14, [1e15]))
    assert steps[-1][0] == 1e15
    assert len(steps) < 1000


def test_voronoi_centres_are_those_of_moose(reference):
    expected = np.loadtxt(reference / "copper/voronoi_centres_seed42.csv", delimiter=",", skiprows=1)[:, 1:]
    assert voronoi_centres(20, 42, (1000.0, 1000.0)) == pytest.approx(expected, abs=1e-9)


def test_diffuse_start_is_that_of_moose(reference):
    gold = np.loadtxt(
        reference / "moose/initial_conditions/polycrystal_BndsCalcIC.nodes.csv", delimiter=",", skiprows=1
    )
    # Shifting the centres by half a cell puts the cell centres on MOOSE's nodes.
    centres = (voronoi_centres(3, 105, (100.0, 100.0)) + 1.25) % 100
    eta = dense(starts.voronoi(Grid((40, 40), (100.0, 100.0), (True, True)), centres, 5.0, 1))[:, 0]
    x, y = (gold[:, :2] / 2.5).round().astype(int).T % 40
    assert np.sort(eta[:, y, x].T) == pytest.approx(np.sort(gold[:, 2:]), abs=1e-6)
