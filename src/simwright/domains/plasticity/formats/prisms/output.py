"""stressstrain.txt, the quadrature file and the log, as PRISMS writes them."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from simwright.core.refusals import OutputError
from simwright.domains.plasticity.case import Array, Case, Crystal, Solution
from simwright.domains.plasticity.formats import curves
from simwright.domains.plasticity.formats.comparison import duration
from simwright.domains.plasticity.formats.prisms.deck import NOTE, Deck
from simwright.domains.plasticity.formats.prisms.reader import element_grains, from_rodrigues
from simwright.domains.plasticity.formats.prisms.writer import to_rodrigues
from simwright.domains.plasticity.lattices import symmetry

CURVE = "stressstrain.txt"
_SCALARS = {"TwinRealVF": "twin_fraction", "TwinMade": "reoriented", "SlipTotal": "total_slip"}
_ORDER = np.array([0, 4, 8, 1, 2, 3, 5, 6, 7])  # of a tensor's columns: 11 22 33 12 13 21 23 31 32
_GRAIN, _VOLUME, _TWINNED, _POSITION, _RODRIGUES, _FE, _STRESS, _COLUMNS = 0, 2, 3, 4, 7, 10, 28, 37


def output_folder(deck: Deck) -> Path:
    """The deck's, unless that lies outside its own folder."""
    folder = deck.path.parent / deck["Output Directory"]
    return folder if folder.resolve().is_relative_to(deck.path.parent.resolve()) else deck.path.parent


def _found(deck: Deck, name: str) -> Path:
    """People keep results beside the deck too."""
    return path if (path := output_folder(deck) / name).exists() else deck.path.with_name(name)


def _quadrature_name(increment: int) -> str:
    return f"QuadratureOutputs{increment - 1}.csv"


def read_curve(deck: Deck, case: Case, rows: int) -> dict[str, Any]:
    columns = curves.read_columns(_found(deck, CURVE), [*curves.TENSORS, *_SCALARS], rows)
    columns = {name: np.r_[0, values] for name, values in columns.items()}
    found = {"strain": curves.tensor_of(columns, "E"), "stress": curves.tensor_of(columns, "T")}
    found["time"] = np.linspace(0, duration(case), rows + 1)
    return found | {field: columns[name] for name, field in _SCALARS.items()}


def _tensors(table: Array, first: int) -> Array:
    return table[:, first + _ORDER.argsort()].reshape(-1, 3, 3)


def _rotation(tensors: Array) -> Array:
    left, _, right = np.linalg.svd(tensors)
    return left @ right


def _orientations(table: Array, start: Array, case: Case) -> Array:
    """From Fe, since PRISMS's Rodrigues vectors drift near half a turn. They only tell which twin a point became."""
    crystal, twinned = case.crystals[0], table[:, _TWINNED] > 0
    found = _rotation(_tensors(table, _FE)) @ start
    if crystal.twins and twinned.any():
        normals = crystal.normals[-crystal.twins :]
        variants = found[twinned, None] @ (2 * normals[:, :, None] * normals[:, None] - np.eye(3))
        written = from_rodrigues(table[twinned, _RODRIGUES:_FE])[:, None] @ symmetry(crystal.lattice)
        best = np.einsum("pvij,psij->pvs", variants, written).max(axis=2).argmax(axis=1)
        found[twinned] = variants[np.arange(len(best)), best]
    return found


def _read_points(path: Path, deck: Deck, case: Case) -> dict[str, Array]:
    try:
        table = np.loadtxt(curves.whole_lines(path), delimiter=",", usecols=range(_COLUMNS), ndmin=2)
    except ValueError as error:
        raise OutputError(f"{path.name} is cut off or unreadable ({error})") from None
    ids, structure = element_grains(deck), case.microstructure
    if len(table) != (expected := ids.size * deck.whole("Order of quadrature") ** 3):
        raise OutputError(f"{path.name} is cut off: it has {len(table)} rows, and the mesh has {expected} points")
    if not np.isfinite(np.delete(table, range(_RODRIGUES, _FE), axis=1)).all():
        raise OutputError(f"{path.name} holds values that are not finite")
    place = (table[:, _POSITION:_RODRIGUES] / structure.size * ids.shape).astype(int)
    elements = np.ravel_multi_index(tuple(place.T), ids.shape, mode="clip")
    if (ids.flat[elements] != table[:, _GRAIN]).any() or np.ptp(np.bincount(elements, minlength=ids.size)):
        raise OutputError(f"{path.name} has other grains than the deck")
    grains = np.searchsorted(np.unique(ids), table[:, _GRAIN])
    points, turns = (
        grains if case.model == "taylor" else elements,
        _orientations(table, structure.orientations[grains], case),
    )
    counts = np.bincount(points)
    # An element that has twinned in part takes the orientation of one of its points, as their mean has no meaning.
    stress, mean, one = np.zeros((3, len(counts), 3, 3))
    np.add.at(stress, points, _tensors(table, _STRESS))
    np.add.at(mean, points, turns)
    one[points] = turns
    is_mixed = np.bincount(points, table[:, _TWINNED]) > 0
    return {
        "orientations": np.where(is_mixed[:, None, None], one, _rotation(mean)),
        "point_weights": counts / counts.sum(),
        "point_stress": stress / counts[:, None, None],
    }


