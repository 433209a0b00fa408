import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from plasticity_cases import GRIPS, PULL, SQUEEZE, case, crystal, edit, put

from simwright.core.errors import InputError
from simwright.domains.plasticity.formats import files_of, find_deck, read_case
from simwright.domains.plasticity.formats.comparison import differences, laws_coincide
from simwright.domains.plasticity.formats.damask import slip
from simwright.domains.plasticity.formats.damask import writer as damask
from simwright.domains.plasticity.formats.damask.grid import read_grid
from simwright.domains.plasticity.formats.prisms import writer as prisms
from simwright.domains.plasticity.formats.writing import write_case

THEIRS = crystal(law="damask")
CASES = {
    "prisms: Taylor": case(step_scale=0.5, texture_time=14.0),
    "prisms: texture between rows": case(texture_time=19.0),
    "prisms: twins": case(crystal("hcp", twins=True), twin_interval=0.25),
    "prisms: twins after every step": case(crystal("hcp", twins=True)),
    "prisms: elements": case(crystal("bcc", exponent=None), model="fe", loading=GRIPS, grains=40, step_scale=2.0),
    "prisms: laws that coincide": case(crystal(law="damask", q=1.0)),
    "damask: Taylor": case(THEIRS, weights=np.arange(1, 7), texture_time=14.0, step_scale=0.3),
    "damask: one grain": case(THEIRS, grains=1),
    "damask: phases": case(
        THEIRS, crystal("bcc", "damask"), crystal("hcp", "damask"), model="fft", loading=(PULL,) * 2
    ),
    "damask: laws that coincide": case(crystal(q=1.0), model="fft"),
    "own: PRISMS's law under FFT": case(model="fft"),
    "own: stress conditions": case(loading=(PULL, replace(PULL, rate=-PULL.rate))),
    "own: rate independence": case(crystal(law="damask", exponent=None), model="fft"),
    "own: twins": case(crystal("hcp", "damask", twins=True), twin_interval=0.3),
    "own: held stress": case(THEIRS, loading=(replace(PULL, stress=PULL.stress + 5),)),
    "own: elements": case(THEIRS, model="fe", loading=GRIPS),
}


@pytest.fixture(scope="module")
def data(shared):
    return shared / "crystal_plasticity"


@pytest.mark.parametrize("name", CASES)
def test_a_written_case_reads_back(name, tmp_path):
    files = write_case(CASES[name])
    kind = "prisms" if "prm.prm" in files else "own" if "type: simwright" in files["material.yaml"] else "damask"
    assert kind == name.split(":")[0]
    main = put(files, tmp_path)
    assert differences(found := read_case(main), CASES[name]) == []
    assert [each.families for each in found.crystals] == [each.families for each in CASES[name].crystals]
    assert find_deck(tmp_path) == files_of(main)[0] == main
    assert {path.name for path in files_of(main)} == set(files)


def test_a_change_to_any_part_of_a_case_is_a_difference():
    first = case(twinned := crystal("hcp", twins=True), loading=(PULL,))
    scaled = (
        "stiffness",
        "s0",
        "h0",
        "ss",
        "a",
        "latent",
        "exponent",
        "reference_rate",
        "twin_shear",
        "twin_threshold",
    )
    changes = [{name: getattr(twinned, name) * 1.0001} for name in scaled]
    changes += [{"law": "damask"}, {"exponent": None}, {"directions": -twinned.directions}, {"twins": 0}]
    others = [replace(first, crystals=(replace(twinned, **change),)) for change in changes]
    for change in ({"orientations": first.microstructure.orientations.swapaxes(1, 2)}, {"weights": np.arange(6.0)}):
        others.append(replace(first, microstructure=replace(first.microstructure, **change)))
    for change in ({"of": "L"}, {"duration": 21.0}, {"rate": 2 * PULL.rate}, {"stress": PULL.stress + 1}):
        others.append(replace(first, loading=(replace(PULL, **change),)))
    others += [replace(first, **{name: 0.5}) for name in ("step_scale", "texture_time", "twin_interval")]
    assert [index for index, other in enumerate(others) if not differences(other, first)] == []
    grid = case(model="fft")
    mirrored = replace(grid.microstructure, voxels=grid.microstructure.voxels[::-1])
    assert differences(replace(grid, microstructure=mirrored), grid)


