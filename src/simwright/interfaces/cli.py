"""The `simwright` command. The API is imported inside each command, so that `--help` is quick."""

import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, CycloptsError, Parameter

from simwright import __version__

app = App(
    name="simwright",
    help="From a sentence to a simulation result you can trust.\n\n"
    "Exit status: 0 verified or done, 1 failed, 2 bad input or a question, 3 refuted, 4 unverified.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False),
)


@Parameter(name="*")
@dataclass(frozen=True)
class Common:
    workspace: Annotated[
        Path | None, Parameter(help="Folder of campaigns (or SIMWRIGHT_WORKSPACE; else ./simwright-workspace).")
    ] = None
    json: Annotated[bool, Parameter(help="Print one JSON document.")] = False


DEFAULTS = Common()
Request = Annotated[str, Parameter(help="A sentence, a plan file, or a solver's input file or folder.")]
Id = Annotated[str, Parameter(help="A campaign's id, a part of it, its folder, or 'last'.")]
Files = Annotated[tuple[Path, ...], Parameter(name="--file", help="A file that the request refers to.")]
Engine = Annotated[str | None, Parameter(help="The solver to use.")]
From = Annotated[str | None, Parameter(name="--from", help="Make the request a change to this campaign.")]
Cores = Annotated[int | None, Parameter(help="The most cores to use; all by default.")]


def _campaign(common: Common, start: Callable[..., Any]) -> int:
    from simwright.interfaces import terminal

    with terminal.progress_bars() as on_event:
        campaign = start(workspace=common.workspace, on_event=on_event)
    terminal.emit(campaign, common.json, terminal.show_campaign)
    return int(campaign.exit_status)


@app.command(sort_key=1)
def run(
    request: Request,
    /,
    *,
    files: Files = (),
    engine: Engine = None,
    from_id: From = None,
    executor: Annotated[Literal["local"], Parameter(help="Where runs execute.")] = "local",
    cores: Cores = None,
    common: Common = DEFAULTS,
) -> int:
    """Plan, run, check and report."""
    from simwright import api

    return _campaign(
        common, lambda **k: api.run(request, files=files, engine=engine, from_id=from_id, cores=cores, **k)
    )


@app.command(sort_key=2)
def plan(
    request: Request,
    /,
    *,
    files: Files = (),
    engine: Engine = None,
    from_id: From = None,
    write: Annotated[Path | None, Parameter(help="Also write the native input to this folder.")] = None,
    common: Common = DEFAULTS,
) -> int:
    """Print the plan without running it."""
    from simwright import api
    from simwright.interfaces import terminal

    planned = api.plan(request, files=files, engine=engine, from_id=from_id, write=write, workspace=common.workspace)
    terminal.emit(planned, common.json, terminal.show_plan)
    return 0


@app.command(sort_key=3)
def answer(
    id: Id,
    text: Annotated[str, Parameter(help="The answer in words, or an option's number.", allow_leading_hyphen=True)],
    /,
    *,
    cores: Cores = None,
    common: Common = DEFAULTS,
) -> int:
    """Answer a campaign's question, and run it."""
    from simwright import api

    return _campaign(common, lambda **k: api.answer(id, text, cores=cores, **k))


@app.command(name="list", sort_key=4)
def list_campaigns(*, common: Common = DEFAULTS) -> int:
    """List the campaigns, newest first."""
    from simwright import api
    from simwright.interfaces import terminal

    fields = {"id", "request", "created", "status", "verdict", "folder", "report"}
    rows = [campaign.model_dump(include=fields) for campaign in api.campaigns(workspace=common.workspace)]
    terminal.emit(rows, common.json, terminal.show_list)
    return 0


@app.command(sort_key=5)
def show(id: Id, /, *, common: Common = DEFAULTS) -> int:
    """Print a campaign's results, checks and verdict."""
    from simwright import api
    from simwright.interfaces import terminal

    terminal.emit(api.show(id, workspace=common.workspace), common.json, terminal.show_in_full)
    return 0


@app.command(sort_key=6)
def logs(
    id: Id,
    /,
    *,
    run: Annotated[str | None, Parameter(help="Only this run.")] = None,
    lines: Annotated[int, Parameter(help="Lines of each solver log; 20 by default.")] = 20,
    common: Common = DEFAULTS,
) -> int:
    """Print a campaign's events and the end of each solver log."""
    from simwright import api
    from simwright.interfaces import terminal

    terminal.emit(api.logs(id, run=run, lines=lines, workspace=common.workspace), common.json, terminal.show_logs)
    return 0


@app.command(sort_key=7)
def report(id: Id, /, *, common: Common = DEFAULTS) -> int:
    """Print the path of a campaign's report. The Markdown version lies beside it."""
    from simwright import api
    from simwright.interfaces import terminal

    paths = {
        "report": api.report_path(id, workspace=common.workspace),
        "markdown": api.report_path(id, markdown=True, workspace=common.workspace),
    }
    terminal.emit(paths, common.json, lambda paths: print(paths["report"]))
    return 0


@app.command(sort_key=8)
def verify(
    target: Annotated[str, Parameter(help="A campaign, or the folder of a run made anywhere.")],
    /,
    *,
    common: Common = DEFAULTS,
) -> int:
    """Read the solver's output again and judge it anew."""
    from simwright import api

    return _campaign(common, lambda workspace, on_event: api.verify(target, workspace=workspace))


@app.command(sort_key=9)
def problems(
    kind: Annotated[str | None, Parameter(help="Describe this problem's fields.")] = None,
    /,
    *,
    common: Common = DEFAULTS,
) -> int:
    """List what can be simulated."""
    from simwright import api
    from simwright.interfaces import terminal

    entries = api.problems(kind)
    if kind is None:
        terminal.emit(entries, common.json, terminal.show_problems)
    else:
        terminal.emit(entries[0], common.json, terminal.show_problem)
    return 0


def main() -> None:
    arguments = sys.argv[1:]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        status = 130
    except BrokenPipeError:
        sys.stdout = None
        status = 0
    except (CycloptsError, ValueError, OSError) as error:
        from simwright.core.errors import InputError
        from simwright.interfaces import terminal

        if not isinstance(error, CycloptsError | InputError | OSError):
            raise
        terminal.show_error(error, "--json" in arguments)
        status = 1 if isinstance(error, OSError) else 2
    sys.exit(status)
