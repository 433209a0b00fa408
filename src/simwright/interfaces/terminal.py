"""What the CLI prints. Data goes to stdout and progress to stderr; users' text is never read as markup."""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic_core import to_json
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from simwright.core.campaign import Campaign, Event
from simwright.core.catalogue import ProblemEntry
from simwright.core.errors import NeedsAnswer, Question
from simwright.core.plan import Plan
from simwright.report import tables
from simwright.store.files import plan_text

_COLOURS = {"verified": "green", "unverified": "yellow", "refuted": "red", "failed": "red", "passed": "green"}
_MOST_ROWS = 24


def _console(stderr: bool = False) -> Console:
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 160
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def _say(*parts: str | tuple[str, str], stderr: bool = False) -> None:
    _console(stderr).print(Text.assemble(*parts), soft_wrap=True)


def _table(rows: Sequence[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in rows[0]:
        table.add_column(Text(heading), overflow="fold", no_wrap=heading == "id")
    for row in rows[1:]:
        table.add_row(*(Text(cell, _COLOURS.get(cell, "")) for cell in row))
    _console().print(table)


def emit(data: Any, as_json: bool, show: Callable[[Any], None]) -> None:
    if as_json:
        print(to_json(data, indent=1, ensure_ascii=True, inf_nan_mode="null").decode())
    else:
        show(data)


@contextmanager
def progress_bars() -> Iterator[Callable[[Event], None]]:
    """A live bar for each run on a terminal, and a line for each outcome elsewhere."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = _console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    tasks: dict[str | None, Any] = {}

    def on_event(event: Event) -> None:
        if event.kind == "queued":
            tasks[event.run] = bars.add_task(event.text, total=1, start=False, visible=len(tasks) < 12)
        elif event.kind == "started":
            bars.reset(tasks[event.run], visible=True)
        elif event.kind == "progress":
            bars.update(tasks[event.run], completed=event.progress)
        elif event.kind in ("finished", "failed") and event.run in tasks:
            bars.update(tasks[event.run], completed=1, visible=len(tasks) <= 12)
        if event.kind == "repaired" or (event.kind in ("finished", "failed") and not console.is_terminal):
            console.print(f"{event.run}: {event.kind}. {event.text}".strip(), soft_wrap=True)

    if console.is_terminal:
        with bars:
            yield on_event
    else:
        yield on_event


def show_questions(questions: Sequence[Question], stderr: bool = False) -> None:
    for question in questions:
        _say(("? ", "bold yellow"), question.text, stderr=stderr)
        for number, option in enumerate(question.options, 1):
            _say(f"    {number}. {option}", stderr=stderr)


def show_error(error: Exception, as_json: bool) -> None:
    if isinstance(error, NeedsAnswer):
        asked = {"status": "question", "questions": error.questions}
        emit(asked, as_json, lambda _: show_questions(error.questions, stderr=True))
        return
    _say(("Error: ", "bold red"), str(error), stderr=True)
    emit({"status": "failed", "error": str(error)}, as_json, lambda _: None)


def show_campaign(campaign: Campaign, checks: bool = False) -> None:
    if campaign.status == "question":
        show_questions(campaign.questions)
        _say(f'\nAnswer with: simwright answer {shlex.quote(campaign.id)} "..."')
        return
    for step in campaign.steps:
        rows = tables.runs(campaign, step)
        _table(rows[: _MOST_ROWS + 1])
        if len(rows) > _MOST_ROWS + 1:
            _say(f"... and {len(rows) - _MOST_ROWS - 1} more runs in the report")
        for name, value, _ in tables.across_runs(step)[:_MOST_ROWS]:
            _say(f"{name}: ", (value, "bold"))
        if checks:
            _say()
            _table(tables.checks(campaign, step))
        _say()
        if assumed := [f"{name} {value}" for name, value, _ in tables.assumptions(step)]:
            _say(("Assumed: ", "bold"), "; ".join(assumed) + ".")
        for note in step.notes:
            _say(("Note: ", "bold"), note)
        verdict = str(step.verdict)
        _say((f"{verdict.upper()}: ", f"bold {_COLOURS[verdict]}"), step.basis)
    if campaign.runs and not campaign.steps:
        _table([["run", "status"], *([run.label, run.status] for run in campaign.runs[:_MOST_ROWS])])
    for run in [run for run in campaign.runs if run.failure][:_MOST_ROWS]:
        _say((f"{run.id} failed: ", "bold red"), str(run.failure))
    if campaign.status != "finished":
        _say(("Status: ", "bold"), campaign.status)
    _say(("Report: ", "bold"), campaign.report) if campaign.report else _say(("Folder: ", "bold"), campaign.folder)


def show_in_full(campaign: Campaign) -> None:
    _say((campaign.request, "bold"), "\n")
    show_campaign(campaign, checks=True)


def show_plan(plan: Plan) -> None:
    print(plan_text(plan), end="")


def show_list(rows: Sequence[dict[str, Any]]) -> None:
    if not rows:
        _say('No campaigns yet. Start one with: simwright run "..."')
        return
    _table(
        [
            ["id", "status", "verdict", "request"],
            *([r["id"], r["status"], r["verdict"] or "", r["request"]] for r in rows),
        ]
    )


def show_logs(logs: dict[str, Any]) -> None:
    for event in logs["events"]:
        _say(
            (f"{event.time:%H:%M:%S} {event.role:<9} ", "dim"),
            " ".join(filter(None, [event.run, event.kind, event.text])),
        )
    for run, lines in logs["runs"].items():
        _say((f"\n{run}/run.log\n", "bold"), "\n".join(lines))


def show_problems(entries: Sequence[ProblemEntry]) -> None:
    _table([["kind", "engines", "description"], *([e.kind, ", ".join(e.engines), e.description] for e in entries)])


def show_problem(entry: ProblemEntry) -> None:
    _say((entry.kind, "bold"), f": {entry.description}\n")
    _table(tables.fields(entry))
    _say(f"\nOutputs: {', '.join(entry.outputs)}\nEngines: {', '.join(entry.engines)}")