@pytest.mark.parametrize(
    ("writer", "given", "named"),
    [
        (prisms, case(THEIRS), "DAMASK's hardening law"),
        (prisms, case(model="fft"), "FFT"),
        (prisms, case(loading=(PULL,)), "stress conditions"),
        (prisms, case(crystal(exponent=None)), "without rate dependence"),
        (prisms, case(weights=np.arange(1, 7)), "unequal weight"),
        (damask, case(), "PRISMS's hardening law"),
        (damask, CASES["own: twins"], "twins that reorient"),
        (damask, CASES["own: rate independence"], "rate independence"),
        (damask, CASES["own: held stress"], "ramps"),
        (damask, case(crystal(law="damask", s0=np.arange(10.0, 22))), "xi_0_sl varying within a family"),
        (damask, case(crystal(law="damask", latent=np.tri(12))), "latent hardening outside"),
    ],
)
def test_a_writer_names_what_its_code_lacks(writer, given, named):
    with pytest.raises(InputError, match=named):
        writer.write(given)


@pytest.mark.slow
def test_the_laws_coincide_only_where_they_give_the_same_stress():
    from simwright.domains.plasticity.solver import solve

    for each, same in ((crystal(q=1.0), True), (crystal("hcp", latent=np.eye(12)), True), (crystal("hcp", q=1), False)):
        ends = [solve(case(replace(each, law=law))).stress[-1] for law in ("prisms", "damask")]
        assert laws_coincide(each) == same == np.allclose(*ends, rtol=0, atol=0.01)


def test_every_reference_input_is_read_and_written_again(data, tmp_path):
    decks = [*data.rglob("prm.prm"), *data.rglob("load.yaml")]
    assert len(decks) == 15
    for index, deck in enumerate(decks):
        found, writer = read_case(deck), prisms if deck.suffix == ".prm" else damask
        assert "other" not in found.crystals[0].families
        assert differences(read_case(put(writer.write(found), tmp_path / str(index))), found) == []


def test_reference_inputs_mean_what_their_authors_say(data):
    copper, theirs = (
        read_case(data / "case2_copper/deck/prm.prm"),
        read_case(data / "damask/copper_taylor_400/grid.vti"),
    )
    assert (copper.model, copper.texture_time, copper.crystals[0].exponent[0]) == ("taylor", 990, 77)
    alike = differences(replace(copper, crystals=theirs.crystals), copper)
    assert alike == ["the hardening law is damask, where the plan has it prisms"]
    magnesium = read_case(data / "case4_zx31/deck/prm.prm")
    assert magnesium.crystals[0].families[::3] == ("basal", "prismatic", *["pyramidal_ca"] * 2, "twin", "twin")
    assert (magnesium.crystals[0].c_over_a, magnesium.twin_interval) == (pytest.approx(1.624, abs=1e-3), 0.25)
    steel = read_case(data / "case1_316L/deck/prm.prm")
    assert (steel.microstructure.voxels.shape, steel.loading.rows, steel.crystals[0].exponent) == ((4, 4, 4), 500, None)
    assert read_case(data / "prisms/bcc_tension/prm.prm").crystals[0].lattice == "bcc"


def test_both_codes_state_the_same_orientation(tmp_path):
    """Bunge's (30, 40, 50) degrees."""
    deck = put(prisms.write(case(grains=1)), tmp_path / "p")
    deck.with_name("orientations.txt").write_text("header\n1 0.467911 -0.082505 0.839100\n")
    load = put(files := damask.write(case(THEIRS, grains=1)), tmp_path / "d")
    text = re.sub(r"O: \[.*\]", "O: [0.719846, 0.336824, -0.059391, 0.604023]", files["material.yaml"])
    load.with_name("material.yaml").write_text(text)
    for main in (deck, load):
        assert read_case(main).microstructure.orientations[0, 0] == pytest.approx(
            [0.26326, -0.90962, 0.32139], abs=1e-5
        )


@pytest.mark.parametrize("name", ["prisms: elements", "damask: phases"])
def test_files_from_windows_with_other_names(name, tmp_path):
    renamed = {"prm.prm": "My Run.PRM", "load.yaml": "b.yml", "material.yaml": "a.YAML", "grid.vti": "20 grains.vti"}
    for file, text in write_case(CASES[name]).items():
        (tmp_path / renamed.get(file, file)).write_text(text + "\n\n", encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "plan.yaml").write_text("request: Pull copper\nsteps: []\n")
    assert differences(read_case(find_deck(tmp_path)), CASES[name]) == []
    assert find_deck(tmp_path / "plan.yaml") is None


