"""The problem through the whole pipeline: against the two codes' own results, and with faults planted in the solver."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import simwright
from simwright.core.setup import complete
from simwright.domains.plasticity import solver
from simwright.domains.plasticity.problems import measured, response
from simwright.domains.plasticity.problems.polycrystal import Polycrystal
from simwright.domains.plasticity.solver.marching import with_longer_steps


@pytest.fixture(scope="module")
def data(shared):
    return shared / "crystal_plasticity"


def results(campaign):
    assert campaign.verdict == "verified", campaign.steps[0].basis
    return {name: result.value for name, result in campaign.steps[0].results.items()}


def problem(**fields):
    return complete(Polycrystal, fields, {}).problem


def recorded(folder):
    rows = np.loadtxt(next(folder.glob("*stressstrain.txt")), skiprows=1)
    return rows[:, 6:12][:, [[0, 5, 4], [5, 1, 3], [4, 3, 2]]]


def test_the_copper_deck_gives_the_published_peaks(data):
    found = results(simwright.run(data / "case2_copper/deck"))
    assert [found[f"peak_{pole}"] for pole in (100, 110, 111)] == pytest.approx([2.16, 3.75, 2.23], abs=0.15)


@pytest.mark.parametrize("name", ["case2_copper/first8", "case4_zx31/first27", "case4_zx31/twinning8"])
def test_taylor_decks_give_prisms_stress(data, name):
    found = results(simwright.run(data / name))
    assert found["von_mises_stress"][1:] == pytest.approx(response.von_mises(recorded(data / name)), rel=0.005)


@pytest.mark.parametrize(
    "name",
    ["fcc_tension", "fcc_block_compression", "fcc_rate_dependent", "bcc_tension", "hcp_tension", "hcp_compression"],
)
def test_finite_element_decks_give_prisms_curves(data, name):
    theirs = abs(recorded(data / "prisms" / name)[:, [0, 1, 2], [0, 1, 2]]).max(axis=1)
    assert results(simwright.run(data / "prisms" / name))["stress"][1:] == pytest.approx(theirs, rel=0.02)


def test_damasks_input_gives_its_curve(data):
    theirs = np.genfromtxt(data / "damask/fcc_tension_16/curve.csv", delimiter=",", names=True)
    found = results(simwright.run(data / "damask/fcc_tension_16/load.yaml"))
    column = next(name for name in theirs.dtype.names if name.startswith("Txx"))
    assert found["stress"][1:] == pytest.approx(theirs[column][-len(found["stress"]) + 1 :], rel=0.01)


def test_a_folder_that_prisms_made_is_judged(data, tmp_path):
    folder = shutil.copytree(data / "case2_copper/first8", tmp_path / "run")
    campaign = simwright.verify(folder)
    assert (campaign.verdict, campaign.runs[0].engine) == ("verified", "prisms")
    (folder / "prm.prm").write_text((folder / "prm.prm").read_text().replace("200.0", "230.0"))
    assert simwright.verify(folder).verdict == "refuted"


def test_the_316l_deck_is_compared_and_calibrated(data):
    files = [data / "case1_316L/deck", data / "case1_316L/SS316L_experiment.txt"]
    assert results(simwright.run(files[0], files=files[1:]))["rmse"] == pytest.approx(4.96, abs=0.5)
    request = "Calibrate s0 (100-150 MPa), h0 (800-2500 MPa), ss (350-600 MPa) and a (1-3) to the measured curve"
    found = results(simwright.run(request, files=files))
    assert (found["rmse"] < 5, sorted(found["undetermined"])) == (True, ["a", "h0", "ss"])


def test_five_passes_of_zx31(data):
    request = "Roll this deck for five passes, with a half-width of 10°, and compare with the experiment"
    campaign = simwright.run(request, files=[data / "case4_zx31/deck", data / "case4_zx31/published_basal_peaks.csv"])
    found = results(campaign)
    assert [run.results["peak_0001"].value for run in campaign.runs] == pytest.approx(
        [2.10, 2.96, 3.92, 4.83, 5.66], abs=0.25
    )
    assert (found["tilt_0001_toward"], found["experimental_trend"]) == ("RD", "differs")


def test_a_planted_fibre_is_recovered(tmp_path):
    fields = {"material": "Cu", "loading": "compression", "strain": 0.3, "grains": 200}
    planted = problem(**fields, texture="fibre_100", spread="8 degree", seed=77)
    found = planted.analyse(solver.solve(planted.case)).results
    targets = {
        pole: {"peak_MRD": found[f"peak_{pole}"].value, "central_MRD": found[f"centre_{pole}"].value}
        for pole in ("100", "110", "111")
    }
    (tmp_path / "target.json").write_text(json.dumps({"pole_figures": targets}))
    request = "Find the initial texture of 200 copper grains that were compressed to a strain of 0.3"
    step = simwright.run(request, files=[tmp_path / "target.json"]).steps[0]
    assert step.results["candidates"].value == ["fibre_100"]
    assert step.results["spread_interval"].value[0] <= 8 <= step.results["spread_interval"].value[1]


def test_a_single_crystal_obeys_schmids_law():
    found = results(simwright.run("Rate-independent copper single crystal along [111], h0 = 0 MPa, pulled to 1%"))
    assert found["yield_stress"] == pytest.approx(16 * 1.5 * 6**0.5, rel=0.003)


def scaled(name, factor):
    return lambda case: replace(
        case, crystals=(replace(case.crystals[0], **{name: getattr(case.crystals[0], name) * factor}),)
    )


def transposed(case):
    return replace(
        case, microstructure=replace(case.microstructure, orientations=case.microstructure.orientations.swapaxes(1, 2))
    )


@pytest.mark.parametrize(
    ("fields", "fault", "check"),
    [
        ({"strain": 0.6}, scaled("s0", 1.08), "second_solver"),
        ({"strain": 0.3}, scaled("h0", 1.1), "second_solver"),
        ({"strain": 0.3}, scaled("latent", 0.85), "second_solver"),
        (
            {"strain": 0.6},
            lambda case: replace(case, crystals=(replace(case.crystals[0], law="damask"),)),
            "second_solver",
        ),
        ({"strain": 0.004, "then_to": [-0.004, 0.004]}, scaled("s0", 1.05), "second_solver"),
        ({"strain": 0.1}, transposed, "second_solver"),
        ({"strain": 0.002}, scaled("stiffness", 1.04), "elastic_slope"),
        ({"strain": 0.02}, lambda case: replace(case, step_scale=60), "step_convergence"),
        ({"strain": 0.01, "model": "fft", "grid": 6}, scaled("s0", 1.1), "flow_rule"),
        ({"strain": 0.01, "model": "fft", "grid": 6}, scaled("s0", 0.9), "flow_rule"),
        ({"strain": 0.05, "model": "fft", "grid": 6}, scaled("h0", 2), "model_bounds"),
        ({"strain": 0.01, "model": "fe", "grid": 4}, scaled("s0", 1.1), "flow_rule"),
    ],
)
def test_a_fault_in_the_solver_is_refuted(fields, fault, check):
    planned = problem(material="Cu", grains=60, **fields)

    def failed(case):
        solution = solver.solve(case)
        solution.coarser = solver.solve(with_longer_steps(case))
        return [each.name for each in planned.analyse(solution).checks if each.outcome == "failed"]

    assert failed(planned.case) == []
    assert check in failed(fault(planned.case))


@pytest.mark.parametrize(
    ("change", "check"),
    [
        ({"stress": lambda s: s * 1e-6}, "second_solver"),
        ({"stress": lambda s: s * 1e6}, "plausible_units"),
        ({"stress": lambda s: s * np.nan}, "numerical_integrity"),
        ({"dissipation": lambda work: -work}, "dissipation"),
        ({"residual": lambda residual: residual + 0.14}, "equilibrium"),
    ],
)
def test_spoilt_output_is_refuted(change, check):
    planned = problem(grains=20, strain=0.02, estimate=False)
    solution = solver.solve(planned.case)
    spoilt = replace(solution, **{name: spoil(getattr(solution, name)) for name, spoil in change.items()})
    assert check in [each.name for each in planned.analyse(spoilt).checks if each.outcome == "failed"]


def test_too_few_grains_are_not_verified():
    assert "Use more grains" in simwright.run("Tension of 3 random ZX31 grains to 2%").steps[0].basis


TRUE = np.array([[0.001, 100], [0.01, 200], [0.1, 300]])


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("True strain,True stress (MPa)\n0.001,100\n0.01,200\n0.1,300", None),
        ("Specimen 7\n\nTrue stress [GPa];True strain [%]\n0,1;0,1\n0,2;1\n0,3;10", None),
        ("time (s)\ttrue_strain\ttrue_stress_MPa\n1\t-0.001\t-100\n2\t-0.01\t-200\n3\t-0.1\t-300", None),
        (
            "Eng. strain,Eng. stress (MPa)\n"
            + "\n".join(f"{np.expm1(e)},{s / np.exp(e)}" for e, s in TRUE)
            + "\n0.2,250",
            None,
        ),
        ("strain,stress (MPa)\n0.001,100\n0.01,200\n0.1,300", "the data are true"),
    ],
)
def test_curves_as_labs_save_them(tmp_path, text, answer):
    (tmp_path / "curve.csv").write_text(text)
    campaign = simwright.run(
        "Compare 20 copper grains with the measured stress-strain curve", files=[tmp_path / "curve.csv"]
    )
    assert (campaign.status == "question") == bool(answer)
    campaign = simwright.answer(campaign.id, answer) if answer else campaign
    fields = simwright.plan(Path(campaign.folder, "plan.yaml")).steps[0].problem
    curve = measured.read(problem(**{name: value for name, value in fields.items() if name != "kind"}))
    assert np.c_[curve.strain, curve.stress] == pytest.approx(TRUE)
    assert "rmse" in campaign.steps[0].results


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"material": "ZX31", "s0": ["3 MPa", "10 MPa"]}, "s0 has 2 values.*basal, prismatic, pyramidal_ca"),
        ({"material": "Cu", "c12": "200 GPa"}, "not stable"),
        ({"material": "Cu", "s0": "16 Pa"}, "not plausible"),
        ({"material": "Cu", "ss": "10 MPa"}, "below the initial"),
        ({"material": "Ni"}, "needs its lattice, c11"),
        ({"material": "Cu", "texture": "fibre_0001"}, "no texture"),
        ({"model": "taylor", "grid": 8}, "no effect"),
        ({"model": "fe", "loading": "shear"}, "use the model fft"),
    ],
)
def test_what_cannot_run_names_its_cause(fields, cause):
    with pytest.raises(simwright.InputError, match=cause):
        problem(**fields)


@pytest.mark.parametrize(
    ("sentence", "stated"),
    [
        (
            "Cu, Taylor, four hundred random grains, compress to ε = -1, PFs 100/110/111",
            {"grains": 400, "loading": "compression", "strain": 1},
        ),
        ("Rolling texture of aluminium after 70% thickness reduction", {"loading": "plane_strain", "strain": 1.203973}),
        (
            "How much does the basal texture of ZX31 sharpen in 5 rolling passes to a total strain of 1?",
            {"strain": 0.2, "texture": None},
        ),
        ("Roll ZX31 to 0.2, pole figures with a 10-degree half width", {"half_width": "10 degree", "a": None}),
        ("Pull 316L to 2% and then reverse to -2%", {"strain": 0.02, "then_to": [-0.02]}),
        ("Does random Cu develop a <110> fiber in compression to 0.5?", {"texture": "random"}),
        (
            "BCC polycrystal, C11 267, C12 161, C44 82.5 GPa; s0 70 MPa, h0 300 MPa, ss 180 MPa, a 1.5, m 0.05",
            {"c11": "267 GPa", "a": 1.5, "rate_exponent": 20},
        ),
    ],
)
def test_sentences(sentence, stated):
    planned = simwright.plan(sentence).steps[0].problem
    assert {name: planned.get(name) for name in stated} == stated


@pytest.mark.parametrize(
    "sentence",
    [
        "Copper polycrystal in tension at 500 K",
        "Compress copper with dynamic recrystallisation",
        "Copper, not randomly oriented, in tension",
        "Half brass and half S component in aluminium, in tension",
        "Calibrate s0 of copper",
        "Pull copper to 5% and 7 bananas",
    ],
)
def test_sentences_that_are_asked_about(sentence):
    with pytest.raises(simwright.NeedsAnswer):
        simwright.plan(sentence)


def test_a_follow_up_derives_its_defaults_anew():
    first = simwright.run("Tension of 30 copper grains to 1%")
    assumed = simwright.plan("same in compression with aluminium", from_id=first.id).steps[0].assumed
    assert (assumed["direction"].value, assumed["law"].value, assumed["s0"].value) == ("z", "damask", "31 MPa")


def test_a_sweep_may_state_what_only_some_of_its_points_use():
    assert (
        simwright.plan("Compare Taylor and FFT on an 8^3 grid for 20 copper grains in tension").steps[0].problem["grid"]
        == 8
    )
    with pytest.raises(simwright.NeedsAnswer, match="no effect"):
        simwright.plan("Taylor on an 8^3 grid for 20 and 30 copper grains in tension")
