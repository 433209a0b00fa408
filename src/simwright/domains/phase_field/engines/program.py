"""The embedded engine as a program: `python -m simwright.domains.phase_field.engines.program -i deck.i`."""

import argparse
import math
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from simwright.core.errors import InputError
from simwright.domains.phase_field.moose import deck
from simwright.domains.phase_field.moose.case import Case, Voronoi, read_case
from simwright.domains.phase_field.moose.centres import voronoi_centres
from simwright.domains.phase_field.solver import starts
from simwright.domains.phase_field.solver.grid import Grid
from simwright.domains.phase_field.solver.growth import evolve
from simwright.domains.phase_field.solver.polycrystal import Census, Polycrystal
from simwright.toolkit.image_data import Image, write_image, write_index

_LOG_EVERY_SECONDS = 0.2


def _start(case: Case, threads: int) -> Polycrystal:
    grid, start = Grid(case.cells, case.size, case.periodic), case.start
    # A sharp boundary is averaged over a cell, so that its position does not snap to the grid.
    width = max(start.width, 1.2 * grid.spacing.max())
    if isinstance(start, Voronoi):
        return starts.voronoi(grid, voronoi_centres(start.grains, start.seed, case.size), width, threads)
    return starts.circle(grid, start.centre, start.radius, width, threads)


def _path(base: str, ending: str) -> Path:
    Path(base).parent.mkdir(parents=True, exist_ok=True)
    return Path(base + ending)


def _save_snapshot(case: Case, crystal: Polycrystal, census: Census, step: int) -> Path:
    labels, squares = crystal.picture()
    if case.outputs.volumes:
        volumes, alive = census.volumes, census.peaks >= case.threshold
        rows = [f"{grain},{volumes[grain]:.14g}" if alive[grain] else "-1,0" for grain in range(crystal.count)]
        _path(case.outputs.volumes, f"_{step:04d}.csv").write_text("\n".join(["var_num,feature_volumes", *rows, ""]))
    # Round to 2^-10, which is all that the solver resolves, and makes the file several times smaller.
    squares += 2**13
    squares -= 2**13
    path = _path(case.outputs.fields, f"_{step:04d}.vti")
    write_image(path, Image(tuple(crystal.grid.spacing), {"unique_grains": labels, "bnds": squares}))
    return path


def solve(case: Case, threads: int) -> None:
    """Write the deck's output into the working folder."""
    outputs, width = case.outputs, case.material.width
    rate = max(case.material.reduced_mobility, 1e-30 * width**2 / case.end_time)  # a frozen material still has a clock
    stops = {rate * at: at for at in outputs.times}
    crystal = _start(case, threads)
    print(
        f"Grid {' x '.join(map(str, case.cells))}, {width / crystal.grid.spacing.max():.2f} cells per interface width"
    )
    images, columns, before, logged = [], sorted(outputs.columns), 0.0, 0.0
    with _path(outputs.table, ".csv").open("w") as table:
        print("time", *columns, sep=",", file=table)
        for step, (tau, census) in enumerate(evolve(crystal, width, list(stops), rate * case.longest_step)):
            now, grains = stops.get(tau, tau / rate), int((census.peaks >= case.threshold).sum())
            values = {"TimestepSize": now - before, "GrainBoundaryArea": census.boundary, "GrainTracker": grains}
            print(*(f"{x:.14g}" for x in (now, *(values[outputs.columns[c]] for c in columns))), sep=",", file=table)
            if tau in stops:
                images.append((now, _save_snapshot(case, crystal, census, step)))
                write_index(Path(f"{outputs.fields}.pvd"), images)
                table.flush()
            if tau in stops or time.monotonic() > logged + _LOG_EVERY_SECONDS:
                # Steps lengthen as the grains grow, so the work done goes as the root of the time.
                done = math.sqrt(now / case.end_time)
                print(f"Time Step {step}, time = {now:.6g}, dt = {now - before:.4g}, grains = {grains} ({done:.0%})")
                logged = time.monotonic()
            before = now
    print("Finished Executing")


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description="Run a MOOSE grain-growth input file.")
    parser.add_argument("-i", dest="input", type=Path, required=True)
    path = parser.parse_args(arguments).input
    try:
        solve(read_case(deck.read(path), path.stem), int(os.environ.get("SIMWRIGHT_THREADS") or os.cpu_count() or 1))
    except (InputError, FloatingPointError, OSError, MemoryError) as error:
        print(f"*** ERROR ***\n{error or 'out of memory'}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
