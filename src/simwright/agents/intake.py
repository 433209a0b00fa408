"""From whatever a person hands in (a sentence, a plan, a file or a folder) to a draft or a plan."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from simwright.agents import architect, planner
from simwright.agents.planner import Draft
from simwright.core.errors import InputError
from simwright.core.plan import Plan
from simwright.store.crates import METADATA
from simwright.store.files import read_plan, with_paths
from simwright.store.workspace import RECORD, Workspace
from simwright.toolkit import registry

Request = str | Path | Plan
_PLAN_SUFFIXES = (".yaml", ".yml", ".json")


def understand(request: Request, files: Sequence[str | Path], from_id: str | None, space: Workspace) -> Draft | Plan:
    given = [files] if isinstance(files, str | Path) else files
    understood = _read_request(request, from_id, space, [str(Path(file).resolve()) for file in given])
    if not files:
        return understood
    paths = [Path(file) for file in given]
    if missing := [path for path in paths if not path.is_file()]:
        raise InputError(f"The file {missing[0]} does not exist.")
    if isinstance(understood, Plan):
        understood = understood.model_copy(deep=True)
        step = understood.steps[0]
        step.problem |= architect.kind_of(step).attach(paths, step.problem)
    elif understood.kind:
        stated = {name: values[0] for name, values in understood.values.items()}
        attached = registry.problem(understood.kind).attach(paths, stated)
        understood.values |= {name: [value] for name, value in attached.items()}
    return understood


def _read_request(request: Request, from_id: str | None, space: Workspace, files: Sequence[str]) -> Draft | Plan:
    is_path = not isinstance(request, Plan) and str(request).strip() and os.path.exists(request)  # noqa: PTH110
    if isinstance(request, str) and not is_path and not re.fullmatch(r"\S+\.[a-zA-Z]{1,4}|\S*/\S*", request):
        return planner.read(request, space.open(from_id).load_plan() if from_id else None, files)
    if from_id:
        raise InputError("A change to an earlier campaign is given in words, not as a plan or a file.")
    if isinstance(request, Plan):
        return request
    if not is_path:
        raise InputError(f"The file {request} does not exist.")
    path = Path(request)
    if path.suffix.lower() == ".zip" or (path / RECORD).exists():
        return space.open(path).load_plan()
    return read_plan(path) if path.suffix.lower() in _PLAN_SUFFIXES else architect.plan_native(path)


def completed(understood: Draft | Plan, engine: str | None, memory: float) -> Plan:
    planned = understood.plan() if isinstance(understood, Draft) else understood.model_copy(deep=True)
    for step in planned.steps:
        step.engine = engine or step.engine
    return architect.complete_plan(planned, memory)


def recorded_problem(folder: Path) -> dict[str, Any] | None:
    """What Simwright meant to run, if it made this folder."""
    try:
        recorded = dict(json.loads((folder / METADATA).read_bytes())["parameters"])
        return dict(with_paths(recorded, lambda file: folder.resolve() / file.name))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{folder / METADATA} is damaged. Remove it to judge the run by its input file alone."
        ) from None
