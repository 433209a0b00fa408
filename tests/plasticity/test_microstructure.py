import io

import h5py
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from simwright.core.errors import InputError
from simwright.domains.plasticity.lattices import symmetry, unit_vector
from simwright.domains.plasticity.microstructure import grains, pictures, poles, scans, textures
from simwright.domains.plasticity.microstructure.textures import unit

Z = np.array([0.0, 0, 1])
MILLER = {
    "cube": ((0, 0, 1), (1, 0, 0)),
    "rotated_cube": ((0, 0, 1), (1, 1, 0)),
    "goss": ((0, 1, 1), (1, 0, 0)),
    "rotated_goss": ((0, 1, 1), (0, 1, 1)),
    "brass": ((0, 1, 1), (2, 1, 1)),
    "copper": ((1, 1, 2), (1, 1, 1)),
    "s": ((1, 2, 3), (6, 3, 4)),
    "e": ((1, 1, 1), (1, 1, 0)),
    "f": ((1, 1, 1), (1, 1, 2)),
    "inverse_brass": ((1, 1, 2), (1, 1, 0)),
    "basal": ((0, 0, 0, 1), (1, 1, -2, 0)),
    "rotated_basal": ((0, 0, 0, 1), (1, 0, -1, 0)),
    "transverse": ((1, 0, -1, 0), (1, 1, -2, 0)),
}
ANGLES = np.array([[30.5, 40, 50], [200, 100.25, 310], [120, 15, 80]])
THREE = textures.from_bunge(np.radians(ANGLES))


@pytest.fixture
def data(shared):
    return shared / "crystal_plasticity"


def degrees_apart(a, b, lattice):
    traces = np.einsum("...ij,...ik,sjk->...s", a, b, symmetry(lattice)).max(axis=-1)
    return np.degrees(np.arccos(((traces - 1) / 2).clip(-1, 1)))


def test_conversions_give_the_check_value_and_survive_singular_orientations():
    matrix = textures.from_bunge(np.radians([[30, 40, 50]]))
    assert matrix[0, 0] == pytest.approx([0.26326, -0.90962, 0.32139], abs=1e-5)
    assert textures.to_rodrigues(matrix)[0] == pytest.approx([0.467911, -0.082505, 0.839100], abs=1e-6)
    many = np.r_[textures.random(50, 0), symmetry("fcc")]
    assert textures.from_bunge(textures.to_bunge(many)) == pytest.approx(many, abs=1e-9)
    assert textures.from_rodrigues(textures.to_rodrigues(many)) == pytest.approx(many, abs=1e-9)


@pytest.mark.parametrize("lattice", textures.COMPONENTS)
def test_components_have_their_plane_on_nd_and_their_direction_on_rd(lattice):
    for name, angles in textures.COMPONENTS[lattice].items():
        rd, _, nd = textures.component(1, 0, angles, 0)[0]
        for axis, indices in zip((nd, rd), MILLER[name], strict=True):
            assert abs(symmetry(lattice) @ unit_vector(indices, True, 1.6) @ axis).max() > 1 - 1e-10, name


def test_spread_is_the_rms_angle_and_changes_a_sample_smoothly():
    direction, axis = np.array([1, 1, 0]), np.array([0, 0, -2])
    near, far = (textures.fibre(4000, 1, direction, axis, spread) for spread in (10, 10.1))
    assert np.degrees(np.arccos(near @ unit(direction) @ unit(axis))).std() == pytest.approx(6.03, rel=0.05)
    assert degrees_apart(near, far, "fcc").max() < 0.5
    assert abs(near[:, :2].mean(axis=0)).max() < 0.04
    angles = degrees_apart(textures.component(4000, 1, ANGLES[0], 7), THREE[0], "fcc")
    assert (angles**2).mean() ** 0.5 == pytest.approx(7, rel=0.05)


