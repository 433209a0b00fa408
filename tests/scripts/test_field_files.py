"""The reader of field files."""

import json
from pathlib import Path

import meshio
import numpy as np
import pytest

import simwright
from simwright.core.errors import InputError, OutputError
from simwright.toolkit import fields
from simwright.toolkit.image_data import Image, read_image, read_index, write_image, write_index

X, Y = np.linspace(0, 1, 4), np.linspace(0, 2, 4)
CORNERS = np.array([[0.0, 0, 0], [1, 0, 0], [1, 2, 0], [0, 2, 0]])


@pytest.mark.parametrize(
    "options", [{}, {"subdivision": 1}, {"subdivision": 2}, {"order": 2}, {"legacy": True, "subdivision": 1}]
)
@pytest.mark.parametrize("shape", ["line", "triangles", "quads", "tetrahedra", "hexahedra"])
def test_what_ngsolve_writes_has_its_volume_surface_and_values(tmp_path, shape, options):
    import ngsolve as ng
    from ngsolve import meshes

    mesh = {
        "line": lambda: meshes.Make1DMesh(3),
        "triangles": lambda: ng.Mesh(ng.unit_square.GenerateMesh(maxh=0.4)),
        "quads": lambda: meshes.MakeStructured2DMesh(True, 2, 2),
        "tetrahedra": lambda: ng.Mesh(ng.unit_cube.GenerateMesh(maxh=0.4)),
        "hexahedra": lambda: meshes.MakeStructured3DMesh(True, 2),
    }[shape]()
    ng.VTKOutput(mesh, [ng.x + 2 * ng.y], ["u"], str(tmp_path / "u"), **options).Do()
    (path,) = tmp_path.glob("u.vt?")
    (read,) = fields.read(path).meshes
    assert (read.volumes.sum(), read.boundary().weights.sum()) == pytest.approx((1, 2 * mesh.dim))
    assert fields.probe(path, [[0.3] * mesh.dim])["u"] == pytest.approx([0.3 if mesh.dim == 1 else 0.9])


@pytest.mark.parametrize("options", [{"binary": False}, {"compression": None}, {}])
def test_encodings_vectors_and_cell_data(tmp_path, options):
    mesh = meshio.Mesh(CORNERS, [("triangle", [[0, 1, 2], [0, 2, 3]])], {"v": CORNERS}, {"part": [[7, 9]]})
    meshio.write(tmp_path / "u.vtu", mesh, **options)
    assert fields.probe(tmp_path / "u.vtu", [[0.25, 1.5, 0]]) == {"v": [pytest.approx([0.25, 1.5])], "part": [9]}


def test_grids_in_any_layout(tmp_path):
    x, y = np.meshgrid(X, Y)
    np.savez(tmp_path / "a.npz", x=X, y=Y, u=(x + 3 * y).T)
    np.savez(tmp_path / "b.npz", x=x, y=y, u=x + 3 * y)
    np.savez(tmp_path / "c.npz", x=X[::3], y=Y, u=(x + 3 * y)[:, ::3])
    np.savez(tmp_path / "d.npz", points=CORNERS, cells=[[0, 1, 2], [0, 2, 3]], u=CORNERS @ [1, 3, 0])
    np.savetxt(tmp_path / "e.csv", np.c_[y.ravel(), x.ravel(), (x + 3 * y).ravel()], header="y x u")
    for path in tmp_path.iterdir():
        assert fields.probe(path, [[0.2, 1.1]])["u"] == pytest.approx([3.5]), path.name
        assert fields.summary(path)["box"] == {"x": [0, 1], "y": [0, 2]}
    with pytest.raises(InputError, match="outside the mesh"):
        fields.probe(tmp_path / "a.npz", [[1.1, 1]])


def test_a_finite_element_solution():
    campaign = simwright.run(Path(__file__).parents[2] / "examples/fem/04-convecting-plate.yaml")
    path = Path(campaign.runs[0].folder, "solution.vtu")
    assert fields.probe(path, [[0.6, 0.2]])["temperature"] == pytest.approx([18.25], abs=0.1)
    assert fields.summary(path)["box"] == {"x": pytest.approx([0, 0.6]), "y": pytest.approx([0, 1])}


def test_grain_growth_images():
    campaign = simwright.run("Grain growth in copper at 450 K with 6 grains for 20 ns")
    (index,) = Path(campaign.runs[0].folder).rglob("*.pvd")
    (time, path), *_ = series = read_index(index)
    image = read_image(path)
    point = np.array([30.5, 7.5]) * image.spacing
    assert fields.probe(index, [point], time) == {name: [values[7, 30]] for name, values in image.fields.items()}
    assert json.loads(json.dumps(fields.summary(index)))["times"] == [time for time, _ in series]


def test_labels_are_not_blended_in_time(tmp_path):
    for time in (0, 1):
        write_image(tmp_path / f"{time}.vti", Image((1, 1), {"id": np.full((2, 3), 4 + 4 * time, np.int32)}))
    write_index(tmp_path / "u.pvd", [(time, tmp_path / f"{time}.vti") for time in (0, 1)])
    assert fields.probe(tmp_path / "u.pvd", [[2.5, 1]], 0.6) == {"id": [8]}
    assert fields.read(tmp_path / "u.pvd").at_nodes("id").shape == (2, 4, 3)


def test_what_cannot_be_read_is_an_output_error(tmp_path):
    (inner := tmp_path / "inner").mkdir()
    meshio.write(tmp_path / "u.vtu", meshio.Mesh(CORNERS, [("quad", [[0, 1, 2, 3]])], {"u": X}))
    write_index(inner / "outside.pvd", [(0, inner / "../u.vtu")])
    np.savez(inner / "pickle.npz", x=X, u=np.array([{}] * 4))
    np.savez(inner / "nameless.npz", X, Y)
    (inner / "cut.vtu").write_bytes((tmp_path / "u.vtu").read_bytes()[:400])
    for suffix in ("vtu", "vtk", "vti", "pvd", "pvtu", "npz", "csv", "h5"):
        (inner / f"junk.{suffix}").write_bytes(b"\xff1,2\n3")
        (inner / f"empty.{suffix}").touch()
    for path in [*inner.iterdir(), inner / "absent.vtu"]:
        with pytest.raises(OutputError):
            fields.read(path)
