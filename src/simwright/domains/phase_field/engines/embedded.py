"""The embedded phase-field engine: it executes a MOOSE input file with Simwright's own solver."""

import math
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

from simwright import __version__
from simwright.core.engine import Command, Cost, Engine, Failure
from simwright.core.errors import InputError, OutputError
from simwright.core.findings import Check
from simwright.domains.phase_field.moose import deck, meaning
from simwright.domains.phase_field.moose.case import Case, read_case
from simwright.domains.phase_field.moose.writer import write_deck
from simwright.domains.phase_field.problems.grain_growth.problem import GrainGrowth
from simwright.toolkit.checkpoints import CHECKPOINT

_DECK = "grain_growth.i"
_BRIEF = 5e6  # of effort, each unit of which was measured to take up to 0.4 µs
_ONE_THREAD = 250_000  # estimated values; the solver shares out 800,000 or more, and has up to 3 times the estimate


@lru_cache(maxsize=1024)
def _parsed(text: str, name: str) -> Case:
    """Writing, reading and reading back share one parse while the text is the same."""
    return read_case(deck.parse(text, name), Path(name).stem)


def _case(native: Path) -> Case:
    return _parsed(deck.text_of(native), native.name)


def _shorter_steps(problem: GrainGrowth) -> dict[str, Any]:
    step = problem.max_time_step or problem.interface_width**2 / problem.reduced_mobility
    return {"max_time_step": problem.write("max_time_step", step / 4)}


class EmbeddedEngine(Engine):
    name = "simwright-pf"
    solves = (GrainGrowth.kind,)
    trial = MappingProxyType({"kind": GrainGrowth.kind, "grains": 6, "size": "400 nm", "duration": "500 ns"})
    checkpoint = CHECKPOINT
    failures = (
        Failure("diverged", "no longer finite", "The solution diverged.", _shorter_steps),
        Failure("refused", r"\*\*\* ERROR \*\*\*\n(.*)", r"The solver stopped: \1"),
    )

    def version(self) -> str:
        return __version__

    def cost(self, problem: GrainGrowth) -> Cost:
        cells, width = math.prod(problem.cells), problem.interface_width
        # Bytes a cell, fitted to measured peaks: the saved fields and their analysis, then the order parameters near
        # boundaries, of which there are more where a tile is large beside a grain.
        tile = 16 * problem.box[0] / problem.cells[0]
        crowding = (1 + (tile + 2 * width) / problem.grain_edge) ** problem.dimension
        memory = 3e8 + cells * (24 + 12 * crowding) + 400 * problem.initial_grains
        travel = math.sqrt(min(problem.reduced_mobility * problem.duration, max(problem.box) ** 2)) / width
        wider = float(f"{problem.grain_edge / 5:.2g}")
        # A finer grid needs more stages for each step, and a limit on the step adds steps.
        stages = max(1, width * max(n / edge for n, edge in zip(problem.cells, problem.box, strict=True)) / 4)
        forced = problem.duration / (problem.max_time_step or math.inf)
        effort = stages * (cells * (1 + travel) + forced * (cells + 10_000) / 20)
        return Cost(
            memory=memory,
            work=cells * (1 + travel),
            advice=f"Its grid has {' x '.join(f'{n:,}' for n in problem.cells)} cells. Fewer grains, a smaller box, a"
            " coarser mesh, a wider interface or 2D make it smaller.",
            field="size",
            options=(f"interface width {wider:g} nm",) if wider > 2 * width else (),
            cores=1 if cells * crowding < _ONE_THREAD else None,
            brief=effort < _BRIEF,
        )

    def write(self, problem: GrainGrowth) -> dict[str, str]:
        text = write_deck(problem)
        _parsed(text, _DECK)
        return {_DECK: text}

    def find_input(self, path: Path) -> Path | None:
        found = (
            sorted(path.glob("*.[iI]")) if path.is_dir() else [path] * (path.suffix.lower() == ".i" and path.exists())
        )
        if len(found) > 1 and path / _DECK not in found:
            raise InputError(f"{path} holds several input files ({', '.join(p.name for p in found[:5])}). Name one.")
        return path / _DECK if len(found) > 1 else next(iter(found), None)

    def recognise(self, native: Path) -> dict[str, Any]:
        return {"kind": GrainGrowth.kind, **meaning.stated_by(_case(native))}

    def commands(self, native: Path) -> list[Command]:
        return [Command("simwright.domains.phase_field.engines.program", ("-i", f"./{native.name}"))]

    def read(self, native: Path) -> Any:
        from simwright.domains.phase_field.moose.results import read_history

        try:
            return read_history(_case(native), native.parent)
        except InputError as error:
            raise OutputError(f"the input file cannot be read ({error})") from None

    def read_back(self, problem: GrainGrowth, native: Path) -> Check:
        return meaning.compare(_case(native), problem)
