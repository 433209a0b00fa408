"""The three drivers against exact solutions, bounds and each other."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from simwright.domains.plasticity import lattices
from simwright.domains.plasticity.case import Case, Crystal, Grips, Leg, Microstructure
from simwright.domains.plasticity.solver import multigrid, solve
from simwright.domains.plasticity.solver.hexahedra import Hexahedra
from simwright.domains.plasticity.solver.points import NotConverged, mandel, tensor
from simwright.domains.plasticity.solver.spectral import Spectral
from simwright.domains.plasticity.solver.voxels import TOLERANCE
from simwright.toolkit.checkpoints import Checkpoint

X, RATE, S0 = np.nan, 1e-3, 16.0
COPPER = lattices.stiffness(170e3, 124e3, 75e3)
MODELS = ["taylor", "fft", "fe"]


def crystal(exponent=None, h0=0.0, stiffness=COPPER, s0=S0):
    directions, normals = lattices.systems("fcc", "octahedral")
    one = np.ones(12)
    return Crystal(
        "fcc", stiffness, directions, normals, ("octahedral",) * 12, s0 * one, h0 * one, 10 * s0 * one, 2 * one,
        np.ones((12, 12)), "prisms", exponent and exponent * one, RATE * one,
    )  # fmt: skip


def single(rotation, shape=(2, 3, 1)):
    return Microstructure(rotation[None], np.ones(1), np.zeros(shape, np.int32), (1.0, 2.0, 0.5))


def polycrystal(shape):
    count = int(np.prod(shape))
    turns = Rotation.random(count, 0).as_matrix()
    return Microstructure(turns, np.ones(count), np.arange(count, dtype=np.int32).reshape(shape))


def pull(strain, rows=10):
    """Along x, free of every other stress, and without turning x."""
    rate = np.array([[np.sign(strain) * RATE, X, X], [0, X, X], [0, 0, X]])
    return Leg(abs(strain) / RATE, rows, rate, "dot_F", np.where(np.isnan(rate), 0.0, X))


def tension(model, material, structure, strain):
    loading = Grips(strain / RATE, 10, ((0, 0, 0.0), (1, 0, strain))) if model == "fe" else (pull(strain),)
    return Case((material,), structure, model, loading)


@pytest.mark.parametrize("model", MODELS)
def test_a_single_crystal_yields_by_schmids_law(model):
    turn, material = Rotation.from_euler("ZXZ", [30, 40, 50], degrees=True).as_matrix(), crystal()
    schmid = abs((material.directions @ turn[0]) * (material.normals @ turn[0])).max()
    solution = solve(tension(model, material, single(turn), 1e-3))
    assert solution.stress[-1] == pytest.approx(np.diag([S0 / schmid, 0, 0]), abs=3e-3 * S0 / schmid)
    assert np.count_nonzero(solution.slip[-1]) == 1


@pytest.mark.parametrize("exponent", [None, 20])
def test_a_hardening_crystal_is_the_same_in_every_driver(exponent):
    cases = [tension(model, crystal(exponent, 200), single(np.eye(3)), 0.05) for model in MODELS]
    taylor, *others = map(solve, cases)
    for other in others:
        assert other.stress == pytest.approx(taylor.stress, abs=1e-3 * taylor.stress.max())
        assert other.strain == pytest.approx(taylor.strain, abs=1e-5)
        assert other.orientations.shape == other.point_stress.shape == (6, 3, 3)


@pytest.mark.parametrize("model", ["fft", "fe"])
def test_the_elastic_modulus_lies_between_reuss_and_voigt(model):
    structure, weights = polycrystal((5, 4, 6)), np.sqrt([1, 1, 1, 2, 2, 2])
    turns = structure.orientations[:, None]
    frames = mandel(turns @ tensor(np.eye(6)) @ turns.swapaxes(2, 3))
    stiffnesses = frames.swapaxes(1, 2) @ (COPPER * np.outer(weights, weights)) @ frames
    reuss, voigt = 1 / np.linalg.inv(stiffnesses).mean(axis=0)[0, 0], 1 / np.linalg.inv(stiffnesses.mean(axis=0))[0, 0]
    case = tension(model, crystal(), structure, 1e-5)
    assert 1.05 * reuss < solve(case).stress[-1, 0, 0] / 1e-5 < 0.98 * voigt
    assert solve(replace(case, model="taylor", loading=(pull(1e-5),))).stress[-1, 0, 0] == pytest.approx(
        voigt * 1e-5, rel=1e-4
    )


@pytest.mark.parametrize("shape", [(4, 1, 1), (5, 2, 3), (6, 4, 1)])
def test_a_laminate_has_its_exact_stress(shape):
    """One layer is of a softer crystal. Strained across the layers alone, they are springs in series."""
    layers = np.zeros(shape, np.int32)
    layers[0] = 1
    structure = Microstructure(np.array([np.eye(3)] * 2), np.ones(2), layers, (1, 3, 2), np.arange(2, dtype=np.int32))
    crystals, share = (crystal(s0=1e3), crystal(s0=1e3, stiffness=COPPER / 10)), 1 / shape[0]
    solution = solve(Case(crystals, structure, "fft", (Leg(1, 1, np.diag([1e-5, 0, 0])),)))
    exact = 1e-5 * COPPER[0, 0] / (1 - share + 10 * share)
    assert solution.point_stress[:, 0, 0] == pytest.approx(exact, rel=1e-3)


def test_a_reversed_load_unloads_elastically_and_flows_back():
    legs = pull(5e-3, 50), pull(-1e-2, 100)
    solution = solve(Case((crystal(),), polycrystal((4, 5, 3)), "fft", legs))
    stress = solution.stress[:, 0, 0]
    assert stress[50] - stress[51] == pytest.approx(stress[1], rel=0.01)
    assert stress[-1] == pytest.approx(-stress[50], rel=0.01)
    assert solution.deformation[-1, 0, 0] == pytest.approx(1 - 5e-3)
    assert 0 < solution.residual.max() < TOLERANCE


def test_a_held_crystal_relaxes_by_the_power_law():
    m, schmid, young = 10, 6**-0.5, 1 / np.linalg.inv(COPPER)[0, 0]
    hold = replace(pull(2e-3), duration=20, rate=pull(1).rate * 0)
    stress = solve(Case((crystal(m),), single(np.eye(3)), "fft", (pull(2e-3), hold))).stress[10:, 0, 0]
    decay = (m - 1) * young * 8 * schmid * RATE * (schmid / S0) ** m
    assert stress == pytest.approx((stress[0] ** (1 - m) + decay * np.linspace(0, 20, 11)) ** (1 / (1 - m)), rel=0.01)


def test_multigrid_agrees_with_the_direct_solve_on_a_body_that_is_free_to_slide(monkeypatch):
    case = tension("fe", crystal(20, 200), polycrystal((5, 4, 3)), 2e-3)
    direct = solve(case)
    monkeypatch.setattr(multigrid, "_MOST_WORK", 1e4)
    assert solve(case).stress == pytest.approx(direct.stress, abs=1e-3 * direct.stress.max())


def test_threads_do_not_change_the_result():
    case = tension("fft", crystal(20, 200), polycrystal((7, 7, 7)), 1e-3)
    assert np.array_equal(solve(case, threads=2).stress, solve(case).stress)


@pytest.mark.parametrize("model", ["taylor", "fft"])
def test_a_stress_above_the_strength_raises(model):
    rate = np.where(np.eye(3), X, 0)
    leg = Leg(1, 1, rate, "dot_F", np.where(np.eye(3), np.diag([10 * S0, 0, 0]), X))
    with pytest.raises(NotConverged, match="even with far shorter steps"):
        solve(Case((crystal(),), polycrystal((3, 3, 3)), model, (leg,)))


def test_grips_that_pass_through_each_other_raise():
    case = Case((crystal(20),), single(np.eye(3), (1, 1, 1)), "fe", Grips(1e3, 1, ((0, 0, 0.0), (1, 0, -1.5))))
    with pytest.raises(NotConverged):
        solve(case)


@pytest.mark.parametrize(("model", "kind"), [("fft", Spectral), ("fe", Hexahedra)])
def test_a_failed_step_changes_nothing(model, kind):
    case = tension(model, crystal(20, 200), polycrystal((3, 3, 3)), 1e-3)
    leg = case.loading if model == "fe" else case.loading[0]
    upset, calm = kind(case, 1), kind(case, 1)
    for driver in (upset, calm):
        driver.step(leg, 0.3)
    with pytest.raises(NotConverged):
        upset.step(leg, 1e4)
    assert np.array_equal(upset.step(leg, 0.1)["stress"], calm.step(leg, 0.1)["stress"])


@pytest.mark.parametrize("model", MODELS)
def test_a_run_continues_from_its_checkpoint_to_the_same_result(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = replace(tension(model, crystal(20, 200), polycrystal((3, 2, 2)), 1e-3), texture_time=0.2)
    case = case if model == "fe" else replace(case, loading=(pull(1e-3), pull(-1e-3)))
    shares = []

    class Late(Checkpoint):
        def due(self):
            return bool(shares) and shares[-1] > 0.6

    def stop_once_saved(share):
        shares.append(share)
        if any(tmp_path.iterdir()):
            raise InterruptedError

    with pytest.raises(InterruptedError):
        solve(case, 1, stop_once_saved, Late(b""))
    continued, whole = solve(case, 1, (later := []).append, Checkpoint(b"")), solve(case)
    assert later[0] > shares[-1]
    for name, value in vars(whole).items():
        assert np.array_equal(getattr(continued, name), value), name
