"""DAMASK's result file."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.spatial.transform import Rotation

from simwright.core.refusals import OutputError
from simwright.domains.plasticity.case import Array, Case, Solution
from simwright.domains.plasticity.formats.comparison import saving_time
from simwright.domains.plasticity.formats.damask.loads import Stepping
from simwright.domains.plasticity.formats.damask.nodes import Node
from simwright.domains.plasticity.formats.damask.reader import parts

_UNREADABLE = (OSError, KeyError, IndexError, RuntimeError, TypeError)


def _made_from(result: Path, native: Path) -> bool:
    """DAMASK keeps a copy of its input in the result."""
    try:
        with h5py.File(result) as file:
            kept = [b"".join(copy[0].split()) for copy in file["setup"].values() if isinstance(copy, h5py.Dataset)]
    except _UNREADABLE as error:
        raise OutputError(f"{result.name} is cut off or unreadable ({error})") from None
    needed = (path for kind, path in parts(native).items() if kind != "numerics")
    return all(b"".join(path.read_bytes().split()) in kept for path in needed)


def _result(native: Path) -> Path:
    results = sorted(native.parent.glob("*.hdf5"), key=lambda path: -path.stat().st_mtime)
    if not (results := [path for path in results if not path.stem.endswith("_restart")]):
        raise OutputError("DAMASK's result (.hdf5) is missing")
    if found := next((path for path in results if _made_from(path, native)), None):
        return found
    raise OutputError(f"{results[0].name} was computed from another input than the files beside it")


def _field(increment: h5py.Group, kind: str, owners: Any, name: str) -> Array | None:
    """At the points with these labels and entries, if it was written for all of them."""
    found = np.empty((len(owners), *((4,) if name == "O" else (3, 3))))
    for label in np.unique(owners["label"]):
        if (data := increment.get(f"{kind}/{label.decode().strip()}/mechanical/{name}")) is None:
            return None
        found[owners["label"] == label] = data[()][owners["entry"][owners["label"] == label]]
    return found


def _cauchy(piola: Array, deformation: Array) -> Array:
    stress = piola @ deformation.swapaxes(-1, -2) / np.linalg.det(deformation)[..., None, None] / 1e6
    return (stress + stress.swapaxes(-1, -2)) / 2


def _read(file: h5py.File, case: Case, wanted: list[int]) -> Solution:
    if missing := [number for number in wanted if f"increment_{number}" not in file]:
        raise OutputError(f"DAMASK's result is cut off: it lacks increment {missing[0]} of {wanted[-1]}")
    owners, cells = file["cell_to/phase"][()], file["cell_to/homogenization"][()]
    if case.model == "taylor":
        owners, weights = owners[0], case.microstructure.weights
    else:
        owners = owners[:, 0].reshape(np.asarray(case.microstructure.voxels).shape[::-1]).T.ravel()
        weights = np.full(len(owners), 1 / len(owners))

    def mean(increment: h5py.Group, name: str) -> Array:
        if (values := _field(increment, "homogenization", cells, name)) is not None:
            return values.mean(axis=0)
        if (values := _field(increment, "phase", owners, name)) is not None:
            return np.tensordot(weights, values, 1)
        raise OutputError(f"DAMASK's result lacks {name}: the phases' `output` must list F and P")

    increments = [file[f"increment_{number}"] for number in wanted]
    time = np.array([increment.attrs["t/s"] for increment in increments])
    deformation, piola = (np.array([mean(increment, name) for increment in increments]) for name in "FP")
    if not np.isfinite(piola + deformation).all():
        raise OutputError("DAMASK's result holds values that are not finite")
    strain = (deformation.swapaxes(1, 2) @ deformation - np.eye(3)) / 2
    solution = Solution(time, strain, _cauchy(piola, deformation), deformation)
    for row in np.flatnonzero(np.isclose(time, saving_time(case), rtol=1e-8, atol=0))[:1]:
        local, stress, turns = (_field(increments[row], "phase", owners, name) for name in "FPO")
        solution.point_weights = weights
        solution.point_stress = None if local is None or stress is None else _cauchy(stress, local)
        solution.orientations = None if turns is None else Rotation.from_quat(turns, scalar_first=True).as_matrix()
    return solution


def read(native: Path, case: Case) -> Solution:
    result, wanted, done = _result(native), [0], 0
    for stepping in map(Stepping.of, Node.read(parts(native)["load"])["loadstep"].items()):
        wanted += range(done + stepping.every, done + stepping.increments + 1, stepping.every)
        done += stepping.increments
    if len(wanted) == 1:
        raise OutputError("the load file's f_out asks for no results")
    try:
        with h5py.File(result) as file:
            return _read(file, case, wanted)
    except _UNREADABLE as error:
        raise OutputError(f"{result.name} is cut off or unreadable ({error})") from None