def residuals(log: str, increments: int) -> Array | None:
    """The last relative residual of each increment, which PRISMS never tests. NaN where the log does not have it."""
    found = np.r_[0, np.full(increments, np.nan)]
    parts = re.split(r"^increment: (\d+)", log, flags=re.MULTILINE)
    for number, text in zip(parts[1::2], parts[2::2], strict=True):
        if (values := re.findall(r"relative residual: *(\S+?)\]", text)) and int(number) < increments:
            found[int(number) + 1] = np.nan_to_num(float(values[-1]), nan=np.inf, posinf=np.inf)
    return None if np.isnan(found[1:]).all() else found


def _log(folder: Path) -> str:
    """The newest that PRISMS wrote."""
    logs = sorted(
        (file for file in folder.iterdir() if file.suffix in (".log", ".out")), key=lambda f: -f.stat().st_mtime
    )
    return next((text for file in logs if "relative residual" in (text := file.read_text(errors="replace"))), "")


def _check_build(crystal: Crystal, curve: dict[str, Any]) -> None:
    """The default build has no Taylor model, and ignores the power law, by which any stress causes some slip."""
    if crystal.exponent is None or curve["total_slip"][1]:
        return
    load = min(np.ptp(np.linalg.eigvalsh(curve["stress"][1])) / crystal.s0.max() / 4, 1)
    if not curve["strain"].any() or load ** crystal.exponent.max() > 1e-250:
        raise OutputError("nothing slipped in the first increment: this deck needs PRISMS's rate-dependent build")


def read(deck: Deck, case: Case) -> Solution:
    """Of a run of PRISMS itself."""
    found = read_curve(deck, case, deck.increments)
    _check_build(case.crystals[0], found)
    if (saved := deck.saved_increment) and (path := _found(deck, _quadrature_name(saved))).exists():
        found |= _read_points(path, deck, case)
    elif saved and NOTE + "rows" in deck:  # people often keep only the curve of their own runs
        raise OutputError(f"{_quadrature_name(saved)} is missing")
    return Solution(**found, residual=residuals(_log(deck.path.parent), deck.increments))


def write(deck: Deck, case: Case, solution: Solution) -> None:
    """The quadrature file has a row an element. Its Fe is the lattice's rotation, and what is not known is NaN."""
    columns = curves.tensor_columns(solution) | {name: getattr(solution, field) for name, field in _SCALARS.items()}
    (folder := output_folder(deck)).mkdir(parents=True, exist_ok=True)
    curves.write_columns(folder / CURVE, {name: values[1:] for name, values in columns.items()}, "\t")
    if not (saved := deck.saved_increment) or solution.orientations is None or solution.point_stress is None:
        return
    ids, structure = element_grains(deck), case.microstructure
    grains = np.searchsorted(np.unique(ids), ids.ravel())
    points = grains if case.model == "taylor" else np.arange(ids.size)
    turns, table = solution.orientations[points], np.full((ids.size, _COLUMNS), np.nan)
    table[:, _GRAIN], table[:, 1], table[:, _VOLUME] = ids.ravel(), 1, np.prod(structure.size) / ids.size
    table[:, _POSITION:_RODRIGUES] = (np.indices(ids.shape).reshape(3, -1).T + 0.5) / ids.shape * structure.size
    table[:, _RODRIGUES:_FE] = to_rodrigues(turns)
    table[:, _FE : _FE + 9] = (turns @ structure.orientations[grains].transpose(0, 2, 1)).reshape(-1, 9)[:, _ORDER]
    table[:, _STRESS:] = solution.point_stress[points].reshape(-1, 9)[:, _ORDER]
    np.savetxt(folder / _quadrature_name(saved), table, fmt="%.8g", delimiter=",")
