"""Mesh files in, triangles or tetrahedra with named groups out."""

from .netgen_mesh import to_netgen
from .reading import read_mesh
from .simplices import SimplexMesh

__all__ = ["SimplexMesh", "read_mesh", "to_netgen"]
