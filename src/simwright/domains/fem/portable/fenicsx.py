"""The names that a script for FEniCSx imports."""

import shutil
import sys
import traceback
from typing import Any

from mpi4py import MPI

from . import driver
from .dolfinx_system import COMPILED, Part
from .outputs import Flux, Integral, Line, Maximum, Mean, Minimum, Value
from .physics import Fixed, Physics
from .readings import OverTime
from .system import Equations

__all__ = ["Equations", "Fixed", "Flux", "Integral", "Line", "Maximum", "Mean", "Minimum", "OverTime", "Part"]
__all__ += ["Physics", "Value", "solve"]


def solve(equations: Equations, **settings: Any) -> None:
    """`settings` are those of `levels.Settings`. A failure ends all ranks, with one line that says why."""
    world = MPI.COMM_WORLD
    _forget_compiled()
    world.barrier()
    try:
        driver.solve(equations, **settings)
    except Exception as error:
        if not isinstance(error, ArithmeticError | ValueError | MemoryError):
            traceback.print_exc()
        sys.stderr.write(f"*** ERROR ***\n{' '.join(str(error).split())[:400] or 'out of memory'}\n")
        sys.stderr.flush()
        if world.size > 1:  # the others may be waiting for this one
            world.Abort(1)
        sys.exit(1)
    finally:
        _forget_compiled()


def _forget_compiled() -> None:
    if MPI.COMM_WORLD.rank == 0:
        shutil.rmtree(COMPILED, ignore_errors=True)
