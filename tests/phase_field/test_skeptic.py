"""Each check, with a fault planted in the solver, its input or its output."""

import json
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import simwright
from simwright.domains.phase_field.engines import program
from simwright.domains.phase_field.moose import deck
from simwright.domains.phase_field.moose.case import read_case


def failed(folder):
    campaign = simwright.verify(folder)
    assert campaign.verdict == "refuted"
    return {check.name: check.detail for check in campaign.checks if check.outcome == "failed"}


def solved_with(tmp_path, request, base=None, **material):
    """A run folder whose deck is right, but whose solver used other values."""
    simwright.plan(request, write=tmp_path / "run")
    case = read_case(deck.read(tmp_path / "run/grain_growth.i"), "grain_growth")
    scaled = {name: getattr(case.material, name) * factor for name, factor in material.items()}
    case = replace(case, material=replace(case.material, **scaled), base=base or case.base)
    with chdir(tmp_path / "run"):
        program.solve(case, 1, program.Checkpoint())
    return tmp_path / "run"


@pytest.fixture
def run(copper, tmp_path):
    return Path(shutil.copytree(copper.runs[2].folder, tmp_path / "run"))


@pytest.mark.parametrize("factor", [0.5, 0.9, 1.1, 2])
@pytest.mark.parametrize("words", ["at 450 K", "at 300 K", "100 grains", "of a circular grain"])
def test_wrong_mobility(tmp_path, words, factor):
    found = failed(solved_with(tmp_path, f"grain growth {words}", prefactor=factor))
    assert "mobility" in found["von_neumann_mullins_rate"]


@pytest.mark.parametrize("factor", [0.8, 1.25])
def test_wrong_mobility_in_3d(tmp_path, factor):
    folder = solved_with(tmp_path, "grain growth, 8 grains in a 300 nm cube at 400 K", prefactor=factor)
    assert "mullins_curvature_rate" in failed(folder)


@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_wrong_time_unit_in_the_solver(tmp_path, factor):
    assert simwright.verify(solved_with(tmp_path, "grain growth", time_scale=factor)).verdict != "verified"


def test_motion_where_there_should_be_none(tmp_path):
    assert "standstill" in failed(solved_with(tmp_path, "grain growth at 200 K", prefactor=1e3))


@pytest.mark.parametrize(("base", "check"), [(8, "grid_pinning"), (10, "interface_resolution")])
def test_pinned_and_partly_pinned_grid(tmp_path, base, check):
    assert "too coarse" in failed(solved_with(tmp_path, "grain growth at 750 K", base=(base, base)))[check]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("GBmob0 = 2.5e-06", "GBmob0 = 2.6e-06", "mobility prefactor"),
        ("T = 600", "T = 326.85", "temperature"),
        ("time_scale = 1e-09", "time_scale = 1e-06", "duration"),
        ("length_scale = 1e-09", "length_scale = 1e-06", "size"),
        ("rand_seed = 42", "rand_seed = 1", "seed"),
        ("auto_direction = 'x y'", "auto_direction = 'x'", "boundary"),
    ],
)
def test_a_wrong_problem_solved_well(run, old, new, named):
    native = run / "grain_growth.i"
    native.write_text(native.read_text().replace(old, new))
    assert json.loads((run / "metadata.json").read_text())["parameters"]["temperature"] == "600 K"
    assert named in failed(run)["input_read_back"]


def rewrite(run, column, change):
    path = run / "grain_growth_out.csv"
    header, table = path.read_text().splitlines()[0], np.loadtxt(path, delimiter=",", skiprows=1)
    change(table[:, header.split(",").index(column)])
    np.savetxt(path, table, delimiter=",", header=header, comments="")


@pytest.mark.parametrize(
    ("column", "where", "value", "check"),
    [
        ("gb_area", 50, np.nan, "numerical_integrity"),
        ("grain_tracker", -1, np.inf, "numerical_integrity"),
        ("gb_area", -5, 9000, "asymptotic_behaviour"),
        ("grain_tracker", -3, 7, "monotonic_count"),
        ("grain_tracker", -1, 5, "grain_count"),
    ],
)
def test_bad_values_in_the_table(run, column, where, value, check):
    rewrite(run, column, lambda values: values.put(where, value))
    assert check in failed(run)


def test_grains_that_vanish_in_a_burst(tmp_path):
    folder = solved_with(tmp_path, "grain growth, 200 grains")
    rewrite(folder, "grain_tracker", lambda counts: counts[:-1].fill(200))
    assert "burke_turnbull_scaling" in failed(folder)


@pytest.mark.parametrize("pattern", ["grain_growth_out.csv", "fields/*.vti", "fields/*.pvd", "sizes/*.csv"])
@pytest.mark.parametrize("kept", [0, 0.5, None])
def test_cut_off_or_missing_output(run, pattern, kept):
    path = max(run.glob(pattern))
    path.unlink() if kept is None else path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert simwright.verify(run).verdict != "verified"


def test_a_run_without_fields_is_unverified_and_says_what_is_missing(run):
    shutil.rmtree(run / "fields")
    (run / "metadata.json").unlink()
    step = simwright.verify(run).steps[0]
    assert (step.verdict, step.results["final_grains"].value) == ("unverified", 6)
    assert "fields" in step.basis


@pytest.mark.parametrize(
    ("old", "new", "check"),
    [
        ("rand_seed = 42", "rand_seed = 7", "planned_start"),
        ("[BCs]", "[BCs]\nactive = ''", "planned_start"),
        ("wGB = 14", "wGB = 20", "planned_width"),
    ],
)
def test_output_of_another_input(run, old, new, check):
    (run / "metadata.json").unlink()
    native = run / "grain_growth.i"
    native.write_text(native.read_text().replace(old, new))
    assert check in failed(run)


def test_missing_volumes_and_damaged_metadata(run):
    shutil.rmtree(run / "sizes")
    assert "output_complete" in failed(run)
    (run / "metadata.json").write_text("{")
    with pytest.raises(simwright.InputError, match="damaged"):
        simwright.verify(run)
