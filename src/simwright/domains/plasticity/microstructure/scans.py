"""A microstructure from a file: an EBSD scan, a DREAM.3D volume or a list of orientations."""

from pathlib import Path

from simwright.core.errors import InputError
from simwright.domains.plasticity.case import Array, Lattice
from simwright.domains.plasticity.microstructure import ebsd, lists, maps, tables
from simwright.domains.plasticity.microstructure.maps import Scan

__all__ = ["Scan", "looks_like", "read", "write_list"]

MOST_TEXT_BYTES = 200_000_000
_SNIFFED_BYTES = 65536


def read(path: Path | str, lattice_hint: Lattice | None = None) -> Scan:
    """The lattice is the file's, or the hint where the file leaves it open. A map's size is in the file's unit."""
    path = Path(path)
    try:
        kind = _kind(path)
        if kind == "dream3d":
            from simwright.domains.plasticity.microstructure import dream3d

            return maps.segment(dream3d.parse(path), lattice_hint)
        if (size := path.stat().st_size) > MOST_TEXT_BYTES:
            raise InputError(f"It has {size / 1e6:,.0f} MB, and the limit is {MOST_TEXT_BYTES / 1e6:.0f} MB. Crop it.")
        if kind:
            return maps.segment((ebsd.ang if kind == "ang" else ebsd.ctf)(tables.lines_of(path)), lattice_hint)
        microstructure, notes = lists.parse(tables.lines_of(path))
        return Scan(microstructure, lattice_hint, notes)
    except (InputError, OSError) as error:
        cause = f"{error.strerror}." if isinstance(error, OSError) else error
        raise InputError(f"Cannot read orientations from {path.name}. {cause}") from error


def write_list(path: Path | str, orientations: Array, weights: Array) -> None:
    """Quaternions and volume fractions to 12 digits. The same arrays give the same bytes."""
    Path(path).write_bytes(lists.text(orientations, weights).encode())


def looks_like(path: Path | str) -> bool:
    """Whether the file is meant for `read`, judged by its name and its beginning. It may still be refused."""
    try:
        if _kind(Path(path)):
            return True
        lines = tables.lines_of(Path(path), _SNIFFED_BYTES)
        return lists.resembles(lines[:-1] if Path(path).stat().st_size > _SNIFFED_BYTES else lines)
    except (InputError, OSError):
        return False


def _kind(path: Path) -> str | None:
    """None for a list."""
    with path.open("rb") as file:
        start = file.read(4096)
    suffix = path.suffix.lower()[1:]
    if suffix in ("ang", "ctf", "dream3d"):
        return suffix
    signs = {b"\x89HDF": "dream3d", b"Channel Text File": "ctf", b"# TEM_PIXperUM": "ang"}
    return next((kind for sign, kind in signs.items() if sign in start), None)
