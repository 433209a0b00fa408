"""The first stage of an external engine's run: from `mesh.json` to `mesh.npz`, which `portable.part` reads."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ngsolve as ng
import numpy as np

from simwright.domains.fem.portable.simplex import Array, even
from simwright.domains.fem.problems.parts import Geometry
from simwright.domains.fem.solver.body import Body, load_body
from simwright.domains.fem.solver.fields import corners_of, places_in, position

_DEGREE = {1: 1, 2: 12, 3: 8}  # of curved cells that the engine will refine by itself


def _arrays(mesh: Any, degree: int, body: Body) -> dict[str, Array]:
    dimension, corners = mesh.dim, corners_of(mesh)
    vertices = np.array(mesh.ngmesh.Coordinates())[:, :dimension]
    centres = places_in(mesh, np.arange(mesh.ne), np.full((mesh.ne, dimension + 1), 1 / (dimension + 1)))
    regions = ng.CF([int(name[1:]) for name in mesh.GetMaterials()])(centres).ravel().astype(np.int32)
    facets = {frozenset(v.nr for v in e.vertices): int(e.mat[1:]) for e in mesh.Elements(ng.BND) if e.mat[0] == "b"}
    on_rim = np.isin(corners, [vertex for facet in facets for vertex in facet]).sum(axis=1)
    patches, near = np.full(corners.shape, -1, np.int32), np.flatnonzero(on_rim >= dimension)
    for cell in near[np.argsort(regions[near], kind="stable")]:
        own = corners[cell].tolist()
        patches[cell] = [facets.pop(frozenset(own) - {corner}, -1) for corner in own]

    weights = even(dimension, degree)
    curved, shapes = np.empty(0, int), np.empty((0, len(weights), dimension))
    if body.own_size is None and dimension > 1 and degree > 1:
        mesh.Curve(degree)
        near = np.flatnonzero(on_rim >= 2)
        places = places_in(mesh, near.repeat(len(weights)), np.tile(weights, (len(near), 1)))
        shapes = position(mesh)(places).reshape(len(near), len(weights), dimension)
        bent = abs(shapes - weights @ vertices[corners[near]]).max(axis=(1, 2)) > 1e-11 * body.extent
        curved, shapes = near[bent], shapes[bent]
    straight = {"vertices": vertices, "corners": corners, "regions": regions, "patches": patches}
    return straight | {"degree": np.array(degree), "curved": curved, "shapes": shapes}


def _misfits(mesh: Any, degree: int) -> Array:
    """How far each facet's normal still turns at two degrees more. Stresses and fluxes are about that wrong."""
    normals = []
    for each in (degree + 2, degree):
        mesh.Curve(each)
        points = mesh.MapToAllElements(ng.IntegrationRule(ng.SEGM if mesh.dim == 2 else ng.TRIG, 2 * degree), ng.BND)
        normals.append(ng.specialcf.normal(mesh.dim)(points).reshape(mesh.GetNE(ng.BND), -1, mesh.dim))
    return np.sqrt(((normals[0] - normals[1]) ** 2).sum(axis=2).mean(axis=1))


def _meshed(body: Body, size: float) -> Any:
    mesh = ng.Mesh(body.make_mesh(size))
    if not mesh.ne or mesh.dim != body.dimension:
        raise ValueError("the geometry could not be meshed; it may have slivers or faces that only touch")
    return mesh


def _first_mesh(body: Body, degree: int, tolerance: float) -> tuple[dict[str, Array], float]:
    """The engine cannot make it any rounder, so it is refined here until its shape is better than the tolerance."""
    mesh, misfit = _meshed(body, body.usual_size), 0.0
    for attempt in range(4 if body.own_size is None and body.dimension > 1 else 0):
        misfits = _misfits(mesh, degree)
        # In 3D the few facets at a pole or a seam never settle, so the curved ones count together.
        curved = misfits[misfits >= 1e-6 * misfits.max()]
        misfit = float(2 * curved.max() if body.dimension == 2 else curved.mean())
        if misfit < tolerance / 3 or attempt == 3 or mesh.ne > 3000:
            break
        rough = [v.nr for e in mesh.Elements(ng.BND) if misfits[e.nr] > tolerance / 6 for v in e.vertices]
        mesh.SetRefinementFlags((np.isin(corners_of(mesh), rough).sum(axis=1) >= body.dimension).tolist())
        mesh.Refine()
    return _arrays(mesh, degree, body), misfit


def _fixed_meshes(body: Body, size: float, order: int, estimate: bool) -> list[dict[str, Array]]:
    """The one that was asked for, after two coarser ones if there is room for them."""
    halvings, found = body.halvings(size), []
    nested = estimate and halvings >= 2
    for left in range(halvings, -1, -1):
        if left == halvings or body.dimension == 1:
            mesh = _meshed(body, size * 2**left)
        else:
            mesh.ngmesh.Refine()
            mesh = ng.Mesh(mesh.ngmesh)
        if left == 0 or (nested and left <= 2):
            found.append(_arrays(mesh, order + 2 * (estimate and not nested), body))
    return found


def hand_over(asked: dict[str, Any], target: Path) -> None:
    geometry, order, misfit = Geometry.model_validate(asked["geometry"]), asked["order"], 0.0
    body = load_body(geometry, asked["boundaries"])
    if asked["mesh_size"]:
        meshes = _fixed_meshes(body, asked["mesh_size"], order or 2, asked["estimate"])
    else:
        first, misfit = _first_mesh(body, max(_DEGREE[body.dimension], order or 0), asked["tolerance"] or 1e-3)
        meshes = [first]
    about: dict[str, Any] = {"meshes": len(meshes), "extent": body.extent, "shape_error": misfit}
    about["axisymmetric"] = geometry.axisymmetric
    about["boundaries"] = {place: body.select(place) for place in asked["boundaries"]}
    about["regions"] = {name: body.select_regions(name) for name in asked["regions"]}
    arrays: dict[str, Any] = {f"{i}/{name}": array for i, mesh in enumerate(meshes) for name, array in mesh.items()}
    np.savez(target, about=json.dumps(about), **arrays)
    print(f"Meshed with {len(meshes[-1]['corners'])} elements.")


def main(arguments: Sequence[str]) -> int:
    from simwright.domains.fem.engines.program import reporting

    source = Path(arguments[0])
    return reporting(lambda: hand_over(json.loads(source.read_bytes()), source.with_suffix(".npz")))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
