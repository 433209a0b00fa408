"""Runs a written NGSolve script, and turns its failures into one line."""

import runpy
import sys
from collections.abc import Callable, Sequence

from netgen.meshing import NgException


def reporting(work: Callable[[], object]) -> int:
    try:
        work()
    except (ArithmeticError, ValueError, TypeError, IndexError, OSError, MemoryError, NgException) as error:
        print(f"*** ERROR ***\n{' '.join(str(error).split())[:400] or 'out of memory'}", file=sys.stderr)
        return 1
    return 0


def main(arguments: Sequence[str]) -> int:
    return reporting(lambda: runpy.run_path(arguments[0], run_name="__main__"))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
