"""What is refused before a polycrystal runs, and what is said about one that may."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from simwright.core.errors import Question
from simwright.domains.plasticity.case import Crystal
from simwright.domains.plasticity.microstructure import scans
from simwright.domains.plasticity.problems import defaults, measured
from simwright.domains.plasticity.problems.assembly import cached
from simwright.domains.plasticity.problems.materials import TABLE
from simwright.domains.plasticity.problems.polycrystal import Polycrystal


def _missing(p: Polycrystal) -> list[str]:
    needed = ["lattice", "c11", "c12", "c44", *["c13", "c33", "c_over_a"] * (p.lattice == "hcp"), "s0", "h0", "ss", "a"]
    needed += ["rate_exponent"] * (p.rate_independent is False) + list(defaults.TWIN) * bool(p.twinning)
    return [name for name in needed if getattr(p, name) is None]


def _unphysical(crystal: Crystal) -> Iterator[Question]:
    shear = float(crystal.stiffness[3, 3])
    if np.linalg.eigvalsh(crystal.stiffness)[0] <= 0:
        yield Question(
            field="c12",
            text="The elastic constants are not stable: some strain would release energy. Is c12 above c11?",
        )
    elif not 100 < shear < 2e6:
        yield Question(field="c44", text=f"A c44 of {shear / 1000:.3g} GPa is no crystal's. Is its unit right?")
    elif not 1e-7 * shear < crystal.s0.min() < 0.05 * shear:
        text = (
            f"A slip resistance of {crystal.s0.min():.3g} MPa is not plausible beside a c44 of {shear / 1000:.3g} GPa."
        )
        yield Question(field="s0", text=f"{text} Are the units right?")
    if crystal.law == "prisms" and (crystal.ss < crystal.s0).any():
        at = int(np.argmax(crystal.ss < crystal.s0))
        text = f"The saturation resistance ({crystal.ss[at]:g} MPa) is below the initial one ({crystal.s0[at]:g} MPa)."
        yield Question(field="ss", text=f"{text} What should ss be?")


def objections(p: Polycrystal) -> Iterator[Question]:
    if not p.deck and (missing := _missing(p)):
        table = "" if defaults.tabulated(p) else f" The table has {', '.join(TABLE)}, and no constant is guessed."
        yield Question(field=missing[0], text=f"The crystal needs its {', '.join(missing)}.{table} What are they?")
        return
    entry = defaults.tabulated(p)
    if entry and p.lattice != entry.values["lattice"]:
        yield Question(
            field="lattice", text=f"The table's {p.material} is {entry.values['lattice'].upper()}. Which do you mean?"
        )
        return
    if p.strain and p.strain_rate and p.duration and not np.isclose(p.strain, p.strain_rate * p.duration, rtol=1e-4):
        yield Question(
            field="duration", text="The strain is not the rate times the duration.", options=["leave it out"]
        )
    for crystal in p.case.crystals:
        yield from _unphysical(crystal)
    measured.read(p)


def notes(p: Polycrystal) -> list[str]:
    found, entry = [], defaults.tabulated(p)
    if entry and (p.strain or 0) > entry.fitted_to:
        found.append(
            f"The table's {p.material} was fitted only to {entry.fitted_to:.1%} strain, so its hardening is a"
            " guess beyond."
        )
    if p.grips == "clamped":
        found.append(
            "A clamped face stiffens the cube by a few percent, so constants fitted this way differ from uniaxial ones."
        )
    if p.microstructure:
        scan = cached(scans.read, p.microstructure.file, p.case.crystals[0].lattice)
        found += [f"{Path(p.microstructure.file).name}: {note}" for note in scan.notes]
    return found + list(getattr(measured.read(p), "notes", ()))