def test_several_loads_must_be_told_apart(tmp_path):
    load = put(damask.write(case(THEIRS)), tmp_path)
    other = shutil.copy(load, tmp_path / "shear.yaml")
    for ambiguous in (lambda: find_deck(tmp_path), lambda: read_case(tmp_path / "grid.vti")):
        with pytest.raises(InputError, match=r"several.*load.yaml, shear.yaml"):
            ambiguous()
    assert files_of(other) == [other, tmp_path / "material.yaml", tmp_path / "grid.vti"]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("prm.prm", "Slip Resistance", "slip strength", r"prm.prm:\d+: .*no key.*mean 'Initial Slip Resistance'"),
        ("prm.prm", "Resistance = 16.0,", "Resistance =", r":\d+ \(Initial Slip Resistance\).*11 values, where 12"),
        ("prm.prm", "Stress = 148.0", "Stress = 10", r"\(Saturation Stress\).*below the initial"),
        ("prm.prm", "grainID.txt", "absent.txt", r"\(Grain ID file name\).*'absent.txt' does not exist"),
        ("prm.prm", "10000, 0,", "10000, 50,", "back stress"),
        ("prm.prm", "0.001, 0.05", "0.001, 20", "PRISMS 1/m"),
        ("prm.prm", "row 1 = 170000.0", "row 1 = 1.7e11", "are in MPa"),
        ("prm.prm", "row 1 = 170000.0", "row 1 = 17000", "unstable"),
        ("prm.prm", "Refine factor = 0", "Refine factor = 9", "limit"),
        ("prm.prm", "quadrature = 2", "quadrature = 1", r"\(Order of quadrature\): only 2"),
        ("prm.prm", "Z direction = 4", "Z direction = 3", "grainID.txt:1: the line has 4 numbers, where 3"),
        ("prm.prm", "set Total time", "# set Total time", "does not set 'Total time'"),
        ("prm.prm", "# Solver", "set Use Periodic BCs = true", r":\d+ \(Use Periodic BCs\).*not supported"),
        ("prm.prm", "# Solver", "set Use Periodic BC = true", "no key 'Use Periodic BC'"),
        ("prm.prm", "# Solver", "set Enable cyclic loading = true", "cyclic loading.*not supported"),
        ("orientations.txt", "\n3 ", "\n33 ", "Grain 3 of grainID.txt has no orientation"),
        ("orientations.txt", "\n3 ", "\n2 ", "grain 2 more than once"),
        ("slipNormals.txt", "\n", "\n\n", "slipNormals.txt:2: the line has 0 numbers"),
        ("boundaryConditions.txt", "3 2 0.0", "3 1 0.0", "over-constrained"),
        ("material.yaml", "xi_0_sl", "xi0_sl", r"material.yaml:\d+ \(xi0_sl\).*mean 'xi_0_sl'"),
        ("material.yaml", "xi_0_sl: [", "xi_0_sl: [1e7, ", r"\(xi_0_sl\): the list has 2 values, where 1"),
        ("material.yaml", "xi_0_sl: [", "xi_0_sl: [-", "must be positive"),
        ("material.yaml", "xi_0_sl: [16000000.0", "xi_0_sl: [16", "inputs in Pa"),
        ("material.yaml", "xi_inf_sl: [148", "xi_inf_sl: [1", "below the initial"),
        ("material.yaml", "C_12: 124", "C_12: 224", "unstable"),
        ("material.yaml", "h_sl-sl: [1.0, ", "h_sl-sl: [", "6 values, where these families need 7"),
        ("material.yaml", "N_sl: [12]", "N_sl: [6]", "whole families"),
        ("material.yaml", "N_sl: [12]", "N_sl: [12]\n        N_tw: [12]", "twinning is not supported"),
        ("material.yaml", "N_sl: [12]", "N_sl: [12]\n        a_non-Schmid: [[1]]", "a_non-Schmid.*not supported"),
        ("material.yaml", "phenopowerlaw", "dislotwin", "'dislotwin' is not one of those supported"),
        ("material.yaml", "O: [0", "O: [1", r"\(O\): the quaternion has length"),
        ("material.yaml", "v: 1.0", "v: 0.5", "add up to 0.5"),
        (
            "material.yaml",
            "- homogenization: grains\n  constituents:\n  -",
            "#",
            "material 5 of grid.vti has no orient",
        ),
        ("material.yaml", "lattice: cF", "lattice: [cF", "not valid YAML.*line"),
        ("load.yaml", "[x, x, x]", "[0, x, x]", r"load.yaml:\d+.*xx is over-constrained"),
        ("load.yaml", "[x, 0.0, x]", "[x, 1e6, x]", "ramps"),
        ("load.yaml", "      P:", "      R: [0, 0, 1, 45]\n      P:", r"\(R\).*not supported"),
        ("load.yaml", "spectral_basic", "spectral_basic, thermal: spectral", r"\(thermal\).*not supported"),
        ("load.yaml", "step_scale", "twin_interval", "twin_interval.*not supported"),
        ("grid.vti", "0 2 0 3 0 4", "0 2 0 3 0 5", "must hold 30"),
    ],
)
def test_bad_input_is_refused_with_its_cause(file, old, new, message, tmp_path):
    for_prisms = file.endswith((".prm", ".txt"))
    main = put(
        write_case(case(model="fe", loading=GRIPS) if for_prisms else case(THEIRS, model="fft", loading=(PULL,))),
        tmp_path,
    )
    edit(tmp_path / file, old, new)
    with pytest.raises(InputError, match=message):
        read_case(main)


