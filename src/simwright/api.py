"""Every operation that a user can ask for, once. The interfaces are thin layers over these."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from typing import Any, get_args

from simwright.agents import architect, intake, planner, probes, writer
from simwright.agents.intake import Request
from simwright.agents.planner import Draft
from simwright.core.campaign import Campaign, Event, Run, Status, Summary, Where
from simwright.core.catalogue import EngineEntry, ProblemEntry, describe
from simwright.core.errors import InputError, MissingEngine, NeedsAnswer
from simwright.core.findings import Verdict
from simwright.core.plan import Plan
from simwright.execution import builds, installer
from simwright.pipeline import control, judging, running
from simwright.store import crates, history
from simwright.store.files import tail, write_atomically
from simwright.store.settings import load_settings
from simwright.store.workspace import RECORD, Busy, CampaignFolder, Listener, Workspace
from simwright.toolkit import registry

__all__ = ["Campaign", "InputError", "MissingEngine", "NeedsAnswer", "Plan"]
__all__ += ["answer", "campaigns", "cancel", "engines", "export", "follow", "install_engine", "logs", "plan"]
__all__ += ["problems", "report_path", "resume", "run", "show", "verify", "wait"]

Location = str | Path | None
_DRAFT = "draft.json"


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
    memory = running.memory_limit("local") if load_settings().executor == "local" else math.inf
    planned = intake.completed(intake.understand(request, files, from_id, Workspace(workspace)), engine, memory)
    if write is not None:
        writer.write_plan(planned, Path(write))
    return planned


def run(
    request: Request,
    *,
    files: Sequence[str | Path] = (),
    engine: str | None = None,
    from_id: str | None = None,
    executor: Where | None = None,
    cores: int | None = None,
    detach: bool = False,
    workspace: Location = None,
    on_event: Listener | None = None,
) -> Campaign:
    """Take a request to its verdict. A sentence that needs an answer gives a campaign with status "question".

    With `detach` it returns once the plan stands, and a process of its own drives the campaign.
    """
    placement = {"executor": load_settings().executor} | _placement(executor, cores)
    space = Workspace(workspace, on_event)
    understood = intake.understand(request, files, from_id, space)
    if isinstance(understood, Draft):
        understood.engine = engine or understood.engine
    settled = _settle(understood, engine, placement["executor"])
    title = understood.request or ("A plan" if isinstance(request, Plan) else Path(request).name)
    with space.create(title) as (folder, campaign), folder.locked() as lock:
        return _start(folder, lock, campaign.model_copy(update=placement), settled, detach)


def answer(
    id: str,
    text: str | int,
    *,
    executor: Where | None = None,
    cores: int | None = None,
    detach: bool = False,
    workspace: Location = None,
    on_event: Listener | None = None,
) -> Campaign:
    """Answer a campaign's questions, in words or by an option's number. It runs once none is left."""
    placement, text = _placement(executor, cores), str(text)
    folder = Workspace(workspace, on_event).open(id)
    with folder.locked() as lock:
        campaign = folder.load().model_copy(update=placement)
        if campaign.status != "question":
            raise InputError(f"{campaign.id} has no open question. To change it, use `simwright run --from`.")
        draft = planner.answer(Draft.model_validate_json((folder.path / _DRAFT).read_bytes()), campaign.questions, text)
        settled = _settle(draft, None, campaign.executor)
        folder.log("person", "answered", text)
        return _start(folder, lock, campaign.model_copy(update={"request": draft.request}), settled, detach)


def resume(
    id: str,
    *,
    executor: Where | None = None,
    cores: int | None = None,
    detach: bool = False,
    workspace: Location = None,
    on_event: Listener | None = None,
) -> Campaign:
    """Run what a campaign still lacks. If it has a live driver, wait for that one instead."""
    placement, folder = _placement(executor, cores), Workspace(workspace, on_event).open(id)
    while True:
        if folder.is_live:
            campaign = folder.load() if detach else control.wait(folder)
            if campaign.status != "interrupted":
                return campaign
        campaign = folder.load()
        if campaign.status == "question" or (campaign.status == "finished" and not folder.plan_is_newer):
            return campaign
        with suppress(Busy), folder.locked(wait=0.2) as lock:
            campaign = folder.load().model_copy(update=placement)
            planned = architect.complete_plan(folder.load_plan(), running.memory_limit(campaign.executor))
            running.find_builds(planned, campaign.executor)
            return _drive(folder, lock, campaign, planned, detach, ("person", "resumed", ""))


def wait(
    id: str, *, seconds: float | None = None, workspace: Location = None, on_event: Listener | None = None
) -> Campaign:
    """The campaign when its driver ends, or as it stands after so many seconds."""
    return control.wait(Workspace(workspace, on_event).open(id), seconds)


def cancel(id: str, *, workspace: Location = None) -> Campaign:
    """End every process and cluster job of a campaign. What has finished is kept, and `resume` goes on from there."""
    return control.cancel(Workspace(workspace).open(id))


def campaigns(
    text: str = "",
    *,
    status: Status | None = None,
    verdict: Verdict | None = None,
    kind: str | None = None,
    engine: str | None = None,
    since: date | None = None,
    limit: int | None = None,
    workspace: Location = None,
) -> list[Summary]:
    """The workspace's campaigns, newest first. `text` is words that their request, plan or findings must all hold."""
    _check_choice("status", status, Status)
    _check_choice("verdict", verdict, Verdict)
    if limit is not None and limit < 1:
        raise InputError("The limit must be at least 1.")
    start = datetime.fromisoformat(since.isoformat()).astimezone() if since else None
    kind, engine = kind and registry.problem(kind).kind, engine and registry.engine_named(engine).name
    wanted = history.Filter(text, status, verdict, kind, engine, start)
    return list(islice(history.search(Workspace(workspace), wanted), limit))