@pytest.mark.parametrize(("width", "count"), [(3, 3), (8, 1), (8, 60), (10, 200), (45, 5)])
def test_mtex_density_and_peak_are_those_of_the_direct_sum(width, count):
    sample, weights = textures.fibre(count, 2, [1, 1, 0], Z, 5), np.arange(1.0, count + 1)
    vectors = np.einsum("gij,sj->gsi", sample, symmetry("fcc") @ unit([1, 1, 1]))
    kappa = np.log(0.5) / (2 * np.log(np.cos(np.radians(width / 2))))

    def direct(v):
        return np.average(((1 + kappa) * ((1 + vectors @ unit(v)) / 2).clip(0) ** kappa).mean(axis=1), weights=weights)

    directions = np.r_[[Z], vectors[:, 0], textures.random(100, 0)[:, 0]]
    expected = np.array([direct(v) for v in directions])
    assert poles.density(sample, weights, "fcc", "111", directions, width) == pytest.approx(expected, abs=1e-3)
    found = poles.features(sample, weights, "fcc", "111", width)
    starts = [found.peak_direction, *directions[expected.argsort()[-4:]]]
    assert found.peak == pytest.approx(max(-minimize(lambda v: -direct(v), v).fun for v in starts), abs=2e-3)
    assert (found.peak, found.centre) == pytest.approx((direct(found.peak_direction), direct(Z)), abs=1e-3)


@pytest.mark.parametrize("sigma", [2, 8, 20])
def test_gaussian_features_are_those_of_the_direct_sum(sigma):
    sample, i = textures.fibre(30, 0, Z, [0, 1, 3], 20), np.arange(1500) + 0.5
    z, azimuth = 1 - i / 1500, np.pi * (1 + 5**0.5) * i
    points = np.c_[np.sqrt(1 - z * z) * np.cos(azimuth), np.sqrt(1 - z * z) * np.sin(azimuth), z]
    values = np.exp(-(np.arccos(abs(points @ sample[:, :, 2].T)) ** 2) / (2 * np.radians(sigma) ** 2)).sum(axis=1)
    values /= values.mean()
    found = poles.features(sample, np.ones(30), "hcp", "0001", sigma, kernel="gaussian")
    assert found[:2] == pytest.approx((values.max(), values[z > np.cos(np.radians(12))].mean()), abs=1e-3)


def test_damasks_copper_texture_has_the_reference_peaks(data):
    grains_ = scans.read(data / "damask/copper_taylor_400/orientations_t990.csv").microstructure
    peaks = [poles.features(grains_.orientations, grains_.weights, "fcc", p, 8).peak for p in poles.POLES["fcc"]]
    assert peaks == pytest.approx([2.80, 4.80, 3.02], abs=0.02)


def test_inverse_and_direct_densities_agree():
    sample, weights, axis = textures.random(20, 0), np.ones(20), np.array([1.0, 2, 3])
    inverse = poles.inverse_density(sample, weights, "hcp", axis, unit_vector((1, 0, -1, 1), True, 1.6)[None], 10)
    assert inverse == pytest.approx(poles.density(sample, weights, "hcp", "10-11", axis[None], 10, 1.6), abs=1e-4)


@pytest.mark.parametrize(("lattice", "pole", "cause"), [("hcp", "110", "no plane"), ("hcp", "10-11", "c/a")])
def test_a_pole_must_fit_the_lattice(lattice, pole, cause):
    with pytest.raises(InputError, match=cause):
        poles.features(THREE, np.ones(3), lattice, pole, 8)


@pytest.mark.parametrize(("grid", "spread"), [((32, 32, 32), 0), ((40, 40, 40), 0.35), ((96, 96, 1), 0.5)])
def test_grain_sizes_have_the_spread_asked_for(grid, spread):
    sizes = np.bincount(grains.voxels(60, grid, 1, spread).ravel())
    assert np.log(sizes).std() / sum(n > 1 for n in grid) == pytest.approx(spread, abs=0.02)


def test_grains_are_periodic_elongated_and_all_present():
    voxels = grains.voxels(120, (48, 48, 48), 0, aspect=(2, 1, 1))
    walls = [voxels != np.roll(voxels, 1, axis) for axis in range(3)]
    assert walls[1].mean() / walls[0].mean() == pytest.approx(2, rel=0.15)
    assert walls[2][:, :, 0].mean() < 0.3
    assert set(grains.voxels(60, (4, 4, 4), 0, 0.5).ravel()) == set(range(60))


def rows(table, separator=" "):
    return "\n".join(separator.join(f"{value:.10g}" for value in row) for row in table)


RODRIGUES = np.c_[1:4, textures.to_rodrigues(THREE)]