def test_an_input_wholly_in_megapascals_is_refused(tmp_path):
    main = put(files := damask.write(case(THEIRS)), tmp_path)
    (tmp_path / "material.yaml").write_text(files["material.yaml"].replace("000000.0", ".0"))
    with pytest.raises(InputError, match=r"stiffness of 0.00017 GPa.*inputs in Pa"):
        read_case(main)


def test_a_target_deformation_becomes_a_rate(tmp_path):
    main = put(damask.write(case(THEIRS, loading=(SQUEEZE,))), tmp_path)
    step = "- boundary_conditions: {mechanical: {F: [[1, 0, 0], [0, 1, 0], [0, 0, 1]]}}\n"
    step += "  discretization: {t: 2, N: 9, r: 1.2}"
    edit(main, "simwright:", f"{step}\nsimwright:")
    back = read_case(main).loading[1]
    assert (back.of, back.rows) == ("dot_F", 9)
    assert back.rate == pytest.approx(np.diag(1 - np.exp([0.01, 0.01, -0.02])) / 2)


@pytest.mark.parametrize(("mode", "compressor", "header"), [(1, 1, 32), (1, 1, 64), (1, 0, 32), (1, 0, 64), (0, 0, 32)])
def test_grids_as_vtk_writes_them(mode, compressor, header, tmp_path):
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkIOXML import vtkXMLImageDataWriter

    ids, image, writer = np.arange(20 * 21 * 22).reshape(20, 21, 22), vtkImageData(), vtkXMLImageDataWriter()
    image.SetDimensions(21, 22, 23)
    (array := numpy_to_vtk(ids.T.ravel(), deep=True)).SetName("material")
    image.GetCellData().AddArray(array)
    for name, value in {
        "DataMode": mode,
        "CompressorType": compressor,
        "HeaderType": header,
        "InputData": image,
    }.items():
        getattr(writer, f"Set{name}")(value)
    writer.SetFileName(str(tmp_path / "grid.vti"))
    writer.Write()
    found, size = read_grid(tmp_path / "grid.vti")
    assert np.array_equal(found, ids) and size == (20, 21, 22)


def test_interaction_types_have_their_published_meaning():
    directions, normals = slip.all_systems("fcc")
    along, planes = (abs(each[:12] @ each[:12].T) for each in (directions, normals))
    types = slip.interactions("fcc")[:12, :12]
    assert np.array_equal(types <= 2, planes > 0.99)
    assert np.array_equal(np.isin(types, (1, 3)), along > 0.99)
    assert np.array_equal(types == 4, along < 0.01)
    assert [len(np.unique(slip.interactions(lattice))) for lattice in ("fcc", "bcc", "hcp")] == [13, 28, 69]
