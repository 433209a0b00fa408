"""Small cases for the tests of formats and engines."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from simwright.domains.plasticity import lattices
from simwright.domains.plasticity.case import Case, Crystal, Grips, Leg, Microstructure

X = np.nan
SQUEEZE = Leg(20.0, 10, np.diag([5e-4, 5e-4, -1e-3]))
PULL = Leg(20.0, 10, np.diag([1e-3, X, X]), "dot_F", np.array([[X, X, X], [X, 0, X], [X, X, 0]]))
GRIPS = Grips(2.0, 8, ((0, 0, 0.0), (2, 1, 0.0), (4, 2, 0.0), (1, 0, 0.002)))
_FAMILIES = {"fcc": ("octahedral",), "bcc": ("110", "112"), "hcp": ("basal", "prismatic", "pyramidal_ca")}


def crystal(lattice="fcc", law="prisms", twins=False, q=1.4, **changes):
    ratio = 1.624 if lattice == "hcp" else None
    parts = {name: lattices.systems(lattice, name, ratio) for name in _FAMILIES[lattice] + ("twin",) * twins}
    directions, normals = (np.vstack(each) for each in zip(*parts.values(), strict=True))
    families = tuple(name for name, (each, _) in parts.items() for _ in each)
    ones, rank = np.ones(len(families)), np.array([list(parts).index(name) for name in families])
    latent = np.where(abs(normals @ normals.T) > 0.999, 1, q) if lattice == "fcc" else q - (q - 1) * np.diag(ones)
    elastic = (59.4e3, 25.6e3, 16.4e3, 21.4e3, 61.6e3) if ratio else (170e3, 124e3, 75e3)
    made = Crystal(
        lattice, lattices.stiffness(*elastic), directions, normals, families, 16.0 + 9 * rank, 180 * ones, 148 * ones,
        2.25 * ones, latent, law, 20 * ones, 1e-3 * ones, families.count("twin"), twin_threshold=0.6, c_over_a=ratio,
    )  # fmt: skip
    return replace(made, **changes)


def case(*crystals, model="taylor", loading=(SQUEEZE,), grains=6, cells=(2, 3, 4), weights=None, **settings):
    random = np.random.default_rng(1)
    voxels = None if model == "taylor" else random.integers(grains, size=cells, dtype=np.int32)
    if weights is None:
        weights = np.ones(grains) if voxels is None else np.bincount(voxels.ravel(), minlength=grains)
    phases = np.arange(grains, dtype=np.int32) % len(crystals) if len(crystals) > 1 else None
    orientations = Rotation.from_quat(random.normal(size=(grains, 4))).as_matrix()
    structure = Microstructure(orientations, weights / np.sum(weights), voxels, (1.0, 1.5, 2.0), phases)
    return Case(crystals or (crystal(),), structure, model, loading, **settings)


def put(files, folder):
    """Returns the main file."""
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder / next(iter(files))


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
