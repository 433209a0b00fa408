"""The output of a grain-growth deck: MOOSE's CSV files, and the fields that the embedded engine writes."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simwright.core.errors import OutputError
from simwright.domains.phase_field.moose.case import Case
from simwright.domains.phase_field.problems.grain_growth.history import Frame, History
from simwright.toolkit.image_data import read_index


def read_table(path: Path) -> dict[str, NDArray[np.float64]]:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        raise OutputError(f"{path.name} is missing") from None
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) < 2:
        raise OutputError(f"{path.name} has no rows")
    try:
        columns = np.loadtxt(lines[1:], delimiter=",", quotechar='"', ndmin=2).T
        return dict(zip((name.strip(' "') for name in lines[0].split(",")), columns, strict=True))
    except ValueError as error:
        raise OutputError(f"{path.name} is cut off, or is not a CSV file as MOOSE writes it ({error})") from None


def _column(table: dict[str, NDArray[np.float64]], name: str, path: Path) -> NDArray[np.float64]:
    if name not in table:
        raise OutputError(f"{path.name} has no column '{name}'")
    return table[name]


def read_history(case: Case, folder: Path) -> History:
    """In nm and ns."""
    outputs, path = case.outputs, folder / f"{case.outputs.table}.csv"
    table, dimension = read_table(path), len(case.size)
    nm, ns = case.material.length_scale * 1e9, case.material.time_scale * 1e9
    time = _column(table, "time", path)
    if not time[-1] >= case.end_time * (1 - 1e-9):
        raise OutputError(f"{path.name} stops at time {time[-1]:g} of {case.end_time:g}")
    columns = {kind: _column(table, name, path) for name, kind in outputs.columns.items()}

    volumes = {}
    if outputs.volumes:
        base = folder / outputs.volumes
        for file in sorted(base.parent.glob("*.csv")):
            if step := re.fullmatch(rf"{re.escape(base.name)}_(\d+)\.csv", file.name):
                volumes[int(step[1])] = _column(read_table(file), "feature_volumes", file) * nm**dimension
    index = folder / f"{outputs.fields}.pvd"
    images = {int(abs(time - at).argmin()): file for at, file in read_index(index)} if index.exists() else {}
    steps = sorted(images or (step for step in volumes if step < len(time)))
    if (images or volumes) and (steps[:1] != [0] or steps[-1] != len(time) - 1):
        raise OutputError("the fields or grain volumes do not span the run")
    if outputs.volumes and not volumes:
        raise OutputError("the files of grain volumes are missing")
    if volumes and (missing := [step for step in steps if step not in volumes]):
        raise OutputError(f"the grain volumes of step {missing[0]} are missing")
    if len({len(each) for each in volumes.values()}) > 1 and images:
        raise OutputError("a file of grain volumes is cut off")
    area = columns.get("GrainBoundaryArea")
    return History(
        time=time * ns,
        grains=columns.get("GrainTracker"),
        boundary=None if area is None else area * nm ** (dimension - 1),
        frames=[Frame(step, volumes.get(step), images.get(step), nm) for step in steps],
    )
