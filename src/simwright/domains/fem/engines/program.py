"""Runs a written NGSolve script, and turns its failures into one line."""

import runpy
import sys
from collections.abc import Sequence

from netgen.meshing import NgException


def main(arguments: Sequence[str]) -> int:
    try:
        runpy.run_path(arguments[0], run_name="__main__")
    except (ArithmeticError, ValueError, TypeError, IndexError, OSError, MemoryError, NgException) as error:
        print(f"*** ERROR ***\n{' '.join(str(error).split())[:400] or 'out of memory'}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