@pytest.mark.parametrize(
    "text",
    [
        rows(ANGLES),
        rows(np.c_[1:4, ANGLES], "\t"),
        "Rolled sheet\n\nφ1 (°);Φ (°);φ2 (°)\n" + rows(ANGLES, ";").replace(".", ",") + "\n;;\n",
        "phi2_rad, Phi_rad, phi1_rad\n" + rows(np.radians(ANGLES[:, ::-1]), ", "),
        "title\n\n\nB 3\n" + rows(np.c_[ANGLES, [0.2] * 3]),
        "**Grain ID, Rodrigues vector r_x, r_y, r_z\n" + rows(RODRIGUES),
        "-1.4e+09 0 0 0\n" + rows(RODRIGUES),
        "x,y,z,w\n" + rows(Rotation.from_matrix(THREE).as_quat(), ","),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_is_read_however_it_is_written(tmp_path, text, encoding):
    (path := tmp_path / "list.txt").write_text(text, encoding=encoding)
    assert scans.looks_like(path)
    assert scans.read(path).microstructure.orientations == pytest.approx(THREE, abs=1e-7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rows(np.radians(ANGLES)), "degrees or radians.*phi1_deg"),
        (rows(Rotation.from_matrix(THREE).as_quat()), "not clear.*qw qx qy qz"),
        ("phi1_rad Phi_rad phi2_rad\n" + rows(ANGLES), "too much for Bunge angles in radians"),
        ("K 3\n" + rows(ANGLES), "not Bunge's"),
        ("10 20 30\n40 50\n", "Line 2 should hold 3 numbers"),
        ("10 20 x\n40 50 60\n", "Line 1 should"),
        ("10 20 30\n#N/A 50 60\n", "Line 2 should"),
        ("phi1 Phi phi2 weight\n10 20 30 -1\n", "not negative"),
        ("time strain stress\n0 0 0\n1 0.1 100\n", "not clear"),
        ("", "no rows"),
    ],
)
def test_an_unclear_list_is_refused(tmp_path, text, cause):
    (path := tmp_path / "list.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        scans.read(path)


def test_a_written_list_comes_back(tmp_path):
    sample, weights = np.r_[textures.random(6, 0), symmetry("fcc")], np.arange(30) / 435
    scans.write_list(tmp_path / "list.txt", sample, weights)
    back = scans.read(tmp_path / "list.txt").microstructure
    assert back.orientations == pytest.approx(sample, abs=1e-10)
    assert back.weights == pytest.approx(weights, abs=1e-12)


def test_only_orientation_files_look_like_them(data, tmp_path):
    strain = np.linspace(0, 0.1, 30)
    (tmp_path / "curve.txt").write_text(rows(np.c_[strain * 100, strain, 300 * strain**0.3]))
    assert not scans.looks_like(tmp_path / "curve.txt")
    for path in filter(lambda path: path.is_file(), data.rglob("*")):
        if path.name.startswith("orientations") or path.suffix in (".ang", ".ctf"):
            assert scans.looks_like(path) and scans.read(path), path
        elif path.suffix in (".json", ".csv", ".txt"):
            assert not scans.looks_like(path), path


def test_measured_scans(data):
    iron, magnesium = (scans.read(data / "ebsd" / name) for name in ("iron_bcc_slice.ang", "magnesium_twins_80x80.ctf"))
    assert (iron.lattice, iron.microstructure.size) == ("bcc", pytest.approx((14, 16, 0.4)))
    assert magnesium.lattice == "hcp" and any("38 of 6,400" in note for note in magnesium.notes)
    # Extension twins are turned 86 degrees about an a axis, which shows whether x lies along a1.
    large = magnesium.microstructure.orientations[magnesium.microstructure.weights > 0.01]
    twin = Rotation.from_euler("x", 86.3, degrees=True).as_matrix()
    twins = large[:, None] @ symmetry("hcp")[:6] @ twin
    assert (degrees_apart(twins[:, :, None], large, "hcp") < 4).sum() >= 4
    with pytest.raises(InputError, match="is bcc, but the material is fcc"):
        scans.read(data / "ebsd/iron_bcc_slice.ang", "fcc")


def bicrystal(path, hexagonal=False, second_phase=0):
    """Each point is a different symmetric equivalent, and one is unindexed."""
    points = [(i + hexagonal * (j % 2) / 2, j * 0.866) for j in range(6) for i in range(8 - hexagonal * (j % 2))]
    x, y = np.transpose(points)
    bunge = textures.to_bunge(THREE[(x >= 2).astype(int)] @ np.resize(symmetry("fcc"), (len(x), 3, 3)))
    table = np.c_[bunge, x, y, np.ones((len(x), 3))]
    table[20, [0, 1, 2, 6]] = 12.56637, 12.56637, 12.56637, -1
    table[len(x) - second_phase :, 7] = 2
    header = "# Phase 2\n# MaterialName Ti\n# Symmetry 62\n# Phase 1\n# MaterialName Ni\n# Symmetry 43\n"
    path.write_text(header + "# hklFamilies 1 -1 1 1 0\n" + rows(table))
    return path


@pytest.mark.parametrize(("hexagonal", "share"), [(False, 12 / 48), (True, 12 / 45)])
def test_a_scan_is_segmented(tmp_path, hexagonal, share):
    found, lattice, _ = scans.read(bicrystal(tmp_path / "two.ang", hexagonal))
    assert (lattice, found.voxels.shape) == ("fcc", (8, 6, 1))
    assert found.weights == pytest.approx([share, 1 - share])
    assert degrees_apart(found.orientations, THREE[:2], "fcc").max() < 1e-3


def test_one_phase_must_dominate(tmp_path):
    assert "Ti 2.1%" in " ".join(scans.read(bicrystal(tmp_path / "two.ang", second_phase=1)).notes)
    with pytest.raises(InputError, match=r"several phases .*Ti 21\.3%"):
        scans.read(bicrystal(tmp_path / "two.ang", second_phase=10))


@pytest.mark.parametrize("nx", [False, True])
@pytest.mark.parametrize("given", ["cells", "features", "both"])
def test_dream3d(tmp_path, nx, given):
    voxels = np.zeros((4, 3, 2), int)
    voxels[1:, :2], voxels[1:, 2] = 1, 2
    with h5py.File(path := tmp_path / "box.dream3d", "w") as file:
        box = file.create_group("DataStructure/Image" if nx else "DataContainers/Image")
        grid, prefix = (box.attrs, "_") if nx else (box.create_group("_SIMPL_GEOMETRY"), "")
        grid[f"{prefix}DIMENSIONS"], grid[f"{prefix}SPACING"] = voxels.shape, [0.5, 1, 2]
        box["Ensemble Data/CrystalStructures"] = np.array([[999], [1]], np.uint32)
        if given != "cells":
            box["Cell Data/FeatureIds"] = voxels.T[..., None] + 1
        if given == "features":
            box["Grain Data/AvgEulerAngles"] = np.radians(np.r_[[[0, 0, 0]], ANGLES]).astype(np.float32)
        else:
            box["Cell Data/EulerAngles"] = np.radians(ANGLES)[voxels.T].astype(np.float32)
    found, lattice, _ = scans.read(path, "bcc")
    assert (lattice, found.size, scans.read(path).lattice) == ("bcc", (2, 3, 4), None)
    assert degrees_apart(found.orientations[found.voxels], THREE[voxels], "bcc").max() < 1e-3
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="not a whole"):
        scans.read(path)