def show(id: str, *, workspace: Location = None) -> Campaign:
    return Workspace(workspace).open(id).load()


def logs(id: str, *, run: str | None = None, lines: int = 20, workspace: Location = None) -> dict[str, Any]:
    """The campaign's events, and the last lines of the solver's log for each run, or for one."""
    folder = Workspace(workspace).open(id)
    chosen = _chosen_runs(folder, run, lines)
    events = [e for e in folder.events()[0] if e.kind != "progress" and (not run or e.run == chosen[0].id)]
    ends = {each.id: tail(Path(each.folder, "run.log"), 400 * lines).splitlines()[-lines:] for each in chosen}
    return {"events": events, "runs": ends}


def follow(id: str, *, run: str | None = None, lines: int = 20, workspace: Location = None) -> Iterator[Event]:
    """The campaign's events, and the solvers' lines as events of kind "log", until its driver ends."""
    folder = Workspace(workspace).open(id)
    chosen = _chosen_runs(folder, run, lines)
    return (e for e in control.follow(folder, lines) if e.kind != "progress" and (not run or e.run == chosen[0].id))


def report_path(id: str, *, markdown: bool = False, workspace: Location = None) -> Path:
    """The path of the report, which is written again if it is gone."""
    campaign = show(id, workspace=workspace)
    if campaign.report is None:
        raise InputError(f"{campaign.id} has no report: its status is '{campaign.status}'.")
    path = Path(campaign.report).with_suffix(".md" if markdown else ".html")
    if not path.exists():
        verify(campaign.folder)
    return path


def export(id: str, *, to: Location = None, workspace: Location = None) -> crates.Export:
    """Write the campaign as an RO-Crate: a zip file (by default `<id>.crate.zip`), or a folder."""
    folder = Workspace(workspace).open(id)
    if folder.is_live:
        raise Busy(f"{folder.path.name} is still running. `simwright resume` waits for it.")
    target = Path(to or ".").expanduser().resolve()
    target = target / f"{folder.path.name}.crate.zip" if target.is_dir() else target
    return crates.pack(folder.load(), target, [name for engine in registry.engines() for name in engine.licensed])


