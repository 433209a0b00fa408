"""From a path to a checked mesh."""

from pathlib import Path

from simwright.core.errors import InputError

from .abaqus import read_abaqus
from .gmsh import read_gmsh
from .simplices import SimplexMesh, to_simplices

MAX_BYTES = 500_000_000
READERS = {".msh": read_gmsh, ".inp": read_abaqus}


def read_mesh(path: Path) -> SimplexMesh:
    """Read a Gmsh or Abaqus/CalculiX mesh. Coordinates keep the file's length unit, which neither format records."""
    try:
        if path.suffix.lower() not in READERS:
            raise InputError("the format is not known; give a Gmsh .msh or an Abaqus/CalculiX .inp file.")
        size = path.stat().st_size
        if size == 0:
            raise InputError("the file is empty; export the mesh again.")
        if size > MAX_BYTES:
            raise InputError(f"it has {size / 1e6:.0f} MB and the limit is {MAX_BYTES / 1e6:.0f} MB; coarsen the mesh.")
        return to_simplices(READERS[path.suffix.lower()](path))
    except InputError as error:
        raise InputError(f"Cannot read the mesh {path.name}: {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read the mesh {path}: {error.strerror}.") from error