def test_ipf_colours_are_pure_at_the_corners():
    assert pictures.ipf_colours(unit([[0, -1, 0], [1, -1, 0], [-1, 1, 1]]), "fcc") == pytest.approx(np.eye(3), abs=1e-6)
    corners = unit([[0, 0, -1], [-1, 3**0.5, 0], [0, 1, 0]])
    assert pictures.ipf_colours(corners, "hcp") == pytest.approx(np.eye(3), abs=1e-6)


@pytest.mark.parametrize("lattice", ["fcc", "hcp"])
def test_pictures_share_one_scale_and_render(lattice):
    states = [("Before", textures.random(50, 0), np.ones(50)), ("After $", THREE, np.ones(3))]
    direct = pictures.pole_figures(states, lattice, poles.POLES[lattice], 10, None)
    peak = max(poles.features(THREE, np.ones(3), lattice, pole, 10).peak for pole in poles.POLES[lattice])
    assert {image.get_clim() for image in direct.axes[0].images} == {(0, peak)}
    voxels = grains.voxels(3, (6, 5, 4 if lattice == "fcc" else 1), 0)
    box = pictures.rve(voxels, THREE, lattice, np.tile(np.diag([90.0, 0, 0]), (voxels.size, 1, 1)))
    assert box.axes[0].images[-1].get_array().mean() == pytest.approx(90)
    for figure in (direct, box, pictures.inverse_pole_figures(states, lattice, Z, "Z", 10)):
        figure.savefig(io.BytesIO(), format="png")