def verify(target: str | Path, *, workspace: Location = None) -> Campaign:
    """Read the native output again and judge it anew: of a campaign, its export, or a run folder made anywhere."""
    space, path = Workspace(workspace), Path(target)
    # Path.exists raises on a long name.
    if not os.path.exists(path) or (path / RECORD).exists() or path.suffix.lower() == ".zip":  # noqa: PTH110
        folder = space.open(target)
        campaign = folder.load()
        with folder.locked():
            return judging.rejudge(
                folder, folder.load() if campaign.status == "running" else campaign, folder.load_plan()
            )
    planned = architect.plan_native(path, intake.recorded_problem(path))
    step = planned.steps[0]
    with space.create(f"Verify {path.resolve().name}") as (folder, campaign), folder.locked():
        home = str(Path(str(step.input)).parent)
        campaign.runs = [Run(id=step.name, step=step.name, engine=str(step.engine), folder=home, status="finished")]
        folder.save_plan(planned)
        return judging.rejudge(folder, campaign, planned)


def problems(kind: str | None = None) -> list[ProblemEntry]:
    """What can be simulated: every installed problem, or one."""
    kinds = registry.problems().values() if kind is None else [registry.problem(kind)]
    return [describe(each, [engine.name for engine in registry.engines_for(each.kind)]) for each in kinds]


def engines(name: str | None = None, *, probe: bool = False) -> list[EngineEntry]:
    """Every engine, or one. Each that is there is probed, unless it has passed before and `probe` is not set."""
    chosen = registry.engines() if name is None else [registry.engine_named(name)]
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda engine: probes.describe(engine, probe), chosen))


def install_engine(name: str, *, on_progress: Callable[[str, float | None], None] | None = None) -> EngineEntry:
    """Install an open solver in an environment of its own. Progress is a text and, where known, the share done."""
    engine = builds.BUBBLEWRAP if name.lower() == builds.BUBBLEWRAP.name else registry.engine_named(name)
    installer.install(engine, on_progress or (lambda *_: None))
    return probes.describe(engine)


def _check_choice(name: str, value: object, choices: Any) -> None:
    if value is not None and value not in get_args(choices):
        raise InputError(f"The {name} cannot be '{value}'. It is one of: {', '.join(get_args(choices))}.")


def _placement(executor: Where | None, cores: int | None) -> dict[str, Any]:
    """The fields of a campaign that say where it runs, as far as they are given."""
    _check_choice("executor", executor, Where)
    if cores is not None and cores < 1:
        raise InputError(f"The number of cores must be at least 1, not {cores}.")
    return {name: value for name, value in {"executor": executor, "cores": cores}.items() if value}


def _chosen_runs(folder: CampaignFolder, run: str | None, lines: int) -> list[Run]:
    runs = folder.load().runs
    chosen = [each for each in runs if run is None or run in (each.id, each.label)]
    if run is not None and not chosen:
        names = ", ".join(each.id for each in runs[:20]) or "none"
        raise InputError(f"There is no run '{run}'. The runs are: {names}.")
    if lines < 1:
        raise InputError("The number of lines must be at least 1.")
    return chosen


def _settle(understood: Draft | Plan, engine: str | None, where: Where) -> Plan | tuple[Draft, NeedsAnswer]:
    """A plan that can run, or a draft with what is asked about it."""
    try:
        planned = intake.completed(understood, engine, running.memory_limit(where))
    except NeedsAnswer as asked:
        if isinstance(understood, Plan):
            raise
        return understood, asked
    running.find_builds(planned, where)
    return planned


def _start(
    folder: CampaignFolder, lock: int, campaign: Campaign, settled: Plan | tuple[Draft, NeedsAnswer], detach: bool
) -> Campaign:
    if isinstance(settled, Plan):
        return _drive(
            folder, lock, campaign, folder.save_plan(settled), detach, ("architect", "planned", settled.request)
        )
    draft, asked = settled
    campaign.status, campaign.questions = "question", asked.questions
    write_atomically(folder.path / _DRAFT, draft.model_dump_json(indent=1))
    folder.save(campaign)
    folder.log("architect", "asked", str(asked))
    return campaign


def _drive(
    folder: CampaignFolder, lock: int, campaign: Campaign, planned: Plan, detach: bool, event: tuple[str, str, str]
) -> Campaign:
    (folder.path / running.CANCEL).unlink(missing_ok=True)
    campaign.restart()
    folder.save(campaign)
    folder.log(*event)
    if not detach:
        return running.execute(folder, campaign, planned)
    control.detach(folder, lock)
    return campaign
