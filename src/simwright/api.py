"""Every operation that a user can ask for, once. The CLI is a thin layer over these."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from simwright import pipeline
from simwright.agents import architect, planner, writer
from simwright.agents.planner import Draft
from simwright.agents.runner import METADATA
from simwright.core.campaign import Campaign, Event, Run
from simwright.core.catalogue import ProblemEntry, describe
from simwright.core.errors import InputError, NeedsAnswer
from simwright.core.plan import Plan
from simwright.store.files import read_plan, tail, with_paths, write_atomically
from simwright.store.workspace import RECORD, CampaignFolder, Listener, Workspace
from simwright.toolkit import registry

__all__ = ["Campaign", "InputError", "NeedsAnswer", "Plan"]
__all__ += ["answer", "campaigns", "logs", "plan", "problems", "report_path", "run", "show", "verify"]

Location = str | Path | None
Request = str | Path | Plan
_DRAFT = "draft.json"
_PLAN_SUFFIXES = (".yaml", ".yml", ".json")


def plan(
    request: Request,
    *,
    files: Sequence[str | Path] = (),
    engine: str | None = None,
    from_id: str | None = None,
    write: Location = None,
    workspace: Location = None,
) -> Plan:
    """The plan for a sentence, a plan file or a native input. `write` is a folder for the native input of its runs.

    Raises NeedsAnswer, with the questions, where the request does not settle the plan.
    """
    planned = _completed(_understand(request, files, from_id, Workspace(workspace)), engine)
    if write is not None:
        _write_inputs(planned, Path(write))
    return planned


def run(
    request: Request,
    *,
    files: Sequence[str | Path] = (),
    engine: str | None = None,
    from_id: str | None = None,
    cores: int | None = None,
    workspace: Location = None,
    on_event: Listener | None = None,
) -> Campaign:
    """Take a request to its verdict. A sentence that needs an answer gives a campaign with status "question"."""
    _check_cores(cores)
    space = Workspace(workspace, on_event)
    understood = _understand(request, files, from_id, space)
    if isinstance(understood, Draft):
        understood.engine = engine or understood.engine
    else:
        understood = _completed(understood, engine)
    folder, campaign = space.create(
        understood.request or ("A plan" if isinstance(request, Plan) else Path(request).name)
    )
    with folder.locked():
        return _start(folder, campaign, understood, cores)


def answer(
    id: str, text: str | int, *, cores: int | None = None, workspace: Location = None, on_event: Listener | None = None
) -> Campaign:
    """Answer a campaign's questions, in words or by an option's number. It runs once none is left."""
    _check_cores(cores)
    text = str(text)
    folder = Workspace(workspace, on_event).open(id)
    with folder.locked():
        campaign = folder.load()
        if campaign.status != "question":
            raise InputError(f"{campaign.id} has no open question. To change it, use `simwright run --from`.")
        draft = planner.answer(Draft.model_validate_json((folder.path / _DRAFT).read_bytes()), campaign.questions, text)
        folder.log("person", "answered", text)
        return _start(folder, campaign.model_copy(update={"request": draft.request}), draft, cores)


def campaigns(*, workspace: Location = None) -> list[Campaign]:
    """The campaigns of the workspace that can be read, newest first."""
    found = []
    for folder in Workspace(workspace).folders():
        try:
            found.append(folder.load())
        except InputError as error:
            registry.LOG.warning("%s", error)
    return found


def show(id: str, *, workspace: Location = None) -> Campaign:
    return Workspace(workspace).open(id).load()


def logs(id: str, *, run: str | None = None, lines: int = 20, workspace: Location = None) -> dict[str, Any]:
    """The campaign's events, and the last lines of the solver's log for each run, or for one."""
    folder = Workspace(workspace).open(id)
    runs = folder.load().runs
    chosen = [each for each in runs if run is None or run in (each.id, each.label)]
    if run is not None and not chosen:
        raise InputError(
            f"There is no run '{run}'. The runs are: {', '.join(each.id for each in runs[:20]) or 'none'}."
        )
    if lines < 1:
        raise InputError("The number of lines must be at least 1.")
    events: list[Event] = [e for e in folder.events() if e.kind != "progress" and (not run or e.run == chosen[0].id)]
    ends = {each.id: tail(Path(each.folder, "run.log"), 400 * lines).splitlines()[-lines:] for each in chosen}
    return {"events": events, "runs": ends}


def report_path(id: str, *, markdown: bool = False, workspace: Location = None) -> Path:
    """The path of the report, which is written again if it is gone."""
    campaign = show(id, workspace=workspace)
    if campaign.report is None:
        raise InputError(f"{campaign.id} has no report: its status is '{campaign.status}'.")
    path = Path(campaign.report).with_suffix(".md" if markdown else ".html")
    if not path.exists():
        verify(campaign.folder)
    return path


def verify(target: str | Path, *, workspace: Location = None) -> Campaign:
    """Read the native output again and judge it anew: of a campaign, or of a run folder made anywhere."""
    space, path = Workspace(workspace), Path(target)
    if not os.path.exists(path) or (path / RECORD).exists():  # noqa: PTH110 (Path.exists raises on a long name)
        folder = space.open(target)
        with folder.locked():
            return pipeline.rejudge(folder, folder.load(), folder.load_plan())
    planned = architect.plan_native(path, _recorded_problem(path))
    step = planned.steps[0]
    folder, campaign = space.create(f"Verify {path.resolve().name}")
    home = str(Path(str(step.input)).parent)
    campaign.runs = [Run(id=step.name, step=step.name, engine=str(step.engine), folder=home, status="finished")]
    with folder.locked():
        folder.save_plan(planned)
        return pipeline.rejudge(folder, campaign, planned)


def problems(kind: str | None = None) -> list[ProblemEntry]:
    """What can be simulated: every installed problem, or one."""
    kinds = registry.problems().values() if kind is None else [registry.problem(kind)]
    return [describe(each, [e.name for e in registry.engines() if each.kind in e.solves]) for each in kinds]


def _check_cores(cores: int | None) -> None:
    if cores is not None and cores < 1:
        raise InputError(f"The number of cores must be at least 1, not {cores}.")


def _understand(request: Request, files: Sequence[str | Path], from_id: str | None, space: Workspace) -> Draft | Plan:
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
    return read_plan(path) if path.suffix.lower() in _PLAN_SUFFIXES else architect.plan_native(path)


def _completed(understood: Draft | Plan, engine: str | None = None) -> Plan:
    planned = understood.plan() if isinstance(understood, Draft) else understood.model_copy(deep=True)
    for step in planned.steps:
        step.engine = engine or step.engine
    return architect.complete_plan(planned)


def _start(folder: CampaignFolder, campaign: Campaign, understood: Draft | Plan, cores: int | None) -> Campaign:
    if isinstance(understood, Draft):
        try:
            understood = _completed(draft := understood)
        except NeedsAnswer as asked:
            campaign.status, campaign.questions = "question", asked.questions
            write_atomically(folder.path / _DRAFT, draft.model_dump_json(indent=1))
            folder.save(campaign)
            folder.log("architect", "asked", str(asked))
            return campaign
    return pipeline.execute(folder, campaign, understood, cores)


def _recorded_problem(folder: Path) -> dict[str, Any] | None:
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


def _write_inputs(planned: Plan, target: Path) -> None:
    """One run goes into the folder itself, several into one folder each. Nothing is overwritten."""
    if target.is_file():
        raise InputError(f"{target} is a file. The input is written into a folder.")
    taken: set[str] = set()
    named: list[tuple[str, architect.Job]] = []
    for step in planned.steps:
        jobs = [architect.job_for(step, point) for point in architect.study_of(step).points()]
        named += zip(writer.run_names(step.name, jobs, taken), jobs, strict=True)
    folders = [target / name if len(named) > 1 else target for name, _ in named]
    for folder, (_, job) in zip(folders, named, strict=True):
        names = [job.native.name] if job.native else job.engine.write(job.setup.problem)
        if clash := [name for name in (*names, "run.sh") if (folder / name).exists()]:
            raise InputError(f"{folder / clash[0]} exists already. Remove it, or write to another folder.")
    for folder, (_, job) in zip(folders, named, strict=True):
        writer.write_run(job, folder)
